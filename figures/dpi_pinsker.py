"""Pinsker's inequality

Each point is a random pair of distributions. Its KL divergence is at least the square of its total
variation distance, as the lecture states, and even at least twice that. So a model with a small KL
divergence also has a small total variation distance. Pairs on two outcomes come close to the dashed
curve, so the factor 2 cannot be raised. Points with a very large divergence are off the scale.
"""

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, EXACT, ORANGE, PRINTED, label_curves, panels

SECTION = "12.4"


def draw(dpi_pinsker: DataFrame) -> Figure:
    figure, axes = panels(height=3.3, width=5.4)
    styles = ({"marker": ".", "color": BLUE}, {"marker": "+", "color": ORANGE})
    for (outcomes, pairs), style in zip(dpi_pinsker.groupby("outcomes"), styles, strict=True):
        axes.plot(pairs.tv, pairs.kl, linestyle="", label=f"{outcomes} outcomes", **style)
    tv = np.linspace(0, 1, 101)
    tight = axes.plot(tv, 2 * tv**2, **EXACT, label="$2 D_{TV}^2$,\nthe best\nconstant")
    printed = axes.plot(tv, tv**2, color=PRINTED, label="$D_{TV}^2$, the\nlecture's\nbound")
    label_curves(axes, tight + printed)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlim=(0, 1), ylim=(0, 2.5))
    axes.set(xlabel="total variation distance, $D_{TV}$", ylabel="KL divergence, $D_{KL}$")
    axes.legend(loc="upper left", handletextpad=0, frameon=True)
    return figure
