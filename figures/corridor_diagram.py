"""The short corridor

A robot starts at S and loses 1 for each step until it reaches the goal G. The two actions swap
directions in the middle state, and a move into the wall leaves the robot where it is. Going right
takes three steps, but only a robot that can tell the states apart knows which action that is.
"""

from functools import partial

from matplotlib.figure import Figure
from matplotlib.patches import FancyArrow, Rectangle
from pandas import DataFrame

from pg_lecture.plotting import BLACK, BLUE, GREY, LIGHT, ORANGE, panels

SECTION = "12.1"


def draw(corridor_layout: DataFrame) -> Figure:
    figure, axes = panels(height=1.75)
    goal = corridor_layout.next_state.max()
    for state in range(goal + 1):
        fill = LIGHT if state == goal else "none"
        axes.add_patch(Rectangle((state - 0.5, -0.5), 1, 1, facecolor=fill, edgecolor=BLACK))
    axes.add_patch(Rectangle((-0.56, -0.5), 0.06, 1, color=BLACK))

    for row in corridor_layout.itertuples():
        sign, colour = 1 if row.next_state > row.state else -1, (ORANGE, BLUE)[row.action]
        arrow = partial(FancyArrow, width=0.035, head_width=0.12, head_length=0.1, lw=0)
        axes.add_patch(arrow(row.state + 0.05 * sign, -0.1, 0.28 * sign, 0, fc=colour))
        name = f"$a_{row.action + 1}$"
        axes.text(row.state + 0.21 * sign, 0.02, name, ha="center", size="large")

    axes.text(0, 0.33, "S", ha="center", va="center", size="x-large", weight="bold")
    axes.text(goal, 0, "G", ha="center", va="center", size="xx-large", weight="bold")
    for state, note in ((0, "start"), (1, "swapped"), (goal, "goal")):
        axes.text(state, -0.57, note, ha="center", va="top", color=GREY)
    axes.set_title(f"Reward ${corridor_layout.reward.iloc[0]:g}$ for every step", loc="center")
    axes.set(xlim=(-0.6, goal + 0.6), ylim=(-0.75, 0.52), aspect="equal")
    axes.set_axis_off()
    return figure
