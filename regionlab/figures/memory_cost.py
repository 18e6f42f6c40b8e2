"""Error against samples, for the finite-memory test and the sequential one."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from regionlab.figures import style
from regionlab.figures.layout import PageWords, curves_on
from regionlab.finite_memory.memory_cost import MemoryCost

MAX_MARKED_STAGES = 60


def plot_memory_cost(cost: MemoryCost, setting: str, ax: Axes | None) -> Axes:
    """Data coordinates are log10 of the samples and of the error, which can pass any float."""
    words = PageWords("What finite memory costs")
    return curves_on(ax, lambda drawn: _draw(drawn, cost, setting), words, 2.5)


def _draw(ax: Axes, cost: MemoryCost, setting: str) -> None:
    for k, (name, curve) in enumerate(cost.schedules.items()):
        words = f"finite memory, {name} schedule (exact)"
        look = style.look(k)
        look["ms"] = 2.2 if len(curve.log10_error) <= MAX_MARKED_STAGES else 0
        label = style.wrap(words, style.COLUMN_WIDTH - 0.8, style.TICK_SIZE, max_lines=2)
        ax.plot(curve.log10_samples, curve.log10_error, lw=1, label=label, **look)
    curve, label = cost.sequential, "sequential, σ known (error bound, simulated samples)"
    ax.plot(curve.log10_samples, curve.log10_error, "*-", c=style.INK, lw=1, ms=4, label=label)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda power, _: f"$10^{{{power:.6g}}}$" if power else "1")
    ax.set_xlim(left=-0.02 * ax.get_xlim()[1])
    ax.set_ylim(top=max(0, -0.02 * ax.get_ylim()[0]))
    ax.set(xlabel="expected samples", ylabel="chance of a wrong decision")
    setting = style.wrap(setting, style.COLUMN_WIDTH - 0.8, style.NOTE_SIZE, max_lines=2)
    ax.set_title(setting, fontsize=style.NOTE_SIZE, color=style.MUTED)
