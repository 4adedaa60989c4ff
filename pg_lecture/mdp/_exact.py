"""The steps of exact policy iteration, which evaluates each policy by a linear solve.

A state changes its action only for a gain above the rounding error, because at γ = 1 a tied action
may loop forever. Each action has its own error bound, so a huge reward elsewhere hides no gain.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from pg_lecture.mdp._linear.equations import MAX_SMALL_STATES
from pg_lecture.mdp.graphs import mix_transitions, search_breadth_first
from pg_lecture.mdp.model import MDP, Mask
from pg_lecture.mdp.reward_process import RewardProcess, average_next_values, encode_policy
from pg_lecture.validation import Floats, Integers

_VALUE_ERROR = 1e-10  # bounds the error of a linear solve, relative to a state's scale
_TIE_TOLERANCE = 1e-12  # relative to the terms of a difference
_DISCOUNTED_TIE_TOLERANCE = 2e-15  # at γ < 1, treating a tie as a gain is harmless
_MAX_SWEEPS, _MAX_STABLE_SWEEPS = 100, 4
_MIN_GAIN_RATIO = 1 + 1e-12  # a smaller increase may be rounding error
_MAX_TRANSITION_READS = 5 * 10**8


def count_iterations(model: MDP) -> Iterator[int]:
    """Yield iteration numbers, and raise a ValueError past a limit set by the model's size."""
    yield from range(100)
    limit = max(100, min(_MAX_TRANSITION_READS // model.transitions.nnz, 20_000))
    yield from range(100, limit)
    raise ValueError(f"the search for an optimal policy exceeded {limit:,} iterations")


class ExactSteps:
    """Evaluation and improvement over the `allowed` actions, until no gain exceeds `tolerance`."""

    def __init__(self, model: MDP, allowed: Mask, tolerance: float = 0) -> None:
        self._model, self._allowed = model, allowed
        self._min_gain = tolerance * (1 - model.discount)
        self._actions: Integers | None = None
        self._iterations = count_iterations(model)
        self._best_values = np.full(model.n_states, -np.inf)
        self._stalled_iterations = 0

    def evaluate_policy(self, actions: Integers) -> Floats:
        """Return V for `actions`. The last result is cached."""
        if actions is not self._actions:
            self._actions = actions
            self._process = RewardProcess(self._model, encode_policy(self._model, actions))
        return self._process.values

    def improve_policy(self, actions: Integers, action_values: Floats) -> Integers:
        """Return the greedy policy, but keep `actions[s]` where the gain may be rounding error."""
        iteration = next(self._iterations)
        model, values, scales = self._model, self._process.values, self._process.compute_scales()
        current = np.arange(model.n_actions) == actions[:, None]
        advantages = action_values - values[:, None]
        candidates = self._allowed & ~current & np.isfinite(advantages)
        advantages = np.where(candidates, advantages, -np.inf)
        next_scales = average_next_values(model, scales)
        terms = abs(model.rewards) + model.discount * next_scales + scales[:, None]
        errors = np.where(candidates, _VALUE_ERROR * terms, 0)

        has_increased = (values > self._best_values + _TIE_TOLERANCE * scales).any()
        self._best_values = np.fmax(self._best_values, values)
        self._stalled_iterations = 0 if has_increased else self._stalled_iterations + 1

        gains = advantages - errors
        # Stop if all gains may be rounding error and the values no longer increase.
        max_stalled = 30 if model.n_states <= MAX_SMALL_STATES else 2
        if gains.max() <= 0 and self._stalled_iterations >= max_stalled:
            return actions
        if (gains <= 1e4 * errors).all() and (abs(advantages) < errors).any():  # only near-ties
            with suppress(ValueError):  # the error estimate can overflow at horizons over 10¹⁶
                tolerance = _TIE_TOLERANCE if model.discount == 1 else _DISCOUNTED_TIE_TOLERANCE
                advantages, terms = self._process.compute_advantages()
                refined_gains = np.fmax(gains, advantages - tolerance * terms)
                gains = np.where(candidates, refined_gains, -np.inf)
        if gains.max() <= self._min_gain:
            return actions
        improved = np.where(gains.max(axis=1) > 0, gains.argmax(axis=1), actions)
        if model.n_states > MAX_SMALL_STATES:
            gains[current] = 0
            improved = _propagate_gains(model, gains, improved, ordered=iteration > 10)
        return self._revert_zero_gain_cycles(actions, improved)

    def _revert_zero_gain_cycles(self, old: Integers, new: Integers) -> Integers:
        """Revert the changes that close a cycle without gain, as no strict improvement does."""
        while self._model.discount == 1:
            values = self.evaluate_policy(new)
            if not (ties := self._process.recurrent & (new != old) & (values != np.inf)).any():
                break
            new = np.where(ties, old, new)
        return new


def _propagate_gains(model: MDP, advantages: Floats, actions: Integers, ordered: bool) -> Integers:
    """Return a policy at least as good as `actions`, which is greedy for `advantages`.

    Policy iteration propagates a gain by one state per iteration. This runs value iteration with
    `advantages` as rewards, which has the same optimal policies and resolves gains far below V. If
    the policy is still changing, or with `ordered`, a slower Gauss–Seidel sweep follows,
    which propagates a gain over any distance.
    """
    transitions, states = model.transitions, np.arange(model.n_states)
    gains, stable_sweeps = np.maximum(advantages.max(axis=1), 0), 0
    for _ in range(_MAX_SWEEPS):
        backups = advantages + (transitions @ (model.discount * gains)).reshape(advantages.shape)
        greedy = backups.argmax(axis=1)
        best = backups[states, greedy]
        increased = best > _MIN_GAIN_RATIO * gains
        stable_sweeps = 0 if (increased & (greedy != actions)).any() else stable_sweeps + 1
        if stable_sweeps == _MAX_STABLE_SWEEPS:
            break
        gains, actions = np.where(increased, best, gains), np.where(increased, greedy, actions)
    if ordered or not stable_sweeps:
        _sweep_in_order(model, advantages, gains, actions)
    return actions


def _sweep_in_order(model: MDP, advantages: Floats, gains: Floats, actions: Integers) -> None:
    """Update `gains` and `actions` in place where the gain is 0, in order of distance to a gain."""
    transitions, discount, n_actions = model.transitions, model.discount, model.n_actions
    order = search_breadth_first(mix_transitions(transitions, np.isfinite(advantages)).T, gains > 0)
    # Python reads single numbers much faster from a memoryview than from an array.
    indptr, targets = transitions.indptr.data, transitions.indices.data
    probabilities, rewards, values = transitions.data.data, advantages.ravel().data, gains.data
    for state in order[gains[order] == 0].tolist():
        for pair in range(state * n_actions, (state + 1) * n_actions):
            backup = rewards[pair]
            for entry in range(indptr[pair], indptr[pair + 1]):
                backup += discount * probabilities[entry] * values[targets[entry]]
            if backup > _MIN_GAIN_RATIO * values[state]:
                values[state], actions[state] = backup, pair % n_actions
