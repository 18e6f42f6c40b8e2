"""Models with known answers. `models/README.md` says where each answer came from."""

import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

MODELS = Path(__file__).parent / "models"
EXPECTED = {
    name.removesuffix(".toml"): answers
    for name, answers in json.loads((MODELS / "expected.json").read_text()).items()
}
SMALL_AND_HARD = [name for name in EXPECTED if not name.startswith("ladder/")]


def model_path(name):
    """For a name such as "small/tradeoff"."""
    return MODELS / f"{name}.toml"


def edited(holder, **changes):
    """`dataclasses.replace` that can also change the lists of a sub-region or of its orbits."""
    field = "representatives" if hasattr(holder, "representatives") else "polytope"
    names = {"pareto_vertices", "normals", "offsets", "outer_offsets", "gap", "policies"}
    lists = {key.replace("policies", "witnesses"): changes.pop(key) for key in names & {*changes}}
    own = getattr(holder, field)
    polytope = changes.pop(field, own).replace(**{"witnesses": own.witnesses} | lists)
    return replace(holder, **changes, **{field: polytope})


def table_from_first(*gains):
    """Divergences that give the first hypothesis these exponents against its rivals. A rival at 0
    shares its law, and every other divergence between different laws is 1."""
    table = 1 - np.eye(1 + len(gains))
    table[0, 1:] = gains
    law_of = np.where(table[0] == 0, 0, np.arange(len(table)))
    return table[np.ix_(law_of, law_of)]


def plain_optimum(model, m, weights=None, *, rows=(), floors=None, state=None, pairs=None):
    """Theorem 1 as one plain linear program for SciPy, with a copy of C for each state of
    hypothesis number `m`, or for the one named `state`. It is for linear budgets.

    It gives the most of weights·e, or with no weights of the least e. `weights` and `floors` are by
    rival hypothesis, in order. `rows` are (weights on usage, bound). The answer is None if nothing
    is feasible, and infinite if the sum is unbounded. `pairs` names the only states and rivals'
    states that count.
    """
    law, choices = model.availability.listed(), []
    for z, up in enumerate(law.members):
        if model.action_sets is None:
            taken = {s for size in range(model.max_sources + 1) for s in combinations(up, size)}
        else:
            taken = {(), *(tuple(j for j in action if j in up) for action in model.action_sets)}
        choices += [(z, s) for s in sorted(taken) if model.affordable[list(s)].all()]
    usage = np.array([np.isin(range(len(model.sources)), s) for _, s in choices], float).T
    divergences = np.array([model.divergences(s) for _, s in choices])
    in_sets = np.equal.outer(range(len(law.members)), [z for z, _ in choices])
    added = np.reshape([row for row, _ in rows], (-1, len(usage)))
    c = np.vstack([in_sets, model.costs @ usage, added @ usage])
    c_limits = np.hstack([law.probabilities, model.rates, [bound for _, bound in rows]])

    # The variables are each state's β, then e, then the least e.
    rivals = [theta for theta in range(len(model.hypotheses)) if theta != m]
    own, of_e, limits = [], [], []
    for u in model.states_of(m) if state is None else [model.state_index(state)]:
        is_finite = np.isfinite(divergences[:, u]).all(axis=0)
        against = np.flatnonzero((model.hypothesis_of != m) & is_finite)
        if pairs is not None:
            against = [s for s in against if (model.states[u], model.states[s]) in pairs]
        own.append(np.vstack([c, -divergences[:, u, against].T]))
        axes = np.equal.outer(model.hypothesis_of[against], [*rivals, -1])
        of_e.append(np.pad(axes, [(len(c), 0), (0, 0)]))
        limits += [c_limits, np.zeros(len(against))]
    least = np.column_stack([-np.eye(len(rivals)), np.ones(len(rivals))])
    matrix = sparse.block_array([[sparse.block_diag(own), np.vstack(of_e) * 1.0], [None, least]])
    before = (len(own) * len(choices), 0)
    objective = np.append(0 * least[:, 0], 1) if weights is None else np.append(weights, 0)
    lower = np.pad(np.append(0 * least[:, 0] if floors is None else floors, 0), before)
    result = linprog(
        -np.pad(objective, before),
        matrix,
        np.hstack([*limits, np.zeros(len(rivals))]),
        bounds=[(bound, None) for bound in lower],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    return {0: -(result.fun or 0), 2: None, 3: np.inf}[result.status]
