"""Iterative solvers, and iterative refinement of approximate ones."""

import numpy as np
from scipy import sparse

from pg_lecture.mdp._linear.chain import Chain, ConvergenceError, Solver
from pg_lecture.mdp._linear.elimination import remove_self_loops
from pg_lecture.mdp._linear.rows import Rows
from pg_lecture.mdp.graphs import find_reachable, label_components, search_breadth_first
from pg_lecture.validation import Floats

_BLOCK_SIZE, _MAX_BLOCKS = 12, 50
_ROUNDING_ERROR = 2e-15
_RELATIVE_TOLERANCE = 1e-12
_MIN_SCALE = 1e-290  # smaller numbers are too near underflow to keep their digits
_MAX_CORRECTIONS = 100


def create_series_solver(chain: Chain) -> Solver:
    """Return a solver that sums b + Mb + M²b + …, with a geometric tail after mixing."""
    exit_prob = chain.exit_probs.min()

    def sum_series(b: Floats, transposed: bool) -> Floats:
        matrix = Rows(chain.matrix.T.tocsr() if transposed else chain.matrix, np.arange(len(b)))
        total, term, scales = np.zeros_like(b), b, exit_prob * abs(b) + _MIN_SCALE
        previous_error = np.inf
        for blocks_left in reversed(range(_MAX_BLOCKS)):
            for _ in range(_BLOCK_SIZE):
                total += term
                previous_term, term = term, matrix.add_product(term, np.zeros(len(b)))
            # The terms' deviation from a geometric sequence, relative to each state's scale.
            scales = np.maximum(scales, exit_prob * abs(total) + abs(term))
            error = (abs(term - (1 - exit_prob) * previous_term) / scales).max() / _ROUNDING_ERROR
            if error <= 1:
                return total + term / exit_prob
            rate = min(error / previous_error, 1)
            if blocks_left < _MAX_BLOCKS - 4 and error * rate**blocks_left > 1:
                break
            previous_error = error
        raise ConvergenceError

    return sum_series


def create_krylov_solver(chain: Chain, restarts: int) -> Solver:
    """Return a GCROT solver (restarted GMRES with recycling) with a Gauss–Seidel preconditioner.

    At a long horizon, the indicator u of the non-terminal states is nearly a null vector of I − M.
    The substitution x = z + u (u·z) / (u·(I − M)u) deflates that small eigenvalue.
    """
    (matrix, exit_probs), pivots = remove_self_loops(chain)
    order = _order_successors_first(Chain(matrix, exit_probs))
    system = (sparse.diags_array(pivots) - matrix).tocsr()[order][:, order]
    precondition = create_lu_solver(sparse.tril(system, format="csc"), "NATURAL")
    continues = 1.0 * (exit_probs < 1)
    u, image = continues[order], (continues * (exit_probs + matrix @ (1 - continues)))[order]
    weights = u / (image.sum() or 1)

    def solve_approximately(b: Floats, transposed: bool) -> Floats:
        def apply_system(z: Floats) -> Floats:
            if transposed:
                return system.T @ z + weights * (image @ z)
            return system @ z + image * (weights @ z)

        def apply_deflation(z: Floats) -> Floats:
            return z + u * (weights @ z)

        z, status = sparse.linalg.gcrotmk(
            sparse.linalg.LinearOperator(system.shape, apply_system, dtype=float),
            apply_deflation(b[order]) if transposed else b[order],
            M=sparse.linalg.LinearOperator(
                system.shape, lambda z: precondition(z, transposed), dtype=float
            ),
            rtol=1e-7,
            m=20,
            k=10,
            maxiter=restarts,
        )
        if status:
            raise ConvergenceError
        x = np.empty_like(b)
        x[order] = z if transposed else apply_deflation(z)
        # Deflation also perturbs the states where x is exactly 0.
        return x if b.all() else x * find_reachable(matrix if transposed else matrix.T, b != 0)

    return add_refinement(chain, solve_approximately)


def create_lu_solver(system: sparse.csc_array, ordering: str) -> Solver:
    """Return a solver from the sparse LU factors of I − M, which needs no pivoting."""
    try:
        factors = sparse.linalg.splu(
            system, ordering, diag_pivot_thresh=0, panel_size=4, options={"SymmetricMode": True}
        )
    except RuntimeError:  # singular, after rounding
        raise ConvergenceError from None
    return lambda b, transposed: factors.solve(b, "T" if transposed else "N")


def add_refinement(chain: Chain, solve_approximately: Solver) -> Solver:
    """Return a solver that applies iterative refinement to `solve_approximately`."""

    def solve_refined(b: Floats, transposed: bool) -> Floats:
        matrix = chain.matrix.T if transposed else chain.matrix
        x, residual, scales = np.zeros_like(b), b, abs(b) + _MIN_SCALE
        may_cancel, previous_error, min_count = bool(b.min() < 0 < b.max()), np.inf, len(b)
        for _ in range(_MAX_CORRECTIONS):
            if not (norm := abs(residual).max()):
                return x
            correction = norm * solve_approximately(residual / norm, transposed)
            x += correction
            if not np.isfinite(x).all():
                break
            residual = chain.compute_residual(x, b, transposed)
            magnitudes = scales + matrix @ abs(x)
            errors = np.maximum(abs(correction), abs(residual))
            unconverged = errors > _RELATIVE_TOLERANCE * magnitudes
            if not unconverged.any():
                return x
            error, count = errors[unconverged].max(), unconverged.sum()
            if not (error < previous_error / 4 or count < min_count):
                if not may_cancel:
                    break
                # Where b has both signs, the attainable error is relative to the solution for |b|.
                scales, may_cancel = solve_refined(abs(b), transposed) + _MIN_SCALE, False
            previous_error, min_count = error, min(count, min_count)
            # The rounding error of much larger values would dominate the remaining residual.
            residual[magnitudes > 1e4 * magnitudes[unconverged].max()] = 0
        raise ConvergenceError

    if chain.exit_probs.min() < 1e-10:
        # A nearly closed class can have a small residual despite a large error; b = 1 detects it.
        solve_refined(np.ones(len(chain.exit_probs)), False)
    return solve_refined


def _order_successors_first(chain: Chain) -> np.ndarray:
    """Return an order in which most states come after their most probable successor."""
    size, sources = len(chain.exit_probs), chain.get_row_indices()
    is_mode = chain.matrix.data == chain.matrix.max(axis=1).toarray()[sources]
    successor = np.arange(size)
    successor[sources[is_mode]] = chain.matrix.indices[is_mode]
    paths = sparse.csr_array((np.ones(size), successor, np.arange(size + 1)), shape=(size, size))
    # Each path ends in a cycle. Walk backwards from one state of each.
    for _ in range(size.bit_length()):
        successor = successor[successor]
    _, components = sparse.csgraph.connected_components(paths, connection="weak")
    roots = np.zeros(size, dtype=bool)
    roots[successor[np.unique(components, return_index=True)[1]]] = True
    order = search_breadth_first(paths.T, roots)
    classes = label_components(chain.matrix)
    return order[np.argsort(classes[order], kind="stable")]
