"""Down-closed polytopes. Nothing here knows of hypotheses."""
