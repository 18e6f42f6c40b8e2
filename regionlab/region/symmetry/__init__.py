"""Relabellings that leave a model as it is, and the work that they spare."""
