"""Print the table of docs/performance.md. Each part is a module with `measure(bench)`, which yields rows."""

import argparse
import importlib
from pathlib import Path

from benchmarks.harness import Bench

PARTS = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"baseline", "harness"})

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
parser.add_argument("--novel", type=Path, help="a Japanese text of about 320,000 characters")
parser.add_argument("--minutes", type=float, default=10, help="how long to watch memory under a class")
given = parser.parse_args()

with Bench(given.novel, given.minutes) as bench:
    for part in given.parts or PARTS:
        module = importlib.import_module(f"benchmarks.{part}")
        print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')}\n")
        print("| What | Here | Beside | Ratio | Goal | Met |\n|---|--:|--:|--:|---|---|")
        for row in module.measure(bench):
            print(row, flush=True)
