"""Speed benchmarks: `python -m scripts.benchmarks [AREA ...]`."""
