"""Solving a CVXPY problem with the solver and the settings that suit it."""

import warnings

import cvxpy as cp

from regionlab.geometry.highs import TOLERANCES
from regionlab.support.errors import SolverError

# HiGHS returns a vertex of a tied face; an interior-point solver would return its middle.
_HIGHS = {"solver": cp.HIGHS, **TOLERANCES}
# Started from the last solution, it can stall on a badly scaled program that it solves afresh.
LINEAR_SETTINGS = [_HIGHS | {"warm_start": is_warm} for is_warm in (True, False)]
_CLARABEL = {"solver": cp.CLARABEL, "tol_gap_abs": 1e-9, "tol_gap_rel": 1e-9, "tol_feas": 1e-9}
# Long steps bring Clarabel so near the wall of a power cone that it stalls. Shorter ones cost a
# few more iterations, and each of these is tried until one ends at full accuracy.
CONIC_SETTINGS = [_CLARABEL | {"max_step_fraction": step} for step in (0.8, 0.99, 0.6, 0.9, 0.4)]


def solve(problem: cp.Problem) -> bool:
    """False if the problem is infeasible."""
    is_linear, nearly_solved = problem.is_lp(), None
    for settings in LINEAR_SETTINGS if is_linear else CONIC_SETTINGS:
        status = _attempt(problem, settings)
        if status in (cp.OPTIMAL, cp.INFEASIBLE):
            return bool(status == cp.OPTIMAL)
        if status in (cp.OPTIMAL_INACCURATE, cp.INFEASIBLE_INACCURATE):
            nearly_solved = nearly_solved or problem.solution
    if nearly_solved is None:
        solver = "HiGHS" if is_linear else "Clarabel"
        raise SolverError(
            f"{solver} stopped short of an optimum. Try costs and divergences of more similar "
            "sizes, or budgets whose norm is 1, 2 or inf."
        )
    problem.unpack(nearly_solved)
    return bool(problem.status == cp.OPTIMAL_INACCURATE)


def _attempt(problem: cp.Problem, settings: dict[str, object]) -> str:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            problem.solve(**settings)
    except (cp.SolverError, ValueError):  # The latter when HiGHS ends with no verdict.
        return cp.SOLVER_ERROR
    return str(problem.status)
