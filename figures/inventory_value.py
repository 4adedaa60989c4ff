"""Why the optimal policy orders up to a level

Each cost fₜ(y) is convex in the stock y after ordering, and a dot marks its lowest point, the level
rₜ*. Ordering can only raise the stock, so the best rule raises a low stock to the level and leaves
a high one alone. The value function V*ₜ(x) is therefore a line of slope −c up to the level, and
equals fₜ(x) − cx above it. Demand has a gamma distribution, with a mean for each period.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, COLOURS, GREY, by_style, label_curves, label_point, panels

SECTION = "12.3"


def draw(inventory_value: DataFrame) -> Figure:
    figure, (cost_ax, policy_ax, value_ax) = panels(1, 3, height=2.9, slide=(0, 1))
    for (period, rows), colour in zip(inventory_value.groupby("period"), COLOURS, strict=False):
        minimum = rows[rows.stock == rows.level]
        for axes, column in ((cost_ax, "f"), (value_ax, "value")):
            axes.plot(rows.stock, rows[column], color=colour, label=f"$t = {period}$")
            axes.plot(minimum.stock, minimum[column], "o", color=colour, zorder=4)
    cost_ax.set(title="The cost $f_t(y)$", xlabel="stock after ordering, $y$")
    value_ax.set(title="The value $V^*_t(x)$", xlabel="stock, $x$")
    label_curves(cost_ax)
    label_curves(value_ax)

    first = inventory_value[inventory_value.period == 1]
    row, x_max = first.iloc[0], first.stock.max()
    policy_ax.plot([0, x_max], [0, x_max], ":", color=GREY, linewidth=1)
    policy_ax.plot(first.stock, first.after, color=BLUE)
    policy_ax.plot(row.level, row.level, "o", color=BLUE)
    text = f"order up to\n$r^*_1 = {row.level:.3g}$"
    label_point(policy_ax, text, (row.stock, x_max), "below right", color=BLUE, gap=0)
    label_point(policy_ax, "$y = x$", (x_max / 4, x_max / 4), "below right", color=GREY, gap=0.2)
    policy_ax.set(title="The rule at $t = 1$", xlabel="stock, $x$", ylim=(0, 1.05 * x_max))
    policy_ax.set_ylabel("stock after ordering, $y$")

    costs = f"$c = {row.order_cost:g}$,  $h = {row.holding_cost:g}$,  $b = {row.backlog_cost:g}$"
    discount = f",  $γ = {row.discount:g}$" if row.discount < 1 else ""
    figure.supxlabel(costs + discount, color=GREY, size=by_style("small", slide="medium"))
    return figure
