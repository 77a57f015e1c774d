"""Torch modules that map observed poses to future ones."""
