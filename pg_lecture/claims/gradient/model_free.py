from math import prod

from sympy import QQ, Rational

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.gradient import _paths
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Finding


def check_non_markov_dynamics() -> Finding:
    def compute_path_probability(steps: _paths.Steps) -> Rational:
        probabilities = [QQ(1 + sum(a for _, a in steps[:t]), t + 2) for t in range(len(steps))]
        return prod(p if s else 1 - p for p, (s, _) in zip(probabilities, steps, strict=True))

    return _paths.compare_gradients(
        "Let the next state depend on all earlier actions, and let $R(T)$ be the product of the "
        "rewards, so that no Bellman equation holds in the states. With 2 states, 2 actions and 3 "
        "steps",
        _paths.enumerate_paths(3, compute_path_probability),
        lambda path: prod(path.rewards),
    )


CLAIM = Claim(
    id="gradient.model-free",
    title="No model and no Bellman equation",
    place="Yaghmaie, summary",
    order=140,
    printed="Policy gradient optimises the reward directly, with no model and no Bellman equation.",
    expected=Verdict.HOLDS,
    as_printed=[derivation("trajectory_gradient")],
    cross_checks=[check_non_markov_dynamics],
    figures=["cartpole_learning", "lq_convergence"],
)
