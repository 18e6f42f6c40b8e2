"""The picture on the page of ideas: evidence over time, and the region of its rates."""

import numpy as np
from matplotlib.figure import Figure

import regionlab as rl

DIVERGENCE, SLOTS = 0.6, 50
COLOURS = {"leak": "#0072B2", "jam": "#D55E00"}
# Normal laws with sd 1 whose means are this far apart have that divergence.
SHIFT = np.sqrt(2 * DIVERGENCE)


def draw():
    figure = Figure(figsize=(9, 3.9), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[1.35, 1])
    sources = {"camera": rl.Gaussian([0, SHIFT, 0], 1), "microphone": rl.Gaussian([0, 0, SHIFT], 1)}
    part = rl.exponent_region(rl.Model(["ok", "leak", "jam"], sources))["ok"]
    draw_evidence(left, part.max_min)
    draw_region(right, part)
    for panel in (left, right):
        panel.spines[["top", "right"]].set_visible(False)
    return figure


def draw_evidence(panel, exponent):
    """One run in which ok is true, and the two sources take turns."""
    slots = np.arange(SLOTS + 1)
    evidence = DIVERGENCE - SHIFT * np.random.default_rng(3).standard_normal(SLOTS + 1)
    evidence[0] = 0
    for turn, (rival, colour) in enumerate(COLOURS.items()):
        lead = np.cumsum(np.where(slots % 2 == turn, evidence, 0))
        panel.step(slots, lead, where="post", color=colour, label=f"lead of ok over {rival}")
    panel.plot(slots, exponent * slots, "k--", lw=1, label=f"the mean: {exponent:.1f} nats a slot")
    panel.set(xlabel="slot", ylabel="evidence (nats)", xlim=(0, SLOTS))
    panel.set_title("One run, reading each source half the time")
    panel.legend(frameon=False, loc="upper left")


def draw_region(panel, part):
    corners = part.pareto_vertices
    panel.fill(*np.vstack([[0, 0], corners]).T, color="#0072B2", alpha=0.15, lw=0)
    panel.plot(*corners.T, color="#0072B2")
    marks = {
        "always the camera": ((DIVERGENCE, 0), (-8, 9)),
        "always the microphone": ((0, DIVERGENCE), (8, 4)),
        "half and half": ((part.max_min, part.max_min), (8, 4)),
    }
    for name, (point, offset) in marks.items():
        panel.plot(*point, "ko", clip_on=False)
        panel.annotate(name, point, offset, textcoords="offset points")
    panel.text(0.17, 0.15, "achievable", ha="center")
    panel.text(0.62, 0.48, "no test gets here", ha="center", color="0.35")
    panel.set(xlabel="e(ok|leak), nats a slot", ylabel="e(ok|jam), nats a slot", aspect=1)
    panel.set(xlim=(0, 0.9), ylim=(0, 0.7), title="The rates that can be had together")
