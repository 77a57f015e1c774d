"""Motion in one convention: metres, seconds, right-handed, Y up, NaN for missing."""
