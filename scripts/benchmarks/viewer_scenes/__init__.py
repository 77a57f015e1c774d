"""The scenes that `viewer.py` times."""
