"""A sampled trajectory

One CartPole episode of a partly trained policy. The episode ends if the pole's angle or the cart's
position reaches its dotted limit. In each state the policy gives a probability of pushing right,
and the action is drawn with that probability. The last panel adds up the logarithms of the
probabilities of the actions taken. This sum is the only part of the trajectory's log-probability
that depends on θ, and its gradient times the return is the estimate of ∇J.
"""

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    by_style,
    label_curves,
    label_point,
    panels,
)

SECTION = "slides"


def draw(slides_trajectory: DataFrame) -> Figure:
    table, steps = slides_trajectory, slides_trajectory.dropna()
    figure, all_axes = panels(3, height=4.8, column_height=4.4, sharex=True, slide=1)
    state_ax, action_ax, sum_ax = all_axes

    state_ax.plot(table.t, table.angle / table.angle_limit, color=GREEN, label="angle")
    state_ax.plot(table.t, table.position / table.position_limit, "--", c=PURPLE, label="position")
    for limit in (-1, 1):
        state_ax.axhline(limit, color=GREY, linestyle=":", linewidth=1)
    label_curves(state_ax)
    state_ax.set(title="The states", ylabel="share of its limit")

    action_ax.plot(steps.t, steps.right_probability, color=BLACK, linewidth=by_style(1, slide=2))
    for action, colour, name in ((0, ORANGE, "left"), (1, BLUE, "right")):
        action_ax.plot((taken := steps[steps.action == action]).t, taken.action, "|", color=colour)
        coords = action_ax.get_yaxis_transform()
        label_point(
            action_ax, f"pushed\n{name}", (1, action), "right", color=colour, xycoords=coords
        )
    action_ax.set(title="The policy and its actions", ylabel="probability of\npushing right")
    action_ax.set_ylim(-0.15, 1.15)

    sum_ax.step(steps.t, np.log(steps.probability).cumsum(), where="post", color=BLACK, linewidth=1)
    sum_ax.set(title=f"Log-probability; the return is {steps.reward.sum():g}")
    sum_ax.set_ylabel(r"sum of $\log \pi_\theta(a_t \mid s_t)$")
    by_style(sum_ax, slide=action_ax).set_xlabel("step $t$")
    figure.align_ylabels(by_style([state_ax, action_ax, sum_ax], slide=[action_ax]))
    return figure
