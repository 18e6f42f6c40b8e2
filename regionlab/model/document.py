"""A model as the nested tables of the model file, and back."""

from collections.abc import Mapping, Sequence
from functools import cache
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

from regionlab.model import values
from regionlab.model.budget import Budget
from regionlab.model.families import all_families, families
from regionlab.model.families.divergences import Divergences
from regionlab.model.law import Law
from regionlab.model.limits import require_few
from regionlab.model.model import Model
from regionlab.support.errors import InputError, located, unknown

FIRST_FORMAT, FORMAT = "regionlab.model/1", "regionlab.model/2"
# Keys that a source of any family may have, with the value that leaving one out stands for.
SOURCE_OPTIONS = {"available": 1.0, "readings": "inf"}
OPTIONAL_SECTIONS = (
    "format", "title", "states", "shares", "sources", "joint", "actions", "availability",
    "budgets", "estimate",
)  # fmt: skip


def model_from_json(document: Any, origin: Path | None = None) -> Model:
    stated = _table(document).get("format", FORMAT)
    if stated not in (FIRST_FORMAT, FORMAT):
        raise InputError(
            f"format: this is {stated!r}, not {FORMAT!r}. Give a model file, or upgrade regionlab."
        )
    top = _fields(document, ["hypotheses"], OPTIONAL_SECTIONS)
    # Before any law is read, so that a refusal comes at once.
    require_few("hypotheses", len(values.names("hypotheses", top["hypotheses"])))
    require_few("sources", len(_section(top, "sources")))
    require_few("budgets", len(_section(top, "budgets")))
    sources, options = _sources(top)
    with located("actions"):
        actions = _fields(top.get("actions", {}), [], ["max_sources", "sets"])
    budgets = {}
    for name, entry in _section(top, "budgets").items():
        with located(f"budgets.{name}"):
            budgets[name] = Budget(**_fields(entry, ["cost", "rate"], ["norm"]))
    availability = []
    for place, entry in _entries(top, "availability"):
        with located(place):
            row = _fields(entry, ["sources", "probability"], [])
            availability.append((values.names("sources", row["sources"]), row["probability"]))
    return Model(
        top["hypotheses"],
        sources,
        states=_with_shares(top.get("states"), _section(top, "shares")),
        availability=availability or None,
        budgets=budgets,
        title=top.get("title", ""),
        estimate=_section(top, "estimate"),
        origin=origin,
        **options,
        **actions,
    )


def model_to_json(model: Model, *, keep_own_laws: bool = False) -> dict[str, Any]:
    """With `keep_own_laws`, a user's own law stands as its entry's "family", beside its
    parameters. That is no JSON, but it can be edited and given to `model_from_json`."""
    arguments = model.arguments()
    states, sources, joint = arguments["states"], {}, []
    for names, law in arguments["sources"].items():
        if keep_own_laws and not is_storable(law):
            entry = {"family": law} | {key: values.plain(v) for key, v in law.parameters.items()}
        else:
            law = _stored_law(names, law)
            entry = law.to_json()
        for key, default in SOURCE_OPTIONS.items():
            by_member = [arguments.get(key, {}).get(name, default) for name in names]
            if set(by_member) != {default}:
                entry[key] = by_member if law.is_joint else by_member[0]
        if law.is_joint:
            joint.append({"sources": list(names)} | entry)
        else:
            sources[names[0]] = entry
    document = {
        "format": FORMAT,
        "title": model.title,
        "hypotheses": list(model.hypotheses),
        # Apart, since a tool that sorts a file's keys would reorder states but not their laws.
        "states": {name: list(own) for name, own in states.items()},
        "shares": {
            name: own[name] for own in states.values() if isinstance(own, dict) for name in own
        },
        "estimate": model.estimate,
        "sources": sources,
        "joint": joint,
        "actions": (
            {"max_sources": model.max_sources}
            if model.action_sets is None
            else {"sets": [list(action) for action in arguments["sets"]]}
        ),
        "availability": [
            {"sources": list(names), "probability": probability}
            for names, probability in arguments.get("availability", {}).items()
        ],
        "budgets": {name: budget.to_json() for name, budget in model.budgets.items()},
    }
    return {key: value for key, value in document.items() if value}


def is_storable(law: Law) -> bool:
    """Whether a file can name this law's family, as it cannot for a user's own class."""
    return type(law) in all_families()


