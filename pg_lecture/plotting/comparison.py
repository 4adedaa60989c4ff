"""A plot for a slider's callback, whose successive curves can be compared."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from pg_lecture.plotting.bands import median_band
from pg_lecture.plotting.labels import legend_below
from pg_lecture.plotting.layout import panels
from pg_lecture.plotting.styles import BLUE, EXACT, GREY, style


@dataclass
class CurveComparison:
    """Plots each new curve with the previous one and a target, on axes that do not change.

    Args:
        x: The x values of every curve, with shape (n,).
        xlabel: The label of the x axis.
        ylabel: The label of the y axis.
        ylim: The limits of the y axis.
        target: A number or an array of shape (n,), which is drawn dashed.
        target_label: Its entry in the legend.

    Examples:
        >>> comparison = CurveComparison([0, 1], "update", "return", (0, 5), 4, "optimum")
        >>> figures = [comparison.plot([0, k], f"k = {k}") for k in (1, 2)]
        >>> [text.get_text() for text in figures[1].legends[0].texts]
        ['optimum', 'before: k = 1', 'k = 2']
    """

    x: ArrayLike
    xlabel: str
    ylabel: str
    ylim: tuple[float, float]
    target: ArrayLike
    target_label: str
    _previous: tuple[ArrayLike, str] | None = field(default=None, init=False, repr=False)

    def plot(self, y: ArrayLike, label: str, title: str = "") -> Figure:
        """Plot a curve, and remember it for the next call.

        Args:
            y: Shape (n,), or (runs, n) for the runs' median and their middle 80%.
            label: Its entry in the legend.
            title: Text above the axes. Unlike `print`, it is replaced together with the plot.

        Returns:
            A new Matplotlib `Figure`.
        """
        x = np.asarray(self.x)
        with style("page"):
            figure, axes = panels()
            axes.plot(x, np.broadcast_to(self.target, x.shape), label=self.target_label, **EXACT)
            if self._previous:
                axes.plot(x, self._previous[0], color=GREY, label=f"before: {self._previous[1]}")
            line = median_band(axes, x, np.atleast_2d(y), color=BLUE, label=label)
            # Mark each segment's endpoints: a line alone does not draw an isolated point.
            is_finite = np.pad(np.isfinite(line.get_ydata()), 1)
            if not is_finite[1:-1].all():
                is_endpoint = is_finite[1:-1] & ~(is_finite[:-2] & is_finite[2:])
                line.set(marker="o", markersize=4, markevery=is_endpoint.tolist())
            axes.set_title(title, fontsize="small")
            axes.set(xlabel=self.xlabel, ylabel=self.ylabel, ylim=self.ylim, xmargin=0)
            axes.locator_params("x", integer=np.issubdtype(x.dtype, np.integer))
            if not self._previous:  # a blank entry keeps the legend's height constant
                axes.plot([], [], linestyle="none", label=" ")
            legend_below(figure)
        self._previous = line.get_ydata(), label
        return figure
