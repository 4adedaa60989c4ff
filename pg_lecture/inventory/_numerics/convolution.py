"""The convolution y ↦ E g(y − D) of a piecewise linear g, for the solver and cost evaluation.

If g is the distribution function of Z, the result is that of Z + D. Below, F is that of D.
"""

from typing import NamedTuple

import numpy as np

from pg_lecture.inventory._numerics.demand import Demand
from pg_lecture.inventory._numerics.piecewise import (
    ROUNDING_ERROR,
    PiecewiseLinear,
    interpolate_cells,
    make_constant,
    make_staircase,
    subdivide_cells,
)
from pg_lecture.validation import Floats

_MAX_JUMP_PAIRS = 20_000  # that are summed directly
COARSE_LATTICE, FINE_LATTICE = 2**15, 2**20  # lattice sizes, for more jumps than that
_MIN_GRID_CELLS, _MAX_GRID_CELLS = 500, 2**14


class TruncatedDemand(NamedTuple):
    """A period's demand for stocks up to `upper`, with the accuracy that the period needs."""

    demand: Demand
    upper: float
    min_rise: float  # the smallest increase of the result that matters
    resolution: float  # how far a jump of the result may be moved
    lattice_size: int = COARSE_LATTICE  # the maximum, which overrides `resolution`
    tolerance: float = 1e-3  # on curvature, relative to `min_rise` plus the tail's mass

    @property
    def cdf(self) -> PiecewiseLinear:
        """y ↦ P(D ≤ y)."""
        return self.demand.coarsen_cdf(self.resolution).truncate_at(self.upper)

    def expectation(self, g: PiecewiseLinear) -> PiecewiseLinear:
        """Return y ↦ E g(y − D)."""
        if g.rise == 0:
            return g
        F = self.demand.coarsen_cdf(self.resolution)
        remainder, result = g.subtract_left_limit(), make_constant(g.y[0])
        if remainder.rise == 0 or self.upper < remainder.x[0] + F.x[0]:
            return result
        if self.demand.is_discrete and self.demand.spread > 0:
            result += _convolve_jumps(remainder, F, self)
            remainder = remainder.remove_jumps()
        return result + _convolve_continuous(remainder, F, self)


def _convolve_jumps(
    g: PiecewiseLinear, F: PiecewiseLinear, accuracy: TruncatedDemand
) -> PiecewiseLinear:
    """Convolve the jumps of g and F: exactly if they are few, or on a decimal lattice."""
    upper, resolution, lattice_size = accuracy.upper, accuracy.resolution, accuracy.lattice_size
    z, p = g.truncate_at(upper - F.x[0]).find_jumps()
    d, q = F.truncate_at(upper - g.x[0]).find_jumps()
    if len(z) * len(d) == 0:
        return make_constant(0.0)
    if len(z) * len(d) <= _MAX_JUMP_PAIRS:
        exact = make_staircase(np.add.outer(z, d).ravel(), np.outer(p, q).ravel())
        return exact.truncate_at(upper)
    start, z, d = z[0] + d[0], z - z[0], d - d[0]
    span, positions = min(z[-1] + d[-1], upper - start), np.append(z, d)
    for decimals in range(5):
        units = 10.0**decimals
        fits_lattice = units * span <= 4 * lattice_size
        if fits_lattice and np.abs(positions - positions.round(decimals)).max() <= 1e-12 * span:
            z, d = np.rint(units * z), np.rint(units * d)
            return _convolve_on_lattice(z, p, d, q, start, units).truncate_at(upper)
    units = 1 / max(resolution, span / lattice_size)
    result = _convolve_on_lattice(units * z, p, units * d, q, start, units).truncate_at(upper)
    if span <= resolution * lattice_size:
        return result
    # The period's own level lies at the low end, so recompute that on a finer lattice.
    cutoff = start + COARSE_LATTICE / 8 / units
    low = _convolve_jumps(g, F, accuracy._replace(upper=cutoff, lattice_size=COARSE_LATTICE))
    x, jumps = result.find_jumps()
    high = np.diff(np.maximum(jumps.cumsum()[x > cutoff], low.rise), prepend=low.rise)
    return low + make_staircase(np.append(cutoff, x[x > cutoff]), np.append(0.0, high))


