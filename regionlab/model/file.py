"""Model files, in TOML or JSON, and the packaged examples."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from regionlab.model.document import is_storable, model_from_json, model_to_json
from regionlab.model.model import Model
from regionlab.model.values import float_unless_tiny
from regionlab.support.errors import InputError, located, unknown
from regionlab.support.files import PathLike, read_json, read_text, write_file

EXAMPLES = Path(__file__).parent.parent / "examples"


def example_files() -> dict[str, Path]:
    """The packaged models: name → file."""
    return {path.stem: path for path in sorted(EXAMPLES.glob("*.toml"))}


def load(source: PathLike) -> Model:
    """Read a model from a .toml or .json file, or by a packaged example's name."""
    path = Path(source)
    if not path.is_file() and not path.suffix and len(path.parts) == 1:
        if path.name not in example_files():
            raise InputError(
                f"{path}: no such file, and an {unknown('example', path.name, example_files())}"
            )
        path = example_files()[path.name]
    document = read_json(path) if path.suffix.lower() == ".json" else _read_toml(path)
    with located(path):
        return model_from_json(document, path.absolute())


def save(model: Model, path: PathLike) -> None:
    """Write a model that `load` reads back unchanged. The suffix, .toml or .json, decides."""
    for group in model.groups:
        if not is_storable(group.law):
            raise InputError(
                f"sources.{model.sources[group.members[0]]}: a file cannot hold a law of the "
                f"class {type(group.law).__name__}. Keep the code that builds this model, or "
                "save it with Divergences(law.divergences) in that law's place."
            )
    suffix = Path(path).suffix.lower()
    if suffix == ".json":
        write_file(path, json.dumps(model_to_json(model), indent=1, allow_nan=False) + "\n")
    elif suffix == ".toml":
        write_file(path, model_to_toml(model))
    else:
        raise InputError(f"{path}: a model file's name ends in .toml or .json. Use one of them.")


def model_to_toml(model: Model) -> str:
    import tomlkit

    document = model_to_json(model)
    for budget in document.get("budgets", {}).values():
        cost = tomlkit.inline_table()
        cost.update(budget["cost"])
        budget["cost"] = cost
    return tomlkit.dumps(document)


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text, parse_float=float_unless_tiny)
    except (ValueError, RecursionError) as error:
        where = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(where[1]) - 1].strip() if where else ""
        if re.search("twice|overwrite|Duplicate", str(error)):
            remedy = "A name is repeated: rename or remove one."
        else:
            remedy = 'Put text and fractions in straight quotes ("1/3"), and write decimals as 0.5.'
        shown = f" in {line[:80]!r}" if line else ""
        raise InputError(f"{path}: not valid TOML{shown}: {error}. {remedy}") from None
