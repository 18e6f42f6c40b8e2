"""Theorem 1 as programs: in CVXPY (`theorem1.py`), with added constraints, and as `oracles/`."""
