"""`design`: from known laws by simulation, and from fitted ones by held-out cases.

Each way imports only what it needs, since pandas and the simulator are both slow to load.
The module is not called `design`, because importing it would then replace the function `rl.design`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from regionlab.model.model import Model
from regionlab.sequential.goals import Errors
from regionlab.support.errors import InputError, require_type
from regionlab.support.progress import Progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import option

if TYPE_CHECKING:
    from regionlab.fitting.promises.result import ErrorTradeOff, HeldOutDesign
    from regionlab.fitting.result import Fit
    from regionlab.sequential.designing.comparison import RuleComparison
    from regionlab.sequential.designing.design import Design
    from regionlab.tables.reading import Data


@public(keep=Kind(Real | None, "Give one count. `compare_errors` takes several."))
def design(
    model: Model | Fit,
    error: Errors,
    *,
    prior: Any = None,
    rule: Any = None,
    minimize: str | None = None,
    deadline: int | None = None,
    cap: Mapping[str, float] | None = None,
    keep: int | None = None,
    data: Data | None = None,
    label: str | int | None = None,
    labels: Data | None = None,
    unit: str | int | None = None,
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
) -> Design | HeldOutDesign:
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
        deadline: The most slots that one run may take. It ends undecided rather than pass them.
        cap: By budget, the most that one run may spend, such as `{"fees": 20}`. Likewise.
        keep: On held-out cases, choose this many sources, and read no others.
        data: A table of labelled cases. By default it is the one that the model was fitted to.
        label: Its column of classes, if that is not the one that the model records.
        labels: For a long table, the table of items and their classes.
        unit: Which cases count as one, as for `fit`. By default the fit or the table decides.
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
    layout = {"header": header, "sheet": sheet, "separator": separator, "decimal": decimal}
    choices = {"prior": prior, "minimize": minimize, "deadline": deadline, "cap": cap, "seed": seed}
    cases = {"data": data, "label": label, "labels": labels, "unit": unit, "keep": keep, **layout}
    running = {"trials": trials, "client": client, "cores": cores}
    simulation = {"calibrate": calibrate, "under": under, **running}
    return design_each(model, [error], [rule], trust_laws, choices, cases, simulation).first


def design_each(
    model: Model | Fit,
    errors: Sequence[Errors],
    rules: Sequence[Any],
    trust_laws: bool,
    choices: Mapping[str, Any],
    cases: Mapping[str, Any],
    simulation: Mapping[str, Any],
) -> RuleComparison | ErrorTradeOff:
    """A design for each error and rule. Here it is settled whether they rest on laws or on cases.

    The keywords of `design` come in three groups: `choices` always apply, `cases` say how to read
    a table, and `simulation` is for known laws.
    """
    laws, trusting = _laws_of(model), option("trust_laws", True)
    if trust_laws or (cases["data"] is None and not laws.estimate):
        from regionlab.sequential.designing.comparison import compare_rules

        remedy = f"drop {trusting}" if trust_laws else f"give them with {option('data')}"
        for name in (name for name, value in cases.items() if value is not None):
            raise InputError(f"{option(name)} is for labelled cases. Drop it, or {remedy}.")
        return compare_rules(laws, errors, rules, trust_laws=True, **choices, **simulation)
    if simulation["under"] is not None:
        raise InputError(f"{option('under')} simulates from laws, so it needs {trusting}.")
    if len(rules) > 1:
        raise InputError(f"{option('rule')}: held-out cases try one rule at a time. Keep one.")
    return compare_errors(model, list(errors), rule=rules[0], **choices, **cases)


@public(errors=Kind(list | tuple | np.ndarray, "Give a list, such as [0.1, 0.05]."))
def compare_errors(
    model: Model | Fit,
    errors: Sequence[Errors],
    *,
    prior: Any = None,
    rule: Any = None,
    minimize: str | None = None,
    deadline: int | None = None,
    cap: Mapping[str, float] | None = None,
    keep: int | Sequence[int] | None = None,
    data: Data | None = None,
    label: str | int | None = None,
    labels: Data | None = None,
    unit: str | int | None = None,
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
        keep: As for `design`. With one error, a list of counts gives a test for each.
        prior, rule, minimize, deadline, cap, data, label, labels, unit, seed, progress: Likewise.
        header, sheet, separator, decimal: How `data` is laid out, as for `fit`.

    Returns:
        The tests, and the reason for each error that is refused. Its `plot()` draws them.

    Raises:
        UnreachableError: Every error is refused.
    """
    from regionlab.fitting.promises.calibration import Calibration, labelled_table
    from regionlab.tables.recipe import checked_layout

    laws = _laws_of(model)
    if not len(errors):
        raise InputError("errors: the list is empty. Give some, such as [0.1, 0.05].")
    layout = checked_layout(header, sheet, separator, decimal)
    table = labelled_table(model, data, label, labels, layout)
    table = table if unit is None else table.with_unit(unit)
    choices = {"rule": rule, "minimize": minimize, "deadline": deadline, "cap": cap}
    return Calibration(laws, table, prior, seed, **choices).trade_off(errors, keep)


def _laws_of(model: Model | Fit) -> Model:
    if isinstance(model, Model):
        return model
    from regionlab.fitting.result import Fit

    require_type("model", model, Fit, "Give a Model, or the result of `fit`.")
    return model.model
