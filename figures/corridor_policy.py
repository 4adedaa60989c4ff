"""A stochastic policy that ignores the state

Every state takes a₂ with the same probability p₂, so the robot performs a random walk. Each arrow
carries its probability, and each state shows its value V, the expected return from there. Each
action points backwards in at least one state, so neither should be made certain.
"""

from functools import partial

from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from pandas import DataFrame

from pg_lecture.plotting import BLACK, BLUE, LIGHT, ORANGE, by_style, legend_below, panels

SECTION = "12.1"
RADIUS = 0.29
STYLES = ((ORANGE, "--"), (BLUE, "-"))  # of a₁ and a₂


def draw(corridor_layout: DataFrame) -> Figure:
    figure, axes = panels(height=2.1, column_height=1.55)
    scale = by_style(1, slide=1.8, column=0.75)  # of the arrows
    goal = corridor_layout.next_state.max()
    for state, value in corridor_layout.groupby("state").value.first().items():
        axes.add_patch(Circle((state, 0), RADIUS, facecolor="none", edgecolor=BLACK))
        axes.text(state, 0, f"$V$\n${value:.1f}$", ha="center", va="center")
    axes.add_patch(Circle((goal, 0), RADIUS, facecolor=LIGHT, edgecolor=BLACK))
    axes.text(goal, 0, "G", ha="center", va="center", size="x-large", weight="bold")
    axes.text(0, 0.37, "S", ha="center", size="large", weight="bold")

    for row in corridor_layout.itertuples():
        sign, (colour, linestyle) = row.next_state - row.state, STYLES[row.action]
        if sign:
            tail = (row.state + 0.21 * sign, 0.22 * sign)
            head, curvature = (row.next_state - 0.21 * sign, 0.22 * sign), -0.45
            label_xy = (row.state + sign / 2, 0.47 * sign)
        else:  # a self-loop
            tail, head, curvature, label_xy = (-0.26, -0.16), (-0.26, 0.16), -1.9, (-0.55, 0.3)
        arrow = partial(
            FancyArrowPatch, tail, head, connectionstyle=f"arc3,rad={curvature}", color=colour
        )
        shaft = {"linestyle": linestyle, "lw": 2 * scale, "capstyle": "butt", "shrinkB": 7 * scale}
        axes.add_patch(arrow(arrowstyle="-", **shaft))
        axes.add_patch(arrow(arrowstyle="-|>", lw=0, mutation_scale=17 * scale))
        axes.text(*label_xy, f"{row.probability:.2f}", ha="center", va="center")

    axes.plot([], "--", color=ORANGE, label="$a_1$: probability $1 - p_2$")
    axes.plot([], "-", color=BLUE, label="$a_2$: probability $p_2$")
    axes.set(xlim=(-0.75, goal + 0.35), ylim=(-0.6, 0.6), aspect="equal")
    axes.set_axis_off()
    legend_below(figure)
    return figure
