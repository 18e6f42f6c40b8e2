"""Maximizing a goal, such as the least exponent, with no tracing. Start with `pareto.py`."""
