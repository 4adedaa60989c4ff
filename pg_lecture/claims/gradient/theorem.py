from sympy import QQ, Rational, Symbol, exp, log

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.gradient import _paths
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_normalised_visits() -> Finding:
    theta, discount = Symbol("theta"), Rational(9, 10)
    policy = [1 / (1 + exp(theta)), 1 / (1 + exp(-theta))]  # action a has reward a
    value = policy[1] / (1 - discount)
    gradient = value.diff(theta).subs(theta, 0)
    terms = (p * log(p).diff(theta) * (a + discount * value) for a, p in enumerate(policy))
    printed = sum(term.subs(theta, 0) for term in terms)
    return Finding(
        printed == gradient,
        Evidence.EXACT,
        r"Take one state, rewards 0 and 1, a sigmoid policy at $\theta = 0$ and $\gamma = 0.9$. "
        f"With one state, every distribution of $S_t$ gives the expectation {printed}, while the "
        f"gradient is {gradient}.",
        {"printed": float(printed), "true_gradient": float(gradient)},
    )


def check_by_enumeration() -> Finding:
    horizon, discount = 3, QQ(9, 10)
    policy = [[p(_paths.THETA_VALUE) for p in row] for row in _paths.POLICY]

    def Q(t: int, state: int, action: int) -> Rational:
        pairs = [(s, a) for s in (0, 1) for a in (0, 1) if t + 1 < horizon]
        return _paths.REWARDS[state][action] + discount * sum(
            _paths.get_transition(state, action, s) * policy[s][a] * Q(t + 1, s, a)
            for s, a in pairs
        )

    return _paths.compare_gradients(
        r"With weights $\gamma^t Q$, 2 states, 2 actions, 3 steps and $\gamma = 0.9$",
        _paths.enumerate_paths(horizon),
        lambda path: sum(discount**t * r for t, r in enumerate(path.rewards)),
        lambda path: [discount**t * Q(t, *step) for t, step in enumerate(path.steps)],
    )


CLAIM = Claim(
    id="gradient.theorem",
    title="The policy gradient theorem",
    place="Jiang, Theorem 12.2",
    order=30,
    printed=r"For any differentiable policy, $\nabla_\theta J(\theta) = \mathbf{E}^{\pi_\theta}"
    r"[\nabla_\theta \log \pi_\theta(S_t, A_t) Q^{\pi_\theta}(S_t, A_t)]$.",
    assumptions=[
        r"finitely many states and actions",
        r"$\pi_\theta > 0$ and $0 < \gamma < 1$",
        "the expectation may be over any distribution of the state",
    ],
    amendment=r"The expectation is over the discounted visits, which sum to $1/(1 - \gamma)$: "
    r"$\nabla_\theta J = \mathbf{E}[\sum_t \gamma^t \nabla_\theta \log \pi_\theta(S_t, A_t) "
    r"Q^{\pi_\theta}(S_t, A_t)]$.",
    expected=Verdict.CONDITIONAL,
    as_printed=[check_normalised_visits],
    with_assumption=[derivation("policy_gradient_theorem")],
    cross_checks=[check_by_enumeration],
    figures=["gradient_discount"],
)
