"""Models with known answers. `models/README.md` says where each answer came from."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

MODELS = Path(__file__).parent / "models"
EXPECTED = {
    name.removesuffix(".toml"): answers
    for name, answers in json.loads((MODELS / "expected.json").read_text()).items()
}
SMALL_AND_HARD = [name for name in EXPECTED if not name.startswith("ladder/")]


def model_path(name):
    """For a name such as "small/tradeoff"."""
    return MODELS / f"{name}.toml"


def edited(holder, **changes):
    """`dataclasses.replace` that can also change the lists of a sub-region or of its orbits."""
    field = "representatives" if hasattr(holder, "representatives") else "polytope"
    names = {"pareto_vertices", "normals", "offsets", "outer_offsets", "gap", "policies"}
    lists = {key.replace("policies", "witnesses"): changes.pop(key) for key in names & {*changes}}
    own = getattr(holder, field)
    polytope = changes.pop(field, own).replace(**{"witnesses": own.witnesses} | lists)
    return replace(holder, **changes, **{field: polytope})


def table_from_first(*gains):
    """Divergences that give the first hypothesis these exponents against its rivals. A rival at 0
    shares its law, and every other divergence between different laws is 1."""
    table = 1 - np.eye(1 + len(gains))
    table[0, 1:] = gains
    law_of = np.where(table[0] == 0, 0, np.arange(len(table)))
    return table[np.ix_(law_of, law_of)]
