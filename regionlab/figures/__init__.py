"""Matplotlib figures. Nothing here changes `rcParams`."""
