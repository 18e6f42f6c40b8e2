"""A test as a file, with its model inside."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from regionlab.model.document import is_storable, model_from_json, model_to_json
from regionlab.sequential.catalogue import OwnRule
from regionlab.sequential.procedure import SequentialTest
from regionlab.support.errors import InputError, located
from regionlab.support.files import PathLike, read_json, write_file
from regionlab.support.tolerances import ACCURACY

# The last of each is written. The earlier ones had no bounds on a run, and their tests took the
# members of a limited group for independent.
TEST_FORMATS = ("regionlab.test/1", "regionlab.test/2")
LIVE_FORMATS = ("regionlab.live-test/1", "regionlab.live-test/2", "regionlab.live-test/3")


def the_test_of(holder: Any) -> SequentialTest:
    """A test, or the one that a result carries."""
    test = getattr(holder, "test", holder)
    if not isinstance(test, SequentialTest):
        raise InputError(
            f"test: a {type(holder).__name__} is no test. Give the result of `design` or "
            "`simulate`, or a SequentialTest. A saved one opens with `LiveTest.load`."
        )
    return test


def save_test(test: Any, path: PathLike) -> None:
    """Write a test as JSON, with its model, for `LiveTest.load` and `replay`.

    Args:
        test: A `SequentialTest`, or a result of `design` or `simulate`.
        path: The file, which is written whole or not at all.
    """
    write_json(path, stored_test(the_test_of(test), TEST_FORMATS[-1]))


def load_test(path: PathLike, *, rule: OwnRule | None = None) -> SequentialTest:
    """Open a saved test.

    Args:
        path: A file from `save_test`, from the command `design`, or from `LiveTest.save`.
        rule: The function, if the test was saved with a rule of your own.
    """
    document = read_json(path)
    with located(path):
        return restored_test(document, rule)


def write_json(path: PathLike, document: Mapping[str, Any]) -> None:
    write_file(path, json.dumps(document, allow_nan=False) + "\n")


def stored_test(test: SequentialTest, file_format: str) -> dict[str, Any]:
    model = test.model
    for group in model.groups:
        if not is_storable(group.law):
            raise InputError(
                f"sources.{model.sources[group.members[0]]}: a file cannot hold a law of your "
                "own. Keep this test in Python, or give the source a built-in family."
            )
    return {"format": file_format, "model": model_to_json(model), "test": test.to_json()}


def restored_test(document: Any, rule: OwnRule | None) -> SequentialTest:
    stated = document.get("format") if isinstance(document, Mapping) else None
    if stated not in (*TEST_FORMATS, *LIVE_FORMATS):
        raise InputError(
            f"format: this is {stated!r}, not {TEST_FORMATS[-1]!r}. Give a test that `design` or "
            "`LiveTest.save` wrote to a file, or upgrade regionlab."
        )
    with refusing_damage():
        test = SequentialTest.from_json(model_from_json(document["model"]), document["test"], rule)
        if not _keeps_its_proof(test):
            raise InputError(
                "promise: the thresholds do not prove it. Design the test again, or remove it."
            )
    return test


def _keeps_its_proof(test: SequentialTest) -> bool:
    """A promise that was measured, on runs or on cases, cannot be checked from the file alone."""
    promise = test.promise or {}
    if promise.get("basis") != "laws" or promise["confidence"] is not None:
        return True
    errors = np.exp(-np.maximum(test.thresholds, 0))
    np.fill_diagonal(errors, 0)
    for declared, truth in promise["waived"]:
        errors[declared, truth] = 0
    proved, promised = errors.sum(axis=0).max(), promise["error"]
    if promise["is_average"]:
        proved = np.exp(test.log_average_bound)
    elif promised is None:
        proved, promised = errors.max(), promise["largest_pair_error"]
    return not test.weights and not test.pools_states and bool(proved <= promised * (1 + ACCURACY))


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"the saved test is damaged ({error!r}). Use a whole copy.") from None
