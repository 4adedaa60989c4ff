"""One benchmark case: pg_lecture and a peer library on the same workload."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

type TimedCall = Callable[[], Any]  # returns a JSON-serialisable result


@dataclass(frozen=True, kw_only=True)
class Case:
    """Two setup functions, each of which builds its input and returns the call to be timed.

    Import each library lazily, so that its import time counts only in its own process.
    """

    name: str
    peer_name: str
    setup: Callable[[], TimedCall]
    peer_setup: Callable[[], TimedCall]
    results_agree: Callable[[Any, Any], bool]  # of (result, peer_result), at equal accuracy
    target_speedup: float = 2
    count_work: Callable[[Any], float] = lambda result: 1.0  # speed is compared per unit of work


def curves_agree(curves: ArrayLike, peer_curves: ArrayLike, blocks: int = 5) -> bool:
    """Return whether the means agree within 4 standard errors in each block of columns.

    Each row is one run's learning curve. The variance is pooled, so one side may have one run.
    """
    a, b = (
        np.reshape(runs, (len(runs), blocks, -1)).mean(axis=2)
        for runs in map(np.asarray, (curves, peer_curves))
    )
    variance = (len(a) * a.var(axis=0) + len(b) * b.var(axis=0)) / (len(a) + len(b) - 2)
    error = np.sqrt(variance * (1 / len(a) + 1 / len(b)))
    return bool((abs(a.mean(axis=0) - b.mean(axis=0)) <= 4 * error).all())
