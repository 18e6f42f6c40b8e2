"""A law that the user writes works wherever a packaged one does, except in a model file."""

import numpy as np
import pytest

import regionlab as rl

RATES = np.array([1.0, 2.0, 4.0])


class Table(rl.Law):
    hypothesis_count = 3

    def divergence_table(self):
        ratio = RATES / RATES[:, None]
        return ratio - 1 - np.log(ratio)


class Waiting(Table):
    """The exponential family again, so that the packaged one is a reference."""

    def sample(self, truth, count, rng):
        return rng.exponential(1 / RATES[truth], count)

    def log_likelihoods(self, readings):
        return np.log(RATES) - np.outer(readings, RATES)


class Shifted(rl.Law):
    """The Gaussian family with a standard deviation of 1."""

    keys = parameter_keys = ("centre",)

    def __init__(self, centre):
        self.centre = np.array(centre, dtype=float)

    def divergence_table(self):
        return (self.centre[:, None] - self.centre) ** 2 / 2


def model(law):
    return rl.Model(["a", "b", "c"], {"wait": law, "coin": [0.5, 0.1, 0.6]})


def test_its_region_is_verified_and_stored(tmp_path):
    region, expected = (rl.exponent_region(model(law)) for law in (Table(), rl.Exponential(RATES)))
    assert rl.verify(region).verified
    rl.export(region, tmp_path / "region.json")
    for name, part in rl.load_region(tmp_path / "region.json").items():
        assert part.pareto_vertices == pytest.approx(expected[name].pareto_vertices)
    assert rl.check_assumptions(region.model).unchecked == ("wait",)


def test_its_designed_test_is_as_quick_as_the_packaged_familys():
    own, packaged = (
        rl.design(model(law), 0.01, trials=2000, seed=0)
        for law in (Waiting(), rl.Exponential(RATES))
    )
    assert own.simulation.mean_stopping_time == pytest.approx(
        packaged.simulation.mean_stopping_time, rel=0.1
    )


def test_what_it_lacks_is_named(tmp_path):
    with pytest.raises(rl.InputError, match=r"sources\.wait: the law Table has no sample or log_"):
        model(Table()).require_readings()
    with pytest.raises(rl.InputError, match=r"sources\.wait: .* class Waiting"):
        rl.save(model(Waiting()), tmp_path / "model.toml")
    assert rl.compare_adaptivity(model(Waiting())).fixed_length is None


@pytest.mark.parametrize(
    "table", [np.ones((3, 3)), -1 + np.eye(3), [0, 1], np.full((3, 3), np.nan)]
)
def test_a_table_that_is_no_divergence_is_refused(table):
    class Wrong(Table):
        def divergence_table(self):
            return table

    with pytest.raises(rl.InputError, match=r"Wrong\.divergence_table"):
        model(Wrong()).divergences([0])


def test_two_own_laws_are_not_taken_for_equal():
    law = Waiting()
    assert model(law) == model(law) != model(Waiting())


def test_changing_another_number_keeps_it():
    own = model(Waiting())
    changed = rl.with_value(own, "sources.wait.available", 0.5)
    assert changed == own.replace(available={"wait": 0.5})


def test_its_parameters_can_be_swept(tmp_path):
    # These laws have the same divergences, so only their parameters tell their checkpoints apart.
    for centres in ([0, 1, 3], [1, 2, 4]):
        own = rl.sweep(model(Shifted(centres)), "sources.wait.centre.a", [-1], checkpoint=tmp_path)
        packaged = rl.sweep(model(rl.Gaussian(centres, 1)), "sources.wait.mean.a", [-1])
        assert own.exponents == pytest.approx(packaged.exponents, rel=1e-12)


def test_it_can_be_the_law_of_a_search():
    law = Waiting().under([2, 0])
    own, packaged = (rl.anomaly_search(4, each) for each in (law, rl.Exponential([4, 1])))
    assert own.source_divergences == pytest.approx(packaged.source_divergences)
    ratios = [
        search.groups[1].law.sample_log_ratios(1, 20_000, np.random.default_rng(0)).mean(axis=0)
        for search in (own, packaged)
    ]
    assert ratios[0] == pytest.approx(ratios[1], rel=0.05)
