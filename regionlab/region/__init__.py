"""Theorem 1: the CVXPY programs, the oracles, frontier tracing, queries and sweeps."""