def _stored_law(names: Sequence[str], law: Law) -> Law:
    """A user's own law is stored by its divergences, which are all that a region depends on."""
    if is_storable(law):
        return law
    if len(names) > 1:
        raise InputError(
            f"joint {list(names)}: a file cannot hold a group of the class {type(law).__name__}. "
            "Describe the group as JointCategorical or JointGaussian."
        )
    return Divergences(law.divergences)


def _with_shares(states: Any, shares: Mapping[str, Any]) -> Any:
    """A file's lists of states, each joined to its entries in the table of shares."""
    if not shares:
        return states
    joined, unused = {}, dict(shares)
    for hypothesis, own in states.items() if isinstance(states, Mapping) else ():
        is_covered = isinstance(own, list) and all(str(name) in unused for name in own)
        joined[hypothesis] = {name: unused.pop(str(name)) for name in own} if is_covered else own
    if unused:
        raise InputError(
            f"shares: {next(iter(unused))!r} cannot be used. Give a share to every state in a "
            "hypothesis's list under [states], or to none."
        )
    return joined


def _sources(top: Mapping[str, Any]) -> tuple[dict[Any, Law], dict[str, Any]]:
    """The laws, and each of `SOURCE_OPTIONS` by source."""
    sources: dict[Any, Law] = {}
    options: dict[str, dict[str, Any]] = {key: {} for key in SOURCE_OPTIONS}
    named = []
    for name, entry in _section(top, "sources").items():
        with located(f"sources.{name}"):
            sources[name], extra = _law(entry, joint=False)
        named.append(name)
        for key in options.keys() & extra.keys():
            options[key][name] = extra[key]
    for place, entry in _entries(top, "joint"):
        with located(place):
            law, extra = _law(entry, joint=True)
            names = values.names("sources", extra["sources"])
            if not names:
                raise InputError("sources: the list is empty. Name the group's sources.")
            for key in options.keys() & extra.keys():
                options[key] |= _by_member(key, extra[key], names)
        sources[names] = law
        named += names
    values.names("sources", named)
    return sources, options


def _by_member(key: str, value: Any, names: Sequence[str]) -> dict[str, Any]:
    if not isinstance(value, list | tuple):
        return dict.fromkeys(names, value)
    if len(value) != len(names):
        raise InputError(f"{key}: give one number, or one for each source.")
    return dict(zip(names, value, strict=True))


def _law(entry: Any, *, joint: bool) -> tuple[Law, dict[str, Any]]:
    """The law in a source's table, and the table's other fields."""
    if isinstance(own := _table(entry).get("family"), Law):
        return own.with_parameters({key: entry[key] for key in own.parameter_keys}), dict(entry)
    known, required = families(joint=joint), ["sources"] * joint
    every_key = [key for law in known.values() for key in (*law.keys, *law.input_keys)]
    given = _fields(entry, ["family"], [*required, *every_key, *SOURCE_OPTIONS])["family"]
    if (family := known.get(str(given).strip().lower())) is None:
        raise unknown("family", given, known)
    accepted = [*family.keys, *family.input_keys]
    required += _required_keys(family)
    fields = _fields(entry, ["family", *required], [*accepted, *SOURCE_OPTIONS])
    return family(**{key: fields.pop(key) for key in accepted if key in fields}), fields


@cache
def _required_keys(family: type[Law]) -> list[str]:
    parameters = signature(family).parameters.values()
    return [each.name for each in parameters if each.default is Parameter.empty]


def _table(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{str(value)[:40]} is not a table. Write keys with their values here.")
    return value


def _section(top: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    with located(key):
        return _table(top.get(key, {}))


def _entries(top: Mapping[str, Any], key: str) -> list[tuple[str, Any]]:
    entries = top.get(key, [])
    if not isinstance(entries, list):
        raise InputError(f"{key}: it must be a list of tables. In TOML, head each [[{key}]].")
    return [(f"{key}, entry {position + 1}", entry) for position, entry in enumerate(entries)]


def _fields(table: Any, required: Sequence[str], optional: Sequence[str]) -> dict[str, Any]:
    """A table's fields by their lower-case keys. JSON's null counts as left out."""
    known = list(dict.fromkeys([*required, *optional]))
    fields = {}
    for given, value in _table(table).items():
        key = str(given).strip().lower()
        if key not in known:
            raise unknown("key", given, known)
        if key in fields:
            raise InputError(f"the key {key!r} is repeated. Remove one.")
        if value is not None:
            fields[key] = value
    for key in required:
        if key not in fields:
            raise InputError(f"the key {key!r} is missing. Add it.")
    return fields
