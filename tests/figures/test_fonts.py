"""Names in any script, and with any control codes, stay legible text."""

from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.text import Text

import regionlab as rl
from regionlab.figures import fonts
from tests.figures.legibility import faults, words

MODELS = Path(__file__).parents[1] / "faults" / "models"
# Matplotlib warns of each glyph that it cannot draw.
pytestmark = pytest.mark.filterwarnings("error:Glyph")
needs_cjk = pytest.mark.skipif(not fonts.extra_families("正"), reason="needs a CJK font")


def part_of(file, position=0):
    return rl.exponent_region(rl.load(MODELS / file)).subregions[position]


@pytest.fixture
def forget_system_fonts(monkeypatch):
    """As if matplotlib had made its list of fonts before any was installed."""
    manager, own = font_manager.fontManager, matplotlib.get_data_path()
    monkeypatch.setattr(manager, "ttflist", [f for f in manager.ttflist if own in f.fname])
    caches = fonts._installed_families, fonts._installed_family_with, manager._findfont_cached
    caches += (fonts._advise,)
    for cached in caches:
        cached.cache_clear()
    yield
    for cached in caches:
        cached.cache_clear()


@needs_cjk
def test_a_font_is_found_even_if_it_was_installed_after_matplotlib(forget_system_fonts, caplog):
    _, ax = pyplot.subplots(layout="constrained")
    part_of("japanese.json").plot(ax=ax)
    assert not faults(ax.figure)
    assert ax.get_title() == "Declare 正常"
    assert not caplog.records


def test_without_a_font_one_line_says_what_to_install(
    forget_system_fonts, monkeypatch, caplog, tmp_path
):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    ax = part_of("japanese.json").plot()
    rl.save_figure(ax, tmp_path / "a.svg")
    assert ax.get_title() == r"Declare \u6b63\u5e38"
    (record,) = caplog.records
    assert "Install Noto Sans CJK" in record.message


def test_control_codes_become_escapes_in_a_well_formed_svg(tmp_path):
    ax = part_of("control-characters.json", 1).plot(label="\x00\x1b", title="a\x07")
    assert all(t.get_text().replace("\n", "").isprintable() for t in ax.figure.findobj(Text))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        rl.save_figure(ax, tmp_path / "a.svg")
    assert r"\x1b[31mred" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_a_map_and_the_papers_notation_take_any_names():
    names = ["\x1b[31m", "$a_{", "\U000f0000", "θ₀", "a-b, c_d", "f", "g"]
    model = rl.Model(names, {"s": rl.Bernoulli([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7])})
    region = rl.exponent_region(model, lists=False)
    shown = words(region.plot(notation="paper"))
    assert {r"\x1b[31m", r"\$a_{", r"\U000f0000", "θ₀"} <= set(shown)
    ax = region["f"].plot(axes=["a-b, c_d", "$a_{"], notation="paper")
    assert ax.get_xlabel().startswith(r"$e_{\mathrm{f}")
    assert ax.get_ylabel() == r"e(f|\$a_{) (nats)"
    assert not faults(ax.figure)
