"""How many samples each method needs

The share of the first policy's excess cost that is left, against the steps taken in the real
environment. A curve further to the left needs fewer samples, and the horizontal line marks the
target of 10%. Lines are medians, and bands hold the middle half of the runs. The methods that fit a
model are stopped earlier. Conservative steps on DPI's own model, which are full greedy steps by
default, show how much is due to the model alone. The default settings of every method come from the
same tuning, on other seeds.
"""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from pandas import DataFrame

from pg_lecture import plotting
from pg_lecture.plotting import GREY, legend_below, median_band, panels

SECTION = "12.4"

TASKS = {"garnet": "Random (Garnet) MDPs", "lq": "LQ system", "cartpole": "Cart-pole"}
METHODS = {  # label, colour, line style
    "dpi": ("DPI", plotting.BLUE, "-"),
    "model_cpi": ("conservative, on DPI's model", plotting.BLACK, ":"),
    "cpi": ("conservative policy iteration", plotting.GREEN, "-."),
    "natural": ("natural policy gradient", plotting.PURPLE, "-."),
    "reinforce": ("REINFORCE", plotting.ORANGE, "--"),
}
TICKS = {1: "100%", 0.1: "10%", 0.01: "1%", 0.001: "0.1%", 0.0001: "0.01%"}


def draw(dpi_sample_efficiency: DataFrame) -> Figure:
    figure, all_axes = panels(1, 3, height=3.3, slide=2, sharey=True)
    for axes, (task, title) in zip(all_axes, TASKS.items(), strict=True):
        table = dpi_sample_efficiency[dpi_sample_efficiency.task == task]
        min_steps = table.steps[table.steps > 0].min()
        for method, rows in table.groupby("method", sort=False):
            label, colour, line = METHODS[str(method)]
            runs = rows.groupby("run")
            steps = np.geomspace(min_steps / 2, runs.steps.max().min(), 100)
            gaps = [run.gap.iloc[run.steps.searchsorted(steps, "right") - 1] for _, run in runs]
            gaps = np.clip(gaps, 1e-5, 10)  # an unstable policy's cost is infinite
            median_band(axes, steps, gaps, middle=0.5, color=colour, ls=line, label=label)
        axes.axhline(0.1, color=GREY, linewidth=0.8, zorder=0)
        axes.set(xscale="log", yscale="log", title=title, xlabel="real steps")
        axes.xaxis.set_minor_formatter(NullFormatter())
        if axes.get_subplotspec().is_first_col():
            axes.set_ylabel("excess cost left")
    all_axes[0].set_yticks([*TICKS], TICKS.values())
    all_axes[0].set_ylim(min(TICKS), 2)
    legend_below(figure, columns=3)
    return figure
