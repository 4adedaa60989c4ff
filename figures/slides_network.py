"""The slides' network turns a state into probabilities

The network has been trained on CartPole, and is shown at one state. Each arrow multiplies the
numbers above it by a matrix of weights and adds biases; together these are the parameters θ. A
hidden layer then sets its negative numbers to zero (ReLU), and each bar is the output of one of its
units. The softmax turns the last two numbers into probabilities that add up to 1.
"""

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, GREY, LIGHT, ORANGE, label_point, panels

SECTION = "slides"
INPUTS = ("position", "velocity", "angle", "angular\nvelocity")
ACTIONS = (("left", ORANGE), ("right", BLUE))
HEIGHT = 0.42  # of a layer's bar; layers are 1 apart


def draw(slides_network: DataFrame) -> Figure:
    is_unit = slides_network.kind == "unit"
    state, *hidden, policy = (rows.value for _, rows in slides_network[is_unit].groupby("layer"))
    figure, axes = panels(height=3.7, column_height=3.3)

    axes.barh(0, 1, HEIGHT, color=LIGHT)
    for x, name, value in zip(np.arange(0.125, 1, 0.25), INPUTS, state, strict=True):
        label_point(axes, name, (x, HEIGHT / 2), gap=0.2)
        axes.text(x, 0, f"${value:g}$", ha="center", va="center")
    for layer, units in enumerate(hidden, start=1):
        xs, width = (np.arange(len(units)) + 0.5) / len(units), 0.8 / len(units)
        axes.barh(-layer, 1, HEIGHT, color=LIGHT)
        axes.bar(xs, HEIGHT * units / (units.max() or 1), width, -layer - HEIGHT / 2, color=GREY)
    bottom = -len(hidden) - 1
    for edge, probability, (name, colour) in zip((0, policy.iloc[0]), policy, ACTIONS, strict=True):
        axes.barh(bottom, probability, HEIGHT, edge, color=colour)
        corner = (int(name == "right"), bottom - HEIGHT / 2)
        side = "below right" if name == "left" else "below left"
        label_point(axes, f"push {name}: {probability:.2f}", corner, side, gap=0.2, color=colour)

    for layer, count in slides_network[~is_unit].groupby("layer").size().items():
        ends = (0.3, -layer + HEIGHT / 2), (0.3, 1 - layer - HEIGHT / 2)
        axes.annotate("", *ends, arrowprops={"arrowstyle": "-|>", "color": GREY})
        activation = "softmax" if layer > len(hidden) else "ReLU"
        text = f"{count} parameters, then {activation}"
        label_point(axes, text, (0.3, 0.5 - layer), "right", gap=0.8)
    hidden_names = [f"{len(units)} hidden\nunits" for units in hidden]
    names = ["state $s$", *hidden_names, r"$\pi_\theta(a \mid s)$"]
    axes.set_yticks(-np.arange(len(names)), names)
    axes.set(xticks=[], xlim=(0, 1), ylim=(bottom - 0.55, 0.7), frame_on=False)
    axes.tick_params(left=False)
    return figure
