"""One period's demand as a tabulated distribution function, from observations or from SciPy.

SciPy's `mean()` can be wrong, or finite where the true mean is not. So the mean comes from the
table, and each tail beyond the table is extrapolated as a power law and stored as one atom.
"""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pg_lecture.inventory._numerics.piecewise import (
    PiecewiseLinear,
    interpolate_cells,
    make_staircase,
    subdivide_cells,
)
from pg_lecture.validation import Floats, validate_array, validate_float

MAX_MAGNITUDE = 1e100  # of a demand, a stock or a cost, so that products stay finite
_MAX_UNMERGED_VALUES = 2**15
_TAIL_PROBS = 1 - (1 - np.geomspace(1e-12, 0.16, 16))  # rounded so that 1 − p is exact
_ENUMERATION_RADIUS = 2**18  # every integer this close to the median is tabulated


@dataclass(eq=False, repr=False)
class Demand:
    """A demand's distribution function and summary statistics."""

    cdf: PiecewiseLinear
    mean: float
    spread: float  # near the standard deviation, but finite under heavy tails
    is_discrete: bool
    is_bounded: bool  # from above
    _merged: dict[float, PiecewiseLinear] = field(default_factory=dict)

    @cached_property
    def is_integer(self) -> bool:
        return self.is_discrete and not (self.cdf.x % 1).any()

    def coarsen_cdf(self, width: float) -> PiecewiseLinear:
        """Return the cdf, with a very large support merged into bins of `width`."""
        if len(self.cdf.x) <= 2 * _MAX_UNMERGED_VALUES or not self.is_discrete or self.is_integer:
            return self.cdf
        if width not in self._merged:
            values, probs = self.cdf.find_jumps()
            (starts,) = np.nonzero(np.diff((values - values[0]) // width, prepend=-1))
            totals = np.add.reduceat(probs, starts)
            means = np.add.reduceat(values * probs, starts) / totals
            self._merged[width] = make_staircase(means, totals)
        return self._merged[width]

    def draw_samples(self, size: int, rng: np.random.Generator) -> Floats:
        """Return independent draws. Sorted lookups and a shuffle are faster than random lookups."""
        draws = np.interp(np.sort(rng.random(size)), self.cdf.y, self.cdf.x)
        rng.shuffle(draws)
        return draws


def make_discrete_demand(values: Floats, weights: Floats, is_bounded: bool = True) -> Demand:
    """Return the demand on `values`, with probabilities proportional to `weights`."""
    values, weights = values[weights > 0], weights[weights > 0]
    cdf = make_staircase(values, weights)
    mean = float(np.average(values, weights=weights))
    spread = float(np.average(np.abs(values - mean), weights=weights))
    return Demand(PiecewiseLinear(cdf.x, cdf.y / cdf.rise), mean, spread, True, is_bounded)


def tabulate_distribution(name: str, source: Any) -> Demand:
    """Tabulate a frozen distribution, `norm(5, 1)`, or one in SciPy's newer style, `Normal()`."""
    has_parameters = not getattr(source, "numargs", 0) and not isinstance(source, type)
    if not (has_parameters and (hasattr(source, "ppf") or hasattr(source, "icdf"))):
        raise ValueError(f"{name} must be a distribution of one variable, with its parameters")
    low, high = source.support()
    if np.ndim(low):
        raise ValueError(f"{name} holds {np.size(low)} distributions; give one per period")
    if np.isnan(low):
        raise ValueError(
            f"{name} has invalid parameters, such as a scale that is not positive "
            "(for constant demand, pass the number itself)"
        )
    family = getattr(source, "dist", source)
    if hasattr(family, "xk"):  # scipy.stats.rv_discrete(values=...), perhaps shifted
        return make_discrete_demand(family.xk + float(low - family.xk[0]), family.pk)
    # Continuous distributions of the newer style have a `pmf` too, which may recurse forever.
    class_names = {base.__name__ for base in type(family).__mro__}
    is_discrete = class_names & {"rv_discrete", "DiscreteDistribution"}
    tabulate = _tabulate_discrete if is_discrete else _tabulate_continuous
    with warnings.catch_warnings(action="ignore"):  # of overflow and accuracy in the far tails
        demand = tabulate(name, source, float(low), float(high))
    validate_float(f"the size of {name}", abs(demand.mean) + demand.spread, maximum=MAX_MAGNITUDE)
    return demand


def _tabulate_continuous(name: str, source: Any, low: float, high: float) -> Demand:
    """Tabulate a continuous distribution on cells where its cdf is nearly linear."""
    probs = np.concatenate([_TAIL_PROBS, [0.5], 1 - _TAIL_PROBS[::-1]])
    quantiles = _compute_quantiles(name, source, probs).clip(low, high)
    below, median, above = quantiles[len(_TAIL_PROBS) - 1 :][:3]
    if quantiles[0] == quantiles[-1]:  # narrower than rounding
        return make_discrete_demand(quantiles[:1], np.ones(1))
    scale = (above - below) / 2
    edges, values, means = subdivide_cells(
        source.cdf, quantiles, tolerance=4e-4, tail_floor=1e-6, scale=scale, max_cells=2**15
    )
    if not np.isfinite(means).all():
        raise ValueError(f"the distribution function of {name} is NaN at some of its own quantiles")
    body = interpolate_cells(edges, values.clip(0, 1), means)
    left = _estimate_excess(name, quantiles[:3] - median) if low == -np.inf else np.zeros(2)
    right = _estimate_excess(name, quantiles[:-4:-1] - median) if high == np.inf else np.zeros(2)
    x = np.concatenate([[edges[0] + left[0]] * 2, body.x[1:], [edges[-1] + right[0]] * 2])
    cdf = PiecewiseLinear(x, np.concatenate([body.y[:2], body.y[1:], [body.y[-1], 1.0]]))
    mean = median + np.diff(cdf.y) @ ((x[:-1] - median) + (x[1:] - median)) / 2
    # Under a heavy tail SciPy's mean has more digits, so it is taken if it agrees with this one.
    error = _TAIL_PROBS[0] * (10 * abs(right[0] - right[1]) + 1e-4 * right[0])
    if error > 1e-10 * (above - below) and abs((scipy_mean := source.mean()) - mean) < error:
        mean = scipy_mean
    spread = max(scale, abs(mean - median))
    return Demand(cdf, float(mean), float(spread), False, high < np.inf)


def _tabulate_discrete(name: str, source: Any, low: float, high: float) -> Demand:
    """Tabulate a distribution on shifted integers. In the far tails, one value represents a bin."""
    shift = 0.0
    if hasattr(source, "dist"):  # `pmf` would miss shifted values by rounding
        shapes, keywords = source.args[: source.dist.numargs], dict(source.kwds)
        shift = keywords.pop("loc", sum(source.args[source.dist.numargs :]))
        if shift:
            source = source.dist(*shapes, **keywords)
            low, high = source.support()
    median = _compute_quantiles(name, source, np.array([0.5]))[0]
    for radius in 4.0 ** np.arange(3, 24):
        far_offsets = np.exp(np.arange(np.log(_ENUMERATION_RADIUS), np.log(radius), 1e-4)).round()
        offsets = np.append(np.arange(min(radius, _ENUMERATION_RADIUS)), far_offsets)
        values = np.unique((median + np.append(-offsets, offsets)).clip(low, high))
        counts = np.diff(np.concatenate([values[:1] - 1, values, values[-1:] + 1]))
        pmf = np.nan_to_num(source.pmf(values))
        probs = pmf * (counts[:-1] + counts[1:]) / 2
        is_open = values[[0, -1]] != (low, high)
        if radius * pmf[[0, -1]] @ is_open < 1e-13 and probs.sum() > 1 - 1e-9:
            break
    for end in np.array([0, -1])[is_open & (pmf[[0, -1]] > 1e-30)]:
        distance = values[end] - median
        index = np.log2(source.pmf(median + distance // 2) / pmf[end]) - 1
        if index < 10:  # a heavy tail
            tail_mean = values[end] + _compute_mean_excess(name, distance, index)
            values = np.append(values, np.round(tail_mean))
            probs = np.append(probs, pmf[end] * abs(distance) / index)
    if not abs(probs.sum() - 1) < 1e-4:
        raise ValueError(
            f"the probabilities of {name} sum to {probs.sum():.6g}, not 1; "
            "pass a large sample from it instead"
        )
    return make_discrete_demand(values + shift, np.where(probs > 1e-30, probs, 0), high < np.inf)


def _estimate_excess(name: str, farthest: Floats) -> Floats:
    """Return two estimates of the mean excess over `farthest[0]`, from 3 centred tail quantiles."""
    indices = np.diff(np.log(_TAIL_PROBS[:3])) / np.log(farthest[:-1] / farthest[1:])
    return np.array([_compute_mean_excess(name, farthest[0], index) for index in indices])


def _compute_mean_excess(name: str, distance: float, index: float) -> float:
    """Return the mean excess over `distance` of a power-law tail with exponent −`index`."""
    if index < 1.001:
        raise ValueError(f"{name} has no finite mean: its estimated tail index is {index:.4g}")
    return distance / (index - 1) if np.isfinite(index) else 0.0


def _compute_quantiles(name: str, source: Any, probs: Floats) -> Floats:
    try:
        quantiles = source.ppf(probs) if hasattr(source, "ppf") else source.icdf(probs)
        return validate_array(name, quantiles)
    except ValueError, RuntimeError:
        cause = f"SciPy cannot compute the extreme quantiles of {name}"
        raise ValueError(f"{cause}; pass a large sample from it instead") from None
