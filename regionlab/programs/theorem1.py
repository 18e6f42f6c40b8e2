"""Theorem 1 of Hsu and Wang in plain CVXPY, with the paper's symbols and equation numbers.

    C      = {β ≥ 0 that meet (7) and (8)}
    ζ_m(β) = {e : 0 ≤ e_{m|θ} ≤ e*_{m|θ}(β) for every θ ≠ m}
    ζ      = the product over m of the union of ζ_m(β) over β in C                    (9)

β has one entry for each available set z and each distinct non-empty selection a∩z, in the order
of `Coordinates`. `ConstraintSet` and `RegionProgram` are these functions, applied in units that
suit a solver.
"""

import cvxpy as cp
import numpy as np
from scipy import sparse

from regionlab.model.budget import BudgetRows
from regionlab.model.coordinates import Coordinates
from regionlab.model.values import Floats, Ints


def usage(coordinates: Coordinates, beta: cp.Expression) -> cp.Expression:
    """Σ_a Σ_z β_{a,z}·1{j ∈ a∩z}: how often each source j is selected per slot."""
    holds_source = sparse.csr_array(coordinates.members, dtype=float)[coordinates.selection_of]
    return holds_source.T @ beta


def budgets(rows: BudgetRows, usage: cp.Expression, r: cp.Expression) -> list[cp.Constraint]:
    """(7): b_i(usage) ≤ r_i. The linear b_i come first, as one vector, and then each norm."""
    linear, curved = np.flatnonzero(rows.norms == 1), np.flatnonzero(rows.norms != 1)
    inequalities = (
        [sparse.csr_array(rows.costs[linear]) @ usage <= r[linear]] if len(linear) else []
    )
    for i in curved:
        charged = np.flatnonzero(rows.costs[i])
        charges = cp.multiply(rows.costs[i, charged], usage[charged])
        # Second-order cones state these norms exactly, and stall less often than power cones.
        is_simple = rows.norms[i] in (1.5, 2, 3, 4)
        inequalities.append(cp.pnorm(charges, rows.norms[i], approx=is_simple) <= r[i])
    return inequalities


def availability(coordinates: Coordinates, beta: cp.Expression) -> cp.Constraint:
    """(8): Σ_a β_{a,z} ≤ α_z, for every available set z."""
    alpha = coordinates.availability.probabilities
    return _sums(coordinates.set_of, len(alpha)) @ beta <= alpha


def best_exponents(coordinates: Coordinates, D: Floats, beta: cp.Expression) -> cp.Expression:
    """e*_{m|θ}(β) = Σ_a Σ_z β_{a,z}·D(P_m^{a,z} ‖ P_θ^{a,z}), given D[selection, θ]."""
    return D.T @ (_sums(coordinates.selection_of, len(D)) @ beta)


def sub_region(e: cp.Expression, e_star: cp.Expression) -> list[cp.Constraint]:
    """ζ_m(β): 0 ≤ e_{m|θ} ≤ e*_{m|θ}(β), for every θ."""
    return [e >= 0, e <= e_star]


def _sums(group_of: Ints, count: int) -> sparse.csr_array:
    """The matrix that adds up the entries of β in each of `count` groups."""
    entries = np.arange(len(group_of))
    return sparse.csr_array((np.ones(len(entries)), (group_of, entries)), (count, len(entries)))
