"""Direct labels for points and curves, and a shared legend."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.transforms import Affine2D

from pg_lecture.plotting.styles import GREY, compute_luma


def label_point(
    axes: Axes, text: str, point: Any, side: str = "above", *, gap: float = 0.4, **options: Any
) -> Annotation:
    """Annotate a point with text at a fixed offset.

    Args:
        axes: The axes to draw on.
        text: The label.
        point: The `(x, y)` position, in data coordinates unless `xycoords` is passed.
        side: `"above"`, `"below"`, `"left"`, `"right"`, a pair such as `"below left"`, or `""` to
            centre the text on the point.
        gap: The offset from the point, in font sizes, so that it scales with the style.
        **options: Passed to `Axes.annotate`. A `color` is adjusted to contrast with the background.

    Returns:
        The annotation.

    Raises:
        ValueError: when `side` contains any other word.

    Examples:
        >>> label_point(Figure().subplots(), "start", (0, 0), "above right").get_text()
        'start'
    """
    words = side.split()
    if not set(words) <= {"above", "below", "left", "right"}:
        raise ValueError(f"side must be made of above, below, left and right, not {side!r}")
    x, y = ("right" in words) - ("left" in words), ("above" in words) - ("below" in words)
    if "color" in options:
        options["color"] = _ensure_contrast(options["color"])
    defaults: dict[str, Any] = {
        "ha": ("center", "left", "right")[x],
        "va": ("center", "bottom", "top")[y],
        "size": matplotlib.rcParams["legend.fontsize"],
        "textcoords": "offset fontsize",
    }
    return axes.annotate(text, point, (gap * x, gap * y), **defaults | options)


def label_curves(axes: Axes, lines: Sequence[Line2D] | None = None) -> None:
    """Label each curve to the right of the axes, level with its last point and in its colour.

    Overlapping labels are moved apart, and the curves are excluded from any later legend.

    Args:
        axes: The axes that contain the curves.
        lines: The curves to label. By default, every line of `axes` that has a label.

    Examples:
        >>> axes = Figure().subplots()
        >>> _ = axes.plot([0, 1], [0, 1], label="rising")
        >>> label_curves(axes)
        >>> axes.texts[0].get_text()
        'rising'
    """
    if lines is None:
        lines = [line for line in axes.lines if not str(line.get_label()).startswith("_")]
    labels: list[Annotation] = []
    for index, line in enumerate(lines):
        transform = partial(_compute_label_transform, axes, lines, labels, index)
        text, colour = str(line.get_label()), line.get_color()
        labels.append(label_point(axes, text, (0, 0), "right", color=colour, xycoords=transform))
        line.set_label(f"_{text}")


def legend_below(figure: Figure, *, columns: int = 2, note: str | None = None) -> None:
    """Add one legend below the figure, for the labelled artists of all visible axes.

    Args:
        figure: A figure with constrained layout, such as one from `panels`.
        columns: The maximum number of entries in a row. It is reduced until the legend fits.
        note: The legend's title, such as what the bands mean. It is wrapped unless it contains `$`.

    Examples:
        >>> figure = Figure(layout="constrained")
        >>> _ = figure.subplots().plot([0, 1], label="rising")
        >>> legend_below(figure, note="one run")
        >>> figure.legends[0].get_title().get_text()
        'one run'
    """
    entries = {
        label: handle
        for axes in figure.axes
        if axes.get_visible()
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    wrap_width = 125 * figure.get_figwidth() / matplotlib.rcParams["font.size"] / 0.9
    title = textwrap.fill(note, int(wrap_width)) if note and "$" not in note else note
    for column_count in range(columns, 0, -1):
        legend = figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=column_count, title=title
        )
        if column_count == 1 or legend.get_window_extent().width < 0.98 * figure.bbox.width:
            break
        legend.remove()
    legend.get_title().set(color=GREY, multialignment="center")


def _ensure_contrast(colour: Any) -> Any:
    """Return `colour`, adjusted if text in it would have too little contrast with the figure."""
    luma = compute_luma(colour)
    if compute_luma(matplotlib.rcParams["figure.facecolor"]) < 0.5:
        return colour if luma > 0.3 else matplotlib.rcParams["text.color"]
    return tuple(channel * 0.47 / max(0.47, luma) for channel in to_rgb(colour))


def _compute_label_transform(
    axes: Axes, lines: Sequence[Line2D], labels: list[Annotation], index: int, renderer: Any
) -> Affine2D:
    """Return the pixel position of `labels[index]`. Matplotlib calls this after the layout."""
    end_ys = np.array([_get_last_pixel_y(line) for line in lines])
    font_sizes = np.array([float(label.get_fontsize()) for label in labels])
    line_breaks = np.array([label.get_text().count("\n") for label in labels])
    order = np.argsort(end_ys, kind="stable")
    heights = 1.2 * axes.figure.dpi / 72 * (font_sizes * (line_breaks * 1.2 + 1.1))[order]
    centres = heights.cumsum() - heights / 2
    # Non-decreasing offsets mean no overlap, so average their upper and lower monotone envelopes.
    offsets = end_ys[order] - centres
    offsets = (np.maximum.accumulate(offsets) + np.minimum.accumulate(offsets[::-1])[::-1]) / 2
    offsets = offsets.clip(axes.bbox.y0, axes.bbox.y1 - heights.sum() + heights[-1] / 2)
    return Affine2D().translate(axes.bbox.x1, (offsets + centres)[order == index].item())


def _get_last_pixel_y(line: Line2D) -> float:
    ys = line.get_transform().transform(np.asarray(line.get_xydata()))[:, 1]
    return np.r_[0, ys[np.isfinite(ys)]][-1]
