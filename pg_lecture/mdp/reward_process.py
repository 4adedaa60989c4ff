"""The Markov reward process that a policy induces in an MDP, including infinite returns."""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from pg_lecture.mdp._linear.equations import MAX_SMALL_STATES, Equations
from pg_lecture.mdp.graphs import find_closed_classes, find_reachable, mix_transitions
from pg_lecture.mdp.model import MDP, Mask, Matrix
from pg_lecture.validation import Floats, Integers

STOP = -1  # a pseudo-action that ends the episode with no further reward


class RewardProcess:
    """The chain and the rewards under one policy. A row of zeros in `policy` ends the episode."""

    def __init__(self, model: MDP, policy: Floats) -> None:
        self._model = model
        self._terminal = model.terminal | ~policy.any(axis=1)
        self._policy = policy = policy * ~self._terminal[:, None]
        rewards = np.where(policy, model.rewards, 0) if model.forbids_actions else model.rewards
        self._rewards = np.vecdot(policy, rewards)
        if _is_small(model):
            self._matrix = (model.discount * policy[:, None] @ model.dense())[:, 0]
        else:
            self._matrix = mix_transitions(model.transitions, model.discount * policy)

        self.recurrent = np.zeros(model.n_states, dtype=bool)  # in a closed class, at γ = 1
        matrix = self._matrix
        if model.discount == 1 and not find_reachable(matrix.T, self._terminal).all():
            self._classes, closed = find_closed_classes(matrix)
            self.recurrent = closed & ~self._terminal
            cancelled = abs(self._rewards) < 1e-15 * np.vecdot(policy, abs(rewards))
            self._rewards[self.recurrent & cancelled] = 0
            matrix = _zero_rows(matrix, self.recurrent)
        exit_probs = np.where(self._terminal | self.recurrent, 1, 1 - model.discount)
        self._equations = Equations(matrix, exit_probs)

    @cached_property
    def values(self) -> Floats:
        """V, which is NaN in a state whose return has no expectation."""
        if not (self._model.forbids_actions or np.count_nonzero(self._rewards[self.recurrent])):
            return self._equations.solve_system(self._rewards)
        forbidden = self._rewards == -np.inf
        signs = self._compute_gain_signs(np.where(forbidden, 0, self._rewards))
        if not (forbidden.any() or signs.any()):
            return self._equations.solve_system(self._rewards)
        to_plus_inf = find_reachable(self._matrix.T, ~(signs <= 0))
        to_minus_inf = find_reachable(self._matrix.T, ~(signs >= 0))
        blocked = find_reachable(self._matrix.T, forbidden)
        cases = [blocked, to_plus_inf & to_minus_inf, to_plus_inf, to_minus_inf]
        finite = self._equations.solve_system(np.where(np.any(cases, axis=0), 0, self._rewards))
        return np.select(cases, [-np.inf, np.nan, np.inf, -np.inf], finite)

    def compute_scales(self) -> Floats:
        """Return each finite value under rewards |r|, which its rounding error is relative to."""
        rewards = np.where(np.isfinite(self.values), self._rewards, 0)
        if rewards.min() < 0 < rewards.max():
            return self._equations.solve_system(abs(rewards))
        return abs(self.values)

    def compute_advantages(self) -> tuple[Floats, Floats]:
        """Return Q(s, a) − V(s) and the summed magnitude of its terms, both of shape (S, A).

        A long horizon, or a constant added to the rewards, makes V much larger than its
        differences. So this uses differences between states, and corrects for V's rounding error.
        """
        model, transitions = self._model, self._model.transitions
        lengths = np.diff(transitions.indptr[:: model.n_actions])

        def compute_drift(x: Floats) -> tuple[Floats, Floats]:
            """Return γPx − x and the summed magnitude of its terms."""
            terms = transitions.data * (x[transitions.indices] - np.repeat(x, lengths))
            mean, magnitude = (
                model.discount * np.add.reduceat(part, transitions.indptr[:-1]).reshape(len(x), -1)
                for part in (terms, abs(terms))
            )
            discount_loss = (1 - model.discount) * x[:, None]
            return mean - discount_loss, magnitude + abs(discount_loss)

        difference, magnitude = compute_drift(self.values)
        advantages = model.rewards + difference
        residual = np.vecdot(self._policy, np.where(np.isfinite(advantages), advantages, 0))
        error = self._equations.solve_system(np.where(self.recurrent, 0, residual))
        next_error = average_next_values(model, abs(error))
        magnitude += abs(model.rewards) + next_error + abs(error)[:, None]
        return advantages + compute_drift(error)[0], magnitude

    def compute_visits(self) -> Floats:
        """Return d = ρ + γPᵀd, which is ∞ in the recurrent states that an episode can reach."""
        visits = np.maximum(self._equations.solve_system(self._model.initial, transposed=True), 0)
        visits[self._terminal] = 0
        if np.count_nonzero(self.recurrent):
            visits[self.recurrent & find_reachable(self._matrix, self._model.initial > 0)] = np.inf
        return visits

    def _compute_gain_signs(self, rewards: Floats) -> Floats:
        """Return the sign of each recurrent state's average reward, or NaN if rewards cancel."""
        if not self.recurrent.any():
            return np.zeros_like(rewards)
        classes = self._classes
        has_gain = np.bincount(classes, self.recurrent & (rewards > 0)) > 0
        has_loss = np.bincount(classes, self.recurrent & (rewards < 0)) > 0
        signs = has_gain.astype(float) - has_loss
        if (mixed := (has_gain & has_loss)[classes]).any():
            # The average has the sign of the reward of one excursion from any state of the class.
            anchors = np.flatnonzero(mixed)[np.unique(classes[mixed], return_index=True)[1]]
            others = mixed.copy()
            others[anchors] = False
            excursions = Equations(_zero_rows(self._matrix, ~others), np.where(others, 0.0, 1.0))
            net, gross = (
                (part + self._matrix @ excursions.solve_system(part * others))[anchors]
                for part in (rewards, abs(rewards))
            )
            signs[classes[anchors]] = np.where(abs(net) > 1e-11 * gross, np.sign(net), np.nan)
        return signs[classes]


