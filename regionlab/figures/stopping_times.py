"""The field's standard figure: mean stopping time against ln(1/δ), one line for each rule."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from regionlab.figures import style
from regionlab.figures.layout import Page, PageWords
from regionlab.model.premises import Premises
from regionlab.sequential.designing.comparison import RuleComparison
from regionlab.sequential.reports import error_words

HEIGHT = 3.0
MOST_LABELLED_ERRORS = 8
BARS = {"ls": "-", "ms": 4, "mfc": "none", "lw": style.LINE_WIDTH, "capsize": 2}


def plot_stopping_times(result: RuleComparison) -> Figure:
    """Each rule's mean time over the truths, with 95% intervals, above the converse's bound."""
    caveats = [f"{caveat.label}." for caveat in Premises(result.model).caveats_of_a_test]
    words = PageWords(result.model.title).saying("Bars are 95% intervals.", *caveats)
    page = Page(words, 1, 1, style.PAGE_WIDTH, HEIGHT)
    ax, nats = page.add_axes(0), -np.log(result.errors)
    for k, (name, row) in enumerate(result.designs.items()):
        times = [each.simulation.average_time for each in row]
        means, errors = [time.mean for time in times], [time.half_width for time in times]
        is_cut_off, look = [time.is_lower_bound for time in times], style.look(k) | BARS
        ax.errorbar(nats, means, errors, lolims=is_cut_off, label=style.literal(name), **look)
        if any(is_cut_off):
            page.words = words.saying("An arrow marks a lower bound, where runs were cut off.")
    handles: list[Any] = [*ax.containers]
    if result.lower_bounds is not None:
        bounds, label = result.lower_bounds, "lower bound for any test"
        handles += ax.plot(nats, bounds, "_--", color=style.INK, lw=style.LINE_WIDTH, label=label)
    ax.set_xlabel(f"ln(1/δ), for {error_words(result.first.goal)} of at most δ")
    ax.set(ylabel="mean stopping time (slots)", xlim=(0, 1.05 * nats.max()), ylim=(0, None))
    top = ax.secondary_xaxis("top")
    shown = slice(None, None, -(-len(nats) // MOST_LABELLED_ERRORS))
    top.set_xticks(nats[shown], [f"{error:.2g}" for error in result.errors[shown]])
    top.set_xlabel("δ", fontsize=style.TICK_SIZE)
    top.tick_params(labelsize=style.TICK_SIZE)
    return page.finish(handles)
