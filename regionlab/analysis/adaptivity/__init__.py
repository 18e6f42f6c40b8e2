"""Tests that do not adapt, beside the one that does. Start with `comparison.py`."""
