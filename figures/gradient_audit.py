"""What common mistakes do to the gradient

Each row is a mistake in an estimator, and each column is a small test problem with discount γ. A
cell gives the exact bias: the distance of the mean estimate from the true gradient, divided by that
gradient's length. An arrow marks a mean estimate that points downhill. A zero means that the
problem cannot reveal the mistake, so one test problem is too few.
"""

from textwrap import fill

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLACK, by_style, panels

SECTION = "12.2"


def draw(gradient_audit: DataFrame) -> Figure:
    figure, axes = panels(width=6.8, height=3.4, column_height=3.9)
    rows, mistakes = gradient_audit.mistake.factorize()
    columns, problems = gradient_audit.problem.factorize()
    biases = gradient_audit.bias.to_numpy().reshape(len(mistakes), len(problems))
    axes.pcolormesh(biases, cmap="Blues", vmin=0, vmax=2, edgecolors="white", linewidth=1)
    for row, column, cell in zip(rows, columns, gradient_audit.itertuples(), strict=True):
        text = f"{cell.bias:.2f}" + "↓" * cell.downhill if cell.bias else "0"
        colour = "white" if cell.bias > 1.2 else BLACK
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=colour, size="small")

    discounts = gradient_audit.groupby("problem").discount.first()
    headers = [
        fill(name, by_style(8, column=20), break_long_words=False) + f"\nγ = {discounts[name]:g}"
        for name in problems
    ]
    axes.set_xticks(np.arange(len(headers)) + 0.5, headers, rotation=by_style(0, column=90))
    names = [fill(name, by_style(40, column=16)) for name in mistakes]
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.set_xlabel("relative bias; ↓ points downhill")
    return figure
