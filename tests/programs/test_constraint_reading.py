"""Constraints are read as CVXPY would solve them, with their parameters as they are then."""

import pickle

import cvxpy as cp
import numpy as np
import pytest

import regionlab as rl
from regionlab.programs import constraint_reading
from regionlab.programs.constraint_reading import RowSet, signed_rows
from regionlab.programs.constraints import added_constraints
from regionlab.programs.oracles.choice import oracle_maker
from tests.region.plain_program import small_model

# CVXPY warns of its own steps, in the direct solves.
pytestmark = pytest.mark.filterwarnings("ignore:::cvxpy.*")

PIPELINE = rl.load("pipeline")
TENTHS = np.full(3, 0.1)
SHARES = np.random.default_rng(0).dirichlet(np.ones(3))


def parameter(value, **attributes):
    return cp.Parameter(np.shape(value), value=value, **attributes)


def direct(model, function, weights, solver=cp.HIGHS):
    """The first hypothesis's best weighted sum, by CVXPY on the expanded program."""
    program = rl.RegionProgram(model, model.hypotheses[0])
    program.weights.value = weights
    stated = function(program.constraint_set)
    problem = program.weighted_sum(stated if isinstance(stated, list) else [stated])
    return problem.solve(solver=solver, ignore_dpp=True)


def read(model, function, weights):
    maker = oracle_maker(model, constraints=function)
    return float(maker(maker.bounded_pairs[0]).maximize(weights[None]).points[0] @ weights)


@pytest.mark.parametrize(
    "function",
    [
        lambda c: c.usage_of("camera") <= cp.max(parameter([0.02, 0.05])),
        lambda c: c.usage_of("camera") <= cp.norm1(parameter([0.02, -0.03])),
        lambda c: c.usage_of("camera") <= cp.abs(parameter(-0.05)),
        lambda c: c.usage_of("camera") <= cp.norm2(parameter([0.03, 0.04])),
        lambda c: c.usage_of("camera") <= cp.min(c.rates) / (20 * PIPELINE.rates.min()),
        lambda c: parameter(2.0) * parameter(10.0) * c.usage_of("camera") <= 1,
        lambda c: c.usage <= np.array([np.inf, 0.05, np.inf]),
    ],
)
def test_a_function_of_parameters_is_its_value(function):
    [row] = added_constraints(PIPELINE, function).rows
    assert list(row.usage) == ["camera"]
    assert row.bound / row.usage["camera"] == pytest.approx(0.05)


@pytest.mark.parametrize(
    "function",
    [
        lambda c: TENTHS @ c.usage >= TENTHS.mean() * cp.sum(c.usage),
        lambda c: (TENTHS - TENTHS.mean()) @ c.usage >= 0,
        lambda c: 0.3 * (TENTHS - TENTHS.mean()) @ c.usage == 0,
        lambda c: 1e5 * TENTHS @ c.usage >= (1e5 * TENTHS.mean()) * cp.sum(c.usage),
        lambda c: (0.1 + 0.2) * c.usage[0] <= 0.3 * c.usage[0],
        lambda c: c.usage[0] + 0.1 + 0.2 <= c.usage[0] + 0.3,
        lambda c: [(level := cp.Variable()) >= 0.1 * 3 * c.usage[0], level <= 0.3 * c.usage[0]],
    ],
)
def test_what_cancels_is_always_true(function):
    region = rl.exponent_region(PIPELINE, constraints=function)
    assert region["leak"].support([1, 1]) == pytest.approx(0.794013, abs=1e-6)


