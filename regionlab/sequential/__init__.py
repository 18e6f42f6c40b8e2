"""Sequential tests: what to sample (rules/, actions/), when to stop, and how well that does."""
