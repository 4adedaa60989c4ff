"""The total cost is not convex in the levels

Two periods with demand uniform on (0, 1), c = 0, h = 1 and b = 3. Where r₂ is so low that the
second period never orders, the total cost does not depend on it, and the contours are flat.
Gradient descent on the total cost stalls there. The lecture's method follows the slope of f₂
instead, which still points towards the optimum. The second panel cuts across the first: the cost
rises above a chord, which a convex function never does.
"""

from matplotlib.figure import Figure
from pandas import DataFrame

from pg_lecture.plotting import BLACK, BLUE, GREY, ORANGE, by_style, label_point, panels

SECTION = "12.3"
CONTOURS = (0.8, 0.9, 1, 1.25, 1.5, 2, 3)
LABEL_POINTS = ((0.75, 1.13), (0.75, 1.3), (0.75, 1.47), (0.3, 0.12))  # (r₂, r₁) on contours


def draw(inventory_landscape: DataFrame) -> Figure:
    parts = dict(list(inventory_landscape.groupby("part")))
    figure, (map_ax, slice_ax) = panels(1, 2, height=3.3, slide=0, width_ratios=(1.5, 1))

    costs = parts["surface"].pivot(index="r1", columns="r2", values="cost")
    lines = map_ax.contour(costs.columns, costs.index, costs, CONTOURS, colors=GREY, linewidths=0.5)
    map_ax.clabel(lines, fontsize="small", fmt="%g", manual=LABEL_POINTS)
    for part, colour in (("pathwise", ORANGE), ("recursion", BLUE)):
        map_ax.plot(parts[part].r2, parts[part].r1, "o-", color=colour, markevery=[-1])
    start, stalled = parts["pathwise"].iloc[0], parts["pathwise"].iloc[-1]
    best = parts["optimum"].iloc[0]
    map_ax.plot(start.r2, start.r1, "s", color=BLACK)
    map_ax.plot(best.r2, best.r1, "*", color=BLACK, markersize=by_style(9, slide=16))
    background = {"bbox": {"color": map_ax.get_facecolor(), "pad": 0.5}, "zorder": 2}
    stall_point = (stalled.r2 - 0.2, stalled.r1)
    for text, point, side, colour in (
        ("start", (start.r2, start.r1), "below", BLACK),
        ("optimum", (best.r2, best.r1), "below", BLACK),
        ("descent on the\ntotal cost stalls", stall_point, "above right", ORANGE),
        ("the lecture's\nmethod", (-0.5, 0.55), "below right", BLUE),
    ):
        label_point(map_ax, text, point, side, color=colour, gap=0.6, **background)
    map_ax.set(title="Contours of the expected total cost", yticks=[0.5, 1, 1.5])
    map_ax.set(xlabel="second level, $r_2$", ylabel="first level, $r_1$")

    section = parts["slice"]
    ends = section.loc[[section.index[0], section.cost.idxmin()]]
    slice_ax.plot(section.r2, section.cost, color=BLACK)
    slice_ax.plot(ends.r2, ends.cost, "o--", color=GREY, linewidth=1)
    label_point(slice_ax, "chord", (ends.r2.mean(), ends.cost.mean()), "below left", color=GREY)
    slice_ax.set(title="A cut along $r_1 = 1$", xlabel="second level, $r_2$")
    slice_ax.set_ylabel("expected total cost")
    return figure