@pytest.mark.parametrize("unit", [1e-20, 1e-12, 1e-7, 1e9])
def test_a_row_in_small_or_large_units_is_no_noise(unit):
    [row] = added_constraints(PIPELINE, lambda c: unit * c.usage[0] <= 2 * unit * c.usage[1]).rows
    assert row.usage == pytest.approx({"switch": unit, "camera": -2 * unit}, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    "function",
    [
        lambda c: c.usage == cp.mean(c.usage),
        lambda c: c.usage == np.array([0.1, 0.2, 0.7]) * cp.sum(c.usage),
        lambda c: c.usage == SHARES * cp.sum(c.usage),
        lambda c: c.usage == SHARES.astype(np.float32) * cp.sum(c.usage),
        lambda c: c.usage >= SHARES * cp.sum(c.usage),
        lambda c: cp.max(c.usage) <= cp.mean(c.usage),
        lambda c: [c.usage == SHARES * (total := cp.Variable()), total == cp.sum(c.usage)],
        lambda c: [c.usage == SHARES / 3, cp.sum(c.usage) == 1 / 3],
    ],
)
def test_equalities_that_only_rounding_sets_at_odds_are_verified(function):
    model, weights = PIPELINE.replace(available={"switch": 0.7}, max_sources=1), np.ones(2)
    added = added_constraints(model, function)
    assert read(model, added, weights) == pytest.approx(direct(model, function, weights))
    assert rl.verify(model, constraints=added, declared="ok")


