"""Users' text and numbers in LaTeX. No name can become a command."""

import unicodedata

from regionlab.support.text import printable

LONGEST_UNBROKEN_WORD = 13
# Most characters after this one are printed as their codes.
LAST_GREEK = 0x3FF
ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\textquotedbl{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
    }
    # Braces keep these out of optional arguments, starred commands and ligatures.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
)
SYMBOLS = {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "−": "-", "∞": r"\infty"}
SYMBOLS |= {"·": r"\cdot", "×": r"\times", "‖": r"\|"}
GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
        tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega
        """.split(),  # noqa: SIM905
        strict=True,
    )
)


def escaped(text: str) -> str:
    text = printable(unicodedata.normalize("NFC", text), keep="\t\n")
    visible = "".join(c if c.isprintable() else " " for c in text)
    return visible.translate(ESCAPES).replace("--", "-{}-{}").replace(",,", ",{},{}")


def breakable(text: str) -> str:
    """`escaped` text for a narrow box. A word too long for one may break anywhere."""

    def word(found: str) -> str:
        length = sum(len("[U+0000]") if ord(c) > LAST_GREEK else len(printable(c)) for c in found)
        pieces = found if length > LONGEST_UNBROKEN_WORD else [found]
        return r"\allowbreak{}".join(map(escaped, pieces))

    sides = unicodedata.normalize("NFC", text).split("|")
    return (escaped("|") + r"\allowbreak{}").join(" ".join(map(word, s.split(" "))) for s in sides)


def in_math(name: str) -> str:
    return name if name.isascii() and name.isdecimal() else rf"\text{{{escaped(name)}}}"


def number(value: float) -> str:
    """For math mode."""
    digits, _, power = f"{value:.6g}".partition("e")
    return rf"{digits}\cdot10^{{{int(power)}}}" if power else digits


def unicode_declarations(text: str) -> list[str]:
    """pdflatex stops at a character that it does not know. These lines give each one a look."""
    declarations = [
        rf"  \ifcsname u8:\detokenize{{{c}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{ord(c):04X}}}{{{_stand_in(c)}}}\fi"
        for c in sorted(set(text))
        if not c.isascii()
    ]
    return [r"\ifdefined\DeclareUnicodeCharacter", *declarations, r"\fi"] if declarations else []


def _stand_in(character: str) -> str:
    plain, kind = unicodedata.normalize("NFKC", character), unicodedata.decomposition(character)
    if character in GREEK:
        return rf"\ensuremath{{\{GREEK[character]}}}"
    if character in SYMBOLS:
        return rf"\ensuremath{{{SYMBOLS[character]}}}"
    if plain.isascii() and kind.startswith(("<sub>", "<super>")):
        return rf"\text{kind[1 : kind.index('>')]}script{{{escaped(plain)}}}"
    return f"{{[U+{ord(character):04X}]}}"
