"""The error of a gradient estimate against the number of episodes

The problem is a random MDP with five states and a policy with two parameters. The error is the
root-mean-square distance from the true gradient, divided by that gradient's length. The estimators
of the first panel are unbiased, so four times as many episodes halve the error; dots are measured,
and lines are exact. Finite differences have a bias, and need more episodes for every added
parameter. The two runs of a central difference share their random numbers here. Bars are 95%
confidence intervals.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, GREEN, GREY, ORANGE, PURPLE, label_curves, panels

SECTION = "12.2"
ESTIMATORS = {  # The exact Q is omitted, since its curve overlaps that of reward-to-go.
    "whole return": ("whole\nreturn", BLUE, "o"),
    "reward-to-go": ("reward-\nto-go", ORANGE, "s"),
    "with baseline V": ("with\nbaseline", GREEN, "^"),
    "forward difference": ("forward", PURPLE, "v"),
    "central difference, common random numbers": ("central", GREY, "D"),
}


def draw(gradient_error: DataFrame) -> Figure:
    figure, all_axes = panels(1, 2, height=3, sharex=True, sharey=True, slide=0)
    for name, (label, colour, marker) in ESTIMATORS.items():
        rows = gradient_error[gradient_error.estimator == name]
        error, low, high, exact = (
            rows[key] / rows.gradient_norm for key in ("error", "low", "high", "exact")
        )
        axes, line = (all_axes[0], exact) if exact.notna().all() else (all_axes[1], error)
        axes.plot(rows.episodes, line, color=colour, label=label)
        axes.errorbar(rows.episodes, error, [error - low, high - error], fmt=marker, color=colour)
    for axes, title in zip(
        all_axes, ("Policy gradient estimators", "Finite differences"), strict=True
    ):
        axes.set(title=title, xscale="log", yscale="log")
        axes.set(xlabel="episodes", ylabel="relative error")
        axes.grid(linewidth=0.4, alpha=0.5)
        label_curves(axes)
    return figure
