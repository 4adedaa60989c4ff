"""Render figures to reproducible PDF, SVG and PNG files."""

import logging
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

# Without dates and version stamps, equal figures render to identical bytes.
_METADATA: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None},
    "png": {"Software": None},
}


def render(figure: Figure, *formats: str) -> list[bytes]:
    """Render a figure in several file formats, computing its layout once.

    Args:
        figure: The figure. Its layout engine is run and then removed.
        *formats: Formats that `Figure.savefig` supports, such as `"pdf"`, `"svg"` or `"png"`.

    Returns:
        The file contents, one for each format.

    Raises:
        ValueError: when Matplotlib does not support a format.

    Examples:
        >>> pdf, png = render(Figure(), "pdf", "png")
        >>> pdf[:4]
        b'%PDF'
    """
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it warns about font timestamps
    _use_mathtext_offsets(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)  # with "none", savefig would still draw everything twice
    buffers = [BytesIO() for _ in formats]
    for buffer, format in zip(buffers, formats, strict=True):
        figure.savefig(buffer, format=format, metadata=_METADATA.get(format))
    return [buffer.getvalue() for buffer in buffers]


def save(figure: Figure, *paths: Path) -> None:
    """Write a figure to files, each in the format that its suffix names.

    Args:
        figure: The figure, which is rendered as by `render`.
        *paths: The output files. Their directories must exist.

    Raises:
        ValueError: when Matplotlib does not support a suffix.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as directory:
        ...     save(Figure(), path := Path(directory, "empty.svg"))
        ...     path.exists()
        True
    """
    contents = render(figure, *(path.suffix[1:].lower() for path in paths))
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)


def _use_mathtext_offsets(figure: Figure) -> None:
    """Show axis offsets as ×10⁶, not 1e6. The rcParam would parse every tick label as mathtext."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            formatter.set_locs(list(axis.get_majorticklocs()))
            if formatter.get_offset():
                formatter.set_useMathText(True)
