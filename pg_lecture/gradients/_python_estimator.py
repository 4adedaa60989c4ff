"""Training with a custom estimator: its `Episode`s, and the critics that supply their values."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pg_lecture.gradients._compiled.buffers import DivergenceError, Trajectory
from pg_lecture.gradients._compiled.protocols import Agent, Buffer
from pg_lecture.gradients.episode import Episode, create_done_flags
from pg_lecture.gradients.estimator_adapter import call_estimator
from pg_lecture.gradients.exact import compute_horizon_values
from pg_lecture.gradients.policies import Policy, compute_scores
from pg_lecture.gradients.recipe import Recipe
from pg_lecture.gradients.softmax import Softmax
from pg_lecture.mdp.evaluation import evaluate
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats, validate_integer

MAX_QUADRATIC_DIMENSION, MAX_LINEAR_DIMENSION = 20, 2000  # of a state
FORGETTING_FACTOR = 0.95  # multiplies the weight of earlier episodes after each new one

type Critic = ExactCritic | FittedCritic


class SamplePath(NamedTuple):
    """A critic's view of an episode of T steps, with all T + 1 states."""

    states: Buffer
    actions: Buffer
    returns: Floats
    truncated: bool


class ValueEstimates(NamedTuple):
    values: Floats
    action_values: Floats
    next_values: Floats


class ExactCritic:
    """V and Q of the current policy, from the Bellman equations.

    With a `horizon` they count only the steps that remain, as J then does.
    """

    def __init__(self, model: MDP, horizon: int | None) -> None:
        self.model, self.horizon = model, horizon
        self.θ = self.V = np.empty(0)

    def compute_values(self, policy: Policy, path: SamplePath) -> ValueEstimates:
        assert isinstance(policy, Softmax)
        if not np.array_equal(self.θ, policy.parameters):
            self.θ, self.V = policy.parameters, self._evaluate_policy(policy.probabilities())
        model, s, a = self.model, path.states, path.actions
        row = np.minimum(np.arange(len(s)), len(self.V) - 1)
        # Q(sₜ, aₜ) = r + γ Σ P(s′|sₜ, aₜ) V(s′), where V is that of step t + 1.
        P = model.transitions[s[:-1] * model.n_actions + a].tocoo()
        expected = np.bincount(P.row, P.data * self.V[row[P.row + 1], P.col])
        V, Q = self.V[row, s], model.rewards[s[:-1], a] + model.discount * expected
        return ValueEstimates(V[:-1], Q, V[1:].copy())

    def fit_episode(self, path: SamplePath) -> None:
        pass

    def _evaluate_policy(self, probabilities: Floats) -> Floats:
        """Return V with one row for each step, or with a single row if there is no horizon."""
        if self.horizon is None:
            return evaluate(self.model, probabilities).values[None]
        return compute_horizon_values(self.model, probabilities, self.horizon)


class FittedCritic:
    """V is a least-squares fit to the returns of earlier episodes, and Q is the sampled return.

    For a `Softmax` the fit has one number for each state. Otherwise it is quadratic in the state
    and the time, or linear for a large state. It starts from V = 0, when values are first read.
    """

    def __init__(self, policy: Policy) -> None:
        self.n_states = policy.n_states if isinstance(policy, Softmax) else None
        self.is_used = False
        self.gram: Any = 0.0  # Σ x xᵀ over the steps' features x; only its diagonal for a table
        self.moments: Any = 0.0  # Σ x G
        self.origin: Floats | None = None  # the first state seen, on which the features are centred

    def compute_values(self, policy: Policy, path: SamplePath) -> ValueEstimates:
        self.is_used = True
        V = self._predict_values(path.states) if np.ndim(self.gram) else np.zeros(len(path.states))
        if not path.truncated:
            V[-1] = 0
        return ValueEstimates(V[:-1], path.returns.copy(), V[1:].copy())

    def fit_episode(self, path: SamplePath) -> None:
        if not self.is_used:
            return
        states = path.states[:-1]
        if self.n_states:
            gram: Any = np.bincount(states, minlength=self.n_states)
            moments: Any = np.bincount(states, path.returns, self.n_states)
        else:
            x = self._compute_features(states)
            gram, moments = x.T @ x, x.T @ path.returns
        self.gram = FORGETTING_FACTOR * self.gram + gram
        self.moments = FORGETTING_FACTOR * self.moments + moments

    def _predict_values(self, states: Buffer) -> Floats:
        if self.n_states:
            return self.moments[states] / np.maximum(self.gram[states], np.finfo(float).tiny)
        # Normalise the features, for scale invariance, and add a ridge term for small samples.
        norms = np.sqrt(np.where(self.gram.diagonal() > 0, self.gram.diagonal(), 1))
        scaled = self.gram / np.outer(norms, norms) + 1e-4 * np.eye(len(norms))
        coefficients = np.linalg.solve(scaled, self.moments / norms) / norms
        return self._compute_features(states) @ coefficients

    def _compute_features(self, states: Floats) -> Floats:
        n = states.shape[1]
        validate_integer("the state dimension for episode.values", n, maximum=MAX_LINEAR_DIMENSION)
        if self.origin is None:
            self.origin = states[0]
        t = np.arange(len(states))
        x: Floats = np.column_stack([np.ones(len(states)), t, states - self.origin])
        if n > MAX_QUADRATIC_DIMENSION:
            return x
        i, j = np.triu_indices(n + 2)
        return x[:, i] * x[:, j]


