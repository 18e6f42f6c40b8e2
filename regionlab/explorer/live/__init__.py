"""The live mode: a local server, and the processes that compute its answers."""
