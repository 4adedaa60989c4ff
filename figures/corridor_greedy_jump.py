"""A greedy policy jumps, and a softmax does not

Both policies are made from the same two weights. The ε-greedy policy changes only where the weights
pass each other, so its return is flat everywhere else and gives a learner no direction. The softmax
moves smoothly through every probability p₂, so its return has a slope that leads to the best
policy, which is dashed.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, EXACT, ORANGE, label_point, panels

SECTION = "12.1"


def draw(corridor_return: DataFrame) -> Figure:
    figure, (policy_ax, return_ax) = panels(1, 2, height=2.8, sharex=True)
    rows = dict(list(corridor_return.groupby("kind")))
    greedy, softmax, optimum = rows["greedy"], rows["softmax"], rows["optimum"].iloc[0]
    for axes, column in ((policy_ax, "p2"), (return_ax, "expected_return")):
        gaps, heights = greedy.weight_gap.to_numpy(), greedy[column].to_numpy()
        axes.plot(gaps[1:3], heights[1:3], ":", color=ORANGE, linewidth=1)
        axes.plot(gaps[:2], heights[:2], "o-", color=ORANGE, markevery=[1])
        axes.plot(gaps[2:], heights[2:], "o-", color=ORANGE, markevery=[0], markerfacecolor="white")
        axes.plot(softmax.weight_gap, softmax[column], color=BLUE)
        axes.axhline(optimum[column], **EXACT)
        axes.set_xlabel("difference of the weights, $w_2 - w_1$")

    name = f"ε-greedy\nε = {2 * greedy.p2.min():.3g}"
    label_point(policy_ax, name, (0, greedy.p2.max()), "left", gap=0.7, color=ORANGE)
    anchor = softmax.iloc[2 * len(softmax) // 3]
    label_point(policy_ax, "softmax", (anchor.weight_gap, anchor.p2), "right", gap=1, color=BLUE)
    label_point(policy_ax, "best", (gaps[-1], optimum.p2), "below left")
    label_point(return_ax, "best", (gaps[-1], optimum.expected_return), "above left")
    policy_ax.set(title="The policy", ylabel="probability $p_2$", ylim=(0, 1.08))
    return_ax.set(title="Its return", ylabel="expected return $J$", ylim=(None, 0))
    return figure
