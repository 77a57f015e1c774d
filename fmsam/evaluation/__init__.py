"""Scoring models on a data folder. Only running an evaluation imports torch."""
