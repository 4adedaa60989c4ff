"""The gradient with and without the factor γᵗ

An episode has two steps, and the same action pays 2 at the first and costs 3 at the second. In the
first panel, dots are sampled estimates with 95% confidence intervals, and lines are their exact
means. With the factor γᵗ the mean is the true gradient. Without it the mean ignores γ, and has the
wrong sign whenever γ is below 2/3. The second panel shows the return of a policy that follows each
estimate: lines are medians over runs, and bands hold the middle 80% of the runs.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import (
    BLUE,
    EXACT,
    GREY,
    RED,
    label_curves,
    label_point,
    median_band,
    panels,
)

SECTION = "12.2"


def draw(gradient_discount: DataFrame) -> Figure:
    figure, (mean_ax, ascent_ax) = panels(1, 2, height=2.9, slide=0)
    parts = dict(list(gradient_discount.groupby(["part", "factor"])))
    mean_ax.axhline(0, color=GREY, linewidth=0.6)
    for factor, colour, marker in (("with", BLUE, "o"), ("without", RED, "s")):
        rows, label = parts["gradient", factor], rf"{factor} $\gamma^t$"
        mean_ax.plot(rows.discount, rows.expected, color=colour)
        mean_ax.errorbar(rows.discount, rows.value, rows.half_width, fmt=marker, color=colour)
        left_rows = rows[rows.discount <= 0.4]
        if factor == "with":
            text, point = f"{label}:\nthe true gradient", (0.4, left_rows.expected.iloc[-2])
        else:
            text, point = label, (0, (left_rows.value + left_rows.half_width).max())
        label_point(mean_ax, text, point, "above right", gap=0.1, color=colour)

        rows = parts["ascent", factor]
        runs = rows.pivot(index="run", columns="step", values="value")
        median_band(ascent_ax, runs.columns, runs, color=colour, label=label)
    ascent_ax.axhline(rows.optimum.iloc[0], label="best policy", **EXACT)
    label_curves(ascent_ax)
    mean_ax.set(title=r"The estimate at $\theta = 0$", xlabel=r"discount $\gamma$")
    mean_ax.set_ylabel(r"estimate of $dJ / d\theta$")
    ascent_ax.set(title=rf"Following it, with $\gamma = {rows.discount.iloc[0]:g}$", xmargin=0)
    ascent_ax.set(xlabel="updates", ylabel="expected return $J$")
    return figure
