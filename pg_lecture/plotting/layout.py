"""Figure size and panel layout for each style."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pg_lecture.plotting.styles import BLACK, LIGHT, compute_luma, current_style

SLIDE_SIZE = (10, 5.625)  # inches
COLUMN_WIDTH = 3.4


class PanelFigure(Figure):
    """A Figure that adapts to a dark background, and displays in a notebook without pyplot."""

    def draw(self, renderer: Any) -> None:
        if compute_luma(self.get_facecolor()) < 0.5:
            for artist in self.findobj(lambda item: isinstance(item, Line2D | Patch | Collection)):
                _recolour_for_dark_background(artist)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        self.savefig(file := BytesIO(), format="png", dpi=110)
        return file.getvalue()


def panels(
    rows: int = 1,
    columns: int = 1,
    *,
    height: float = 0,
    width: float = 0,
    slide: int | Sequence[int] | None = None,
    column_height: float = 0,
    **options: Any,
) -> tuple[Figure, Any]:
    """Create a figure and its axes, laid out for the active style.

    The style `"page"` uses the grid as given, `"column"` stacks all panels, and `"slide"` puts up
    to three side by side.

    Args:
        rows: The number of grid rows on a page.
        columns: The number of grid columns on a page.
        height: The height on a page, in inches. 0 means `0.9 + 2.3 * rows`.
        width: The width on a page, in inches. 0 means 4.8 for one column, otherwise 6.8.
        slide: The row-major index, or indices, of the panels that a slide shows, by default all.
            The others can be drawn on, but are hidden.
        column_height: The height in the column style, in inches. 0 derives it from the grid.
        **options: Passed to `Figure.subplots`, such as `sharex=True`.

    Returns:
        The figure and its axes. In every style the axes have the shape `(rows, columns)`, squeezed
        as by `Figure.subplots`.

    Examples:
        >>> figure, (left, right) = panels(1, 2, slide=1)
        >>> float(figure.get_figwidth())
        6.8
    """
    style_name, count = current_style(), rows * columns
    size = (width or (4.8 if columns == 1 else 6.8), height or 0.9 + 2.3 * rows)
    visible, shape = list(range(count)), (rows, columns)
    if style_name == "slide":
        visible = visible if slide is None else np.atleast_1d(slide).tolist()
        size, shape = SLIDE_SIZE, shape if len(visible) == count > 3 else (1, len(visible))
    elif style_name == "column":
        default_height = 0.8 * size[1] if columns == 1 else 0.6 + 1.9 * count
        size, shape = (COLUMN_WIDTH, column_height or default_height), (count, 1)

    figure = PanelFigure(figsize=size, layout="constrained")
    FigureCanvasAgg(figure)  # one renderer then measures all text, and caches the metrics
    grid = figure.subplots(rows, columns, **options)
    if shape != (rows, columns):
        _rearrange_axes(figure, visible, shape)
    for axes in figure.axes:  # ticks are created lazily, possibly after the style context exits
        axes.xaxis.set_tick_params("both", labelsize=matplotlib.rcParams["xtick.labelsize"])
        axes.yaxis.set_tick_params("both", labelsize=matplotlib.rcParams["ytick.labelsize"])
    return figure, grid


def _recolour_for_dark_background(artist: Any) -> None:
    """Replace the palette's BLACK by white, and LIGHT by dark grey."""
    is_line = isinstance(artist, Line2D)
    for attribute in ("color", "markeredgecolor") if is_line else ("edgecolor", "facecolor"):
        colours = to_rgba_array(getattr(artist, f"get_{attribute}")())
        for original, replacement in ((BLACK, "white"), (LIGHT, "#404040")):
            if len(colours) == 1 and np.allclose(colours[0], to_rgba(original)):
                artist.set(**{attribute: replacement})


def _rearrange_axes(figure: Figure, visible: list[int], shape: tuple[int, int]) -> None:
    grid_spec = figure.add_gridspec(*shape)
    for index, axes in enumerate(figure.axes):
        axes.set_subplotspec(grid_spec[visible.index(index) if index in visible else 0])
        axes.set(visible=index in visible, in_layout=index in visible)
        axes.tick_params(labelleft=True, labelbottom=True)  # shared axes are no longer adjacent
