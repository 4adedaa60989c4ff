"""Solver selection: the cheapest method that suits the chain, with fallback to the next."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import scipy  # which imports linalg on first use
from scipy import sparse

from pg_lecture.mdp._linear import elimination, iterative
from pg_lecture.mdp._linear.chain import Chain, ConvergenceError, Solver
from pg_lecture.mdp.model import Matrix
from pg_lecture.validation import Floats

MAX_SMALL_STATES = 150  # up to this many states, dense arithmetic is the fastest
SHORT_HORIZON = 2e4  # LU factorisation loses about log₁₀(horizon) digits


class Equations:
    """The system x = b + Mx, or x = b + Mᵀx. Factors are reused for the next right-hand side."""

    def __init__(self, matrix: Matrix, exit_probs: Floats) -> None:
        self._solvers = _generate_solvers(matrix, exit_probs)
        self._solver: Solver | None = None

    def solve_system(self, b: Floats, transposed: bool = False) -> Floats:
        with np.errstate(all="ignore"):  # an overflow is reported below
            while True:
                try:
                    self._solver = self._solver or next(self._solvers)
                    x = self._solver(b, transposed)
                    break
                except ConvergenceError:
                    self._solver = None
        if not np.isfinite(x).all():
            raise ValueError(
                "a policy's episodes last so long that their length or return overflows "
                "floating point; use a discount below 1"
            )
        return x


def _generate_solvers(matrix: Matrix, exit_probs: Floats) -> Iterator[Solver]:
    size = len(exit_probs)
    if size <= MAX_SMALL_STATES or isinstance(matrix, np.ndarray):
        yield _create_dense_solver(matrix, exit_probs)  # always converges
    chain = Chain(matrix, exit_probs)
    if exit_probs.min() * SHORT_HORIZON >= 1:
        yield iterative.create_series_solver(chain)
    if chain.matrix.nnz > size**2 / 10:
        yield _create_dense_solver(matrix, exit_probs)
    with suppress(ConvergenceError):
        if ordering := _select_lu_ordering(chain):
            (off_diagonal, _), pivots = elimination.remove_self_loops(chain)
            system = (sparse.diags_array(pivots) - off_diagonal).tocsc()
            yield iterative.add_refinement(chain, iterative.create_lu_solver(system, ordering))
        elif size > elimination.MAX_DENSE_STATES / 3:
            yield iterative.create_krylov_solver(chain, restarts=10)
    with suppress(ConvergenceError):
        yield elimination.create_elimination_solver(chain, _create_reduced_solver)
    raise ValueError(
        f"a policy's chain on {size:,} states mixes too slowly for iteration and is too densely "
        "connected for elimination; use a smaller discount"
    )


def _create_reduced_solver(chain: Chain) -> Solver:
    if len(chain.exit_probs) <= 3 * elimination.MAX_DENSE_STATES:
        return _create_dense_solver(*chain)
    return iterative.create_krylov_solver(chain, restarts=100)


def _create_dense_solver(matrix: Matrix, exit_probs: Floats) -> Solver:
    """Return an LU solver if the horizon is short, and otherwise a subtraction-free one."""
    matrix = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    lapack, size = scipy.linalg.lapack, len(matrix)
    # Pivoting would mix large values into small ones. The diagonal dominates, so only a
    # tie broken by rounding can cause a row exchange, and a slightly larger diagonal prevents it.
    for diagonal in (1, 1 + 2**-50):
        system = -matrix
        system.flat[:: size + 1] += diagonal
        factors, pivots, _ = lapack.dgetrf(system.T, overwrite_a=True)
        if is_unpivoted := not np.count_nonzero(pivots - np.arange(size)):
            break

    def solve_lu(b: Floats, transposed: bool) -> Floats:
        return lapack.dgetrs(factors, pivots, b, not transposed)[0]

    if is_unpivoted and (
        exit_probs.min() * SHORT_HORIZON >= 1
        or abs(solve_lu(np.ones(size), False)).max() <= SHORT_HORIZON
    ):
        return solve_lu
    inverse = elimination.invert_dense(matrix, exit_probs)
    return lambda b, transposed: b @ inverse if transposed else inverse @ b


def _select_lu_ordering(chain: Chain) -> str | None:
    """Return a fill-reducing ordering if the graph has at most two dimensions, and otherwise None.

    Apart from a few hubs, the bandwidth must be at most about that of a square grid, and doubling
    the radius of a neighbourhood must at most about quadruple its size.
    """
    size = len(chain.exit_probs)
    graph = (chain.matrix + chain.matrix.T + sparse.eye_array(size)).astype(bool).tocsr()
    degrees = np.diff(graph.indptr)
    if (hubs := degrees > 10 * degrees.mean()).any():
        if hubs.sum() > np.sqrt(size):
            return None
        graph = graph[~hubs][:, ~hubs]

    neighbourhood, counts = graph[:: size // 32], {}
    for steps in range(1, 9):
        counts[steps] = neighbourhood.nnz
        if steps % 2 == 0 and counts[steps] > 4.5 * counts[steps // 2]:
            return None
        neighbourhood = neighbourhood @ graph

    position = np.argsort(sparse.csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True))
    bandwidth = abs(np.repeat(position, np.diff(graph.indptr)) - position[graph.indices]).max()
    if bandwidth > 5 * np.sqrt(size) and bandwidth * size > 20 * graph.nnz:
        return None
    return "COLAMD" if hubs.any() else "MMD_AT_PLUS_A"  # better, but quadratic in a hub's degree
