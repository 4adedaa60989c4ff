"""The error of finite differences against the step ε

The problem is a random MDP with two parameters, and the error is relative to the length of the true
gradient. If the return J is known exactly, a smaller ε is better until rounding takes over. The
forward difference then has an error proportional to ε, and the central difference to ε². If J is
sampled, dividing by ε magnifies the noise, so the best ε is large. Giving both runs of a difference
the same random numbers cancels much of that noise. Bands are 95% confidence intervals.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, GREEN, ORANGE, label_point, panels

SECTION = "12.2"
COMMON_RANDOM = "central, common random numbers"
METHODS = {"forward": (ORANGE, "-"), "central": (BLUE, "-."), COMMON_RANDOM: (GREEN, ":")}
LABELS = {  # (objective, method): (text, ε of the label, side of the label)
    ("exact", "forward"): ("forward", 1e-3, "above left"),
    ("exact", "central"): ("central", 1e-3, "below right"),
    ("sampled", "forward"): ("forward", 0.04, "above right"),
    ("sampled", "central"): ("central", 0.04, "below left"),
    ("sampled", COMMON_RANDOM): ("central, same\nrandom numbers", 0.2, "below left"),
}


def draw(gradient_finite_difference: DataFrame) -> Figure:
    table = gradient_finite_difference.copy()
    table[["error", "low", "high"]] /= table.gradient_norm.iloc[0]
    figure, (exact_ax, sampled_ax) = panels(1, 2, height=2.9, slide=1)
    for (objective, method), rows in table.groupby(["objective", "method"], sort=False):
        axes, (colour, style) = exact_ax if objective == "exact" else sampled_ax, METHODS[method]
        axes.loglog(rows.epsilon, rows.error, style, color=colour)
        axes.fill_between(rows.epsilon, rows.low, rows.high, color=colour, alpha=0.2, linewidth=0)
        text, epsilon, side = LABELS[objective, method]
        point = rows.iloc[rows.epsilon.searchsorted(epsilon)]
        label_point(axes, text, (point.epsilon, point.error), side, gap=0.2, color=colour)
    exact_ax.set(title="$J$ known exactly", xticks=[1e-12, 1e-8, 1e-4, 1])
    sampled_ax.set(title="$J$ sampled", ylim=(0.45 * table.low.min(), None))
    for axes in (exact_ax, sampled_ax):
        axes.set(xlabel="step ε", ylabel="relative error")
    return figure
