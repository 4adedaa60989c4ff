from fractions import Fraction
from itertools import product

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding

HALF = DISCOUNT = Fraction(1, 2)
GRADIENT = HALF * (1 - HALF) * (2 - 3 * DISCOUNT)  # J = (2 − 3γ) p, and dp/dθ = p (1 − p)


def compute_mean_estimate(factor: Fraction) -> Fraction:
    """Return E ĝ with `factor` on the second step's term. The score of a sigmoid is a − p."""
    return HALF**2 * sum(
        (first - HALF) * (2 * first - DISCOUNT * 3 * second)
        + factor * (second - HALF) * (-3 * second)
        for first, second in product((0, 1), repeat=2)
    )


def check_without_discount() -> Finding:
    mean = compute_mean_estimate(Fraction(1))
    return Finding(
        mean == GRADIENT,
        Evidence.EXACT,
        r"Take two steps, $r_0 = 2 a_0$, $r_1 = -3 a_1$, $\gamma = 1/2$ and a sigmoid policy at "
        rf"$\theta = 0$. The gradient is {GRADIENT}, but $\sum_t G_t \nabla \log \pi$ has the "
        f"mean ${mean}$.",
        {"gradient": float(GRADIENT), "without_discount": float(mean)},
    )


def check_with_discount() -> Finding:
    mean = compute_mean_estimate(DISCOUNT)
    return Finding(
        mean == GRADIENT,
        Evidence.EXACT,
        rf"In the same example, $\sum_t \gamma^t G_t \nabla \log \pi$ has the mean {mean}.",
        {"estimate_mean": float(mean)},
    )


CLAIM = Claim(
    id="gradient.reinforce",
    title="A sampled return can stand for Q",
    place="Jiang, section 12.2, after Theorem 12.2",
    order=40,
    printed=r"REINFORCE replaces $Q^{\pi_\theta}$ by a Monte Carlo sample from one simulation.",
    amendment=r"A sampled return $G_t$ can stand for $Q$, but step $t$ needs the factor "
    r"$\gamma^t$, as in Theorem 12.2. With $\gamma = 1$ nothing is missing.",
    expected=Verdict.CONDITIONAL,
    as_printed=[check_without_discount],
    with_assumption=[derivation("reward_to_go")],
    cross_checks=[check_with_discount],
    figures=["gradient_discount", "gradient_error", "corridor_reinforce"],
)
