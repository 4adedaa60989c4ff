"""The CartPole task

A pole is hinged on a cart. Fifty times a second the agent sees four numbers: the cart's position
and velocity, and the pole's angle and angular velocity. It must then push the cart left or right,
and earns 1 for the step. The episode ends when the pole leans out of the shaded wedge, the cart
reaches an end of the track, or time runs out. So the return is the number of steps survived.
"""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrow, Rectangle, Wedge
from pandas import DataFrame

from pg_lecture.plotting import BLACK, BLUE, GREEN, GREY, LIGHT, ORANGE, label_point, panels

SECTION = "slides"
HINGE_Y, LENGTH = 0.45, 1.7  # in data units; the cart and the pole are not to scale


def draw(cartpole_layout: DataFrame) -> Figure:
    task = cartpole_layout.iloc[0]
    figure, axes = panels(height=2.9, column_height=2.2)
    x, end, limit = task.position, task.position_limit, np.degrees(task.angle_limit)

    axes.plot([-end, end], [0, 0], color=BLACK)
    axes.vlines([-end, 0, end], -0.08, [0.3, 0, 0.3], color=BLACK)
    for tick in (-end, 0, end):
        label_point(axes, f"${tick:g}$ m", (tick, -0.08), "below", color=GREY)
    axes.add_patch(Rectangle((x - 0.4, 0.13), 0.8, HINGE_Y - 0.13, color=GREY, linewidth=0))
    for wheel_x in (x - 0.25, x + 0.25):
        axes.add_patch(Circle((wheel_x, 0.1), 0.09, color=BLACK))
    label_point(axes, "position", (x, -0.08), "below")

    axes.add_patch(Wedge((x, HINGE_Y), LENGTH, 90 - limit, 90 + limit, color=LIGHT))
    axes.plot([x, x], [HINGE_Y, HINGE_Y + LENGTH], ":", color=GREY, linewidth=1)
    tip = (x + LENGTH * np.sin(task.angle), HINGE_Y + LENGTH * np.cos(task.angle))
    axes.plot([x, tip[0]], [HINGE_Y, tip[1]], color=GREEN, linewidth=4, solid_capstyle="round")
    label_point(axes, "angle", ((x + tip[0]) / 2, HINGE_Y + LENGTH))
    note = f"Reward 1 for each step, for\nat most {task.horizon:g} steps, while the\n"
    note += f"angle stays within ±{limit:.0f}°"
    label_point(axes, note, (-end, HINGE_Y + LENGTH), "below right", gap=0, linespacing=1.4)

    for sign, name, colour in ((-1, "push left", ORANGE), (1, "push right", BLUE)):
        arrow = partial(FancyArrow, width=0.05, head_width=0.17, head_length=0.15, lw=0)
        axes.add_patch(arrow(x + 0.48 * sign, 0.29, 0.5 * sign, 0, fc=colour))
        label_point(axes, name, (x + 0.85 * sign, 0.38), color=colour)
    axes.set(xlim=(-end - 0.4, end + 0.4), ylim=(-0.45, HINGE_Y + LENGTH + 0.3), aspect="equal")
    axes.set_axis_off()
    return figure
