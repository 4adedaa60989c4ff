"""A derivation as a check of a claim."""

from pg_lecture.claims.claim import Check
lazy from pg_lecture import proofs


def derivation(name: str) -> Check:
    """Return a check that derivations/NAME.py is proved and its wrong variants are refuted."""
    return lambda: proofs.finding(name)