@pytest.mark.parametrize(
    "function",
    [
        lambda c: cp.FiniteSet(c.usage[:1], [0, 0.4]),
        lambda c: c.usage[0] == 0.1 * cp.Variable(integer=True),
        lambda c: c.usage[:2] <= cp.Variable(2, boolean=[(0,)]),
        lambda c: cp.transforms.indicator([cp.FiniteSet(c.usage[:1], [0, 0.4])]) <= 0,
    ],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_discrete_choice_is_refused(function):
    with pytest.raises(rl.InputError, match="number 1 is not convex"):
        rl.exponent_region(PIPELINE, constraints=function)


def test_a_parameter_in_the_bounds_of_a_variable_is_named():
    level = cp.Variable(bounds=[0, parameter(0.1)])
    with pytest.raises(rl.InputError, match="bounds hold a parameter"):
        rl.optimize(PIPELINE, constraints=lambda c: c.usage[0] <= level)


@pytest.mark.parametrize("atom", [cp.sum, cp.sum_squares])
def test_a_region_keeps_the_values_that_it_was_made_with(atom):
    cap, prices = parameter(0.05), np.ones(3)

    def capped(c):
        return atom(cp.multiply(prices, c.usage)) <= cap

    expected = rl.optimize(PIPELINE, constraints=capped)["leak"].value
    region = rl.exponent_region(PIPELINE, constraints=capped, lists=False)
    cap.value, prices[:] = 1.0, 0
    assert region["leak"].view().max_min == pytest.approx(expected, rel=2e-4)
    assert region.constraints.descriptions[0].endswith("<= 0.05")
    kept = pickle.loads(pickle.dumps(region.constraints))
    assert rl.optimize(PIPELINE, constraints=kept)["leak"].value == pytest.approx(expected)


def test_a_checkpoint_tells_curved_constraints_apart(tmp_path):
    def swept(cap):
        disc = {"constraints": lambda c: cp.sum_squares(c.usage) <= cap, "checkpoint": tmp_path}
        return rl.sweep(PIPELINE, "budgets.energy.rate", [1], declared="ok", **disc).resumed

    assert [swept(0.1), swept(0.1 + 1e-9), swept(0.1)] == [0, 0, 1]


@pytest.mark.parametrize(("rows", "signs"), [([1], [1.0]), ([0, 0, 1], [-1.0, 1, 1])])
def test_rows_that_cvxpy_does_not_confirm_are_never_proved(rows, signs, monkeypatch):
    def fair(c):
        return [c.usage[0] <= c.usage[1], c.usage[2] <= 0.2]

    def damaged(matrix, bounds, count):
        return RowSet(*signed_rows(matrix, bounds, np.array(rows), np.array(signs)))

    monkeypatch.setattr(constraint_reading, "eliminated", damaged)
    assert not rl.verify(PIPELINE, constraints=fair)
    weights = np.ones(2)
    assert read(PIPELINE, fair, weights) == pytest.approx(direct(PIPELINE, fair, weights))


def drawn_constraints(seed, atoms):
    """Two atoms of drawn affine forms of the usage, at most a drawn function of parameters. The
    usage of 0.1 each meets them."""

    def constraints(c):
        rng, stated = np.random.default_rng(seed), []
        for atom in (atoms[seed % len(atoms)], atoms[rng.integers(len(atoms))]):
            matrix = rng.uniform(-1, 2, (3, 4)).round(rng.choice([1, 17]))
            form = (parameter(matrix) if rng.random() < 0.5 else matrix) @ (c.usage - 0.1)
            if rng.random() < 0.5:
                stated.append((own := cp.Variable(3, bounds=[-2, 2])) == form)
                form = own
            limits = parameter(rng.uniform(0.02, 0.1, 2))
            limit = [cp.max, cp.min, cp.norm1, cp.sum, cp.geo_mean][rng.integers(5)](limits)
            stated.append(atom(form) <= limit)
        return stated

    return constraints


LINEAR_ATOMS = [
    cp.max,
    cp.abs,
    cp.norm1,
    cp.norm_inf,
    cp.pos,
    cp.cumsum,
    cp.cummax,
    cp.tv,
    cp.ptp,
    cp.diff,
    lambda x: cp.sum_largest(x, 2),
    lambda x: -cp.sum_smallest(x, 2),
    lambda x: cp.maximum(x[0], -x[1], x[2] / 3),
    lambda x: cp.dotsort(x, [2, 1, 0.5]),
    lambda x: cp.cvar(x, 0.5),
    lambda x: cp.scalene(x, 1, 2),
    lambda x: cp.convolve([1, -0.5], x),
    lambda x: cp.trace(cp.outer([1, 2, 3], x)),
]
CURVED_ATOMS = [
    cp.norm2,
    cp.sum_squares,
    cp.std,
    lambda x: cp.huber(x, 0.1),
    lambda x: cp.pnorm(x, 3),
    lambda x: cp.pnorm(x, 1.7, approx=False),
    lambda x: cp.quad_form(x, np.eye(3) + 0.3),
    lambda x: cp.quad_over_lin(x[:2], 1 + x[2]),
    lambda x: cp.log_sum_exp(x) - np.log(3),
    lambda x: cp.kl_div(1 + x, 1),
    lambda x: -cp.sum(cp.entr(1 + x)),
    lambda x: cp.inv_pos(1 + x) - 1,
    lambda x: 1 - cp.geo_mean(1 + x, approx=False),
    lambda x: cp.lambda_max(cp.bmat([[x[0], x[1]], [x[1], x[2]]])),
    lambda x: -cp.log_det(np.eye(2) + cp.bmat([[x[0], x[1]], [x[1], x[2]]])),
]


@pytest.mark.parametrize("seed", range(len(LINEAR_ATOMS)))
def test_drawn_linear_constraints_agree_with_a_direct_solve(seed):
    model, weights = small_model(seed), np.random.default_rng(seed).random(2)
    function = drawn_constraints(seed, LINEAR_ATOMS)
    added = added_constraints(model, function)
    assert added.rows
    assert read(model, added, weights) == pytest.approx(direct(model, function, weights), rel=1e-7)


@pytest.mark.parametrize("seed", range(len(CURVED_ATOMS)))
def test_drawn_curved_constraints_agree_with_a_direct_solve(seed):
    model, weights = small_model(seed), np.random.default_rng(seed).random(2)
    function = drawn_constraints(seed, CURVED_ATOMS)
    expected = direct(model, function, weights, cp.CLARABEL)
    assert read(model, function, weights) == pytest.approx(expected, rel=2e-6)
    assert expected < direct(model, lambda c: [], weights) - 1e-4


def test_a_curved_constraint_on_frequencies_agrees_with_a_direct_solve():
    model = small_model(2).with_budgets(individual={"s2": 0})

    def spread(c):
        return cp.sum_squares(cp.multiply(1 + np.arange(c.frequency.size) % 3, c.frequency)) <= 0.02

    expected = direct(model, spread, np.ones(2), cp.CLARABEL)
    assert read(model, spread, np.ones(2)) == pytest.approx(expected, rel=1e-6)


def test_a_fleet_takes_constraints_that_are_no_plain_rows():
    model = small_model(0, sources=30)
    everywhere = dict.fromkeys(model.sources, 1)
    for norm, accuracy in ((1, 1e-9), (2, 1e-6)):
        point = rl.optimize(model, constraints=lambda c, p=norm: cp.norm(c.usage, p) <= 0.3)
        assert point.constraints.rows is None
        budgeted = model.replace(budgets=model.budgets | {"all": rl.Budget(everywhere, 0.3, norm)})
        assert point.values == pytest.approx(rl.optimize(budgeted).values, rel=accuracy)
