"""`optimize` and `check`: one program per hypothesis, and no tracing. Start with `solve.py`."""
