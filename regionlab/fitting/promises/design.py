"""`design`: from known laws by simulation, and from fitted ones by held-out cases.

Whatever reads tables is imported only when it is needed, since pandas takes a second to load.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from regionlab.fitting.promises.choice import uses_cases
from regionlab.model.model import Model
from regionlab.sequential.designing import design as from_laws
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.goals import Errors
from regionlab.support.errors import InputError, require_type
from regionlab.support.progress import Progress
from regionlab.support.public import Kind, public

if TYPE_CHECKING:
    from regionlab.fitting.promises.result import ErrorTradeOff, HeldOutDesign
    from regionlab.fitting.result import Fit
    from regionlab.tables.reading import Data


@public()
def design(
    model: Model | Fit,
    error: Errors,
    *,
    prior: Any = None,
    rule: Any = None,
    minimize: str | None = None,
    data: Data | None = None,
    label: str | int | None = None,
    labels: Data | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    trust_laws: bool = False,
    calibrate: bool = False,
    under: Model | None = None,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> from_laws.Design | HeldOutDesign:
    """Design a test that is wrong at most so often, and say what it takes.

    If the model's laws are known, the error is proved from them, and time and cost are simulated.
    If they were fitted, or `data` is given, the thresholds come from held-out cases, and the error
    is promised at 95% confidence for new cases like those.

    Args:
        model: A model, or the result of `fit`.
        error: The most that the chance of any wrong decision may be, under each truth. A dict
            gives that under the key "*", and may bound pairs such as "ok|leak" or "*|*". On
            held-out cases, a pair's error bounds every wrong decision under its truth.
        prior: "uniform", "data" or a probability for each hypothesis. `error` then bounds the
            average over the truths.
        rule: The name of a sampling rule, or a function of your own.
        minimize: "time", or the name of a budget. The default is time for known laws, and the
            first budget, if there is one, on held-out cases.
        data: A table of labelled cases. By default it is the one that the model was fitted to.
        label: Its column of classes, if that is not the one that the model records.
        labels: For a long table, the table of items and their classes.
        header, sheet, separator, decimal: How `data` is laid out, as for `fit`.
        trust_laws: Take a fitted model's laws for the true ones, and use no cases.
        calibrate: For known laws: lower the thresholds until simulated errors meet the targets.
        under: For known laws: simulate under this model's laws, to see what a wrong model costs.
        trials: For known laws: how many runs to simulate under each truth.
        seed: For the simulation, or for dealing the cases into folds.
        client: For known laws: a Dask client to simulate on.
        cores: For known laws: how many cores to use.
        progress: Is called with a line of text at each step.

    Returns:
        A `Design` for known laws, and else a `HeldOutDesign`. Either has the `test`.

    Raises:
        UnreachableError: No test can meet the error, or the cases are too few to show it.

    Examples:
        >>> import regionlab as rl
        >>> import numpy as np, pandas as pd
        >>> ill = np.arange(400) % 2
        >>> noise = np.random.default_rng(0).normal(size=(2, 400))
        >>> table = pd.DataFrame({"ill": ill, "x": 2 * ill + noise[0], "y": ill + noise[1]})
        >>> rl.design(rl.fit(table, "ill", replicates=0), 0.05).promise.bound
        'at most 5% under each truth'
    """
    laws = _laws_of(model)
    choices: dict[str, Any] = {"prior": prior, "rule": rule, "minimize": minimize, "seed": seed}
    simulation: dict[str, Any] = {"calibrate": calibrate, "under": under, "trials": trials}
    if not uses_cases(laws, data, trust_laws, under):
        running: dict[str, Any] = {
            "client": client,
            "cores": cores,
        }
        return from_laws.design(laws, error, trust_laws=True, **choices, **simulation, **running)
    from regionlab.fitting.promises.finding import calibration_for

    layout = {"header": header, "sheet": sheet, "separator": separator, "decimal": decimal}
    calibration = calibration_for(laws, model, data, label, labels, layout, **choices)
    return calibration.design(calibration.promise(error))


@public(errors=Kind(list | tuple | np.ndarray, "Give a list, such as [0.1, 0.05]."))
def compare_errors(
    model: Model | Fit,
    errors: Sequence[Errors],
    *,
    prior: Any = None,
    rule: Any = None,
    minimize: str | None = None,
    data: Data | None = None,
    label: str | int | None = None,
    labels: Data | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    seed: int | np.random.Generator = 0,
    progress: Progress | None = None,
) -> ErrorTradeOff:
    """Design a test on held-out cases for each of several errors, to see what each costs.

    Args:
        model: A fitted model or the result of `fit`; or any model, with `data`.
        errors: A list of errors, each as for `design`.
        prior, rule, minimize, data, label, labels, seed, progress: As for `design`.
        header, sheet, separator, decimal: How `data` is laid out, as for `fit`.

    Returns:
        The tests, and the reason for each error that is refused. Its `plot()` draws them.

    Raises:
        UnreachableError: Every error is refused.
    """
    from regionlab.fitting.promises.finding import calibration_for
    from regionlab.fitting.promises.result import ErrorTradeOff

    laws = _laws_of(model)
    if not len(errors):
        raise InputError("errors: the list is empty. Give some, such as [0.1, 0.05].")
    choices: dict[str, Any] = {"prior": prior, "rule": rule, "minimize": minimize, "seed": seed}
    layout = {"header": header, "sheet": sheet, "separator": separator, "decimal": decimal}
    calibration = calibration_for(laws, model, data, label, labels, layout, **choices)
    designs, refusals = {}, {}
    for promise in sorted(map(calibration.promise, errors), key=lambda each: -each.level):
        try:
            designs[promise.level] = calibration.design(promise)
        except UnreachableError as refusal:
            refusals[promise.level] = refusal
    if not designs:
        raise next(iter(refusals.values()))
    return ErrorTradeOff(designs=designs, refused={e: str(why) for e, why in refusals.items()})


def _laws_of(model: Model | Fit) -> Model:
    if isinstance(model, Model):
        return model
    from regionlab.fitting.result import Fit

    require_type("model", model, Fit, "Give a Model, or the result of `fit`.")
    return model.model
