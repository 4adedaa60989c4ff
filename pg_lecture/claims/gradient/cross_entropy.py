from sympy import Rational, Symbol

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import compute_return
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_averaged_loss() -> Finding:
    p, half = Symbol("p"), Rational(1, 2)
    steps = -compute_return(p)
    gradient = (-steps.diff(p) * p * (1 - p)).subs(p, half)
    # Every reward is −1, so R(T)/M = −1 in every episode. The logit's score is a − p.
    averaged = (-steps * (p * (1 - p) + (1 - p) * (0 - p))).subs(p, half)
    return Finding(
        averaged == gradient,
        Evidence.EXACT,
        "On the corridor, $R(T) = -T$ and $M = T$, so the $1/M$ of the classification loss cancels "
        f"the weight. At $p_2 = 1/2$ the loss's mean gradient in the logit is {averaged}, while "
        f"that of $J$ is {gradient}.",
        {"mean_loss_gradient": float(averaged), "gradient": float(gradient)},
    )


CLAIM = Claim(
    id="gradient.cross-entropy",
    title="Policy gradient is weighted classification",
    place="Yaghmaie, PG and classification",
    order=110,
    printed=r"$J = \sum_{t=1}^T R(T) \log p(a_t \mid \theta)$ is optimised as the weighted cross "
    r"entropy $-\frac{1}{M} \sum_m \sum_c w_c y_m^c \log h_\theta(x_m, c)$, with weights $R(T)$.",
    amendment="The weights belong to the samples, not to the classes, and the loss is a sum over "
    r"the episode's steps, not their mean. This $J$ is a surrogate: only its gradient, with $R(T)$ "
    "held fixed, estimates that of the expected return.",
    expected=Verdict.CONDITIONAL,
    as_printed=[check_averaged_loss],
    with_assumption=[derivation("cross_entropy")],
    figures=["slides_network", "gradient_audit", "cartpole_learning"],
)
