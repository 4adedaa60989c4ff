"""Three alternatives to the lecture's estimate of f′ₜ(rₜ), for comparison."""

import numpy as np

from pg_lecture.compiled import compiled
from pg_lecture.inventory._numerics.descent import NUMBA_OPTIONS, Costs, Update
from pg_lecture.inventory.problem import Problem
from pg_lecture.inventory.recursion import compute_value_slopes
from pg_lecture.validation import Floats


def create_alternative_update(problem: Problem, gradient: str, costs: Costs) -> Update:
    """Return the learner's update with the estimate that `gradient` names."""
    if gradient == "printed":
        return lambda r, α, D: update_as_printed(r, α, D, costs)
    if gradient == "pathwise":
        return lambda r, α, D: update_pathwise(r, α, D, costs, problem.initial_stock)
    max_stock = sum(abs(demand.mean) + 20 * demand.spread for demand in problem.demands)
    slopes = compute_value_slopes(problem, max_stock)[1:]
    knot_count = max(len(dV.x) for dV in slopes)
    tables = np.array(
        [np.pad([dV.x, dV.y], ((0, 0), (0, knot_count - len(dV.x))), "edge") for dV in slopes]
    )
    return lambda r, α, D: update_exactly(r, α, D, costs, tables)


@compiled(**NUMBA_OPTIONS)
def update_as_printed(r: Floats, α: Floats, D: Floats, costs: Costs) -> None:
    """Update r by the printed recursion, with the level in its indicators and r* = rⁿ."""
    c, h, b, γ = costs
    for n in range(len(D)):
        for t in range(len(α)):
            x, s, weight = r[n, t], c[t], 1.0
            for k in range(t, len(α)):
                x = max(x, r[n, k])
                s += weight * (h[k] * (D[n, k] < x) - b[k] * (D[n, k] >= r[n, k]))
                x, weight = x - D[n, k], γ * weight
            r[n + 1, t] = r[n, t] - α[t] * s


@compiled(**NUMBA_OPTIONS)
def update_pathwise(r: Floats, α: Floats, D: Floats, costs: Costs, initial_stock: float) -> None:
    """Update r by the gradient of the path's total cost, charged to the last level ordered to."""
    c, h, b, γ = costs
    for n in range(len(D)):
        x, last, weight = initial_stock, -1, 0.0
        for t in range(len(α)):
            r[n + 1, t] = r[n, t]
            if x < r[n, t]:
                r[n + 1, last] += α[last] * weight * c[t]  # one more unit then, one fewer now
                r[n + 1, t] -= α[t] * c[t]
                x, last, weight = r[n, t], t, 1.0
            r[n + 1, last] -= α[last] * weight * (h[t] if D[n, t] < x else -b[t])
            x, weight = x - D[n, t], γ * weight


@compiled(**NUMBA_OPTIONS)
def update_exactly(r: Floats, α: Floats, D: Floats, costs: Costs, tables: Floats) -> None:
    """Update r by the lecture's ∇fₜ(r, D). `tables[t]` holds the knots of V′ₜ₊₁."""
    c, h, b, γ = costs
    for n in range(len(D)):
        for t in range(len(α)):
            x, stocks, dV = r[n, t] - D[n, t], tables[t, 0], tables[t, 1]
            i = np.searchsorted(stocks, x, "right") if x >= stocks[0] else 0
            next_slope = dV[max(i - 1, 0)]
            if 0 < i < len(stocks):
                width = stocks[i] - stocks[i - 1]
                next_slope += (dV[i] - dV[i - 1]) * (x - stocks[i - 1]) / width
            r[n + 1, t] = r[n, t] - α[t] * (c[t] + (h[t] if x > 0 else -b[t]) + γ * next_slope)
