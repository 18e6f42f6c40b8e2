"""Tables, file formats, figures and the explorer page. Nothing here solves anything."""
