"""What it costs to be myopic

A myopic level looks at one period alone, as if spare stock could be returned at the price paid for
it. Here the mean demand switches between a high and a low value. Before it falls, spare stock would
be held for long, so the optimal level can be well below the myopic one. The second panel shows the
extra cost of the myopic levels, for three backlog costs b. At a ratio of 1 the mean demand is
steady.
"""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from pandas import DataFrame

from pg_lecture.plotting import (
    BLACK,
    BLUE,
    GREEN,
    LIGHT,
    ORANGE,
    PURPLE,
    by_style,
    label_curves,
    legend_below,
    panels,
)

SECTION = "12.3"


def draw(inventory_myopic: DataFrame) -> Figure:
    figure, (level_ax, gap_ax) = panels(1, 2, height=3.3, slide=0)
    table = inventory_myopic
    swing, backlog = table.swing.quantile(0.5, "higher"), table.backlog_cost.median()
    example = table[(table.swing == swing) & (table.backlog_cost == backlog)].set_index("period")
    level_ax.plot(example.myopic, "D", color=ORANGE, label="myopic level")
    marker = {"markersize": by_style(16, slide=44), "markeredgewidth": by_style(1.5, slide=3)}
    level_ax.plot(example.optimal, "_", color=BLACK, **marker, label="optimal level")
    level_ax.bar(example.index, example["mean"], color=LIGHT, label="mean demand")
    level_ax.set(title=f"Levels at a ratio of {swing:.3g}, $b = {backlog:g}$", ylabel="units")
    level_ax.set(xlabel="period, $t$", xticks=example.index)

    first = table[table.period == 1].groupby("backlog_cost")
    for (cost, rows), colour in zip(first, (GREEN, BLUE, PURPLE), strict=True):
        gap_ax.semilogx(rows.swing, rows.gap, color=colour, label=f"$b = {cost:g}$")
    ticks = table.swing.max() ** np.array([0, 0.5, 1])
    gap_ax.set_xticks(ticks, [f"{round(tick, 1):g}" for tick in ticks])
    gap_ax.minorticks_off()
    gap_ax.set_ylim(0, max(1.05 * table.gap.max(), 0.01))
    gap_ax.locator_params(axis="y", nbins=5)
    gap_ax.yaxis.set_major_formatter(PercentFormatter(1))
    gap_ax.set(title="Extra cost of myopic levels", xlabel="ratio of high to low demand", xmargin=0)
    gap_ax.set_ylabel("cost above the optimum")
    label_curves(gap_ax)
    legend_below(figure, columns=3)
    return figure
