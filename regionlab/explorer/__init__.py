"""The explorer: one self-contained page about a model. It gathers results, so it follows output."""
