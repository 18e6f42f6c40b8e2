"""Choosing a test for given errors or a given horizon. Start with `design.py`."""
