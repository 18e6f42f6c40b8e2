import pickle

import numpy as np
import pytest
from scipy.stats import chisquare

from regionlab import InputError, TooLargeError
from regionlab import finite_memory as fm
from tests.finite_memory.paper import MEANS


def assert_follows(counts, log_law):
    expected = np.exp(log_law) * counts.sum()
    common = expected > 1e-4
    assert not counts[~common].any()
    assert chisquare(counts[common], expected[common]).pvalue > 1e-4


def test_a_run_worked_by_hand():
    procedure = fm.Procedure([0, 10, 20], schedule=fm.Schedule(width=1, steps=3))
    # Keep 0 on the window's edge; reject 0, and only 20 passes; reject 20, and nothing passes.
    answers = [procedure.observe(x) for x in [1, 5, 0, 20.5, 0, 10, 0]]
    assert answers == [None] * 6 + [2]
    procedure.observe(0)
    assert (procedure.stage, procedure.state, procedure.decision) == (2, 0, 2)


def test_run_reads_no_sample_that_it_does_not_use():
    procedure = fm.Procedure([0, 1], schedule=fm.Schedule(width=100, steps="n"))
    samples = iter(range(20))
    assert procedure.run([]) is None
    assert procedure.run(samples, stages=3) == 0
    assert next(samples) == 1 + 2 + 3


def test_it_does_not_grow_and_can_be_resumed_from_a_copy():
    samples = np.random.default_rng(0).normal(1, 1, 20_000)
    procedure = fm.Procedure(MEANS, scale=1, seed=0)
    procedure.run(samples[:100])
    early = pickle.dumps(procedure)
    procedure.run(samples[100:])
    assert len(pickle.dumps(procedure)) < len(early) + 16
    copy = pickle.loads(early)
    copy.run(samples[100:])
    assert (copy.state, copy.decision) == (procedure.state, procedure.decision)
    assert (copy.stage, copy.experiments) == (procedure.stage, procedure.experiments)


def test_a_bad_sample_changes_nothing():
    procedure = fm.Procedure(MEANS, scale=1)
    with pytest.raises(InputError, match="sample: nan"):
        procedure.observe(float("nan"))
    assert procedure.run([0, 0]) == 0


@pytest.mark.parametrize("options", [{}, {"scale": 1, "schedule": fm.literal_schedule()}])
def test_it_needs_a_scale_or_a_schedule(options):
    with pytest.raises(InputError, match="either scale"):
        fm.Procedure(MEANS, **options)


def test_decisions_and_samples_used_follow_the_exact_law():
    means, rule = (2.5, -1, 1, 0), {"width": 1.7, "steps": 4}
    procedure = fm.Procedure(means, schedule=fm.Schedule(**rule), seed=1)
    samples = np.random.default_rng(2).normal(1, 1.3, 100_000).tolist()
    decisions = [d for d in map(procedure.observe, samples) if d is not None]
    exact = fm.analyze_stage(means, sd=1.3, true_mean=1, **rule)
    assert_follows(np.bincount(decisions), exact.log_law)
    assert len(samples) / len(decisions) == pytest.approx(np.exp(exact.log_samples), rel=0.015)


@pytest.mark.parametrize(
    ("width", "steps"), [(0.3, 1), (1, 2), (3, 10), (10, 10**19), (50, "1e524")]
)
def test_simulated_frequencies_follow_the_exact_law(width, steps):
    exact = fm.analyze_stage(MEANS, sd=1, true_mean=1, width=width, steps=steps)
    simulation = fm.simulate(exact, runs=100_000, seed=3)
    assert_follows(simulation.counts, exact.log_law)
    assert simulation.log_samples == pytest.approx(exact.log_samples, abs=0.01)


def test_a_simulated_schedule_is_seeded_and_follows_the_exact_error():
    exact = fm.analyze_schedule([-3, 0, 2], fm.default_schedule(2), sd=2, stages=12)
    first, again, other = (fm.simulate(exact, runs=5000, seed=seed) for seed in (4, 4, 5))
    assert (first.counts == again.counts).all()
    assert (first.counts != other.counts).any()
    assert (np.abs(first.error - np.exp(exact.log_error)) < 4.5 * first.standard_error).all()


def test_an_endless_simulation_is_refused():
    exact = fm.analyze_stage(MEANS, sd=1, true_mean=1, width=1, steps="1e524")
    with pytest.raises(TooLargeError, match="shorter stages"):
        fm.simulate(exact, runs=1)


@pytest.mark.parametrize("seed", [-1, 0.5, "a"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(InputError, match="seed"):
        fm.Procedure(MEANS, scale=1, seed=seed)
    with pytest.raises(InputError, match="seed"):
        fm.simulate(fm.analyze_stage(MEANS, sd=1, true_mean=1, width=1, steps=2), seed=seed)
