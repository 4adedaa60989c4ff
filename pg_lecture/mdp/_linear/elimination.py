"""Subtraction-free Gaussian elimination, after Grassmann, Taksar and Heyman.

Eliminating states leaves a smaller chain, whose transitions include the paths through them. Each
pivot 1 − M(s, s) is summed from the probabilities of leaving s, so nothing cancels, and the result
keeps its relative accuracy even when an episode lasts 10¹⁰⁰ steps.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from pg_lecture.mdp._linear.chain import Chain, Solver
from pg_lecture.validation import Floats

MAX_DENSE_STATES = 1500


def invert_dense(matrix: Floats, exit_probs: Floats) -> Floats:
    """Return (I − M)⁻¹ for a dense M, by recursively eliminating half of the states."""
    if len(exit_probs) == 1:
        return 1 / exit_probs[:, None]
    removed, kept = slice(len(exit_probs) // 2), slice(len(exit_probs) // 2, None)
    block_exit_probs = exit_probs[removed] + matrix[removed, kept].sum(axis=1)
    visits = invert_dense(matrix[removed, removed], block_exit_probs)
    inflow, outflow = matrix[kept, removed] @ visits, visits @ matrix[removed, kept]
    reduced_matrix = matrix[kept, kept] + inflow @ matrix[removed, kept]
    reduced = invert_dense(reduced_matrix, exit_probs[kept] + inflow @ exit_probs[removed])
    result = np.empty_like(matrix)
    result[kept, kept] = reduced
    result[removed, kept] = outflow @ reduced
    result[kept, removed] = reduced @ inflow
    result[removed, removed] = visits + result[removed, kept] @ inflow
    return result


def remove_self_loops(chain: Chain) -> tuple[Chain, Floats]:
    """Return `chain` without its diagonal, and the pivots 1 − M(s, s)."""
    matrix = chain.matrix - sparse.diags_array(chain.matrix.diagonal())
    return Chain(matrix, chain.exit_probs), chain.exit_probs + matrix.sum(axis=1)


def create_elimination_solver(chain: Chain, factorise: Callable[[Chain], Solver]) -> Solver:
    """Eliminate states while the fill-in is small, then `factorise` the reduced chain."""
    max_nnz = max(2 * chain.matrix.nnz, 2_000_000)
    budget = 50 * max_nnz
    stages = []
    while len(chain.exit_probs) > MAX_DENSE_STATES and chain.matrix.nnz < max_nnz and budget > 0:
        (matrix, exit_probs), pivots = remove_self_loops(chain)
        selected = _select_independent_states(Chain(matrix, exit_probs), max_nnz)
        if not selected.any():
            break
        removed, kept = np.flatnonzero(selected), np.flatnonzero(~selected)
        visits, kept_rows = 1 / pivots[removed], chain.matrix[kept]
        inflow = kept_rows[:, removed]
        outflow = sparse.diags_array(visits) @ matrix[removed][:, kept]
        reduced_exit_probs = exit_probs[kept] + inflow @ (visits * exit_probs[removed])
        chain = Chain(kept_rows[:, kept] + inflow @ outflow, reduced_exit_probs)
        stages.append((removed, kept, visits, inflow @ sparse.diags_array(visits), outflow))
        budget -= matrix.nnz + len(exit_probs)
    solve_reduced = factorise(chain)

    def solve_system(b: Floats, transposed: bool) -> Floats:
        parts = []
        for removed, kept, visits, inflow, outflow in stages:
            parts.append(visits * b[removed])
            b = b[kept] + (outflow.T if transposed else inflow) @ b[removed]
        x = solve_reduced(b, transposed)
        for removed, kept, _, inflow, outflow in reversed(stages):
            expanded = np.empty(len(removed) + len(kept))
            expanded[kept] = x
            expanded[removed] = parts.pop() + (inflow.T if transposed else outflow) @ x
            x = expanded
        return x

    return solve_system


def _select_independent_states(chain: Chain, max_fill_in: int) -> np.ndarray:
    """Return a mask of non-adjacent states, each with less fill-in than all of its neighbours."""
    sources, targets, size = chain.get_row_indices(), chain.matrix.indices, len(chain.exit_probs)
    fill_in = np.bincount(sources, minlength=size) * np.bincount(targets, minlength=size)
    cost = fill_in + np.random.default_rng(0).random(size)  # breaks ties deterministically
    selected = np.ones(size, dtype=bool)
    selected[np.where(cost[sources] > cost[targets], sources, targets)] = False
    selected &= np.cumsum(fill_in * selected) <= max_fill_in
    selected[cost.argmax()] = False  # one state is always left
    return selected