def encode_policy(model: MDP, actions: Integers) -> Floats:
    """Return `actions` as one-hot probabilities, shape (S, A). `STOP` gives a row of zeros."""
    policy = np.zeros(model.rewards.shape)
    policy[np.arange(model.n_states), actions] = actions != STOP
    return policy


def average_next_values(model: MDP, values: Floats) -> Floats:
    """Return Σ P(s′ | s, a) V(s′), shape (S, A). An infinite term whose weight is 0 counts as 0."""
    if (model.discount == 1 or model.forbids_actions) and not np.isfinite(values).all():
        means = (model.transitions @ values).reshape(model.rewards.shape)
        return np.where(model.allowed & (model.discount > 0), means, 0)
    if _is_small(model):
        return model.dense() @ values
    return (model.transitions @ values).reshape(model.rewards.shape)


def compute_return(model: MDP, values: Floats) -> float:
    """Return ρ·V, ignoring the states with ρ(s) = 0, whose values may be infinite or NaN."""
    with np.errstate(invalid="ignore"):
        result = float(model.initial @ np.where(model.initial > 0, values, 0))
    if math.isnan(result):
        raise ValueError(
            "the total reward has no expectation, since gains and losses are both unbounded; "
            "use a discount below 1"
        )
    return result


def _is_small(model: MDP) -> bool:
    return model.n_states <= MAX_SMALL_STATES and model.n_states * model.rewards.size <= 2**20


def _zero_rows(matrix: Matrix, states: Mask) -> Matrix:
    return sparse.diags_array(1.0 * ~states) @ matrix
