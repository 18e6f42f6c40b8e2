"""The notebooks run, and the numbers that their prose puts in bold are ones that they print."""

import re
from decimal import Decimal

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync

from notebooks.refresh import NOTEBOOKS, run

NUMBER = r"\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?"
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def numbers(pattern, texts):
    return {Decimal(n.replace(",", "")) for text in texts for n in re.findall(pattern, text)}


def assert_prose_matches(notebook):
    prose = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    texts = [o.get("text") or o.data.get("text/html", "") for o in outputs(notebook)]
    claimed, printed = numbers(rf"\*\*({NUMBER})%?\*\*", prose), numbers(NUMBER, texts)

    def is_printed(claim):
        half_a_digit = Decimal(5).scaleb(claim.as_tuple().exponent - 1)
        return any(abs(value - claim) <= half_a_digit for value in printed)

    assert claimed
    assert [claim for claim in claimed if not is_printed(claim)] == []
    assert [o.text for o in outputs(notebook) if o.get("name") == "stderr"] == []


def test_the_readme_lists_them_all():
    readme = NOTEBOOKS[0].with_name("README.md").read_text("utf-8")
    assert re.findall(r"\((\S+\.ipynb)\)", readme) == [path.name for path in NOTEBOOKS]


@pytest.fixture(scope="module")
def kernel():
    """One for all notebooks, since importing the libraries takes longer than most of them."""
    manager = AsyncKernelManager()
    yield manager
    if manager.has_kernel:
        run_sync(manager.shutdown_kernel)(now=True)


@each_notebook
def test_it_runs(path, kernel):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    assert_prose_matches(run(notebook, kernel))


@each_notebook
def test_it_is_saved_whole_small_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not any(cell.metadata for cell in code)
    assert not any("regionlab." in cell.source for cell in code), "use the public names"
    assert any("image/png" in output.get("data", {}) for output in outputs(notebook))
    assert path.stat().st_size < 300_000
    assert_prose_matches(notebook)
