"""The result of a check, and the strength of its evidence."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

__all__ = ["Evidence", "Finding"]

INLINE_MATH = re.compile(r"\$([^$]+)\$")  # LaTeX between dollar signs


class Evidence(StrEnum):
    """The kinds of evidence, strongest first.

    Attributes:
        SYMBOLIC: Derived for all sizes.
        EXACT: Symbols or rational numbers, at stated sizes.
        NUMERICAL: Within a stated tolerance or interval.

    Examples:
        >>> Evidence.EXACT == "exact"
        True
    """

    SYMBOLIC = "symbolic"
    EXACT = "exact"
    NUMERICAL = "numerical"


@dataclass(frozen=True)
class Finding:
    """The result of testing one statement.

    Attributes:
        true: Whether the statement is true, or None if the test could not decide.
        evidence: The kind of evidence.
        detail: A sentence that gives the instance, sizes or tolerance, and the outcome.
            Mathematics in it is LaTeX between dollar signs.
        values: Computed numbers by name, which the supplement can quote.
        derivation: The NAME of the `derivations/NAME.py` that it rests on, if any.

    Examples:
        >>> Finding(2 * 3 == 6, Evidence.EXACT, "The product is $6$.", {"product": 6}).true
        True
    """

    true: bool | None
    evidence: Evidence
    detail: str
    values: Mapping[str, float] = field(default_factory=dict)
    derivation: str | None = None
