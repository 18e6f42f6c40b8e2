"""Estimating a model from a table of labelled rows, and judging the estimate."""
