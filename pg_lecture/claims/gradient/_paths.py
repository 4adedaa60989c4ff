"""A small MDP in exact arithmetic, where J is a polynomial in θ that is differentiated directly.

It has two states and two actions, with π(1|0) = θ and π(1|1) = 1 − θ², and is taken at θ = 1/3.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from math import prod

from sympy import QQ, Rational, ring
from sympy.polys.rings import PolyElement

from pg_lecture.evidence import Evidence, Finding

_, THETA = ring("theta", QQ)
THETA_VALUE = QQ(1, 3)
POLICY = ((1 - THETA, THETA), (THETA**2, 1 - THETA**2))
INITIAL = (QQ(1, 4), QQ(3, 4))
TRANSITIONS = ((QQ(1, 5), QQ(2, 3)), (QQ(1, 2), QQ(1, 7)))  # P(s′ = 1 | s, a)
REWARDS = ((1, -2), (5, 3))

type Steps = Sequence[tuple[int, ...]]
type Weights = Callable[[Path], Sequence[Rational]]


@dataclass(frozen=True)
class Path:
    steps: Steps  # the pairs (sₜ, aₜ)
    probability: PolyElement  # in θ

    @property
    def rewards(self) -> list[int]:
        return [REWARDS[s][a] for s, a in self.steps]

    @property
    def scores(self) -> list[Rational]:
        return [compute_derivative(POLICY[s][a]) / POLICY[s][a](THETA_VALUE) for s, a in self.steps]


def get_transition(state: int, action: int, next_state: int) -> Rational:
    return TRANSITIONS[state][action] if next_state else 1 - TRANSITIONS[state][action]


def multiply_transitions(steps: Steps) -> Rational:
    """Return the factor of a path's probability that does not depend on the policy."""
    transitions = (get_transition(s, a, next_state) for (s, a), (next_state, _) in pairwise(steps))
    return INITIAL[steps[0][0]] * prod(transitions)


def enumerate_paths(
    horizon: int, dynamics: Callable[[Steps], Rational] = multiply_transitions
) -> list[Path]:
    sequences = product(product((0, 1), repeat=2), repeat=horizon)
    return [Path(x, dynamics(x) * prod(POLICY[s][a] for s, a in x)) for x in sequences]


def compute_derivative(polynomial: PolyElement) -> Rational:
    return polynomial.diff(THETA)(THETA_VALUE)


def compute_mean_estimate(paths: Sequence[Path], weights: Weights) -> Rational:
    """Return E Σₜ wₜ ∇log π(aₜ|sₜ)."""
    return sum(
        path.probability(THETA_VALUE) * weight * score
        for path in paths
        for weight, score in zip(weights(path), path.scores, strict=True)
    )


def compare_gradients(
    setting: str,
    paths: Sequence[Path],
    total: Callable[[Path], Rational],
    weights: Weights | None = None,
) -> Finding:
    """Compare ∇E[`total`] with the mean estimate. Each step's weight is `total` by default."""
    weights = weights or (lambda path: [total(path)] * len(path.steps))
    estimated = compute_mean_estimate(paths, weights)
    gradient = compute_derivative(sum(path.probability * total(path) for path in paths))
    return Finding(
        estimated == gradient,
        Evidence.EXACT,
        f"{setting}, the estimate's mean over every trajectory is {estimated}, and the derivative "
        rf"of the polynomial $J(\theta)$ is {gradient}.",
        {"estimate_mean": float(estimated), "gradient": float(gradient)},
    )
