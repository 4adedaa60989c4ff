"""REINFORCE on the corridor

The first panel follows the probability p₂ while two of the methods learn: lines are medians over
runs, and bands hold the middle 80% of the runs. The dashed line is the best p₂. The second panel
has a dot for the final p₂ of every run of every method. The speed comes from the step size α: a
smaller one learns more slowly, but with less noise. Too large a step can throw a run to a nearly
deterministic policy, where it stays. Any such run is marked by a cross.
"""

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, EXACT, GREY, ORANGE, RED, label_point, median_band, panels

SECTION = "12.1"


def draw(corridor_reinforce: DataFrame) -> Figure:
    table = corridor_reinforce.assign(baseline=corridor_reinforce.method.str.startswith("baseline"))
    figure, (curve_ax, final_ax) = panels(1, 2, height=3, slide=0, width_ratios=(1.25, 1))
    optimum, max_power = table.optimal_p2.iloc[0], table.power[~table.baseline].max()
    increasing = table.p2[table.episode == table.episode.min()].median() < optimum
    names: list[str] = []
    for (baseline, power), rows in table.groupby(["baseline", "power"]):
        step, colour = rf"$\alpha = 2^{{-{power}}}$", GREY
        if baseline or power == max_power:
            runs = rows.pivot(index="run", columns="episode", values="p2")
            colour = BLUE if baseline else ORANGE
            median_band(curve_ax, runs.columns, runs, color=colour)
            # The two labels go in opposite corners, each in the one nearer to its curve.
            top = baseline == increasing
            corner = (int(not baseline), int(top))
            side = ("below " if top else "above ") + ("right" if baseline else "left")
            text = f"{step},\n{'with a' if baseline else 'no'} baseline"
            label_point(curve_ax, text, corner, side, color=colour, xycoords=curve_ax.transAxes)

        last = rows[rows.episode == rows.episode.max()]
        heights, failed = len(names) + np.linspace(-0.3, 0.3, len(last)), last.status != "finished"
        final_ax.plot(
            last.p2[~failed], heights[~failed], ".", color=colour, alpha=0.6, markeredgewidth=0
        )
        final_ax.plot(last.p2[failed], heights[failed], "x", color=RED)
        names.append(step + ",\nbaseline" * baseline)

    curve_ax.axhline(optimum, **EXACT)
    curve_ax.set(title="While learning", xscale="log", xlabel="episode", xmargin=0)
    curve_ax.set(ylabel="$p_2$, the probability of $a_2$", ylim=(0, 1))
    final_ax.axvline(optimum, **EXACT)
    final_ax.set_yticks(range(len(names)), names)
    final_ax.set(
        title=f"After {table.episode.max():,} episodes", xlabel="$p_2$", xlim=(-0.04, 1.04)
    )
    final_ax.invert_yaxis()
    return figure
