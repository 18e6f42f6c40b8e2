"""What kind of design its arguments ask for. It is quick to import."""

from typing import Any

from regionlab.model.model import Model
from regionlab.sequential.catalogue import follows_policies
from regionlab.support.errors import InputError
from regionlab.support.spelling import option


def uses_cases(model: Model, data: Any, trust_laws: bool, under: Any) -> bool:
    """Whether it rests on held-out cases, and not on laws. The arguments are those of `design`."""
    trusting = option("trust_laws", True)
    if trust_laws and data is not None:
        raise InputError(f"{trusting} uses no cases. Drop it, or drop {option('data')}.")
    if trust_laws or (data is None and not model.estimate):
        return False
    if under is not None:
        raise InputError(f"{option('under')} simulates from laws, so it needs {trusting}.")
    return True


def weighs_sources(rule: Any) -> bool:
    """Whether a rule, as a caller gives it, can set each source against its price."""
    return rule is None or (isinstance(rule, str) and not follows_policies(rule))
