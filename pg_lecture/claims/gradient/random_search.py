import numpy as np

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.gradient._quadrature import build_normal_grid
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_by_quadrature() -> Finding:
    theta, sigma, k = np.array([0.3, -0.8]), 0.5, np.array([1.0, 2.0])
    noise, weights = build_normal_grid(2, 20)
    estimate = (weights * np.sin((theta + sigma * noise) @ k)) @ noise / sigma
    # Gaussian smoothing multiplies sin(k·x) by exp(−σ²‖k‖²/2).
    gradient = np.exp(-(sigma**2) * (k @ k) / 2) * np.cos(theta @ k) * k
    error = float(abs(estimate - gradient).max())
    return Finding(
        error < 1e-12,
        Evidence.NUMERICAL,
        r"For $f(x) = \sin(x_1 + 2 x_2)$ and $\sigma = 1/2$, the mean of "
        r"$f(\theta + \sigma \xi) \xi / \sigma$ by quadrature equals the gradient of the "
        "smoothed $f$ in closed form, to within $10^{-12}$.",
        {"largest_gap": error},
    )


CLAIM = Claim(
    id="gradient.random-search",
    title="Random search is a special case",
    place="Yaghmaie, summary",
    order=150,
    printed="Random search is a special case of policy gradient.",
    assumptions=[
        r"the episode has one step, whose action is the parameter, drawn from "
        r"$N(\theta, \sigma^2 I)$"
    ],
    expected=Verdict.HOLDS,
    as_printed=[derivation("random_search")],
    cross_checks=[check_by_quadrature],
    figures=["gradient_exploration"],
)
