"""The fmsam desktop viewer."""
