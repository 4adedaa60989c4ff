"""The optimal basestock levels, by the dynamic programme of Jiang's section 12.3:

    fₜ(y) = c y + E[h (y − D)⁺ + b (D − y)⁺ + γ Vₜ₊₁(y − D)],
    Vₜ(x) = min {fₜ(y) : y ≥ x} − c x.

Each fₜ is convex, so its least minimiser rₜ is where its slope reaches 0. Hence the solver stores
only the slopes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pg_lecture.inventory._numerics.bounds import guess_bounds, refine_demands, truncate_demands
from pg_lecture.inventory._numerics.convolution import TruncatedDemand
from pg_lecture.inventory._numerics.marginal_costs import MarginalCosts, compute_marginal_costs
from pg_lecture.inventory._numerics.piecewise import PiecewiseLinear, make_constant, make_staircase
from pg_lecture.inventory.costing import ConvergenceMonitor, cost
from pg_lecture.inventory.problem import Problem, format_levels
from pg_lecture.plottable import Plottable
from pg_lecture.validation import Floats


def dynamic_programme(
    problem: Problem, D: list[TruncatedDemand], dV: PiecewiseLinear
) -> Iterator[tuple[int, float, PiecewiseLinear]]:
    """Yield each t, rₜ and V′ₜ, backwards from the slope dV of V after the last period.

    f′ₜ(y) = c + h P(D ≤ y) − b P(D > y) + γ E V′ₜ₊₁(y − D), which is 0 at y = rₜ.
    V′ₜ(x) = max(f′ₜ(x), 0) − c, since a stock below rₜ is raised to it.
    """
    c, (h, b), γ = problem.order_cost, problem.end_costs(), problem.discount
    for t in reversed(range(problem.periods)):
        df = c[t] + (h[t] + b[t]) * D[t].cdf - b[t] + γ * D[t].expectation(dV)
        r = df.root()
        dV = df.clip_below_zero() - c[t]
        yield t, r, dV


@dataclass(frozen=True)
class Solution(Plottable):
    """The optimal basestock policy, as `solve` returns it. `plot()` draws the levels.

    Attributes:
        levels: The least optimal level of each period, in units of demand, shape (T,). It is −∞,
            shown as "never order", where ordering does not pay.
        expected_cost: What these levels cost from the initial stock, as `cost` defines it.

    Examples:
        >>> from pg_lecture import inventory
        >>> inventory.solve(inventory.Problem([5, 3], [1, 9], holding_cost=1, backlog_cost=4))
        Solution(levels=[8, never order], expected_cost=11)
    """

    plot_function_name = "plot_levels"

    levels: Floats
    expected_cost: float

    def __repr__(self) -> str:
        levels = format_levels(self.levels)
        return f"Solution(levels=[{levels}], expected_cost={self.expected_cost:.8g})"


def solve(problem: Problem) -> Solution:
    """Compute the optimal basestock levels and their expected cost, by dynamic programming.

    Nothing is sampled. Levels are exact for integer demand, and otherwise within 0.1% of
    the demand's standard deviation.

    Args:
        problem: The demands and costs.

    Returns:
        A `Solution`, with one level per period and their expected cost.

    Raises:
        ValueError: when some period has no optimal level, or the stock of a repeating season
            converges too slowly.

    Examples:
        >>> from scipy import stats
        >>> from pg_lecture import inventory
        >>> demands = [stats.uniform(0, 10), stats.uniform(0, 2)]
        >>> best = inventory.solve(inventory.Problem(demands, 1, 1, 3))
        >>> best.levels.round(3), round(best.expected_cost, 3)
        (array([5.5, 1. ]), 13.158)
    """
    levels = compute_optimal_levels(problem)
    return Solution(levels, cost(problem, levels))


def myopic_levels(problem: Problem) -> Floats:
    """Compute the levels that are optimal if surplus can be returned at the next period's price.

    Each is a quantile of its own period's demand, and no optimal level is higher.

    Args:
        problem: The demands and costs.

    Returns:
        One level per period, in units of demand, shape (T,). It is −∞ where ordering never pays,
        and ∞ where buying ahead for later periods does.

    Raises:
        ValueError: when some period has no optimal level.

    Examples:
        >>> from pg_lecture import inventory
        >>> problem = inventory.Problem([[0, 4, 8], [0, 1]], 1, 1, 3)
        >>> inventory.myopic_levels(problem), inventory.solve(problem).levels
        (array([8., 0.]), array([4., 0.]))
    """
    underage, overage, _ = compute_marginal_costs(problem)
    levels = np.where(underage > 0, np.inf, -np.inf)
    for t in np.flatnonzero((underage > 0) & (overage > 1e-9 * underage)):
        levels[t] = (problem.demands[t].cdf - underage[t] / (underage[t] + overage[t])).root()
    return levels


def compute_optimal_levels(problem: Problem) -> Floats:
    """Return the optimal levels, raising a tentative upper bound until the levels respect it."""
    costs, myopic = compute_marginal_costs(problem), myopic_levels(problem)
    if np.isneginf(myopic).all():
        return myopic
    for attempt in range(30):
        bounds = guess_bounds(problem, myopic, costs.underage, margin=3**attempt)
        levels = _solve_within_bounds(problem, costs, bounds)
        if (levels <= bounds).all():
            is_integer = all(demand.is_integer for demand in problem.demands)
            return (levels.round() if is_integer else levels) + 0.0
    raise ValueError("holding_cost is too small to resolve an optimal level from rounding error")


def compute_value_slopes(problem: Problem, max_stock: float) -> list[PiecewiseLinear]:
    """Return V′ₜ up to `max_stock`, for t = 1, …, T + 1 of a finite problem."""
    bounds = np.full(problem.periods, max_stock)
    demands = truncate_demands(problem, compute_marginal_costs(problem), bounds)
    backwards = [dV for _, _, dV in dynamic_programme(problem, demands, make_constant(0.0))]
    return [*reversed(backwards), make_constant(0.0)]


def _solve_within_bounds(problem: Problem, costs: MarginalCosts, bounds: Floats) -> Floats:
    """Return levels that are optimal if none exceeds its entry of `bounds`."""
    levels = np.empty(problem.periods)

    def run_backward_pass(demands: list[TruncatedDemand], dV: PiecewiseLinear) -> PiecewiseLinear:
        """Fill in the levels, and return the V′ that the next pass starts from."""
        for t, level, slope in dynamic_programme(problem, demands, dV):
            levels[t], first_slope = level, slope
        return first_slope if problem.repeating else dV

    # V is 0 after a finite problem. A repeating one starts from the cost of filling its backlog.
    dV = make_staircase([0.0], costs.replacement[-1:]) - costs.replacement[-1]
    demands = truncate_demands(problem, costs, bounds)
    if problem.repeating:  # value iteration, a season at a time; the levels rise to their limits
        spreads = [demand.spread for demand in problem.demands if demand.spread] or [0.0]
        upper = min(demands[0].upper, bounds.max() + 8 * max(spreads))
        min_scale, monitor = 1e-3 * costs.underage.max() * min(spreads), ConvergenceMonitor(problem)
        while True:
            dV = run_backward_pass(demands, dV)
            height = dV.subtract_left_limit().integrate_to(upper)  # of V₁ above its tangent at −∞
            if (levels > bounds).any() or monitor.has_converged(height, scale=height + min_scale):
                break
    else:
        run_backward_pass(demands, dV)
    if (levels <= bounds).all() and (refined := refine_demands(problem, costs, levels)):
        for _ in range(1 + problem.repeating):
            dV = run_backward_pass(refined, dV)
    return levels
