"""Sphinx's settings. Build the site with: python run.py sphinx-build docs site"""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))

project = "regionlab"
release = installed_version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "docs.typesetting"]

html_theme = "furo"
html_show_copyright = False
html_math_renderer = "mathml"
html_static_path = ["style.css"]
html_css_files = ["style.css"]

myst_enable_extensions = ["dollarmath"]
# As on GitHub, two prices in one sentence do not enclose a formula.
myst_dmath_allow_space = False
myst_dmath_allow_digits = False
myst_heading_anchors = 3

# Docstrings mark code with single backticks, as Markdown does.
default_role = "code"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    # What comes from these is explained once, or is Python's own.
    "inherited-members": "Law, FiniteLaw, BaseException, Enum, str, tuple, Mapping, Sequence",
}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
python_use_unqualified_type_names = True
