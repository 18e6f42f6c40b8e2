"""Pareto vertices as exact fractions of named divergences.

The tracer gives each vertex a policy in floats. That policy shows which choices are made and which
constraints bind, and so which face of the constraint set C reaches the vertex. `rules.py` lists
pure rules on that face and finds their exact shares. `formulas.py` confirms and names the result.
"""
