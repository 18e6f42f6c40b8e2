"""Populations whose true laws are far from what `fit` assumes. Each draws a table of cases."""

import numpy as np
import pandas as pd
from scipy import signal


def _table(labels, readings):
    return pd.DataFrame(readings.round(3)).add_prefix("s").assign(label=labels)


def dependent(cases, rng):
    """Eight gauges that share most of their noise, with a correlation of 0.8."""
    labels = rng.integers(2, size=cases)
    noise = 0.9 * rng.normal(size=(cases, 1)) + 0.45 * rng.normal(size=(cases, 8))
    return _table(labels, 2 * labels[:, None] + noise)


def raters(cases, rng):
    """Nine raters of four classes. Some cases mislead them all in the same way."""
    labels = rng.integers(4, size=cases)
    is_misleading = rng.random(cases) < np.array([0.05, 0.1, 0.15, 0.3])[labels]
    seeming = np.where(is_misleading, rng.integers(4, size=cases), labels)
    is_careful = rng.random((cases, 9)) < rng.uniform(0.4, 1, (cases, 1))
    return _table(labels, np.where(is_careful, seeming[:, None], rng.integers(4, size=(cases, 9))))


def skewed(cases, rng):
    """Three classes in the shares 80 : 12 : 8, and five dependent gauges with heavy tails."""
    labels = rng.choice(3, cases, p=[0.8, 0.12, 0.08])
    means = np.array([[0, 0, 0, 0, 0], [2, 1.5, 1, 0, 0], [0, 1, 1, 1.5, 2]])
    noise = 0.7 * rng.normal(size=(cases, 1)) + 0.6 * rng.standard_t(4, (cases, 5))
    return _table(labels, means[labels] + noise)


def noise(cases, rng):
    """Twelve grades that have nothing to do with the class."""
    return _table(rng.integers(2, size=cases), rng.integers(4, size=(cases, 12)))


def faint(cases, rng):
    """One useful gauge among eleven useless ones."""
    labels = rng.integers(2, size=cases)
    return _table(labels, rng.normal(size=(cases, 12)) + 0.8 * np.outer(labels, np.eye(12)[0]))


def days(cases, rng):
    """Twelve rows a day from two gauges, each with an offset that lasts all day."""
    labels, day = rng.integers(2, size=cases), np.repeat(np.arange(cases), 12)
    levels = 1.5 * labels[:, None] + 0.6 * rng.normal(size=(cases, 2))
    return _table(labels[day], levels[day] + rng.normal(size=(len(day), 2))).assign(day=day)


def _repeated(sizes, rng, *, own=0.8, labels=None):
    """Six gauges, of whose variance each unit keeps the share `own`. Also gives each row's unit."""
    unit = np.repeat(np.arange(len(sizes)), sizes)
    labels = rng.integers(2, size=len(sizes))[unit] if labels is None else labels
    noise = np.sqrt(own) * rng.normal(size=(len(sizes), 6))[unit]
    noise += np.sqrt(1 - own) * rng.normal(size=noise.shape)
    return _table(labels, 0.9 * labels[:, None] + noise), unit


def _shuffled(table, rng):
    return table.iloc[rng.permutation(len(table))].reset_index(drop=True)


def visits(units, rng):
    """Eight shuffled rows for each patient, who has a `patient_id`."""
    table, unit = _repeated(np.full(units, 8), rng)
    return _shuffled(table.assign(patient_id=[f"P{k}" for k in unit]), rng)


def returning(units, rng):
    """A tenth of the patients are hard to tell, and come back twelve times. Their numbers are
    drawn, in a column whose name says nothing."""
    is_hard = rng.random(units) < 0.1
    table, unit = _repeated(np.where(is_hard, 12, rng.integers(1, 4, units)), rng)
    table.iloc[:, :6] -= 0.4 * np.outer(is_hard[unit] * (2 * table["label"] - 1), np.ones(6))
    return _shuffled(table.assign(mrn=rng.choice(10**6, units, replace=False)[unit]), rng)


