"""The error exponent region: the problem, its tracing, and the result."""
