"""One DPI step against one conservative step

The share of the gap to the optimal cost that a single step of radius β closes, from the uniform
policy on random MDPs with a known model. Costs are random in the first panel. In the second, one
action in one state is free, and all else costs 1. A conservative step moves every state's policy by
the same fraction. DPI spends its radius on the states that gain most. The curve "no search" does
that too, but without an expert, so its distance from DPI's curve is what the search adds. Lines are
means over the MDPs, with their 95% confidence bands.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, GREEN, ORANGE, label_curves, mean_band, panels

SECTION = "12.4"

FAMILIES = {"random_costs": "Random costs", "one_free_action": "One action is free"}
METHODS = {
    "conservative": {"label": "conservative", "color": ORANGE, "linestyle": "--"},
    "no_search": {"label": "no search", "color": GREEN, "linestyle": "-."},
    "dpi": {"label": "DPI", "color": BLUE},
}


def draw(dpi_one_step: DataFrame) -> Figure:
    figure, all_axes = panels(1, 2, height=2.9, slide=0)
    gains = dpi_one_step.pivot(
        index=["family", "method", "instance"], columns="beta", values="gain"
    )
    for axes, (family, title) in zip(all_axes, FAMILIES.items(), strict=True):
        for method, line in METHODS.items():
            mean_band(axes, gains.columns, gains.loc[family, method], **line)
        axes.set(title=title, xlabel="step radius, $β$", ylabel="share of the gap closed")
        axes.set(xlim=(0, 1), ylim=(0, 1.05))
        axes.xaxis.set_major_formatter("{x:g}")
        label_curves(axes)
    return figure
