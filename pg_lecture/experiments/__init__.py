"""Experiments: functions from settings and a seed to a tidy table.

`experiments/NAME.py` declares its `SETTINGS` and produces `results/data/NAME.csv`, with one of

    run(settings, seed) -> DataFrame
    run(settings, seed, runs) -> DataFrame

The second is a sweep over `settings["runs"]` independent runs. The workflow splits it into jobs of
`runs_per_job`, passes each a range of run indices and concatenates their rows. The rows of a run
must therefore be contiguous, and depend only on `(settings, seed, run)`.

Its `summary(table) -> dict[str, float]` returns the named values that the supplement quotes.

Modules whose names start with an underscore are shared code. The `SETTINGS` of `_corridor.py` are
the section `corridor`, which an experiment adds to its settings with `SHARED = ["corridor"]`.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

__all__ = ["Setting"]

type Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
    """One entry of an experiment's `SETTINGS`: a number, or a list of numbers.

    The workflow evaluates the `SETTINGS` statement without importing the experiment, so that
    statement may use no name but `Setting`.

    Attributes:
        default: The value in a full build. An `int`, or a list of them, allows only integers.
        meaning: The description in the settings reference.
        within: The inclusive `(minimum, maximum)` of the value, or of each entry of a list.
        quick: The value in a quick build. `None` means `default`.
        positive: Whether 0 is excluded from a range that starts at 0.
        length: The inclusive `(minimum, maximum)` length of a list.
        distinct: Whether the entries of a list must be unique.

    Examples:
        >>> SETTINGS = {"runs": Setting(30, "Independent runs", within=(2, 1000), quick=4)}
        >>> SETTINGS["runs"].default
        30
    """

    default: Any
    meaning: str
    _: KW_ONLY
    within: tuple[float, float]
    quick: Any = None
    positive: bool = False
    length: tuple[int, int] = (1, 100)
    distinct: bool = False

    @property
    def integers_only(self) -> bool:
        """Whether the value, or each entry of a list, must be an integer."""
        entries = self.default if isinstance(self.default, list) else [self.default]
        return all(isinstance(entry, int) for entry in entries)
