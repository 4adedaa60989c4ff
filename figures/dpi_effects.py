"""The effect of α, β and the model's error

One iteration of DPI from the uniform policy, on random MDPs. The curves show the share of the gap
to the optimal cost that is closed by the expert ηₙ and by the new policy πₙ₊₁. Each panel varies
one quantity and holds the other two fixed. The radius α limits the expert, and β the policy's step.
The policy moves towards the actions that the expert rates best, so it can beat the expert. Even a
wrong model can give a gain, because the costs are known. Lines are means over the MDPs, with their
95% confidence bands.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, ORANGE, legend_below, mean_band, panels

SECTION = "12.4"
POLICIES = {
    "expert_gain": {"label": "expert $η_n$", "color": ORANGE, "linestyle": "--"},
    "gain": {"label": "new policy $π_{n+1}$", "color": BLUE},
}


def draw(dpi_effects: DataFrame) -> Figure:
    figure, all_axes = panels(1, 3, height=3, slide=(0, 1), sharey=True)
    fixed = dpi_effects[dpi_effects.varied == "error"].iloc[0]
    alpha, beta = f"α = {fixed.alpha:.3g}", f"β = {fixed.beta:.3g}"
    sweeps = (
        ("alpha", "alpha", "search radius, $α$", f"${beta}$, $δ = 0$"),
        ("beta", "beta", "step radius, $β$", f"${alpha}$, $δ = 0$"),
        ("error", "delta", "model error, $δ$", f"${alpha}$, ${beta}$"),
    )
    for axes, (varied, x, label, title) in zip(all_axes, sweeps, strict=True):
        runs = dpi_effects[dpi_effects.varied == varied].pivot(index="instance", columns="level")
        for column, line in POLICIES.items():
            mean_band(axes, runs[x].mean(), runs[column], **line)
        axes.set(xlabel=label, title=title, xlim=(0, 1))
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        if axes.get_subplotspec().is_first_col():
            axes.set_ylabel("share of the gap closed")
    legend_below(figure)
    return figure
