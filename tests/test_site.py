"""The built manual, as a browser shows it."""

import inspect
import os
import re
from pathlib import Path

import pytest
from sphinx.cmd.build import build_main

import regionlab
from tests.explorer import browsers

DOCS = Path(__file__).parent.parent / "docs"
PAGES = sorted(page.relative_to(DOCS).with_suffix("").as_posix() for page in DOCS.rglob("*.md"))
MODULES = regionlab, regionlab.finite_memory

PROSE = """() => {
  const page = document.querySelector("article").cloneNode(true);
  for (const e of page.querySelectorAll("pre, code, math, dt")) e.remove();
  return page.textContent;
}"""
CUT_OFF = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText)"


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    if not browsers.installed("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This test needs chromedriver.")
    site = tmp_path_factory.mktemp("site")
    assert build_main(["--fail-on-warning", "--quiet", str(DOCS), str(site)]) == 0
    with browsers.opened("chromium") as tab:
        tab.resize(browsers.LAPTOP)

        def open_page(page):
            tab.go((site / f"{page}.html").as_uri())
            return tab

        yield open_page


@pytest.mark.parametrize("page", PAGES)
def test_a_page_is_typeset_fits_and_needs_no_network(page, visit):
    tab = visit(page)
    assert re.findall(r"\S*(?:[_^]\{|\$|\\[a-z]{2})\S*", tab.run(PROSE)) == []
    assert tab.on(".table-wrapper, div.math", CUT_OFF) == []
    assert tab.values("script[src^=http], link[href^=http], img[src^=http]", "outerHTML") == []


def test_a_formula_is_laid_out_as_one(visit):
    tab = visit("reference/mathematics")
    letter, subscript = tab.boxes("msub > *")[:2]
    assert subscript[0] >= letter[2] - 1 and subscript[3] > letter[3]


def test_the_api_has_every_public_name(visit):
    shown = set(visit("reference/api").values("dt.sig", "id"))
    names = {f"{module.__name__}.{name}" for module in MODULES for name in module.__all__}
    assert names - shown == {"regionlab.finite_memory"}
    assert "regionlab.SubRegion.has_tradeoff" in shown, "an inherited member"


def test_the_api_keeps_the_sentences_of_properties_whole(visit):
    def letters(text):
        return re.sub(r"[^a-zA-Z:]", "", text)

    shown = letters(visit("reference/api").text("article"))
    public = [getattr(module, name) for module in MODULES for name in module.__all__]
    docstrings = [
        member.__doc__ or ""
        for each in filter(inspect.isclass, public)
        for name, member in vars(each).items()
        if inspect.isdatadescriptor(member) and not name.startswith("_")
    ]
    first_lines = [text.partition("\n")[0] for text in docstrings]
    with_colon = [line for line in first_lines if ":" in line and not re.search(r"\b\w[_^]", line)]
    assert with_colon and [line for line in with_colon if letters(line) not in shown] == []


def test_no_sentence_of_the_api_is_taken_for_a_type(visit):
    """Napoleon does that to what stands before a colon, or to all but the last of some names."""
    tab = visit("reference/api")
    assert "return type" not in " ".join(tab.texts(".field-list > dt")).lower()
    assert re.findall(r"(?m)^\w+ \(.*\) –", tab.text("article")) == []
