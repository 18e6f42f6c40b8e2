"""Writing a certificate. Nothing here has to be trusted: the checker has the last word."""
