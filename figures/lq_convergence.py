"""How near the learned gain comes to the best one

Each point is the gain K at the end of a run with that many steps. The first panel shows its
relative distance from the Riccati gain, which is best for episodes that never end. A recipe with
episodes of T steps aims at a slightly different gain, whose own distance is dashed. The second
panel shows the distance from that aim. The notebook's large, constant step size can be ahead at
first, but noise keeps it from settling; our default's step size shrinks. Lines are medians over all
runs, failed ones included, and bands hold the middle 80% of the runs.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, EXACT, ORANGE, label_curves, median_band, panels

SECTION = "slides"
RECIPES = {"notebook": ("notebook", ORANGE, "s"), "default": ("our default", BLUE, "o")}


def draw(lq_convergence: DataFrame) -> Figure:
    figure, (left, right) = panels(1, 2, height=3, sharex=True, sharey=True, slide=0)
    for name, (label, colour, marker) in RECIPES.items():
        rows = lq_convergence[lq_convergence.recipe == name]
        failed = f"\n{(rows.status != 'finished').sum()} of {len(rows)}\nfailed"
        for axes, column, text in (
            (left, "riccati_error", label),
            (right, "own_error", label + failed),
        ):
            runs = rows.pivot(index="run", columns="steps", values=column)
            median_band(axes, runs.columns, runs, color=colour, marker=marker, label=text)
        text = f"aim, $T = {rows.horizon.iloc[0]}$"
        left.axhline(rows.horizon_error.iloc[0], label=text, **EXACT | {"color": colour})
    for axes, title in ((left, "From the Riccati gain"), (right, "From the recipe's own aim")):
        axes.set(title=title, xscale="log", yscale="log", xlabel="steps of the system")
        axes.set_ylabel("relative distance")
        label_curves(axes)
    return figure
