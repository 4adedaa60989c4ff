"""When a bound promises an improvement

A bound on the change in cost promises an improvement only when it is negative. For one iteration on
each of many random MDPs, with α, β and the model's error drawn at random, the curves show how often
that happens. The bounds guard against the worst case, with terms that grow as 1/(1 − γ)². So they
promise less and less as γ nears 1, although DPI goes on lowering the cost. The span bound is the
form of Theorem 12.7 that needs no hypotheses.
"""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from pandas import DataFrame

from pg_lecture.plotting import BLUE, GREEN, ORANGE, label_point, panels

SECTION = "12.4"
LABELS = {
    "improved": "the cost did fall",
    "span_promises": "the span bound\npromised a fall",
    "model_bound_promises": "Theorem 12.6 promised\na better expert",
}


def draw(dpi_bounds: DataFrame) -> Figure:
    figure, axes = panels(height=3.3)
    by_discount = dpi_bounds.assign(improved=dpi_bounds.change < 0).groupby("discount")
    span = by_discount.span_promises.mean()
    span_anchor = (0.7, np.interp(0.7, span.index, span))
    for column, marker, colour, point, side in (
        ("improved", "o", BLUE, (1, 1), "above left"),
        ("span_promises", "s", GREEN, span_anchor, "below left"),
        ("model_bound_promises", "^", ORANGE, (0.2, 0), "above right"),
    ):
        axes.plot(by_discount[column].mean(), marker=marker, color=colour, clip_on=False, zorder=3)
        label_point(axes, LABELS[column], point, side, color=colour, gap=0.6)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(0, 1), ylim=(0, 1.12), xlabel="discount, $γ$", ylabel="share of the MDPs")
    return figure
