"""Distances between distributions, and the optimal policy in a total-variation trust region.

Total variation is the probability mass moved, so in either region the optimum moves mass to each
state's best action, starting with the actions of largest advantage.
"""

import numpy as np

from pg_lecture.validation import Floats, Integers


def compute_total_variation(p: Floats, q: Floats) -> Floats:
    """Return D_TV(p, q) along the last axis."""
    return abs(p - q).sum(axis=-1) / 2


def compute_kl_divergence(p: Floats, q: Floats) -> Floats:
    """Return D_KL(p ‖ q) along the last axis, for positive probabilities."""
    return (p * np.log(p / q)).sum(axis=-1)


def minimize_per_state(policy: Floats, advantages: Floats, radius: float | Floats) -> Floats:
    """Minimise E_{a∼η} A(s, a) subject to D_TV(η(·|s), π(·|s)) ≤ radius, in every state."""
    best_actions, savings = _compute_savings(advantages, 0)
    states, order = np.arange(len(policy))[:, None], np.argsort(-savings, axis=1, kind="stable")
    fractions = np.empty_like(policy)
    fractions[states, order] = _fill_knapsack(policy[states, order], np.reshape(radius, (-1, 1)))
    return _move_probability(policy, fractions * (savings > 0), best_actions)


def minimize_in_expectation(
    policy: Floats, advantages: Floats, visits: Floats, radius: float, errors: float | Floats = 0
) -> Floats:
    """Minimise E_{s∼d} E_{a∼η} A(s, a) subject to E_{s∼d} D_TV(η(·|s), π(·|s)) ≤ radius.

    A fractional knapsack: moving all of π(a|s) uses d(s)π(a|s) of the radius, and each unit used
    saves A(s, a) − min A(s, ·). A saving counts as far as it exceeds the advantages' `errors`.
    """
    best_actions, savings = _compute_savings(advantages, errors)
    order = np.argsort(-savings, axis=None, kind="stable")
    fractions = np.empty(policy.size)
    fractions[order] = _fill_knapsack((visits[:, None] * policy).ravel()[order], radius)
    return _move_probability(policy, fractions.reshape(policy.shape) * (savings > 0), best_actions)


def mix_with_greedy(
    policy: Floats, advantages: Floats, beta: float, errors: float | Floats = 0
) -> Floats:
    """Return conservative policy iteration's (1 − β)π + β·greedy, keeping ties within `errors`."""
    best_actions, savings = _compute_savings(advantages, errors)
    return _move_probability(policy, np.where(savings > 0, beta, 0.0), best_actions)


def _compute_savings(advantages: Floats, errors: float | Floats) -> tuple[Integers, Floats]:
    """Return each state's best action, and a lower bound on its saving over each action."""
    upper = advantages + errors
    return upper.argmin(axis=1), advantages - errors - upper.min(axis=1, keepdims=True)


def _fill_knapsack(sizes: Floats, budget: float | Floats) -> Floats:
    """Return the fraction of each item that fits in `budget`, in order along the last axis."""
    remaining = budget - (sizes.cumsum(axis=-1) - sizes)
    fractions = (remaining > 0).astype(float)
    return np.divide(remaining, sizes, out=fractions, where=(remaining > 0) & (remaining < sizes))


def _move_probability(policy: Floats, fractions: Floats, best_actions: Integers) -> Floats:
    """Move `fractions` of each action's probability to the state's best action."""
    moved = policy * fractions
    result = policy - moved
    result[np.arange(len(policy)), best_actions] += moved.sum(axis=1)
    return result