class PythonEstimator:
    """Adapts a custom estimator, which takes `Episode`s, to the training loop."""

    def __init__(self, recipe: Recipe, get_policy: Callable[[], Policy], critic: Critic) -> None:
        assert callable(recipe.estimator)
        self.estimator, self.group = recipe.estimator, recipe.group
        self.get_policy, self.critic = get_policy, critic
        self.reference = get_policy()  # the initial policy, for `ref_log_probs`
        self.pending: list[_TrainingEpisode] = []  # the incomplete group

    def add_estimate(
        self, ĝ: Floats, agent: Agent, τ: Trajectory, T: int, truncated: bool, tail_return: float
    ) -> None:
        if T == 0:  # the episode began in a terminal state, and so did the rest of its group
            return
        s, a = τ.states[: T + 1], τ.actions[:T]
        scores = compute_scores(agent, len(ĝ), s, a)
        # The last return is r + γ G_T. With it as the last reward, an estimator that sums the
        # rewards obtains exactly the returns that the built-in estimators use.
        rewards = τ.rewards[:T].copy()
        rewards[-1] = τ.returns[T - 1]
        if not (np.isfinite(scores).all() and math.isfinite(rewards[-1])):
            raise DivergenceError
        path = SamplePath(_copy_as_signed(s), _copy_as_signed(a), τ.returns[:T].copy(), truncated)
        episode = _TrainingEpisode(
            path.states[:T], path.actions, rewards, scores, τ.discount, tail_return=tail_return
        )
        episode.terminated, episode.truncated = create_done_flags(T, truncated)
        episode.enable_lazy_fields(path, self.get_policy(), self)
        self.pending.append(episode)
        if len(self.pending) == (self.group or 1):
            # The loop averages over episodes, so a group's estimate counts once for each.
            argument: Episode | list[Episode] = [*self.pending] if self.group else episode
            ĝ += len(self.pending) * call_estimator(self.estimator, argument)
            for episode in self.pending:  # after the estimate, so that the critic adds no bias
                self.critic.fit_episode(episode._path)
            self.pending.clear()


class _TrainingEpisode(Episode):
    """An episode whose expensive fields are computed on first access."""

    def enable_lazy_fields(self, path: SamplePath, policy: Policy, owner: PythonEstimator) -> None:
        self._path, self._policy = path, policy
        self._reference, self._critic = owner.reference, owner.critic
        del self.probabilities, self.values, self.action_values, self.next_values

    @cached_property
    def _estimates(self) -> ValueEstimates:
        estimates = self._critic.compute_values(self._policy, self._path)
        # The last reward includes the tail return, which bootstrapping must not count twice.
        estimates.next_values[-1] -= self.tail_return
        return estimates

    def _compute_log_probs(self, policy: Policy) -> Floats:
        return policy.log_probability(self._path.states[:-1], self._path.actions)

    values: Any = cached_property(lambda self: self._estimates.values)
    action_values: Any = cached_property(lambda self: self._estimates.action_values)
    next_values: Any = cached_property(lambda self: self._estimates.next_values)
    probabilities: Any = cached_property(lambda self: np.exp(self._compute_log_probs(self._policy)))
    ref_log_probs = cached_property(lambda self: self._compute_log_probs(self._reference))
    means = cached_property(lambda self: self._policy.mean(self._path.states[:-1]))
    stds = cached_property(lambda self: np.full_like(self.means, self._policy.deviations))


def _copy_as_signed(array: Buffer) -> Buffer:
    return array.astype(np.int64 if array.dtype.kind in "iu" else float)
