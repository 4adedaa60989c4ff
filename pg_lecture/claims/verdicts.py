"""Running a claim's checks, and computing its verdict from their findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pg_lecture.claims import display
from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.ledger import Ledger
from pg_lecture.evidence import Evidence, Finding
from pg_lecture.project import find_project

_AMENDMENT_VERDICTS = {
    "rounded": Verdict.APPROXIMATE,
    "with_assumption": Verdict.CONDITIONAL,
    "corrected": Verdict.ERRATUM,
}
ROLES = ("as_printed", *_AMENDMENT_VERDICTS, "cross_checks")


@dataclass(frozen=True, repr=False)
class ClaimResult:
    """A claim, its findings by the role of each check, and the path of its source file."""

    claim: Claim
    findings: dict[str, list[Finding]]
    source_path: str

    @property
    def verdict(self) -> Verdict:
        all_findings = [*self.findings[role] for role in ROLES]
        if not self.findings["as_printed"] or any(finding.true is None for finding in all_findings):
            return Verdict.UNDECIDED
        if not _are_all_true(self.findings["cross_checks"]):
            return Verdict.UNDECIDED  # two independent methods disagree
        if _are_all_true(self.findings["as_printed"]):
            return Verdict.HOLDS
        for role, verdict in _AMENDMENT_VERDICTS.items():
            if self.findings[role] and _are_all_true(self.findings[role]):
                return verdict
        return Verdict.REFUTED

    @property
    def evidence(self) -> Evidence:
        """The weakest evidence behind the true form of the claim."""
        amended = [*self.findings[role] for role in _AMENDMENT_VERDICTS]
        kinds = [finding.evidence for finding in amended or self.findings["as_printed"]]
        return max(kinds, key=list(Evidence).index, default=Evidence.NUMERICAL)

    @property
    def values(self) -> dict[str, float]:
        return {
            name: float(value)
            for role in ROLES
            for finding in self.findings[role]
            for name, value in finding.values.items()
        }

    def record(self) -> dict[str, Any]:
        """Return the result as one entry of results/claims.json."""
        claim = self.claim
        return {
            "id": claim.id,
            "title": claim.title,
            "place": claim.place,
            "printed": claim.printed,
            "assumptions": list(claim.assumptions),
            "verdict": self.verdict.value,
            "expected": claim.expected.value,
            "evidence": self.evidence.value,
            "amendment": claim.amendment,
            "values": self.values,
            "checks": [
                {
                    "role": role,
                    "true": None if finding.true is None else bool(finding.true),
                    "evidence": finding.evidence.value,
                    "detail": finding.detail,
                    "derivation": finding.derivation,
                }
                for role in ROLES
                for finding in self.findings[role]
            ],
            "code": self.source_path,
            "figures": list(claim.figures),
        }

    def __repr__(self) -> str:
        return display.format_text(self.record())

    def _repr_markdown_(self) -> str:
        return display.format_markdown(self.record())


def check(claim_id: str) -> ClaimResult:
    """Run the checks of one claim.

    Args:
        claim_id: One of `ids()`.

    Returns:
        A result with its `verdict`, its kind of `evidence` and the computed `values`. It prints as
        the statement and each check's outcome, and `record()` returns it as JSON-compatible data.

    Raises:
        ValueError: If `claim_id` is unknown. The message suggests the closest id.

    Examples:
        >>> check("corridor.epsilon-greedy").verdict.value
        'approximate'
    """
    return check_claim(Ledger(find_project()), claim_id)


def check_claim(ledger: Ledger, claim_id: str) -> ClaimResult:
    return run_checks(ledger.load_claim(claim_id), ledger.get_relative_path(claim_id))


def run_checks(claim: Claim, source_path: str = "") -> ClaimResult:
    findings = {role: [run_check() for run_check in getattr(claim, role)] for role in ROLES}
    return ClaimResult(claim, findings, source_path)


def _are_all_true(findings: Sequence[Finding]) -> bool:
    return all(finding.true for finding in findings)
