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

# It has a box for every character, and so would always seem to fit.
PLACEHOLDER_FONT = "Last Resort"
TRUETYPE_OUTLINES = (1, 0)
CJK_SCRIPTS = {"CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH"}


def fit_fonts(drawn: Artist) -> None:
    """Give each text of a figure, or of some Axes, the fonts that it needs.

    Characters that no installed font has become escapes, and one logged line says what to install.
    """
    missing: list[str] = []
    for text in drawn.findobj(Text):
        words = text.get_text()
        if not words.isascii():
            missing += [character for character in words if _family_with(character) is None]
            text.set_fontfamily([*dict.fromkeys([*text.get_fontfamily(), *extra_families(words)])])
            text.set_text(drawable(words))
    if missing:
        logging.getLogger("regionlab").warning(_advice(missing[0]))


def extra_families(text: str) -> list[str]:
    """The installed font families that a text needs beside the default one."""
    return [family for family in dict.fromkeys(map(_family_with, text)) if family]


def drawable(text: str) -> str:
    """The text, with an escape for each character that no installed font has."""
    return "".join(c if _family_with(c) is not None else ascii(c)[1:-1] for c in text)


def has_only_truetype(drawn: Artist) -> bool:
    """Whether the fonts that `fit_fonts` adds can all be embedded in a PDF as TrueType."""
    families = extra_families("".join(text.get_text() for text in drawn.findobj(Text)))
    profiles = [_font(family).get_sfnt_table("maxp") for family in families]
    return all(profile and profile["version"] == TRUETYPE_OUTLINES for profile in profiles)


def _family_with(character: str) -> str | None:
    """Empty if the default font draws the character, and None if no installed font does."""
    # Joiners and their like have no shape of their own.
    if character.isascii() or unicodedata.category(character) == "Cf":
        return ""
    if _font(*rcParams["font.family"]).get_char_index(ord(character)):
        return ""
    return _installed_family_with(character)


@cache
def _installed_family_with(character: str) -> str | None:
    having = (name for name in _installed_families() if _font(name).get_char_index(ord(character)))
    return next(having, None)


@cache
def _installed_families() -> list[str]:
    """Those with a regular face. Sans-serif ones come first, since they match the other text."""
    manager = font_manager.fontManager
    # Matplotlib keeps its list of fonts on disk, and never notices one that is installed later.
    for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # Such as a font of coloured bitmaps.
            manager.addfont(path)
    names = {
        entry.name
        for entry in manager.ttflist
        if entry.weight == 400 and entry.style == "normal"
        if not entry.name.startswith(PLACEHOLDER_FONT)
    }
    return sorted(
        names, key=lambda name: ("Sans" not in name, "Mono" in name, "JP" not in name, name)
    )


def _font(*families: str) -> FT2Font:
    return font_manager.get_font(font_manager.findfont(FontProperties(family=list(families))))


def _advice(character: str) -> str:
    script = unicodedata.name(character, "?").split()[0].split("-")[0]
    if script in CJK_SCRIPTS:
        font = "Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu)"
    elif unicodedata.category(character).startswith("S"):
        font = "Symbola (fonts-symbola on Debian and Ubuntu)"
    else:
        font = "the Noto font for its script (fonts-noto-core on Debian and Ubuntu)"
    return (
        f"No installed font draws {character}, so the figure shows {drawable(character)} in its "
        f"place. Install {font}."
    )
