"""The recursion as printed settles on the wrong level

The first level of a problem with two periods, whose demands are uniform on (0, 10) and on (0, 2),
with c = h = 1 and b = 3. The printed recursion detects a shortage by comparing demand with the
level, where it should compare demand with the stock. Stock that is carried into the second period
then seems to prevent shortages that would not have happened, so the first level settles too high.
Lines are medians over independent runs, and bands hold the middle 80% of the runs.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, EXACT, PRINTED, label_curves, median_band, panels

SECTION = "12.3"
LEARNERS = {"printed": ("as printed", PRINTED), "recursion": ("corrected", BLUE)}


def draw(inventory_printed: DataFrame) -> Figure:
    figure, axes = panels(width=5.4)
    first = inventory_printed[inventory_printed.period == 1]
    for gradient, (name, colour) in LEARNERS.items():
        rows = first[first.gradient == gradient]
        runs = rows.pivot(index="run", columns="iteration", values="level")
        label = f"{name}: {runs.iloc[:, -1].median():.2f}"
        median_band(axes, runs.columns, runs, color=colour, label=label)
    optimal = first.optimal.iloc[0]
    axes.axhline(optimal, **EXACT, label=f"exact: {optimal:.2f}")
    axes.set(xscale="log", xmargin=0.02, ylim=(0, None))
    axes.set(xlabel="iteration, $n$", ylabel="first level, $r_1$")
    label_curves(axes)
    return figure
