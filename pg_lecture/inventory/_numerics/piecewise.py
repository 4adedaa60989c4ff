"""Non-decreasing piecewise linear functions: distribution functions and slopes of convex costs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.validation import Floats

TIE_TOLERANCE = 1e-12  # relative difference below which numbers count as equal
ROUNDING_ERROR = 1e-14  # relative to a function's total increase
GAUSS_NODES = 0.5 + np.sqrt(0.15) * np.array([[-1], [0], [1]])
GAUSS_WEIGHTS = np.array([5, 8, 5]) / 18


@dataclass(slots=True, eq=False)
class PiecewiseLinear:
    """The function through the knots (x[i], y[i]), constant before the first and after the last.

    A repeated x is a jump. `magnitude` is the largest term that was summed into y[0], and so
    scales its rounding error.
    """

    x: Floats
    y: Floats
    magnitude: float = 0.0
    __array_ufunc__ = None  # makes NumPy scalars defer + and * to the methods below

    def __call__(self, x: Floats) -> Floats:
        return np.interp(x, self.x, self.y)

    def __add__(self, other: PiecewiseLinear | float) -> PiecewiseLinear:
        if not isinstance(other, PiecewiseLinear):
            return PiecewiseLinear(self.x, self.y + other, max(self.magnitude, abs(other)))
        magnitude = max(self.magnitude, other.magnitude)
        if self.rise == 0 or other.rise == 0:
            varying, offset = (other, self.y[0]) if self.rise == 0 else (self, other.y[0])
            return PiecewiseLinear(varying.x, varying.y + offset, magnitude)
        # Where both jump, this function's knots come first, so they see the other's left limit.
        left_limits = np.interp(-self.x, -other.x[::-1], other.y[::-1])
        x = np.concatenate([self.x, other.x])
        y = np.concatenate([self.y + left_limits, other.y + self(other.x)])
        order = x.argsort(kind="stable")
        return PiecewiseLinear(x[order], y[order], magnitude)

    __radd__ = __add__

    def __sub__(self, number: float) -> PiecewiseLinear:
        return self + -number

    def __rmul__(self, factor: float) -> PiecewiseLinear:
        return PiecewiseLinear(self.x, factor * self.y, factor * self.magnitude)

    @property
    def rise(self) -> float:
        """The total increase, which is the total probability for a distribution function."""
        return self.y[-1] - self.y[0]

    def root(self) -> float:
        """Return the least x where the function is at least 0, which may be −∞ or ∞."""
        if self.y[0] >= -TIE_TOLERANCE * self.magnitude:
            return -np.inf
        is_nonnegative = self.y >= max(-10 * TIE_TOLERANCE * self.magnitude, self.y[0] / 2)
        i = is_nonnegative.argmax()
        if not is_nonnegative[i]:
            return np.inf
        fraction = min(1.0, self.y[i - 1] / (self.y[i - 1] - self.y[i]))
        return float(self.x[i] - (1 - fraction) * (self.x[i] - self.x[i - 1]))

    def clip_below_zero(self) -> PiecewiseLinear:
        root = self.root()
        if root == -np.inf:
            return self
        if root == np.inf:
            return make_constant(0.0)
        i = self.x.searchsorted(root)
        x, y = np.concatenate([[root], self.x[i:]]), np.concatenate([[0.0], self.y[i:]])
        return PiecewiseLinear(x, np.maximum(y, 0.0))

    def shift_right(self, offset: float) -> PiecewiseLinear:
        return PiecewiseLinear(self.x + offset, self.y, self.magnitude)

    def truncate_at(self, upper: float) -> PiecewiseLinear:
        """Return the function that equals this one up to `upper`, and is constant after it."""
        end = self.x.searchsorted(upper, "right")
        if end == len(self.x):
            return self
        if end == 0:
            return make_constant(self.y[0])
        x, y = self.x[: end + 1].copy(), self.y[: end + 1].copy()
        x[-1], y[-1] = upper, y[-2] + (upper - x[-2]) / (x[-1] - x[-2]) * (y[-1] - y[-2])
        return PiecewiseLinear(x, y, self.magnitude)

    def subtract_left_limit(self) -> PiecewiseLinear:
        """Return the function minus its value at −∞, without the flat knots at either end."""
        y, rounding = self.y - self.y[0], ROUNDING_ERROR * max(abs(self.y[0]), abs(self.y[-1]))
        if y[-1] <= 4 * rounding:
            return make_constant(0.0)
        start = (np.abs(y) > rounding).argmax() - 1
        end = len(y) + 1 - (np.abs(y[::-1] - y[-1]) > rounding).argmax()
        return PiecewiseLinear(self.x[start:end], y[start:end] - y[start])

    def integrate_to(self, upper: float) -> float:
        """Return the integral from −∞, if y[0] is 0. For the cdf of Z, this is E (upper − Z)⁺."""
        truncated = self.truncate_at(upper)
        area = (truncated.x[1:] - truncated.x[:-1]) @ (truncated.y[1:] + truncated.y[:-1]) / 2
        return float(area + truncated.y[-1] * (upper - truncated.x[-1]))

    def build_antiderivatives(self) -> Callable[[Floats], tuple[Floats, Floats, Floats]]:
        """Return x ↦ (value, first integral, second integral), for a function that starts at 0."""
        x, y, widths = self.x, self.y, np.diff(self.x)
        once = np.append(0, np.cumsum(widths * (y[:-1] + y[1:]) / 2))
        twice = np.append(0, np.cumsum(widths * (once[:-1] + widths * (2 * y[:-1] + y[1:]) / 6)))

        def evaluate_at(points: Floats) -> tuple[Floats, Floats, Floats]:
            i = np.maximum(x.searchsorted(points, "right") - 1, 0)
            values, left, offset, area = self(points), y[i], points - x[i], once[i]
            second = twice[i] + offset * (area + offset * (2 * left + values) / 6)
            return values, area + offset * (left + values) / 2, second

        return evaluate_at

    def find_jumps(self) -> tuple[Floats, Floats]:
        """Return the positions and the sizes of the jumps."""
        (i,) = np.nonzero((self.x[1:] == self.x[:-1]) & (self.y[1:] > self.y[:-1]))
        return self.x[i], self.y[i + 1] - self.y[i]

    def remove_jumps(self) -> PiecewiseLinear:
        """Return the continuous part of a function that starts at 0."""
        rises = np.where(self.x[1:] > self.x[:-1], np.diff(self.y), 0.0)
        rises[np.abs(rises) <= ROUNDING_ERROR * self.rise] = 0.0
        return PiecewiseLinear(self.x, np.append(0.0, rises.cumsum())).subtract_left_limit()


def make_constant(value: float) -> PiecewiseLinear:
    return PiecewiseLinear(np.zeros(2), np.array([value, value]), abs(value))


def make_staircase(positions: ArrayLike, jumps: ArrayLike) -> PiecewiseLinear:
    """Return the step function that starts at 0. Positions equal up to rounding are merged."""
    order = np.argsort(positions, kind="stable")
    x = np.asarray(positions, float)[order]
    heights = np.cumsum(np.asarray(jumps)[order], dtype=np.longdouble).astype(float)
    is_last = np.append(x[1:] - x[:-1] > 4e-15 * np.abs(x[1:]), True)
    return PiecewiseLinear(x[is_last].repeat(2), np.append(0.0, heights[is_last].repeat(2)[:-1]))


def interpolate_cells(edges: Floats, values: Floats, means: Floats) -> PiecewiseLinear:
    """Return a function that starts at 0, with `values` at the `edges` and `means` between them.

    Each cell gets its mean from one extra knot, on its diagonal from top left to bottom right.
    """
    values = np.maximum.accumulate(values)  # removes decreases caused by rounding
    means = means.clip(values[:-1], values[1:])
    fractions = (means - values[:-1]) / (np.diff(values) + 1e-300)
    x, y = edges.repeat(2), values.repeat(2)
    x[2::2] = np.maximum(edges[1:] - fractions * np.diff(edges), edges[:-1])
    y[0], y[2::2] = 0.0, means
    return PiecewiseLinear(x, y)


def subdivide_cells(
    function: Callable[[Floats], Floats],
    edges: Floats,
    tolerance: float,
    tail_floor: float,
    scale: float,
    max_cells: int,
) -> tuple[Floats, Floats, Floats]:
    """Split the cells between `edges` until a non-decreasing `function` is nearly linear on each.

    The allowed deviation is `tolerance` times the sum of `tail_floor` and the distance from the
    first or last value. `tail_floor` is reduced for cells wider than `scale`, since the area of a
    heavy tail matters. `tolerance` is relaxed if it would need more than `max_cells` cells.

    Returns the new edges, the values there, and the mean over each cell.
    """
    edges = np.unique(edges)
    values, means = function(edges), np.full(len(edges) - 1, np.nan)
    while True:
        (new,) = np.nonzero(np.isnan(means))
        widths, low, high = edges[new + 1] - edges[new], values[new], values[new + 1]
        node_values = function(edges[new] + GAUSS_NODES * widths)
        means[new] = GAUSS_WEIGHTS @ node_values
        deviations = np.abs(node_values - low - GAUSS_NODES * (high - low)).sum(axis=0)
        floors = tail_floor * np.minimum(1, scale / widths)
        tails = np.minimum(low, values[-1] - high).clip(0) + floors
        deviations[widths <= 1e-7 * scale + 1e-13 * np.abs(edges[new])] = 0.0
        splits = np.ones(len(means), int)
        while True:
            allowance = tolerance * tails + 10 * ROUNDING_ERROR * np.abs(high)
            excess = np.nan_to_num(deviations / allowance)
            splits[new] = np.where(excess > 1, np.ceil(1.2 * np.sqrt(excess)).clip(2, 16), 1)
            if splits.max() == 1:
                return edges, values, means
            if splits.sum() <= (max_cells + len(means)) / 2:  # reserves cells for later passes
                break
            tolerance *= 2
        old_indices = np.append(0, splits.cumsum())
        edges = np.interp(np.arange(old_indices[-1] + 1), old_indices, edges)
        means = np.where(splits > 1, np.nan, means).repeat(splits)
        is_new = np.ones(len(edges), bool)
        is_new[old_indices] = False
        values = np.append(values[:-1].repeat(splits), values[-1])
        values[is_new] = function(edges[is_new])
