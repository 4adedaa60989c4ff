"""Plot many runs as a centre line with a shaded band."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike


def median_band(
    axes: Axes, x: ArrayLike, runs: ArrayLike, *, middle: float = 0.8, **line: Any
) -> Line2D:
    """Plot the median of `runs`, with a band between two symmetric quantiles.

    Args:
        axes: The axes to draw on.
        x: The x coordinates, with shape `(points,)`.
        runs: The y values, with shape `(runs, points)`.
        middle: The central fraction of the runs that the band covers.
        **line: Passed to `Axes.plot`, such as `color` or `label`.

    Returns:
        The median line.

    Examples:
        >>> from pg_lecture.plotting import panels
        >>> figure, axes = panels()
        >>> median_band(axes, [0, 1], [[1, 2], [3, 4], [8, 9]]).get_ydata()
        array([3., 4.])
    """
    quantiles = [(1 - middle) / 2, 0.5, (1 + middle) / 2]
    low, median, high = np.quantile(np.asarray(runs, float), quantiles, axis=0, method="nearest")
    return _plot_band(axes, x, low, median, high, **line)


def mean_band(axes: Axes, x: ArrayLike, runs: ArrayLike, **line: Any) -> Line2D:
    """Plot the mean of `runs`, with a 95% confidence band of ±1.96 standard errors.

    Args:
        axes: The axes to draw on.
        x: The x coordinates, with shape `(points,)`.
        runs: The y values of at least two runs, with shape `(runs, points)`.
        **line: Passed to `Axes.plot`, such as `color` or `label`.

    Returns:
        The mean line.

    Examples:
        >>> from pg_lecture.plotting import panels
        >>> figure, axes = panels()
        >>> mean_band(axes, [0, 1], [[1, 2], [3, 4], [8, 9]]).get_ydata()
        array([4., 5.])
    """
    table = np.asarray(runs, float)
    mean, error = table.mean(axis=0), table.std(axis=0, ddof=1) / np.sqrt(len(table))
    return _plot_band(axes, x, mean - 1.96 * error, mean, mean + 1.96 * error, **line)


def _plot_band(
    axes: Axes, x: ArrayLike, low: ArrayLike, centre: ArrayLike, high: ArrayLike, **line: Any
) -> Line2D:
    (curve,) = axes.plot(x, centre, **line)
    axes.fill_between(x, low, high, color=curve.get_color(), alpha=0.2, linewidth=0)
    return curve
