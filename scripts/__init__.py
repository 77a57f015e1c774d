"""Recipes that rebuild the assets, and benchmarks. Run them as `python -m scripts.NAME`."""