def relapses(units, rng):
    """Ten shuffled rows for each named animal, which is ill in some of them."""
    labels = (rng.random((units, 10)) < rng.beta(1, 1, (units, 1))).ravel().astype(int)
    table, unit = _repeated(np.full(units, 10), rng, labels=labels)
    return _shuffled(table.assign(animal=[f"cow {k}" for k in unit]), rng)


def copies(units, rng):
    """Each case is measured five times with little noise, and nothing says which rows are one."""
    return _shuffled(_repeated(np.full(units, 5), rng, own=0.995)[0], rng)


def stretches(units, rng):
    """Stretches of 5 to 34 rows, each with its class and its offsets."""
    return _repeated(rng.integers(5, 35, units), rng)[0]


def faint_stretches(units, rng):
    """The same, where the offsets are only a fifth of the variance."""
    return _repeated(rng.integers(5, 35, units), rng, own=0.2)[0]


def drifting(cases, rng, memory=0.9):
    """Every row has a class of its own, and the gauges wander."""
    labels, steps = rng.integers(2, size=cases), rng.normal(size=(cases + 1000, 6))
    wander = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], steps, axis=0)[1000:]
    return _table(labels, 0.9 * labels[:, None] + wander)


def slowly_drifting(cases, rng, memory=0.99):
    """Half of the variance wanders over hundreds of rows, and the rest is fresh."""
    table = drifting(cases, rng, memory)
    fresh = 0.9 * table[["label"]].to_numpy() * (np.sqrt(2) - 1) + rng.normal(size=(cases, 6))
    table.iloc[:, :6] = ((table.iloc[:, :6] + fresh) / np.sqrt(2)).round(3)
    return table


def sorted_rows(cases, rng):
    """Independent cases, sorted by class and then by a gauge."""
    return dependent(cases, rng).sort_values(["label", "s0"], ignore_index=True)


def differential(cases, rng):
    """Two gauges that share a large swing. Only their difference tells the class."""
    labels = rng.integers(2, size=cases)
    readings = 3 * rng.normal(size=(cases, 1)) + 0.4 * rng.normal(size=(cases, 2))
    return _table(labels, readings + np.outer(labels, [1, -1]))


def crossed(cases, rng):
    """Three classes, each in two clumps of the first three gauges. Three more gauges are useless,
    and a tenth of the cells are empty."""
    labels, sides = rng.choice(3, cases, p=[0.5, 0.3, 0.2]), rng.choice([-1, 1], (cases, 1))
    centres = np.array([[1, 1, 1, 0, 0, 0], [1, -1, 0, 0, 0, 0], [0, 1, -1, 0, 0, 0]])
    readings = 2 * sides * centres[labels] + rng.normal(size=(cases, 6))
    return _table(labels, np.where(rng.random(readings.shape) < 0.1, np.nan, readings))


def parity(cases, rng):
    """Five switches. The class is mostly whether the first two agree, so no one of them tells."""
    switches = rng.integers(2, size=(cases, 5))
    return _table(switches[:, 0] ^ switches[:, 1] ^ (rng.random(cases) < 0.02), switches)


def differential_visits(units, rng):
    """Six like rows for each patient, whom a tree could learn by heart."""
    table = (
        differential(units, rng).rename_axis("patient_id").reset_index().loc[[*range(units)] * 6]
    )
    table[["s0", "s1"]] += 0.2 * rng.normal(size=(len(table), 2)).round(2)
    return _shuffled(table, rng)


def differential_days(cases, rng):
    """Six rows a day, through which the swing lasts."""
    table = (
        differential(cases, rng).rename_axis("day").reset_index().loc[np.arange(cases).repeat(6)]
    )
    table[["s0", "s1"]] += 0.5 * rng.normal(size=(len(table), 2)).round(2)
    return table.reset_index(drop=True)


def drifting_differential(cases, rng, memory=0.8):
    """The swing and both gauges' own errors wander."""
    wander = drifting(cases, rng, memory)
    labels = wander.pop("label").to_numpy()
    swing, *errors = (wander.to_numpy() - 0.9 * labels[:, None]).T[:3]
    return _table(
        labels, np.transpose(3 * swing + 0.4 * np.array(errors)) + np.outer(labels, [1, -1])
    )
