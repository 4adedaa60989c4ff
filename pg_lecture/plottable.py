"""The mixin that gives result classes their `.plot()` method."""

from importlib import import_module
from typing import ClassVar

lazy from matplotlib.figure import Figure


class Plottable:
    """A result that is drawn by the function `plot_function_name` in plotting/results.py."""

    plot_function_name: ClassVar[str]

    def plot(self, style: str = "page") -> Figure:
        """Plot the result.

        Args:
            style: `"page"`, `"slide"` or `"column"`.

        Returns:
            A Matplotlib `Figure`. A notebook displays it, and its `savefig` writes it to a file.

        Raises:
            ValueError: when `style` is not one of the three styles.
        """
        # Imported by name, so that the workflow does not rerun experiments when a style changes.
        with import_module("pg_lecture.plotting").style(style):
            module = import_module("pg_lecture.plotting.results")
            return getattr(module, self.plot_function_name)(self)
