"""Timings beside a baseline. Run `python -m benchmarks`; docs/performance.md has the method."""
