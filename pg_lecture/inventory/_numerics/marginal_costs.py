"""Marginal costs, which determine where ordering never pays and whether an optimum exists."""

from typing import NamedTuple

import numpy as np

from pg_lecture.inventory._numerics.piecewise import TIE_TOLERANCE
from pg_lecture.inventory.problem import Problem
from pg_lecture.validation import Floats

_MAX_COST_RATIO = 1e8  # more extreme quantiles of demand are lost to rounding


class MarginalCosts(NamedTuple):
    """The slopes of the costs as the stock tends to −∞, where every unit is backlogged."""

    underage: Floats  # −f′ₜ(−∞), the cost of a unit too few. Ordering pays where this is positive
    overage: Floats  # h + b − underage, that of a unit too many. Buying ahead pays if this is < 0
    replacement: Floats  # −V′ₜ(−∞), for t = 1, ..., T + 1: c, or less if it is cheaper to wait


def compute_marginal_costs(problem: Problem) -> MarginalCosts:
    """Return the marginal costs, or raise a ValueError if some period has no optimal level."""
    holding, backlog = problem.end_costs()
    order, discount, periods = problem.order_cost, problem.discount, problem.periods
    underage, replacement = np.zeros(periods), np.zeros(periods + 1)
    replacement[0] = _sum_over_seasons(problem, backlog)
    # The best time to fill a backlog is within one season or never, so two sweeps converge.
    for _ in range(1 + problem.repeating):
        replacement[-1] = replacement[0]
        for t in reversed(range(periods)):
            delay_cost = backlog[t] + discount * replacement[t + 1]
            is_tie = abs(delay_cost - order[t]) <= TIE_TOLERANCE * order[t]
            underage[t] = 0.0 if is_tie else delay_cost - order[t]
            replacement[t] = min(order[t], delay_cost)
    _check_optimum_exists(problem, holding, underage)
    return MarginalCosts(underage, holding + backlog - underage, replacement)


def _sum_over_seasons(problem: Problem, costs: Floats) -> float:
    """Return the discounted sum of `costs` over all seasons, or 0 for a finite problem."""
    season_cost = float(costs @ problem.discount ** np.arange(problem.periods))
    if not problem.repeating or season_cost == 0:
        return 0.0
    season_discount = problem.discount**problem.periods
    return np.inf if problem.discount == 1 else season_cost / (1 - season_discount)


def _check_optimum_exists(problem: Problem, holding: Floats, underage: Floats) -> None:
    order, unsold_cost = problem.order_cost, _sum_over_seasons(problem, holding)
    is_unbounded = problem.repeating and not all(demand.is_bounded for demand in problem.demands)
    # Without discounting, a unit bought for an endless future only replaces a later purchase.
    resale = order.min() if problem.repeating and problem.discount == 1 else 0.0
    for t in reversed(range(problem.periods)):
        unsold_cost = holding[t] + problem.discount * unsold_cost
        is_unbounded = is_unbounded or not problem.demands[t].is_bounded
        slope, tolerance = order[t] + unsold_cost - resale, TIE_TOLERANCE * order[t]
        if slope < -tolerance:
            raise ValueError(
                f"the cost is unbounded: each unit bought in period {t + 1} and never sold "
                f"earns {-slope:g}, as its salvage value exceeds its order and holding costs"
            )
        surplus_cost = holding[t] if holding[t] > 0 else slope
        if is_unbounded and slope > tolerance and underage[t] > _MAX_COST_RATIO * surplus_cost:
            raise ValueError(
                f"in period {t + 1} the ratio of shortage cost to surplus cost exceeds the limit "
                f"of {_MAX_COST_RATIO:g} for unbounded demand"
            )
        if slope <= tolerance and underage[t] > 0 and is_unbounded:
            raise ValueError(
                f"period {t + 1} has no optimal level, since surplus stock costs nothing and "
                "demand is unbounded; pass a positive holding_cost"
            )
