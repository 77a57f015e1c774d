"""Dialogs. None of them stops playback."""
