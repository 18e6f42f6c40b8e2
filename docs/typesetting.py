"""A Sphinx extension: formulas become MathML, which a browser shows with no script or network."""

import re
from inspect import isclass

from docutils import nodes
from math_core import LatexError, LatexToMathML
from sphinx.ext.napoleon import Config, GoogleDocstring
from sphinx.util.logging import getLogger

CONVERTER = LatexToMathML()
# Docstrings are also read in a terminal, so they write e_{m|θ} with no dollar signs.
SYMBOL = r"\b\w(?:[_^](?:\{[^}]*\}|\w\b))+"
CODE_OR_SYMBOL = re.compile(rf"`+[^`]*`+|>>>.*|^:[^:]*:|(?P<symbol>{SYMBOL})")


def write_formula(writer, node):
    is_displayed = isinstance(node, nodes.math_block)
    try:
        mathml = CONVERTER.convert_with_local_state(node.astext(), displaystyle=is_displayed)
    except LatexError as error:
        getLogger(__name__).warning("%s", error, location=node)
    else:
        # The word joiner keeps a comma on its formula's line.
        layout = '<div class="math">{}</div>' if is_displayed else "{}&NoBreak;"
        writer.body.append(layout.format(mathml))
    raise nodes.SkipNode


def typeset_symbols(line):
    def typeset(match):
        return rf"\ :math:`{match[0]}`\ " if match["symbol"] else match[0]

    return CODE_OR_SYMBOL.sub(typeset, line)


def convert_docstring(app, kind, name, member, options, lines):
    # Napoleon would take all that precedes a property's first colon for its type.
    if kind not in ("attribute", "property", "data"):
        lines[:] = GoogleDocstring(lines, Config(napoleon_use_ivar=True), what=kind).lines()
    lines[:] = map(typeset_symbols, lines)


def skip_bare_attributes(app, kind, name, member, skip, options):
    """A record's fields are explained in its class's docstring."""
    is_field = kind in ("class", "exception") and not hasattr(member, "__get__")
    return True if is_field and not isclass(member) else None


def let_names_break_in_tables(app, page, template, context, doctree):
    def with_breaks(word):
        return re.sub(r"(?<=\w)([_/])(?=\w)", r"\1<wbr>", word[0])

    def in_table(table):
        return re.sub(r'(?<=<span class="pre">)[^<]{20,}', with_breaks, table[0])

    if "body" in context:
        context["body"] = re.sub(r"(?s)<table.*?</table>", in_table, context["body"])


def setup(app):
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    app.connect("autodoc-process-docstring", convert_docstring)
    app.connect("autodoc-skip-member", skip_bare_attributes)
    app.connect("html-page-context", let_names_break_in_tables)
    return {"parallel_read_safe": True}
