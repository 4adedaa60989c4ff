"""A linear-Gaussian model of recent rollouts, x′ ∼ N(Ax + Bu, Σ), and LQR on it.

With z = (x, u), every quadratic here is a matrix: the stage cost is zᵀCz and Q^K is zᵀHz. The
noise Σ adds only a constant to either, so no gain depends on it and it is not kept.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from pg_lecture.dpi.tasks import Trajectory
from pg_lecture.validation import Floats

STABILITY_MARGIN = 0.999


class LocalFit:
    """Incremental least squares (maximum likelihood), with batch n weighted by n².

    Rollouts of old policies lose weight, while the effective sample size grows without bound.
    """

    def __init__(self) -> None:
        self._batch_count = 0
        self._r_factor: list[Floats] = []  # R in the QR factorisation of all weighted rows

    def add_batch(self, episodes: list[Trajectory]) -> Floats:
        """Add a batch of episodes, and return the updated [A B]."""
        self._batch_count += 1
        rows = [self._batch_count * np.hstack([e.states, e.inputs, e.successors]) for e in episodes]
        self._r_factor = [np.asarray(np.linalg.qr(np.vstack(self._r_factor + rows), mode="r"))]
        inputs, outputs = np.hsplit(self._r_factor[0], [-episodes[0].states.shape[1]])
        scales = np.maximum(np.linalg.norm(inputs, axis=0), np.finfo(float).tiny)
        return np.linalg.lstsq(inputs / scales, outputs)[0].T / scales


@dataclass(frozen=True)
class LocalModel:
    dynamics: Floats  # [A B]
    stage_cost: Floats  # C
    discount: float

    def compute_q_matrix(self, gain: Floats) -> Floats:
        """Return H for the policy u = Kx."""
        lift = _create_lift_matrix(gain)
        closed_loop = np.sqrt(self.discount) * self.dynamics @ lift
        values = _solve_lyapunov(closed_loop.T, lift.T @ self.stage_cost @ lift)
        return self.stage_cost + self.discount * self.dynamics.T @ values @ self.dynamics

    def solve_lqr(self, gain: Floats) -> Floats:
        """Return the optimal gain, by policy iteration from a `gain` of finite cost."""
        n = gain.shape[1]
        for _ in range(100):
            H = self.compute_q_matrix(gain)
            previous, gain = gain, -np.linalg.solve(H[n:, n:], H[n:, :n]).astype(float)
            if abs(gain - previous).max() <= 1e-5 * abs(gain).max():
                break
        return gain


def find_stabilizing_discount(dynamics: Floats, gain: Floats) -> float:
    """Return 1 if `gain` stabilises `dynamics`, else a discount that just keeps its cost finite."""
    squared_radius = float(abs(np.linalg.eigvals(dynamics @ _create_lift_matrix(gain))).max()) ** 2
    return 1.0 if squared_radius < 1 - 1e-6 else STABILITY_MARGIN / squared_radius


def _solve_lyapunov(F: Floats, W: Floats) -> Floats:
    """Solve P = W + FPFᵀ. Up to 8 states, SciPy's validation costs more than a direct solve."""
    if len(F) > 8:
        return linalg.solve_discrete_lyapunov(F, W)
    kronecker = (F[:, None, :, None] * F[:, None]).reshape(F.size, F.size)
    return np.linalg.solve(np.eye(F.size) - kronecker, W.ravel()).reshape(F.shape).astype(float)


def _create_lift_matrix(gain: Floats) -> Floats:
    """Return the matrix that maps x to z = (x, Kx)."""
    return np.concatenate([np.eye(gain.shape[1]), gain])
