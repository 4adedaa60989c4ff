import numpy as np
from sympy import exp, symbols, together

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_distribution() -> Finding:
    def is_distribution(action_count: int) -> bool:
        odds = [exp(logit) for logit in symbols(f"h:{action_count}", real=True)]
        policy = [x / sum(odds) for x in odds]
        return all(p.is_positive for p in policy) and together(sum(policy)) == 1

    return Finding(
        all(is_distribution(action_count) for action_count in range(2, 7)),
        Evidence.EXACT,
        "With 2 to 6 actions and any real logits, the outputs are positive and sum to 1.",
    )


def check_by_complex_step() -> Finding:
    logits, step = np.array([0.3, -1.2, 2.5, 0.0]), 1e-30
    odds = np.exp(logits + 1j * step * np.eye(len(logits)))  # row k has logit k perturbed
    perturbed = odds / odds.sum(axis=1, keepdims=True)
    policy, scores = perturbed[0].real, np.log(perturbed).imag.T / step
    error = float(abs(scores - (np.eye(len(logits)) - policy)).max())
    return Finding(
        error < 1e-13,
        Evidence.NUMERICAL,
        r"With 4 actions, complex-step derivatives of $\log \pi(a)$ in the logits equal "
        r"the one-hot label minus $\pi$, to within $10^{-13}$.",
        {"largest_gap": error},
    )


CLAIM = Claim(
    id="gradient.softmax",
    title="A softmax layer makes a network a policy",
    place="Yaghmaie, discrete actions",
    order=70,
    printed=r"A network that ends in a softmax generates the distribution $\pi_\theta = "
    r"\mathrm{network}(s)$, and $p(a_t \mid \theta)$ is the entry $a_t$ of its output.",
    assumptions=["the output gives all that the gradient needs: a distribution and its score"],
    expected=Verdict.HOLDS,
    as_printed=[check_distribution, derivation("softmax_score")],
    cross_checks=[check_by_complex_step],
    figures=["slides_network", "slides_policies"],
)
