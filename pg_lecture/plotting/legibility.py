"""Detect overlapping, clipped and undersized text in a figure."""

from itertools import combinations
lazy from unittest.mock import patch

from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

from pg_lecture.plotting.styles import MIN_FONT_SIZES, current_style


def text_faults(figure: Figure, style: str | None = None) -> list[str]:
    """Find text that overlaps other text, is clipped, or is too small.

    Text that overlaps a curve is not detected. Subscripts count at the font size of their formula.

    Args:
        figure: The figure, which this call lays out and draws.
        style: The style whose minimum font size applies. By default, the active style.

    Returns:
        One message for each fault.

    Examples:
        >>> figure = Figure()
        >>> _ = figure.text(0.5, 0.5, "one"), figure.text(0.51, 0.5, "two")
        >>> text_faults(figure)
        ["'one' overlaps 'two'"]
    """
    min_size, drawn = MIN_FONT_SIZES[style or current_style()], _find_drawn_texts(figure)
    faults = [
        f"{text.get_text()!r} is not drawn, since its point lies outside the panel"
        for axes in figure.axes
        for text in axes.texts
        if axes.get_visible() and text.get_visible() and text.get_text() and text not in drawn
    ]
    outlines = [(repr(text.get_text()), _compute_outline(text)) for text in drawn]
    for text, (name, outline) in zip(drawn, outlines, strict=True):
        if float(text.get_fontsize()) < min_size:
            faults.append(f"{name} is {text.get_fontsize():.3g} pt, below {min_size} pt")
        clip_boxes = [figure.bbox, text.get_clip_box() if text.get_clip_on() else None]
        corners = outline.get_extents().corners()
        if not all(box.contains(*corner) for box in clip_boxes if box for corner in corners):
            faults.append(f"{name} is cut off")
    return faults + [
        f"{first} overlaps {second}"
        for (first, outline), (second, other_outline) in combinations(outlines, 2)
        if outline.intersects_path(other_outline)
    ]


def _find_drawn_texts(figure: Figure) -> list[Text]:
    """Return the texts that are drawn, which excludes unused ticks and hidden labels."""
    with patch.object(Text, "draw", autospec=True, side_effect=Text.draw) as draw:
        figure.draw_without_rendering()
    texts = dict.fromkeys(call.args[0] for call in draw.call_args_list)
    return [text for text in texts if text.get_visible() and text.get_text().strip()]


def _compute_outline(text: Text) -> Path:
    """Return the text's rotated bounding box in pixels, shrunk by 1 on each side."""
    box, angle = Text.get_window_extent(text), text.get_rotation()  # without an annotation's arrow
    unrotated_box = box
    if angle % 90:
        unrotated = Text(text=text.get_text(), fontproperties=text.get_fontproperties())
        unrotated.set_figure(text.figure)
        unrotated_box = unrotated.get_window_extent()
    x, y = unrotated_box.width / 2 - 1, unrotated_box.height / 2 - 1
    corners = Bbox([[-x, -y], [x, y]]).corners()[[0, 1, 3, 2, 0]]
    rotation = Affine2D().rotate_deg(angle if angle % 90 else 0)
    return Path(rotation.transform(corners) + box.get_points().mean(axis=0))
