"""Proposition 1, by two routes: the vertices of C, and a certificate that needs none."""
