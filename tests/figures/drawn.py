"""Seeded figures of models with three to five hypotheses, with all that crowds a page."""

import numpy as np

import regionlab as rl

WORDS = """bearing wear cavitation seal leak normal operation inlet valve stuck partly open upstream
pressure gauge chronic obstructive pulmonary disease thermal camera electroencephalogram""".split()  # noqa: SIM905


def names(random, count, style, prefix):
    if style == "default":
        return [f"{prefix}{k}" for k in range(count)]
    most = {"short": 1, "long": 4, "very long": 8}[style]
    lengths = random.integers(max(1, most // 2), most + 1, count)
    firsts = random.choice(WORDS, count, replace=False)
    return [
        " ".join([a, *random.choice(WORDS, n - 1)]) for a, n in zip(firsts, lengths, strict=True)
    ]


def drawn_model(random, count, more_states):
    style = random.choice(["default", "short", "long", "very long"], p=[0.3, 0.3, 0.3, 0.1])
    sources = names(random, random.integers(2, 8), style, "s")
    chances = random.uniform(0.05, 0.95, (len(sources), count + more_states))
    if random.random() < 0.2:  # Tiny exponents.
        chances = 0.5 + (chances - 0.5) * 10 ** random.uniform(-3, -0.5)
    if random.random() < 0.2:  # A flat axis.
        chances[:, 1] = chances[:, 0]
    if random.random() < 0.2:  # Unbounded axes.
        chances[0, -1] = 0
    laws = dict(zip(sources, map(rl.Bernoulli, chances), strict=True))
    if random.random() < 0.15:  # Large exponents, and Assumption 1 fails.
        laws[sources[-1]] = rl.Gaussian(chances[-1] * 10 ** random.uniform(0, 2.5), 1)
    options = {"max_sources": int(random.integers(1, min(len(sources), 3) + 1))}
    if random.random() < 0.5:
        options["available"] = {name: random.uniform(0.4, 1) for name in sources[:3]}
    if random.random() < 0.6:
        costs = {name: random.uniform(0.2, 2) for name in sources}
        options["budgets"] = {"cost": rl.Budget(costs, random.uniform(0.3, 1.5))}
    title = "" if style == "default" else " ".join(random.choice(WORDS, random.integers(2, 20)))
    hypotheses = names(random, count, style, "H")
    if more_states:
        forms = names(random, more_states + 2, style, "form ")
        forms = [f"{form} {k}" for k, form in enumerate(forms)]
        options["states"] = {hypotheses[1]: forms[2:], hypotheses[2]: forms[:2]}
    return rl.Model(hypotheses, laws, title=title, **options)


def drawn_figure(seed):
    random = np.random.default_rng(seed)
    model = drawn_model(random, [3, 4, 5, 4, 3][seed % 5], [0, 0, 0, 2, 0, 0, 4][seed % 7])
    region = rl.exponent_region(model, unit=random.choice(["nats", "bits"]))
    options = {"notation": random.choice(["words", "paper"], p=[0.7, 0.3])}
    options["bare"] = random.random() < 0.25
    if random.random() < 0.25:
        options["declared"] = model.hypotheses[random.integers(len(region))]
    elif len(region) > 3 and random.random() < 0.3:
        options["axes"] = model.hypotheses[-2:]
        options["hold"] = [None, "max-min"][random.integers(2)]
    if random.random() > 0.3:
        is_whole = not options.keys() & {"declared", "axes"}
        return region.plot(**options, each_state=model.has_states and is_whole and seed % 2 == 1)
    labels = names(random, random.integers(2, 5), random.choice(["short", "very long"]), "")
    variants = [model.replace(available=random.uniform(0.3, 0.9)) for _ in labels[1:]]
    regions = [region, *(rl.exponent_region(each, unit=region.unit) for each in variants)]
    return rl.plot_region(dict(zip(labels, regions, strict=True)), **options)
