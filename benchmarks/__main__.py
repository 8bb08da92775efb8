"""Print the tables of docs/performance.md. Each part is a module with `measure(bench)`, which yields rows."""

import argparse
import importlib
from pathlib import Path

from benchmarks.harness import HEADER, Bench

PARTS = ("page", "first_visit", "classroom", "room", "live_class", "long_texts", "influence")

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
parser.add_argument("--novel", type=Path, help="a Japanese text of about 320,000 characters")
parser.add_argument("--quick", action="store_true", help="few repetitions, only to see that it runs")
given = parser.parse_args()
if unknown := set(given.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(sorted(unknown))}")

with Bench(given.novel, quick=given.quick) as bench:
    for part in given.parts or PARTS:
        module = importlib.import_module(f"benchmarks.{part}")
        print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')}\n\n{HEADER}")
        for row in module.measure(bench):
            print(row, flush=True)
