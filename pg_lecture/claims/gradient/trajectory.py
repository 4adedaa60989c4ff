from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.gradient._paths import compare_gradients, enumerate_paths
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Finding


def check_by_enumeration() -> Finding:
    setting = "With 2 states, 2 actions, 3 steps and a random first state"
    return compare_gradients(setting, enumerate_paths(3), lambda path: sum(path.rewards))


CLAIM = Claim(
    id="gradient.trajectory",
    title="The dynamics drop out of the gradient",
    place="Yaghmaie, equation (2)",
    order=90,
    printed=r"With $P(\tau \mid \theta) = \prod_{t=1}^T p(s_{t+1} \mid s_t, a_t) "
    r"p(a_t \mid \theta)$, $\nabla_\theta J = \mathbf{E}[\nabla_\theta \log P(\tau \mid \theta) "
    r"R(T)] = \mathbf{E}[\nabla_\theta \sum_{t=1}^T \log p(a_t \mid \theta) R(T)]$.",
    assumptions=[
        r"the dynamics and the rewards do not depend on $\theta$",
        r"a random first state adds the factor $p(s_1)$ to $P(\tau \mid \theta)$, which changes no "
        "gradient",
    ],
    expected=Verdict.HOLDS,
    as_printed=[derivation("trajectory_gradient")],
    cross_checks=[check_by_enumeration],
    figures=["slides_trajectory", "gradient_error"],
)
