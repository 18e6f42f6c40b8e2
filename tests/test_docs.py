"""Every Python block in the manual, and every `regionlab` line of a shell block, runs."""

import re
import shlex
from decimal import Decimal
from pathlib import Path

import pytest

import regionlab
from docs.refresh import BLOCK, PAGES_WITH_OUTPUT, with_real_output

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?")


@pytest.mark.parametrize("page", PAGES_WITH_OUTPUT, ids=lambda page: page.name)
def test_the_output_shown_is_real(page, tmp_path, monkeypatch):
    """Simulated figures may move a little with the platform, and rounding errors a lot."""

    def words(text):
        return re.sub("─+", "", NUMBER.sub("0", text)).split()

    def numbers(text):
        return [Decimal(number.replace(",", "")) for number in NUMBER.findall(text)]

    def near(number):
        """Within a tenth, or within one in the last decimal, where rounding can tip either way."""
        decimals = -number.as_tuple().exponent
        last_decimal = 10.0**-decimals if decimals > 0 else 0
        return pytest.approx(float(number), rel=0.1, abs=1.01 * last_decimal + 1e-9)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    shown = page.read_text(encoding="utf-8")
    real = with_real_output(shown)
    assert words(shown) == words(real)
    assert [*map(float, numbers(shown))] == [*map(near, numbers(real))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in PAGES_WITH_OUTPUT], ids=lambda page: page.name
)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", lambda *_, **__: True)
    namespace = {}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                command, _, saved_as = line.partition(" > ")
                if command.startswith("regionlab "):
                    outcome = cli(*shlex.split(command, comments=True)[1:])
                    assert outcome.status == (1 if "# exits 1" in line else 0), (line, outcome.err)
                    if saved_as:
                        Path(saved_as.split()[0]).write_text(outcome.out, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_theorem_map_names_real_tests_and_files():
    page = (ROOT / "docs" / "reference" / "mathematics.md").read_text("utf-8")
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    tests = set(re.findall(r"`(test_\w+)`", page))
    assert tests - set(re.findall(r"def (test_\w+)", sources)) == set()
    files = re.findall(r"`(?!tests/)([\w/]+\.py)`", page)
    assert files and [name for name in files if not (ROOT / "regionlab" / name).exists()] == []


def test_every_public_name_loads_and_is_listed():
    listed = set(
        re.findall(r"`(\w+)`", (ROOT / "docs" / "reference" / "python.md").read_text("utf-8"))
    )
    assert all(getattr(regionlab, name) for name in regionlab.__all__)
    assert set(regionlab.__all__) - listed == set()


def test_every_public_name_has_a_docstring_of_its_own():
    modules = regionlab, regionlab.finite_memory
    public = [getattr(module, name) for module in modules for name in module.__all__]
    # A dataclass with none is given its signature.
    bare = [each for each in public if (each.__doc__ or "(").startswith(("(", f"{each.__name__}("))]
    assert bare == []
