"""Upper bounds on the levels and the stock, at which the solver truncates its functions."""

import numpy as np

from pg_lecture.inventory._numerics.convolution import COARSE_LATTICE, FINE_LATTICE, TruncatedDemand
from pg_lecture.inventory._numerics.demand import Demand
from pg_lecture.inventory._numerics.marginal_costs import MarginalCosts
from pg_lecture.inventory.problem import Problem
from pg_lecture.validation import Floats

_RESOLUTION = 2e-4  # of a level, relative to the spread of its demand


def guess_bounds(problem: Problem, myopic: Floats, underage: Floats, margin: int) -> Floats:
    """Return a tentative upper bound on each level, which increases with `margin`.

    It is slightly above a finite myopic level. Otherwise it is a high quantile of the demand over
    as many periods as it takes for the holding cost to cancel the saving from buying ahead.
    """
    holding, backlog = problem.end_costs()
    means, spreads = np.tile([(abs(d.mean), d.spread) for d in problem.demands], (2, 1)).T
    bounds = myopic + margin * (_RESOLUTION * spreads + 1e-12 * means)[: problem.periods]
    for t in np.flatnonzero(myopic == np.inf):
        lead = max(underage[t] - backlog[t], 0) / holding[t] + 2 if holding[t] > 0 else np.inf
        covered = slice(t, t + int(min(lead * margin, problem.periods)))
        bounds[t] = margin * (means[covered].sum() + 6 * np.linalg.norm(spreads[covered]))
    return bounds


def truncate_demands(
    problem: Problem, costs: MarginalCosts, bounds: Floats
) -> list[TruncatedDemand]:
    """Return each period's demand, with the range and accuracy that levels up to `bounds` need."""
    underage, overage = np.abs(costs.underage), np.abs(costs.overage)
    floors = 1e-7 * (underage + overage) + 1e-300
    min_rises = 0.1 * np.maximum(np.minimum(underage, overage), floors)
    lattice_size = FINE_LATTICE if all(d.is_integer for d in problem.demands) else COARSE_LATTICE
    tolerance = 1e-4 if (costs.overage < 0).any() else 1e-3  # forward buying needs more of V′
    rows = zip(problem.demands, _bound_stocks(problem, bounds), min_rises, strict=True)
    return [
        TruncatedDemand(demand, upper, rise, _RESOLUTION * demand.spread, lattice_size, tolerance)
        for demand, upper, rise in rows
    ]


def refine_demands(problem: Problem, costs: MarginalCosts, levels: Floats) -> list[TruncatedDemand]:
    """Return the demands for a second, finer pass, or an empty list if `levels` need none.

    A level that buys ahead is a sum of later periods' demands. If these have many non-integer
    values, they must be summed at the resolution of its own demand, however much finer that is.
    """
    forward_periods = np.flatnonzero((costs.overage <= 0) & np.isfinite(levels))
    if len(forward_periods) == 0 or all(d.is_integer or not d.is_discrete for d in problem.demands):
        return []
    means, spreads = np.array([(max(d.mean, 0), d.spread) for d in problem.demands]).T
    demands = truncate_demands(problem, costs, levels + 0.05 * spreads.max() + 1e-9 * means.max())
    cumulative_means = np.tile(means, 1 + problem.repeating).cumsum()
    for t in forward_periods:
        last = cumulative_means.searchsorted(cumulative_means[t] - means[t] + levels[t]) + 2
        for k in np.arange(t, min(last, len(cumulative_means))) % problem.periods:
            resolution = min(demands[k].resolution, 2 * _RESOLUTION * spreads[t] or np.inf)
            demands[k] = demands[k]._replace(resolution=resolution, lattice_size=FINE_LATTICE)
    return demands


def _bound_stocks(problem: Problem, bounds: Floats) -> Floats:
    """Return a bound that each period's stock exceeds with probability at most 10⁻⁹.

    This is Chernoff's bound for levels up to `bounds`, minimised over a grid of rates θ. The last
    rate is ∞, which gives the worst case.
    """
    spreads = [spread for demand in problem.demands if (spread := demand.spread) > 0] or [1.0]
    rates = 4.0 ** np.arange(np.log2(1e-4 / max(spreads)) / 2, np.log2(30 / min(spreads)) / 2)
    drifts = {d: _bound_log_moments(d, rates) for d in dict.fromkeys(problem.demands)}
    slack = np.append(21 / rates, 0.0)
    if problem.repeating:  # a rate is valid only if a season lowers its bound
        diverges = np.sum([drifts[demand] for demand in problem.demands], axis=0) > 0
        slack[1:][diverges[1:]] = np.inf
    limits, stock = np.empty((problem.periods, len(slack))), np.full(len(slack), -np.inf)
    for _ in range(1 + problem.repeating):
        for t, demand in enumerate(problem.demands):
            limits[t] = np.maximum(stock, bounds[t])
            stock = limits[t] + drifts[demand]
    min_stock = sum(min(0.0, d.cdf.x[0]) for d in problem.demands)  # no slope changes below
    return np.maximum(limits + slack, min_stock - 1).min(axis=1)


def _bound_log_moments(demand: Demand, rates: Floats) -> Floats:
    """Return an upper bound on log E exp(−θD) / θ for each θ in `rates`, and for θ = ∞."""
    cdf = demand.cdf.truncate_at(demand.mean + 8 * demand.spread)
    x, y = cdf.x[:: 1 + len(cdf.x) // 256], cdf.y[:: 1 + len(cdf.x) // 256]
    probs = np.diff(y, append=1.0)  # each at the low end of its cell
    moments = np.exp(-np.outer(rates, x - x[0])) @ probs
    return np.append(np.log(moments + 1e-300) / rates, 0.0) - x[0]
