"""The certificate checker: everything that a referee has to trust.

It imports nothing of regionlab but its exceptions, and solves no program. Numbers are exact
rationals (`fmpq`) or enclosing intervals (`arb`). Start with `check.py`.
"""
