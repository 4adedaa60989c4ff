import numpy as np

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_trapezoid_integral() -> Finding:
    sigma, mean, spacing, masses = 0.7, np.array([0.4, -1.1, 0.2]), 0.35, []
    for dimension in (1, 2, 3):
        actions = np.stack(np.meshgrid(*[np.arange(-8, 8, spacing)] * dimension), axis=-1)
        squares = ((actions - mean[:dimension]) ** 2).sum(axis=-1)
        density = np.exp(-squares / (2 * sigma**2)) / np.sqrt((2 * np.pi * sigma**2) ** dimension)
        masses.append(density.sum() * spacing**dimension)
    error = float(abs(np.array(masses) - 1).max())
    return Finding(
        error < 1e-12,
        Evidence.NUMERICAL,
        r"For $n_a = 1, 2, 3$ and $\sigma = 0.7$, the printed density's integral by the trapezoid "
        r"rule is 1, to within $10^{-12}$.",
        {"largest_gap": error},
    )


CLAIM = Claim(
    id="gradient.gaussian-density",
    title="The Gaussian policy is a density",
    place="Yaghmaie, continuous actions",
    order=80,
    printed=r"$\pi_\theta = \frac{1}{\sqrt{(2 \pi \sigma^2)^{n_a}}} \exp[-\frac{1}{2 \sigma^2} "
    r"(a - \mu_\theta(s))^T (a - \mu_\theta(s))]$.",
    assumptions=[r"$\sigma > 0$, and the integral is taken one coordinate at a time"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("gaussian_density")],
    cross_checks=[check_trapezoid_integral],
    figures=["slides_policies"],
)