def _convolve_on_lattice(
    z: Floats, p: Floats, d: Floats, q: Floats, start: float, units: float
) -> PiecewiseLinear:
    """Convolve jumps p at z with jumps q at d, splitting each between its adjacent integers."""

    def bin_linearly(positions: Floats, jumps: Floats) -> Floats:
        below = positions.astype(int)
        share = jumps * (positions - below)  # of the integer above
        binned = np.bincount(np.append(below, below + 1), np.append(jumps - share, share))
        return binned.astype(float)

    jumps = _convolve_arrays(bin_linearly(z, p), bin_linearly(d, q))
    (support,) = np.nonzero(jumps > 1e-15 * jumps.max())  # drops FFT rounding noise
    return make_staircase(start + support / units, jumps[support])


def _convolve_continuous(
    g: PiecewiseLinear, F: PiecewiseLinear, accuracy: TruncatedDemand
) -> PiecewiseLinear:
    """Convolve g and F where one is continuous, on a uniform grid if one is fine enough."""
    start, end = g.x[0] + F.x[0], min(accuracy.upper, g.x[-1] + F.x[-1])
    span = 1.02 * (end - start) + ROUNDING_ERROR * abs(end)  # a margin for the last cells
    g, F = g.truncate_at(g.x[0] + span), F.truncate_at(F.x[0] + span)
    if g.rise == 0 or F.rise == 0:
        return make_constant(0.0)
    for narrow, other in ((F, g), (g, F)):
        if narrow.x[-1] - narrow.x[0] <= accuracy.resolution / 100:  # effectively one jump
            mean = narrow.x[-1] - narrow.integrate_to(narrow.x[-1]) / narrow.rise
            return narrow.rise * other.shift_right(mean).truncate_at(accuracy.upper)
    cells = _MIN_GRID_CELLS
    while cells <= _MAX_GRID_CELLS and end - start > 1e-14 * cells * abs(end):
        result, curvature = _convolve_on_grid(g, F, (end - start) / cells, cells, accuracy.min_rise)
        (inaccurate,) = np.nonzero(curvature > accuracy.tolerance)
        if len(inaccurate) == 0:
            return result
        if inaccurate[-1] < cells / 4:  # only the low end needs a finer grid
            i = inaccurate[-1] + cells // 32
            cutoff = result.x[i]
            low = _convolve_continuous(g, F, accuracy._replace(upper=cutoff)).truncate_at(cutoff)
            return PiecewiseLinear(
                np.append(low.x[:-1], result.x[i:]), np.append(low.y[:-1], result.y[i:])
            )
        excess = curvature[cells // 4 :].max() / accuracy.tolerance
        cells = int(cells * max(2, 1.3 * np.sqrt(excess)))
    gaps = np.where(np.abs(np.diff(g.y)) <= ROUNDING_ERROR * g.rise, np.diff(g.x), 0)
    i = gaps.argmax() + 1
    if 0 < np.sum(gaps > F.x[-1] - F.x[0]) <= 32:  # convolve each cluster of g separately
        low = PiecewiseLinear(g.x[:i], g.y[:i]).subtract_left_limit()
        high = PiecewiseLinear(g.x[i:], g.y[i:]).subtract_left_limit()
        return _convolve_continuous(low, F, accuracy) + _convolve_continuous(high, F, accuracy)
    return _convolve_adaptively(g, F, end, accuracy) if end > start else make_constant(0.0)


def _convolve_on_grid(
    g: PiecewiseLinear, F: PiecewiseLinear, step: float, cells: int, min_rise: float
) -> tuple[PiecewiseLinear, Floats]:
    """Return the convolution on a uniform grid, and its relative second difference at each knot."""
    rises = _convolve_arrays(*(_project_on_grid(factor, step, cells + 5) for factor in (g, F)))
    rises = np.concatenate([[0.0, 0.0], rises, [0.0, 0.0]])[: cells + 8]
    y, curvature = rises[:-1].cumsum(), rises[1:] - rises[:-1]
    tails = np.minimum(y, g.rise * F.rise - y).clip(0) + min_rise
    x = g.x[0] + F.x[0] + step * (np.arange(len(y)) - 3.5)
    # Linear interpolation adds a variance of step² / 12, which the curvature term cancels.
    return PiecewiseLinear(x, y - curvature / 24), np.abs(curvature) / tails


def _project_on_grid(g: PiecewiseLinear, step: float, max_cells: int) -> Floats:
    """Return jumps at g.x[0] + step × (−1, 0, 1, …) with each cell's mass, mean and variance."""
    knots = (g.x - g.x[0]) / step
    edges = np.arange(min(max_cells, int(knots[-1]) + 2)) + 0.5
    knot_count = knots.searchsorted(edges[-1])
    x = np.concatenate([knots[:knot_count], edges])
    order = x.argsort(kind="stable")
    x, y = x[order], np.concatenate([g.y[:knot_count], np.interp(edges, knots, g.y)])[order]
    rises, widths = y[1:] - y[:-1], x[1:] - x[:-1]
    cell = (x[:-1] + 0.5).astype(int)
    offsets = x[:-1] + widths / 2 - cell
    first = np.bincount(cell, rises * offsets)
    second = np.bincount(cell, rises * (offsets**2 + widths**2 / 12))
    weights = np.bincount(cell + 1, rises, len(first) + 2).astype(float)
    weights[:-2] += (second - first) / 2
    weights[1:-1] -= second
    weights[2:] += (second + first) / 2
    return weights


def _convolve_arrays(first: Floats, second: Floats) -> Floats:
    if len(first) * len(second) <= 400_000:
        return np.convolve(first, second)
    size = len(first) + len(second) - 1
    unit = 2 ** (size.bit_length() - 3)
    padded = -(-size // unit) * unit  # 4 to 8 times a power of two, which transforms quickly
    return np.fft.irfft(np.fft.rfft(first, padded) * np.fft.rfft(second, padded), padded)[:size]


def _convolve_adaptively(
    g: PiecewiseLinear, F: PiecewiseLinear, end: float, accuracy: TruncatedDemand
) -> PiecewiseLinear:
    """Convolve g and F on adaptive cells, each with its exact mean. This is slow but general."""
    stride = len(F.x) // (1024 if accuracy.demand.is_discrete else 192)
    if stride > 2:  # the work grows with the knots of F
        edges = np.unique(np.append(F.x[::stride], F.x[-1]))
        values, areas, _ = F.build_antiderivatives()(edges)
        F = interpolate_cells(edges, values, np.diff(areas) / np.diff(edges))
    short, long = sorted([g, F], key=lambda function: len(function.x))
    rises, widths = np.diff(short.y), np.diff(short.x) + 1e-300
    integrals = long.build_antiderivatives()

    def evaluate_at(points: Floats, order: int = 0) -> Floats:
        """Return the convolution (`order` 0) or its integral (1), summed over cells of `short`."""
        sums = []
        for block in np.array_split(points.ravel(), 1 + points.size * len(widths) // 2**14):
            values, areas = integrals(block[:, None] - short.x)[order : order + 2]
            with np.errstate(over="ignore"):
                means = (areas[:, :-1] - areas[:, 1:]) / widths
            sums.append(np.minimum(np.maximum(means, values[:, 1:]), values[:, :-1]) @ rises)
        return np.concatenate(sums).reshape(points.shape)

    start = g.x[0] + F.x[0]
    edges = np.append(F.x[:: 1 + len(F.x) // 32] + g.x[0], np.linspace(start, end, 32))
    max_cells = np.clip(2**20 // len(widths), 2**11, 2**14)
    accuracies = accuracy.tolerance, accuracy.min_rise, accuracy.demand.spread
    edges, values, _ = subdivide_cells(evaluate_at, edges[edges <= end], *accuracies, max_cells)
    return interpolate_cells(edges, values, np.diff(evaluate_at(edges, order=1)) / np.diff(edges))
