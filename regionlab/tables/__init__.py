"""From a file to a DataFrame. Nothing here knows any statistics."""
