"""One module for each export format. `export` finds them by their lists named `FORMATS`."""
