"""The .json file, which `load_region` reads back."""

import json
from pathlib import Path

from regionlab.formats.export_format import ExportFormat, ExportRequest, Files
from regionlab.formats.region_json import to_json


def _write(request: ExportRequest, path: Path) -> Files:
    document = to_json(request.subject, formulas=request.formulas)
    return {path: json.dumps(document, allow_nan=False) + "\n"}


FORMATS = [ExportFormat(".json", _write, options=("formulas",))]
