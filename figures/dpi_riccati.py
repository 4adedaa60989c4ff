"""Continuous DPI learns the Riccati gain

The learner knows the cost of an LQ system, but sees its dynamics only through sampled transitions.
It starts from a gain K of zero. The dashed lines are the entries of the optimal gain K*, which the
Riccati equation gives. The radii α and β limit the first steps. After those, the error that remains
comes from the fitted model, and the dotted line shows the rate 1/√steps at which such an error
falls. Lines are medians, and bands hold the middle 80% of the runs.
"""

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from pandas import DataFrame

from pg_lecture.plotting import BLUE, EXACT, GREY, label_curves, median_band, panels

SECTION = "12.4"


def draw(dpi_riccati: DataFrame) -> Figure:
    runs = dpi_riccati[dpi_riccati.steps > 0].pivot(index="run", columns="steps")
    steps = runs.k1.columns.to_numpy()
    figure, (gain_ax, error_ax) = panels(1, 2, height=2.9, slide=0)
    for entry, exact in enumerate(dpi_riccati.filter(like="riccati_k").iloc[0], start=1):
        median_band(gain_ax, steps, runs[f"k{entry}"], label=f"$K_{{{entry}}}$")
        gain_ax.axhline(exact, **EXACT)
    gain_ax.set(title="The gain", ylabel="entries of $K$")

    median_band(error_ax, steps, runs.gain_error, color=BLUE)
    reference = runs.gain_error.median().iloc[-1] * (steps / steps[-1]) ** -0.5
    error_ax.plot(steps, reference, ":", color=GREY)
    error_ax.set(title="Its relative error", yscale="log", ylabel=r"$\|K - K^*\|\,/\,\|K^*\|$")
    for axes in (gain_ax, error_ax):
        axes.set(xscale="log", xlabel="real steps", xlim=(10, max(steps[-1], 100)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    label_curves(gain_ax)
    return figure
