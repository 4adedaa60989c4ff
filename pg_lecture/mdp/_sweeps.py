"""The steps of modified policy iteration, for γ < 1: sweeps of V ← r + γPV replace linear solves.

- MacQueen's bounds: for any V, both V* and the values of π lie in V + [low, high] / (1 − γ), where
  low = min Q(s, π(s)) − V(s) and high = max Q(s, a) − V(s). So V matters only up to a constant, and
  the number of sweeps depends on the mixing time, not on γ.
- Action elimination: between two iterations, no Σ P(s′ | s, a) V(s′) increases by more than the
  largest increase of V. Only the candidates, which could then beat π(s), are recomputed.
"""

import math

import numpy as np

from pg_lecture.mdp._linear.rows import Rows
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats, Integers

_MAX_SWEEPS = 1000  # with slower mixing, linear solves are faster
_MAX_CHECKS_PER_ITERATION = 12
_ROUNDING_ERROR = 4 * float(np.finfo(float).eps)
_RELATIVE_TOLERANCE = 1e-11  # relative to each state's scale


class SweepSteps:
    """Evaluation and improvement until the bounds on V* are within `tolerance`, or stall.

    Once `converged`, `offset` is the constant to add to the result of `evaluate_relative`, or None
    if the bounds are too wide for some state. A pair is the row index s·A + a.
    """

    def __init__(self, model: MDP, actions: Integers, tolerance: float) -> None:
        self.converged = False
        self.offset: float | None = None
        self._model, self._tolerance, self._transitions = model, tolerance, model.transitions
        self._actions = actions
        self._pairs = np.arange(0, model.rewards.size, model.n_actions) + actions
        self._rewards = model.rewards.take(self._pairs)
        self._policy_rows = Rows(self._transitions, self._pairs, model.discount)
        self._sweep_count, self._target_span = 0, math.inf
        self._change_count = model.n_states // 40  # initial guess: one candidate per state
        # From the previous iteration, initially V = 0: V, upper bounds on PV and Q, and maxₐ Q.
        self._values, self._next_values = np.zeros(model.n_states), np.zeros(model.rewards.shape)
        self._action_values, self._best_values = model.rewards, self._rewards
        self._average_reward = self._rewards.item(0)

        # With n successors, a row costs about 15 + 3n to copy and n to multiply.
        successors = len(self._transitions.data) / model.rewards.size
        self._max_candidates = model.rewards.size * successors / (15 + 3 * successors) - 500
        self._sweeps_per_check = 2 + math.ceil(10 / successors)  # sparser mixes slower

    def evaluate_relative(self, actions: Integers) -> Floats:
        """Return V up to a constant, by sweeping until the span of its change is on target."""
        if actions is not self._actions:
            changed, self._actions = (actions != self._actions).nonzero()[0], actions
            self._pairs[changed] = pairs = changed * self._model.n_actions + actions.take(changed)
            self._rewards[changed] = self._model.rewards.take(pairs)
            self._policy_rows.replace_rows(self._pairs, changed)
        # Subtracting the average reward keeps V, and so its rounding error, small.
        rewards = self._rewards - self._average_reward
        updated = self._best_values - self._best_values[0]
        for _ in range(_MAX_CHECKS_PER_ITERATION):
            for _ in range(self._sweeps_per_check):
                values, updated = updated, self._policy_rows.add_product(updated, rewards.copy())
            self._sweep_count += self._sweeps_per_check
            low, high = _find_extremes(updated - values)
            if high - low <= self._target_span:
                break
        updated += self._average_reward
        self._best_values = updated  # Q(s, π(s)), until a better action is found
        self._bounds = low + self._average_reward, high + self._average_reward
        self._average_reward += (low + high) / 2
        return values

    def bound_expected_next(self, values: Floats) -> Floats:
        """Return Σ P(s′ | s, a) V(s′) for the candidates, and an upper bound for other actions."""
        previous, self._values, self._candidates = self._values, values, None
        if 40 * self._change_count < self._max_candidates:  # about 40 candidates per change
            increase = _find_extremes(values - previous)[1]
            thresholds = self._best_values - self._model.discount * increase
            candidates = self._find_above(self._action_values, thresholds)
            if len(candidates) < self._max_candidates:
                self._candidates = candidates
                self._next_values += increase
                if len(candidates):
                    rows = Rows(self._transitions, candidates)
                    products = rows.add_product(values, np.zeros(len(candidates)))
                    self._next_values.ravel()[candidates] = products
                return self._next_values
        self._next_values = (self._transitions @ values).reshape(self._next_values.shape)
        return self._next_values

    def improve_policy(self, actions: Integers, action_values: Floats) -> Integers:
        """Return the greedy policy, or set `converged` and return `actions`."""
        self._action_values = action_values
        n_actions, best, candidates = self._model.n_actions, self._best_values, self._candidates
        improved, (low, high), self._change_count = actions, self._bounds, 0
        pairs = self._find_above(action_values, best) if candidates is None else candidates
        if len(pairs):
            pair_values, states = action_values.take(pairs), pairs // n_actions
            np.maximum.at(best, states, pair_values)
            if len(greedy_pairs := pairs.compress(pair_values == best.take(states))):
                improved, self._change_count = actions.copy(), len(greedy_pairs)
                improved[greedy_pairs // n_actions] = greedy_pairs % n_actions
                high = _find_extremes(best - self._values)[1]

        min_value, max_value = _find_extremes(self._values)
        rounding = _ROUNDING_ERROR * (max(-min_value, max_value) + max(-low, high))
        final_span = max(self._tolerance * (1 - self._model.discount) - rounding, 2 * rounding)
        self._sweep_count += 10  # the cost of an improvement step, in sweeps
        if high - low <= final_span or self._sweep_count > _MAX_SWEEPS:
            self._record_convergence(low - rounding / 2, high + rounding / 2)
            return actions
        # While many actions still change, an approximate evaluation is enough.
        changed_fraction = max(self._change_count - 5, 0) / len(actions)
        self._target_span = max((high - low) * min(0.3, math.sqrt(changed_fraction)), final_span)
        return improved

    def _find_above(self, table: Floats, thresholds: Floats) -> Integers:
        """Return the pairs outside the policy whose entry exceeds their state's threshold."""
        above = table.ravel() > thresholds.repeat(table.shape[1])
        above[self._pairs] = False
        return above.nonzero()[0]

    def _record_convergence(self, low: float, high: float) -> None:
        self.converged, exit_prob = True, 1 - self._model.discount
        offset, error = (low + high) / 2 / exit_prob, (high - low) / exit_prob
        if error > self._tolerance:
            # Where gains and losses cancel in V, a state's scale is still at least |r| + γP|V|.
            scales = self._policy_rows.add_product(abs(self._values + offset), abs(self._rewards))
            if ((error > _RELATIVE_TOLERANCE * scales) & ~self._model.terminal).any():
                return
        self.offset = offset


def _find_extremes(x: Floats) -> tuple[float, float]:
    return x.item(x.argmin()), x.item(x.argmax())  # faster than min and max on short arrays
