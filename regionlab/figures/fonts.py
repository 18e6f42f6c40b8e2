"""Fonts for users' names, in whatever script they are written.

Matplotlib falls back from one font to the next, but only among those that a text lists. So each
text lists the installed fonts that its characters need. A character that no font has is drawn as
its escape, which keeps names apart where empty boxes would not.
"""

import logging
import unicodedata
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

TRUETYPE_OUTLINES = (1, 0)
CJK_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")


def fit_fonts(drawn: Artist) -> set[str]:
    """Give each text of a figure, or of some Axes, the fonts that it needs, and return those."""
    added = set[str]()
    for text in drawn.findobj(Text):
        if families := extra_families(text.get_text()):
            text.set_fontfamily([*dict.fromkeys([*text.get_fontfamily(), *families])])
            added.update(families)
    return added


def extra_families(text: str) -> list[str]:
    """The installed font families that a text needs beside the default one."""
    return [family for family in dict.fromkeys(map(_family_with, text)) if family]


def drawable(text: str) -> str:
    """The text, with an escape for each character that no installed font has."""
    return "".join(c if _family_with(c) is not None else ascii(c)[1:-1] for c in text)


def is_truetype(family: str) -> bool:
    profile = _font(family).get_sfnt_table("maxp")
    return profile is not None and profile["version"] == TRUETYPE_OUTLINES


def _family_with(character: str) -> str | None:
    """Empty if the default font draws the character, and None if no installed font does."""
    # Joiners and their like have no shape of their own.
    is_plain = character.isascii() or unicodedata.category(character) == "Cf"
    if is_plain or _font(*rcParams["font.family"]).get_char_index(ord(character)):
        return ""
    return _installed_family_with(character)


@cache
def _installed_family_with(character: str) -> str | None:
    for name in _installed_families():
        if _font(name).get_char_index(ord(character)):
            return name
    if unicodedata.name(character, "").startswith(CJK_SCRIPTS):
        _advise("Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu)")
    elif unicodedata.category(character).startswith("S"):
        _advise("Symbola (fonts-symbola on Debian and Ubuntu)")
    else:
        _advise("the Noto font for their script (fonts-noto-core on Debian and Ubuntu)")
    return None


@cache
def _advise(font: str) -> None:
    fault = "No installed font draws some characters, so the figure shows their escapes."
    logging.getLogger("regionlab").warning(f"{fault} Install {font}.")


@cache
def _installed_families() -> list[str]:
    """Those with a regular face. Sans-serif ones come first, since they match the other text."""
    manager = font_manager.fontManager
    # Matplotlib keeps its list of fonts on disk, and never notices one that is installed later.
    for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # Such as a font of coloured bitmaps.
            manager.addfont(path)
    regular = {
        font.name for font in manager.ttflist if (font.weight, font.style) == (400, "normal")
    }
    # This font has a box for every character, and so would always seem to fit.
    names = sorted(name for name in regular if not name.startswith("Last Resort"))
    return sorted(names, key=lambda name: ("Sans" not in name, "Mono" in name, "JP" not in name))


def _font(*families: str) -> FT2Font:
    return font_manager.get_font(font_manager.findfont(FontProperties(family=[*families])))
