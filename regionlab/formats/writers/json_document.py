"""The .json file, which `load_region` reads back."""

import json
from pathlib import Path

from regionlab.formats.export import ExportFormat, ExportRequest, Files
from regionlab.region.document import to_json


def _write(request: ExportRequest, path: Path) -> Files:
    if request.formulas:
        from regionlab.analysis.formulas.formulas import vertex_formulas
    document = to_json(request.subject, vertex_formulas if request.formulas else None)
    return {path: json.dumps(document, allow_nan=False) + "\n"}


FORMATS = [ExportFormat(".json", _write, options=("formulas",))]
