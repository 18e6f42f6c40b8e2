"""The HTML of both modes: one text that holds the style, the scripts and the data."""

import html
import json
from base64 import b64encode
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

from regionlab.explorer.wording import short_names, shown
from regionlab.model.model import Model
from regionlab.programs.units import per_nat

ASSETS = Path(__file__).parent / "assets"

as_json = partial(json.dumps, allow_nan=False, separators=(",", ":"))


def page_html(model: Model, unit: str, *, is_live: bool, **mode_data: Any) -> str:
    """`mode_data` holds the `groups` of fields to edit and, offline, the `stored` answers."""
    data = {
        "isLive": is_live,
        "unit": unit,
        "perNat": per_nat(unit),
        # As they stand in the page's address. The other lists are for display.
        "names": model.hypotheses,
        "hypotheses": [*map(shown, model.hypotheses)],
        "shortNames": [*map(shown, short_names(model.hypotheses))],
        "states": [*map(shown, short_names(model.states))],
        "sources": [*map(shown, model.sources)],
        **mode_data,
    }
    # An import map lets the scripts import one another by name, with no file or request.
    modules = {
        path.stem: f"data:text/javascript;base64,{b64encode(path.read_bytes()).decode()}"
        for path in sorted((ASSETS / "scripts").glob("*.js"))
    }
    return Template((ASSETS / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(shown(model.title) or "Error exponent region"),
        connect="'self'" if is_live else "'none'",
        style=(ASSETS / "page.css").read_text(encoding="utf-8"),
        # With no "<" in it, no name can end the script element that holds the data.
        data=as_json(data).replace("<", "\\u003c"),
        modules=json.dumps({"imports": modules}),
    )
