"""Loops give the same bits compiled or not, and no state of numba's cache stops or misleads."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

import regionlab as rl
from regionlab.geometry.hull import Hull
from regionlab.support import compiled
from tests.reference import SMALL_AND_HARD, model_path


@pytest.fixture
def both_ways(monkeypatch):
    """The results of a function with every kernel uncompiled, and with every one compiled."""
    monkeypatch.setattr(compiled, "LOADING_SECONDS", math.inf)

    def run(function):
        for is_compiling in (False, True):
            monkeypatch.setattr(compiled._Account, "is_compiling", is_compiling)
            yield function()

    return run


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "source", [*rl.example_files(), *(name for name in SMALL_AND_HARD if "m7" not in name)]
)
def test_a_region_has_the_same_bits_either_way(both_ways, source):
    model = rl.load(model_path(source) if "/" in source else source)

    def numbers():
        return [
            (array.tobytes(), part.outcome, [policy.to_json() for policy in part.policies])
            for part in rl.exponent_region(model).values()
            for array in (part.pareto_vertices, part.normals, part.offsets)
        ]

    plain, fast = both_ways(numbers)
    assert plain == fast


@pytest.mark.filterwarnings("error")
def test_a_sum_over_many_available_sets_has_the_same_bits_either_way(both_ways):
    whole = rl.exponent_region(rl.load(model_path("ladder/m3-wide")), lists=False)["H0"].polytope
    plain, fast = both_ways(lambda: whole.best_points([[1, 2]]).tobytes())
    assert plain == fast


@pytest.mark.filterwarnings("error")
def test_a_hull_that_uses_the_sign_bit_of_its_masks_is_the_same_either_way(both_ways):
    angles = np.linspace(0, np.pi / 2, 70)
    rim = np.column_stack([np.cos(angles), np.sin(angles), np.full(70, 0.5)])
    points = np.vstack([rim, [0.1, 0.1, 1]])

    def normals():
        hull = Hull(3)
        hull.add(points, np.arange(len(points)))
        return hull.normals(hull.facets).tobytes()

    plain, fast = both_ways(normals)
    assert plain == fast


@pytest.mark.filterwarnings("error")
def test_finite_memory_has_the_same_bits_either_way(both_ways):
    def numbers():
        stage = rl.finite_memory.analyze_stage([0, 1, 3], sd=1, true_mean=0, width=1.5, steps=40)
        simulated = rl.finite_memory.simulate(stage, runs=50, seed=1)
        return stage.log_law.tobytes(), simulated.counts.tolist()

    plain, fast = both_ways(numbers)
    assert plain == fast


LOOP = """
from regionlab.support.compiled import kernel
from steps import step

@kernel
def loop(x):
    return step(x)
"""
STEPS = """
from regionlab.support.compiled import subroutine

@subroutine
def step(x):
    return {} * x
"""


def test_the_cache_is_used_unless_it_is_stale_or_damaged(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "loops.py").write_text(LOOP)

    def run(factor):
        """The result, whether the cache was foreseen, and whether it was used."""
        (tmp_path / "steps.py").write_text(STEPS.format(factor))
        for name in ("loops", "steps"):
            sys.modules.pop(name, None)
        loop = __import__("loops").loop
        return loop._is_cached, loop.compiled(7), bool(loop.compiled.stats.cache_hits)

    assert [run(2), run(2), run(3)] == [(False, 14, False), (True, 14, True), (False, 21, False)]
    for suffix in ("nbi", "nbc"):
        for path in tmp_path.glob(f"__pycache__/*.{suffix}"):
            path.write_bytes(path.read_bytes()[:40])
        assert [run(3)[1:], run(3)[1:]] == [(21, False), (21, True)]


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def nowhere(self):
        raise PermissionError

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", nowhere)

    def double(x):
        return 2 * x

    assert compiled.kernel(double).compiled(21) == 42


@pytest.mark.parametrize(
    ("seconds", "is_cached", "switches"),
    [(0.01, True, False), (0.5, True, True), (0.5, False, False), (5, False, True)],
)
def test_kernels_switch_when_that_pays(monkeypatch, seconds, is_cached, switches):
    monkeypatch.setattr(compiled._Account, "is_compiling", False)
    monkeypatch.setattr(compiled._Account, "spent", seconds / 2)
    loop = compiled.kernel(abs)
    loop._is_cached = is_cached
    loop.expect(seconds / 2 / compiled.SECONDS_PER_STEP)
    assert compiled._Account.is_compiling == switches


def test_a_job_runs_with_the_compiler_disabled():
    program = (
        "import regionlab as rl; from regionlab.support import compiled;"
        "compiled.LOADING_SECONDS = compiled.COMPILING_SECONDS = -1;"
        "print(len(rl.exponent_region(rl.load('chernoff'))['healthy'].pareto_vertices))"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert int(printed) == len(rl.exponent_region(rl.load("chernoff"))["healthy"].pareto_vertices)
