"""A statement of the lectures, its checks, and the verdict that follows from them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from pg_lecture.evidence import Evidence, Finding

type Check = Callable[[], Finding]


class Verdict(StrEnum):
    """The outcome of a claim's checks.

    Attributes:
        HOLDS: True as printed.
        APPROXIMATE: A printed number is within one unit of its last significant digit.
        CONDITIONAL: True under an assumption that the lecture leaves out.
        ERRATUM: False as printed, and a corrected form is verified.
        REFUTED: False as printed, and no amendment is verified.
        UNDECIDED: A check could not decide, or a cross-check failed.

    Examples:
        >>> Verdict.ERRATUM == "erratum"
        True
    """

    HOLDS = "holds"
    APPROXIMATE = "approximate"
    CONDITIONAL = "conditional"
    ERRATUM = "erratum"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One checkable statement. Mathematics in the texts is LaTeX between dollar signs.

    A check is a function without arguments that returns a `Finding`.

    Attributes:
        id: "topic.some-name", for the `CLAIM` of `claims/topic/some_name.py`.
        title: The statement in a few words.
        place: Where the lectures make it.
        order: The sort key among its topic's claims. Without one it comes last.
        printed: The statement as the lecture has it.
        assumptions: How the statement is read, and the setting in which it is tested.
        amendment: What is true instead, if a check in `as_printed` finds the statement false.
        expected: The verdict that counts as a success. The verdict itself is computed.
        as_printed: Checks of the lecture's own words.
        rounded: Checks that a printed number is a rounding of the exact one.
        with_assumption: Checks of the statement under a condition that the lecture leaves out.
        corrected: Checks of a corrected statement. A claim has at most one of these three kinds.
        cross_checks: Checks by an independent method. They must pass, but the evidence does not
            rest on them.
        figures: The figures that illustrate it.

    Examples:
        >>> claim = Claim(
        ...     id="coin.fair", title="A fair coin", place="Week 9", printed="Its mean is $1/2$.",
        ...     expected=Verdict.HOLDS,
        ...     as_printed=[lambda: Finding((0 + 1) / 2 == 0.5, Evidence.EXACT, "By counting.")],
        ... )
        >>> claim.as_printed[0]().true
        True
    """

    id: str
    title: str
    place: str
    order: float = math.inf
    printed: str
    assumptions: Sequence[str] = ()
    amendment: str = ""
    expected: Verdict
    as_printed: Sequence[Check]
    rounded: Sequence[Check] = ()
    with_assumption: Sequence[Check] = ()
    corrected: Sequence[Check] = ()
    cross_checks: Sequence[Check] = ()
    figures: Sequence[str] = ()


def summarise_cases(sentence_start: str, outcomes: Iterable[bool]) -> Finding:
    """Return a finding that is true if all `outcomes` are. "K of N cases." ends its sentence."""
    results = list(outcomes)
    detail = f"{sentence_start} {sum(results)} of {len(results)} cases."
    return Finding(all(results), Evidence.EXACT, detail)
