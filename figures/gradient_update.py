"""One update of a policy

A softmax policy chooses among three actions. It happens to take one of them and receives a reward
R. The update adds α R ∇log π(a) to the parameters, where a is the action taken. A positive reward
makes that action more likely at the expense of the others, and a negative reward makes it less
likely. The agent never learns what the other actions would have earned.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLUE, GREY, label_point, panels

SECTION = "12.2"


def draw(gradient_update: DataFrame) -> Figure:
    table = gradient_update
    figure, axes = panels(height=2.9, column_height=2.5)
    for column, shift, colour in (("before", -0.2, GREY), ("after", 0.2, BLUE)):
        axes.bar(table.action + shift, table[column], 0.38, color=colour)
        for action, height in zip(table.action, table[column], strict=True):
            text = f"{column}\n{height:.2f}"
            label_point(axes, text, (action + shift, height), gap=0.2, color=colour)
    names = [
        f"$a_{row.action + 1}$" + f"\ntaken: reward ${row.reward:+g}$" * row.taken
        for row in table.itertuples()
    ]
    axes.set_xticks(table.action, names)
    axes.tick_params(bottom=False)
    y_max = 1.25 * table[["before", "after"]].max(axis=None)
    axes.set(ylabel=r"probability $\pi_\theta(a)$", ylim=(0, y_max))
    return figure
