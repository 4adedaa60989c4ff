from itertools import product

import numpy as np
import sympy as sp

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import EPSILON, GRID_ASSUMPTION, LOCATION, compute_visits
from pg_lecture.corridor import GOAL, NEXT_STATE, REWARD, q_learning
from pg_lecture.evidence import Evidence, Finding

RUN_COUNT, EPISODE_COUNT = 10, 50_000


def find_fixed_points(greedy: int) -> list[tuple[sp.Expr, ...]]:
    """Return the weights at which `greedy` is greedy and an episode's expected update is 0."""
    w = sp.symbols("w1 w2")
    probabilities = [1 - EPSILON / 2 if action == greedy else EPSILON / 2 for action in range(2)]
    visit_counts, update = compute_visits([probabilities[1]] * GOAL), [0, 0]
    for state, action in product(range(GOAL), range(2)):
        next_value = 0 if NEXT_STATE[state, action] == GOAL else w[greedy]
        error = sp.Rational(REWARD) + next_value - w[action]
        update[action] += visit_counts[state] * probabilities[action] * error
    return [point for point in sp.linsolve(update, w) if point[greedy] == max(point)]


def check_fixed_points() -> Finding:
    first, second = find_fixed_points(greedy=1), find_fixed_points(greedy=0)
    ((w1, w2),) = first
    return Finding(
        bool(w1 < w2) and not second,
        Evidence.EXACT,
        r"At $\epsilon = 0.1$ the expected update vanishes only at "
        f"$w = ({w1}, {w2})$, which is Case 1. Case 2 has no fixed point: $a_1$ never ends an "
        "episode, so $w_1$ falls for as long as $a_1$ is greedy.",
        {"w1": float(w1), "w2": float(w2)},
    )


def check_learned_weights() -> Finding:
    weights = np.array([q_learning(EPISODE_COUNT, seed=k).weights[-1] for k in range(RUN_COUNT)])
    mean, error = weights.mean(axis=0), weights.std(axis=0, ddof=1) / np.sqrt(RUN_COUNT)
    (point,) = np.array(find_fixed_points(greedy=1), dtype=float)
    return Finding(
        bool((weights[:, 0] < weights[:, 1]).all() and (abs(mean - point) < 4 * error).all()),
        Evidence.NUMERICAL,
        f"{RUN_COUNT} runs of {EPISODE_COUNT:,} episodes with decreasing steps all end in Case 1. "
        f"Their mean weights, $({mean[0]:.2f}, {mean[1]:.2f})$, are within four standard errors "
        f"({4 * error.max():.2f}) of the fixed point.",
        {"learned_w1": mean[0], "learned_w2": mean[1]},
    )


CLAIM = Claim(
    id="corridor.q-learning",
    title="Q-learning ends in one of two cases",
    place=LOCATION,
    order=20,
    printed=r"Q-learning gives weights $w^*$, with either $w_1^* < w_2^*$ and $a_2$ taken almost "
    r"always (Case 1), or $w_1^* \geq w_2^*$ and $a_1$ taken almost always (Case 2).",
    assumptions=[GRID_ASSUMPTION, "the step sizes decrease, so that the weights settle"],
    expected=Verdict.HOLDS,
    as_printed=[check_fixed_points],
    cross_checks=[check_learned_weights],
    figures=["corridor_q_learning"],
)
