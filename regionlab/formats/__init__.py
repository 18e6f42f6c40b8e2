"""Regions as files for other programs. `export.py` picks the format from the file's name."""
