"""Theorem 12.7 holds where its hypotheses do

Each point is one iteration of DPI on its own random MDP, with its own γ, α, β and model error. It
compares the change in cost with the bound as printed, reading ε as the span of the advantage. A
point on or below the dashed line obeys the bound. The first panel has the MDPs that meet two
hypotheses which the lecture leaves unstated: the new policy has no disadvantage against the expert
(𝔸ₙ ≤ 0), and the expert gains at least Δₙ. The second has the rest. The axes are logarithmic on
both sides of 0.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, EXACT, PRINTED, by_style, label_point, panels

SECTION = "12.4"


def draw(dpi_bounds: DataFrame) -> Figure:
    figure, all_axes = panels(1, 2, height=3.2, sharex=True, sharey=True)
    met = dpi_bounds.hypotheses_hold
    groups = {"Hypotheses met": dpi_bounds[met], "Hypotheses not met": dpi_bounds[~met]}
    markers = {"markersize": by_style(2.5, slide=4), "markeredgewidth": 0, "rasterized": True}
    for axes, (title, table) in zip(all_axes, groups.items(), strict=True):
        violated = table.printed_span_violated
        for rows, colour, text, corner, side in (
            (table[~violated], BLUE, "obey it", (0.42, 0), "above"),
            (table[violated], PRINTED, "exceed\nthe bound", (0, 1), "below right"),
        ):
            axes.plot(rows.printed_span_bound, rows.change, ".", color=colour, **markers)
            count = f"{len(rows):,} {text}"
            label_point(axes, count, corner, side, color=colour, xycoords=axes.transAxes)
        axes.plot([-1e3, 1e3], [-1e3, 1e3], **EXACT)
        axes.set_xscale("symlog", linthresh=1e-4)
        axes.set_yscale("symlog", linthresh=1e-4)
        axes.set(title=title, xlabel="the printed bound", ylabel="change, $J(π_{n+1}) - J(π_n)$")
    all_axes[0].set_xticks([-1, 0, 1, 10_000], ["−1", "0", "1", "10,000"])
    all_axes[0].set_yticks([-1, -0.01, 0, 0.01, 1], ["−1", "−0.01", "0", "0.01", "1"])
    all_axes[0].set(xlim=(-1e3, 1e7), ylim=(-1e3, 1e3))
    all_axes[0].minorticks_off()
    return figure
