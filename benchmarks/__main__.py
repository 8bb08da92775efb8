"""Print the tables of docs/performance.md. Each part is a module with `measure(bench)`, which yields rows."""

import argparse
import importlib
from pathlib import Path

from benchmarks.harness import HEADER, MODEL, Bench
from benchmarks.room import LOADS

PARTS = (
    "start",
    "page",
    "learning",
    "what_if",
    "chat",
    "first_visit",
    "classroom",
    "room",
    "live_class",
    "long_texts",
    "influence",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
parser.add_argument("--novel", type=Path, help="a Japanese text of about 320,000 characters")
parser.add_argument("--model", default=MODEL, help="for the parts start, learning and what_if")
parser.add_argument("--quick", action="store_true", help="few repetitions, only to see that it runs")
parser.add_argument(
    "--load",
    action="append",
    default=[],
    choices=[load.__name__ for load in LOADS],
    help="run only this load of the part `room`; it may be repeated",
)
given = parser.parse_args()
if unknown := set(given.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(sorted(unknown))}")

with Bench(given.novel, quick=given.quick, loads=given.load, model=given.model) as bench:
    for part in given.parts or (["room"] if given.load else PARTS):
        module = importlib.import_module(f"benchmarks.{part}")
        print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')}\n\n{HEADER}")
        for row in module.measure(bench):
            print(row, flush=True)
