"""Q-learning with features that ignore the state

The first panel shows the difference of the two weights: a₂ is greedy where it is positive. While
the weights are noisy the greedy action often flips within an episode, which helps the robot past
the middle state. A decreasing step size α removes that noise, so the weights tend to their fixed
point, and the return tends to that of an ε-greedy policy. A constant α keeps the noise. Lines are
means over runs, with 95% confidence bands.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, EXACT, ORANGE, by_style, label_curves, mean_band, panels

SECTION = "12.1"


def draw(corridor_q_learning: DataFrame) -> Figure:
    figure, (gap_ax, return_ax) = panels(1, 2, height=2.8, sharex=True, slide=1)
    table, fixed = corridor_q_learning.eval("gap = w2 - w1"), corridor_q_learning.iloc[0]
    for axes, column, limit in (
        (gap_ax, "gap", fixed.fixed_w2 - fixed.fixed_w1),
        (return_ax, "mean_return", fixed.fixed_return),
    ):
        for schedule, colour, style in (("decreasing", BLUE, "-"), ("constant", ORANGE, "-.")):
            rows, label = table[table.steps == schedule], f"{schedule} α"
            runs = rows.pivot(index="run", columns="episode", values=column)
            mean_band(axes, runs.columns, runs, color=colour, linestyle=style, label=label)
        axes.axhline(limit, label="fixed point", **EXACT)
        axes.set(xscale="log", xlabel="episode", xmargin=0)
    gap_ax.set(title="The weights", ylabel="$w_2 - w_1$")
    return_ax.set(title="The return while learning", ylabel="return of an episode")
    for axes in by_style([return_ax], column=[gap_ax, return_ax]):
        label_curves(axes)
    return figure
