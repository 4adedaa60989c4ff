from sympy import Rational, log

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import compute_return
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_convergence_orders() -> Finding:
    def compute_errors(step: Rational) -> tuple[Rational, Rational]:
        p = Rational(1, 2)
        slope = 4 / p**2 - 2 / (1 - p) ** 2
        forward = (compute_return(p + step) - compute_return(p)) / step
        central = (compute_return(p + step) - compute_return(p - step)) / (2 * step)
        return forward - slope, central - slope

    pairs = zip(compute_errors(Rational(1, 1000)), compute_errors(Rational(1, 10000)), strict=True)
    forward, central = (float(log(coarse / fine, 10)) for coarse, fine in pairs)
    return Finding(
        abs(forward - 1) < 0.01 and abs(central - 2) < 0.01,
        Evidence.NUMERICAL,
        r"On the corridor's $J(p_2)$ at $p_2 = 1/2$, between $\epsilon = 10^{-3}$ and $10^{-4}$, "
        f"the error falls with order {forward:.3f}, and the central difference's with order "
        f"{central:.3f} (1 and 2 within 0.01).",
        {"forward_order": forward, "central_order": central},
    )


CLAIM = Claim(
    id="gradient.finite-difference",
    title="Finite differences approximate the gradient",
    place="Jiang, section 12.2, approach 1",
    order=10,
    printed=r"$\partial J(\theta) / \partial \theta_k \approx "
    r"(J(\theta + \epsilon e_k) - J(\theta)) / \epsilon$.",
    assumptions=[r"$J$ is smooth, which makes the bias $O(\epsilon)$"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("finite_difference")],
    cross_checks=[check_convergence_orders],
    figures=["gradient_finite_difference", "gradient_error"],
)
