"""Metrics, protocols and result tables."""
