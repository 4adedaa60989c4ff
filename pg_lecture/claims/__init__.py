"""The lectures' checkable statements, each with a computed verdict.

The claim `topic.some-name` is `CLAIM` in `claims/topic/some_name.py`.
"""

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.ledger import ids
from pg_lecture.claims.verdicts import check

__all__ = ["Claim", "Verdict", "check", "ids"]
