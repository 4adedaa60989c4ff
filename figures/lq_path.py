"""The path of the gain while it learns

The policy for the linear system has two parameters, the gains K₁ and K₂. Each panel shows one run,
from the same start and with the same number of steps. Contours show how far the exact expected cost
of an episode of T steps lies above its least value. The best gain for such episodes differs from
the Riccati gain, which is best for episodes that never end. The notebook's constant step size keeps
its gain moving, while our default's step size shrinks. An inset enlarges the end of a settled path.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from pandas import DataFrame, concat

from pg_lecture import plotting
from pg_lecture.plotting import BLACK, GREY, by_style, label_point, legend_below, panels

SECTION = "slides"
RECIPES = {"notebook": ("The notebook", plotting.ORANGE), "default": ("Our default", plotting.BLUE)}
LEVELS = [5, 20, 50]  # per cent


def draw(lq_path: DataFrame) -> Figure:
    figure, all_axes = panels(1, 2, height=3.7, column_height=6, sharex=True, sharey=True)
    for axes, (name, (title, colour)) in zip(all_axes, RECIPES.items(), strict=True):
        rows = dict(list(lq_path[lq_path.recipe == name].groupby("kind")))
        path, optimum = rows["path"], rows["optimum"]
        cost = rows["surface"].pivot(index="k2", columns="k1", values="cost")
        excess = 100 * (cost / optimum.cost.iloc[0] - 1)
        lines = axes.contour(cost.columns, cost.index, excess, LEVELS, colors=GREY, linewidths=0.6)
        _label_contours(axes, lines)
        _plot_path(axes, rows, colour)
        axes.set(title=f"{title}, $T = {optimum.horizon.iloc[0]}$", xlabel="$K_1$")
    for labelled_ax in by_style(all_axes[:1], column=all_axes):
        labelled_ax.set_ylabel("$K_2$")
    legend_below(figure, columns=4)

    points = concat([path[-1:], optimum, rows["riccati"]])[["k1", "k2"]]
    centre, radius = (points.max() + points.min()) / 2, (points.max() - points.min()).max()
    if radius > 0.08:  # the path has not converged, so omit the inset
        return figure
    inset = axes.inset_axes([0.6, 0.03, 0.38, 0.33], xticks=[], yticks=[])
    _plot_path(inset, rows, colour)
    offsets = np.array([-radius, radius])
    inset.set(xlim=centre.k1 + offsets, ylim=centre.k2 + offsets)
    inset.spines[:].set(visible=True, color=GREY)
    axes.indicate_inset_zoom(inset, edgecolor=BLACK, linewidth=0.6)
    return figure


def _label_contours(axes: Axes, lines: ContourSet) -> None:
    """Label each contour at its upper left, avoiding edges, the inset and the previous label."""
    previous = np.zeros(2)
    for level, contour in zip(LEVELS, lines.get_paths(), strict=True):
        points = np.asarray(contour.vertices)
        x, y = positions = axes.transLimits.transform(points).T
        allowed = (abs(x - 0.5) < 0.4) & (abs(y - 0.65) < 0.28)
        allowed &= (abs(x - previous[0]) > 0.25) | (abs(y - previous[1]) > 0.07)
        if allowed.any():
            box = {"color": axes.get_facecolor(), "alpha": 0.85, "pad": 0.5}
            index = np.argmax(np.where(allowed, y - x, -np.inf))
            previous = positions[:, index]
            label_point(axes, f"+{level}%", points[index], "", color=GREY, size="small", bbox=box)


def _plot_path(axes: Axes, rows: dict[Any, DataFrame], colour: str) -> None:
    path = rows["path"]
    axes.plot(path.k1, path.k2, color=colour, linewidth=by_style(0.8, slide=1.3))
    for point, marker, fill, label in (
        (path[:1], "s", "white", "start"),
        (path[-1:], "o", "white", "end"),
        (rows["optimum"], "x", BLACK, "best for this $T$"),
        (rows["riccati"], "*", BLACK, "Riccati gain"),
    ):
        axes.plot(point.k1, point.k2, marker, color=fill, mec=BLACK, label=label, zorder=4)
