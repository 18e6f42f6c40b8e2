"""Pareto vertices as exact formulas."""
