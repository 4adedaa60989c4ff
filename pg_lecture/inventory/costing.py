"""The expected cost of given levels, by propagating the distribution of stock forwards."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.inventory._numerics.convolution import TruncatedDemand
from pg_lecture.inventory._numerics.piecewise import PiecewiseLinear, make_constant
from pg_lecture.inventory.problem import Problem, validate_levels
from pg_lecture.validation import Floats

_MAX_NEGATIVE_RATIO = 4  # of negative to net demand; convergence time grows as its square
_MAX_TOTAL_PERIODS = 200_000  # over all repetitions


class Stock(NamedTuple):
    """The stock y after ordering: an atom at `level`, and a distribution above it."""

    level: float
    above: PiecewiseLinear  # z ↦ P(y > level and −y ≤ z)
    mean: float


def cost(problem: Problem, levels: ArrayLike) -> float:
    """Compute the expected cost of ordering up to `levels`, without sampling.

    Args:
        problem: The demands, the costs and the initial stock.
        levels: One level per period, in units of demand, shape (T,). −∞ orders nothing.

    Returns:
        The expected discounted total. For a repeating season without discounting, it is the
        long-run average per period.

    Raises:
        ValueError: when `levels` has the wrong shape or holds NaN or +∞, or when the stock of a
            repeating season converges too slowly.

    Examples:
        >>> from pg_lecture import inventory
        >>> problem = inventory.Problem([[2, 6]], order_cost=1, holding_cost=1, backlog_cost=3)
        >>> inventory.cost(problem, [4])  # 4 to buy, then 2 left over or 2 short
        8.0
    """
    levels = validate_levels(levels, problem.periods)
    if problem.repeating and problem.discount == 1:
        return _compute_average_cost(problem, levels)
    start = max(problem.initial_stock, levels[0])
    first_order = problem.order_cost[0] * (start - problem.initial_stock)
    stock = Stock(start, make_constant(0.0), start)
    if problem.repeating:
        return float(first_order + _compute_repeating_cost(problem, levels, stock))
    return float(first_order + _run_season(problem, levels, stock)[0])


def _compute_average_cost(problem: Problem, levels: Floats) -> float:
    if np.isneginf(levels).all():  # the backlog grows without bound
        return math.inf if problem.backlog_cost.any() else 0.0
    start = max(levels[0], levels[np.isfinite(levels)].min())  # any start has the same limit
    stock = Stock(start, make_constant(0.0), start)
    return _compute_repeating_cost(problem, levels, stock) / problem.periods


def _compute_repeating_cost(problem: Problem, levels: Floats, stock: Stock) -> float:
    """Return the discounted cost of all seasons, or at γ = 1 the limiting cost of one season."""
    season_discount = problem.discount**problem.periods
    season_demand = sum(demand.mean for demand in problem.demands)
    scale = season_demand / problem.periods + max(demand.spread for demand in problem.demands)
    growth = 0.0  # of a season's cost, once nothing is left in stock
    if np.isneginf(levels).all():
        discounts = problem.discount ** np.arange(problem.periods)
        growth = season_demand * float(problem.backlog_cost @ discounts)
    total, weight, monitor = 0.0, 1.0, ConvergenceMonitor(problem)
    while True:
        season_cost, stock, surpluses = _run_season(problem, levels, stock)
        if monitor.has_converged(surpluses, scale) or weight < 1e-13:
            break
        total, weight = total + weight * season_cost, weight * season_discount
    if season_discount == 1:
        return season_cost
    tail = season_cost + growth * season_discount / (1 - season_discount)
    return total + weight * tail / (1 - season_discount)


def _run_season(problem: Problem, levels: Floats, stock: Stock) -> tuple[float, Stock, Floats]:
    """Return the cost of one pass through the periods, and the stock after the next first order.

    Also returns the mean stock above 0 and above the next level at each period's end, shape (2, T).
    """
    h, b = problem.end_costs()
    next_levels = np.append(levels[1:], levels[0] if problem.repeating else 0.0).tolist()
    prices = np.append(problem.order_cost[1:], problem.order_cost[0] * problem.repeating)
    # Stock below this is never in surplus again before an order, so only its mean matters.
    max_inflow = max(0.0, -min(demand.cdf.x[0] for demand in problem.demands))
    min_level = levels[np.isfinite(levels)].min(initial=0.0)
    min_stock = min_level - max_inflow * max(problem.periods, 1000)
    # The more extreme the critical ratio, the more accurate the tails must be.
    tail_probs = np.minimum(h, b) / (h + b + 1e-300)
    min_tail_prob = float(tail_probs[tail_probs > 1e-12].min(initial=0.1 if h.all() else 1e-3))
    total, surpluses = 0.0, np.zeros((2, problem.periods))
    for t, (demand, level) in enumerate(zip(problem.demands, next_levels, strict=True)):
        floor = level if level > -np.inf else float(min_stock)
        upper = max(0.0, -floor)
        D = TruncatedDemand(demand, upper, min_tail_prob / 2, resolution=1e-3 * demand.spread)
        at_level = D._replace(upper=upper + stock.level).cdf.shift_right(-stock.level)
        # The distribution function of the net backlog D − y.
        backlog = max(0.0, 1 - stock.above.rise) * at_level + D.expectation(stock.above)
        mean, surplus = stock.mean - demand.mean, backlog.integrate_to(0.0)
        surpluses[0, t] = surplus
        period_cost = h[t] * surplus + b[t] * max(0.0, surplus - mean)
        if level > -np.inf:
            surpluses[1, t] = backlog.integrate_to(-level)
            period_cost += problem.discount * prices[t] * max(0.0, level + surpluses[1, t] - mean)
            mean = level + surpluses[1, t]
        total += problem.discount**t * period_cost
        stock = Stock(floor, backlog.truncate_at(-floor), mean)
    return float(total), stock, surpluses


class ConvergenceMonitor:
    """The stopping rule for values that converge as a season is repeated."""

    def __init__(self, problem: Problem) -> None:
        negative = sum(demand.cdf.integrate_to(0.0) for demand in problem.demands)
        net = sum(demand.mean for demand in problem.demands)
        if problem.discount > 0.99 and negative > _MAX_NEGATIVE_RATIO * net:
            raise ValueError(
                f"negative demand is {negative / net:.2g} times the net demand, above the limit of "
                f"{_MAX_NEGATIVE_RATIO} for a repeating season, which would converge too slowly; "
                "use a finite horizon or a discount of at most 0.99"
            )
        self._seasons_left = _MAX_TOTAL_PERIODS // problem.periods
        self._previous: ArrayLike = np.inf
        self._change = np.inf

    def has_converged(self, values: ArrayLike, scale: float) -> bool:
        """Return whether the change in `values`, relative to `scale`, is negligible or noise."""
        change = float(np.abs(np.subtract(values, self._previous)).max())
        if change <= 1e-9 * scale or 1.01 * self._change < change <= 1e-6 * scale:
            return True
        self._previous, self._change, self._seasons_left = values, change, self._seasons_left - 1
        if self._seasons_left == 0:
            raise ValueError(
                f"the stock did not converge within the limit of {_MAX_TOTAL_PERIODS:,} periods: "
                "demand is too rare, or the stock is too far from the levels"
            )
        return False
