"""Whether a design rests on a model's laws or on held-out cases. It is quick to import."""

from typing import Any

from regionlab.model.model import Model
from regionlab.support.errors import InputError
from regionlab.support.spelling import option


def uses_cases(model: Model, data: Any, trust_laws: bool, under: Any) -> bool:
    """The arguments are those of `design`."""
    trusting = option("trust_laws", True)
    if trust_laws and data is not None:
        raise InputError(f"{trusting} uses no cases. Drop it, or drop {option('data')}.")
    if trust_laws or (data is None and not model.estimate):
        return False
    if under is not None:
        raise InputError(f"{option('under')} simulates from laws, so it needs {trusting}.")
    return True
