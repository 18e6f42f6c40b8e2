"""Solvers of one question: which policy maximizes this weighted sum of exponents?"""
