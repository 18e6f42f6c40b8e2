"""One file for each family of laws. A new file here is found by itself."""

import inspect
import pkgutil
from functools import cache
from importlib import import_module

from regionlab.model.law import Law


@cache
def all_families() -> tuple[type[Law], ...]:
    """Every law that a module of this package defines."""
    modules = [import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
    return tuple(
        law
        for module in modules
        for _, law in inspect.getmembers(module, inspect.isclass)
        if issubclass(law, Law) and law.__module__ == module.__name__
    )


def families(*, joint: bool) -> dict[str, type[Law]]:
    """Those of `[[joint]]` or of `[sources.NAME]`, by their names in the model file."""
    return {law.family: law for law in all_families() if law.is_joint == joint}
