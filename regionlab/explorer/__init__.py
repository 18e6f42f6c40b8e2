"""The explorer: one page about a model, which is either saved as a file or served live.

The page asks *questions* (answers.py) about a *scene* (scene.py). `gathering.py` answers them
beforehand for the file, and `server.py` has them answered as they come.
"""
