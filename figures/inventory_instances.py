"""One rule for the step sizes serves every scale

Each random problem has a cross for the learner's first levels, which are the mean demands, and a
dot for the levels that it learned with its default step sizes. A problem has up to 20 periods of
gamma, lognormal or uniform demand. From one problem to the next, the units of demand and of cost
differ by many powers of ten. A large b/h makes shortages rare, so they take more samples to learn.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, GREY, label_point, panels

SECTION = "12.3"
MIN_GAP = 1e-7  # the accuracy of the exact cost


def draw(inventory_instances: DataFrame) -> Figure:
    figure, axes = panels(height=3.5)
    table = inventory_instances
    axes.loglog(table.backlog_ratio, table.first_gap.clip(MIN_GAP), "x", color=GREY)
    axes.loglog(table.backlog_ratio, table.gap.clip(MIN_GAP), "o", color=BLUE, markeredgewidth=0)
    label_point(axes, "before learning", (0, 1), "below right", color=GREY, xycoords=axes.transAxes)
    label_point(axes, "after learning", (1, 0), "above left", color=BLUE, xycoords=axes.transAxes)

    axes.yaxis.set_major_formatter(lambda gap, _: f"{100 * gap:g}%")
    ticks = [2, 5, 10, 20, 50, 100, 200]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.set(xlabel="backlog cost / holding cost, $b/h$", ylabel="cost above the optimum")
    return figure
