"""The bias vanishes from the last period backwards

The bias eₜ(x) = V′ₜ(x) − E ξₜ(x) is the amount by which the estimate ξₜ misses the true slope on
average. Both panels give its size, averaged over the stock x. The table follows the lecture's
argument: the bias of period t is 0 once the levels from t on are optimal, so each level that is put
right clears one more period. The learner moves all levels at once, and all the biases shrink
together. Lines are means over independent runs, with their 95% confidence bands.
"""

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLACK, COLOURS, label_curves, mean_band, panels

SECTION = "12.3"


def draw(inventory_bias: DataFrame) -> Figure:
    parts = dict(list(inventory_bias.groupby("part")))
    figure, (table_ax, curve_ax) = panels(1, 2, height=3.1, slide=0)

    biases = parts["in order"].pivot(index="iteration", columns="period", values="bias")
    table_ax.imshow(biases, cmap="Blues", vmin=0, vmax=2 * biases.max(axis=None), aspect="auto")
    for (row, period), bias in biases.stack().items():
        text = np.format_float_positional(bias, 2, fractional=False, trim="-")
        text = f"{bias:.0e}" if 0 < bias < 0.001 else text
        table_ax.text(period - 1, row, text, ha="center", va="center", color=BLACK, size="small")
    last = len(biases.columns)
    optimal = ["none", f"$r_{last}$", *(f"$r_{t}$ to $r_{last}$" for t in range(last - 1, 0, -1))]
    table_ax.set_yticks(biases.index, optimal)
    table_ax.set_xticks(range(last), biases.columns)
    table_ax.set(title="The bias, level by level", xlabel="period, $t$")
    table_ax.set_ylabel("levels that are optimal")
    table_ax.spines[:].set_visible(False)
    table_ax.tick_params(length=0)

    for (period, table), colour in zip(parts["learning"].groupby("period"), COLOURS, strict=False):
        runs = table.pivot(index="run", columns="iteration", values="bias")
        mean_band(curve_ax, runs.columns, runs, color=colour, label=f"$t = {period}$")
    curve_ax.set(title="The bias while learning", xlabel="iteration, $n$", ylabel="mean $|e_t(x)|$")
    curve_ax.set(xscale="log", yscale="log", xmargin=0)
    label_curves(curve_ax)
    return figure
