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


def lone_families() -> dict[str, type[Law]]:
    """The families of `[sources.NAME]`, by their names in the model file."""
    return {law.family: law for law in all_families() if not law.is_joint}


def joint_families() -> dict[str, type[Law]]:
    """The families of `[[joint]]`, by their names in the model file."""
    return {law.family: law for law in all_families() if law.is_joint}
