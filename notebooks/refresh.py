"""Run the notebooks and save their outputs: python notebooks/refresh.py [NOTEBOOK ...]"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parent.glob("*.ipynb"))


def run(notebook, kernel=None):
    """Without timings or the interpreter's version, one result is always one file."""
    NotebookClient(notebook, km=kernel, record_timing=False, coalesce_streams=True).execute()
    notebook.metadata.language_info = {"name": "python"}
    return notebook


if __name__ == "__main__":
    for path in sys.argv[1:] or NOTEBOOKS:
        nbformat.write(run(nbformat.read(path, as_version=4)), path)
