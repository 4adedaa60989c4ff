"""The learned levels approach the exact ones

The learner starts from levels of 0 and sees only sampled demands. The first panel follows the first
period's level as it learns. The second compares every period's final level with the exact one, from
dynamic programming. The line and the dots are medians over independent runs. The band, and the bar
through each dot if it is long enough to show, hold the middle 80% of the runs.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLACK, BLUE, EXACT, by_style, label_curves, median_band, panels

SECTION = "12.3"


def draw(inventory_learning: DataFrame) -> Figure:
    table = inventory_learning[inventory_learning.gradient == "recursion"]
    figure, (curve_ax, end_ax) = panels(1, 2, height=3.1, slide=0)

    first = table[table.period == 1]
    runs = first.pivot(index="run", columns="iteration", values="level")
    median_band(curve_ax, runs.columns, runs, color=BLUE, label="learned")
    curve_ax.axhline(first.optimal.iloc[0], **EXACT, label="exact")
    curve_ax.set(title="The first period's level", xlabel="iteration, $n$", ylabel="level, $r_1$")
    curve_ax.set(xscale="log", xmargin=0.02, ylim=(0, None))
    label_curves(curve_ax)

    last = table.iteration.max()
    final = table[table.iteration == last].groupby("period")
    low, median, high = (final["level"].quantile(q) for q in (0.1, 0.5, 0.9))
    end_ax.plot(final.optimal.first(), "_", color=BLACK, ms=by_style(15, column=13), label="exact")
    end_ax.plot(median, "o", color=BLUE, label="learned")
    end_ax.vlines(median.index, low, high, color=BLUE)
    end_ax.set(title=f"After {last:,} iterations", xlabel="period, $t$", ylabel="level, $r_t$")
    end_ax.set(xticks=median.index, xlim=(0.4, len(median) + 0.6))
    end_ax.set_ylim(0, 1.25 * max(high.max(), table.optimal.max()))
    end_ax.legend(loc="upper right", ncols=2, borderaxespad=0, columnspacing=1, handletextpad=0.3)
    return figure
