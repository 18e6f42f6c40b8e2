"""Models with known answers. `models/README.md` says where each answer came from."""

import json
from pathlib import Path

MODELS = Path(__file__).parent / "models"
EXPECTED = {
    name.removesuffix(".toml"): answers
    for name, answers in json.loads((MODELS / "expected.json").read_text()).items()
}
SMALL_AND_HARD = [name for name in EXPECTED if not name.startswith("ladder/")]


def model_path(name):
    """For a name such as "small/tradeoff"."""
    return MODELS / f"{name}.toml"
