"""The kinds of plot that panels are made of."""
