"""Bundled checkpoints, the demo clip and the icon."""
