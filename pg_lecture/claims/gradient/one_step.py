from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.gradient._paths import compare_gradients, enumerate_paths
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Finding


def check_by_enumeration() -> Finding:
    setting = "With 2 states and 2 actions"
    return compare_gradients(setting, enumerate_paths(1), lambda path: path.rewards[0])


CLAIM = Claim(
    id="gradient.one-step",
    title="The gradient of a one-step MDP",
    place="Jiang, section 12.2, approach 2",
    order=20,
    printed=r"If $J(\theta) = \sum_s d(s) \sum_a \pi_\theta(s, a) R_s^a$, then $\nabla J(\theta) = "
    r"\mathbf{E}^{\pi_\theta}[\nabla_\theta \log \pi_\theta(S_t, A_t) R_{S_t}^{A_t}]$.",
    assumptions=[r"$\pi_\theta$ is positive and differentiable in $\theta$"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("one_step_gradient")],
    cross_checks=[check_by_enumeration],
    figures=["gradient_exploration"],
)
