"""A substochastic Markov chain, in a form that stays accurate at long horizons."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pg_lecture.validation import Floats, Integers

# Solves x = b + Mx, or x = b + Mᵀx when its second argument is true.
type Solver = Callable[[Floats, bool], Floats]


class ConvergenceError(Exception):
    """A solver did not reach full accuracy, so the caller should try the next one."""


class Chain(NamedTuple):
    """The matrix M = γP, and each state's probability of termination, 1 − M·1.

    `exit_probs` is stored separately because subtracting from 1 would lose its small entries.
    """

    matrix: sparse.csr_array
    exit_probs: Floats

    def get_row_indices(self) -> Integers:
        """Return the row index of each stored entry."""
        return np.repeat(np.arange(len(self.exit_probs)), np.diff(self.matrix.indptr))

    def compute_residual(self, x: Floats, b: Floats, transposed: bool) -> Floats:
        """Return b + Mx − x, or b + Mᵀx − x, without cancellation where x is large."""
        sources, targets, size = self.get_row_indices(), self.matrix.indices, len(x)
        if not transposed:
            changes = self.matrix.data * (x[targets] - x[sources])
            return b - self.exit_probs * x + np.bincount(sources, changes, size)

        def sum_net_inflow(flows: Floats) -> np.ndarray:
            return np.bincount(targets, flows, size) - np.bincount(sources, flows, size)

        flows = self.matrix.data * x[sources]
        shift = 4 * abs(x).max()
        coarse = (flows + shift) - shift  # multiples of one unit, so their sums are exact
        return b - self.exit_probs * x + sum_net_inflow(coarse) + sum_net_inflow(flows - coarse)
