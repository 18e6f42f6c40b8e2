"""The explorer: one page about a model, which is either saved as a file or served live.

The page asks *questions* (questions.py) about a *state* (state.py). `page.py` answers them
beforehand and stores the answers in the file; `live/` answers them as they come.
"""
