import numpy as np

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.gradient._quadrature import build_normal_grid
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding
from pg_lecture.validation import Floats


def check_by_quadrature() -> Finding:
    sigma, step = 0.4, 1e-30
    theta = np.array([[-0.5, 0.2, 0.1], [0.3, -0.7, 0.4]])
    input_matrix = np.array([[1, 0.5], [0, 1], [-0.4, 0.3]])
    noise, weights = build_normal_grid(4, 4)

    def simulate_episodes(gain: Floats) -> tuple[Floats, Floats]:
        """Return R(T) and Σₜ (aₜ − θsₜ) sₜᵀ / σ² at each quadrature node."""
        state = np.tile([1, -0.6, 0.8], (len(noise), 1))
        total, scores = np.zeros(len(noise)), np.zeros((len(noise), *gain.shape))
        for step_noise in np.hsplit(noise, 2):
            action = state @ gain.T + sigma * step_noise
            scores = scores + (action - state @ gain.T)[:, :, None] * state[:, None] / sigma**2
            state = state + action @ input_matrix.T
            total = total - (state**2).sum(axis=1) - (action**2).sum(axis=1)
        return total, scores

    total, scores = simulate_episodes(theta)
    estimate = np.tensordot(weights * total, scores, axes=1).ravel()
    shifts = 1j * step * np.eye(theta.size).reshape(-1, *theta.shape)
    gradient = np.array([(weights @ simulate_episodes(theta + h)[0]).imag / step for h in shifts])
    error = float(abs(estimate - gradient).max())
    return Finding(
        error < 1e-11,
        Evidence.NUMERICAL,
        "On a linear system with 3 states, 2 inputs, 2 steps and a quadratic cost, the estimate's "
        "mean by quadrature equals the complex-step derivative of $J$, to within $10^{-11}$.",
        {"largest_gap": error, "gradient_norm": float(np.linalg.norm(gradient))},
    )


CLAIM = Claim(
    id="gradient.gaussian-linear",
    title="The gradient of a linear Gaussian policy",
    place="Yaghmaie, linear policy",
    order=130,
    printed=r"For $\mu_\theta(s) = \theta s$, $\nabla_\theta J = \frac{1}{\sigma^2 |\mathcal{D}|} "
    r"\sum_{\tau \in \mathcal{D}} \sum_{t=1}^T (a_t - \theta s_t) s_t^\dagger R(T)$.",
    assumptions=["the right side is an estimate, whose mean is the gradient"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("gaussian_linear"), derivation("trajectory_gradient")],
    cross_checks=[check_by_quadrature],
    figures=["lq_path", "lq_convergence"],
)
