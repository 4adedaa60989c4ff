"""The effect of exploration σ

A Gaussian policy with mean μ and standard deviation σ takes one action, and starts on the lower of
the reward's two peaks. It climbs its expected reward J, which is the reward blurred by its own
noise, as the first panel shows. The second shows the reward of the mean action at which it ends. A
narrow Gaussian stays on the lower peak, a wider one crosses to the higher, and a very wide one
settles between the two. The dashed line follows the exact gradient, and each dot is a sampled run.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLACK, BLUE, EXACT, GREEN, ORANGE, label_point, panels

SECTION = "slides"
CURVES = {  # σ: (colour, line style, μ of the label, side of the label)
    0.0: (BLACK, "-", 1, "above"),
    0.3: (ORANGE, "-.", 0.75, "left"),
    1.0: (GREEN, "--", 1.9, "above right"),
}


def draw(gradient_exploration: DataFrame) -> Figure:
    figure, (curve_ax, final_ax) = panels(1, 2, height=2.9, sharey=True, slide=0)
    parts = dict(list(gradient_exploration.groupby("part")))
    for sigma, (colour, linestyle, mean, side) in CURVES.items():
        rows = parts["objective"][parts["objective"].sigma == sigma]
        curve_ax.plot(rows["mean"], rows.value, linestyle, color=colour)
        height = rows.value.iloc[rows["mean"].searchsorted(mean)]
        label = rf"$\sigma = {sigma:g}$" if sigma else r"$\sigma = 0$: the reward"
        gap = 1 if side == "left" else 0.3
        label_point(curve_ax, label, (mean, height), side, gap=gap, color=colour)
    exact, sampled = parts["exact"], parts["sampled"]
    start = exact.iloc[0]
    label_point(curve_ax, "start", (start["mean"], start.value), "above left", gap=0.2)
    curve_ax.set(title="What the policy climbs", xlabel=r"mean action $\mu$")
    curve_ax.set(ylabel="expected reward $J$", ylim=(0, 1.15))

    final_ax.semilogx(exact.sigma, exact.value, **EXACT)
    final_ax.plot(sampled.sigma, sampled.value, "o", color=BLUE, alpha=0.5, markeredgewidth=0)
    final_ax.set(title="Where it ends", xlabel=r"exploration $\sigma$")
    final_ax.set_ylabel("reward of the mean action")
    final_ax.set_xticks(ticks := [0.1, 0.3, 1, 3], map(str, ticks))
    return figure
