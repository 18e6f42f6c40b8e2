"""Views of a sub-region: the whole of it, a projection or a slice, each traced on request."""
