"""The exponents as one number of the model moves. Start with `sweep.py`."""
