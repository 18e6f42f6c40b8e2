"""Populations whose true laws are far from what `fit` assumes. Each draws a table of cases."""

import numpy as np
import pandas as pd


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
