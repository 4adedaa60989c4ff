import cmath

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_by_complex_step() -> Finding:
    step, errors = 1e-30, []  # Im f(θ + ih) / h is f′(θ) to rounding
    for theta in (k / 4 for k in range(-12, 13)):
        perturbed = complex(theta, step)
        p = (2 + cmath.sin(3 * perturbed)) / (1 + cmath.exp(-perturbed))
        errors.append(abs(p.imag - p.real * cmath.log(p).imag) / step)
    return Finding(
        max(errors) < 1e-13,
        Evidence.NUMERICAL,
        rf"For $p = (2 + \sin 3\theta) / (1 + e^{{-\theta}})$ at {len(errors)} points of "
        r"$[-3, 3]$, the two sides, with complex-step derivatives, agree to within $10^{-13}$.",
        {"largest_gap": max(errors)},
    )


CLAIM = Claim(
    id="gradient.log-derivative",
    title="The log-derivative trick",
    place="Yaghmaie, equation (1)",
    order=50,
    printed=r"$\nabla_\theta p = p \nabla_\theta \log p$.",
    assumptions=[r"$p$ is positive and differentiable in $\theta$"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("log_derivative")],
    cross_checks=[check_by_complex_step],
    figures=["slides_policies"],
)
