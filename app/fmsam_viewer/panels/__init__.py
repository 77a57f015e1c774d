"""The docked panels, one to a file. `table.py` lists them."""
