"""Sampling of transitions from a finite MDP, and the maximum-likelihood model of the samples."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pg_lecture.dpi.costs import create_uniform_policy, negate_values
from pg_lecture.gradients.sampling import Sample, Sampler
from pg_lecture.mdp.graphs import find_reachable, mix_transitions
from pg_lecture.mdp.model import MDP, Mask
from pg_lecture.validation import Floats


class Simulator:
    """A sampler of transitions that exposes only the model's shape, γ and terminal states.

    After each step the episode restarts with probability 1 − γ, so the states follow d_π.
    """

    def __init__(self, model: MDP, rng: np.random.Generator | int) -> None:
        rewards = np.where(model.allowed, model.rewards, 0)  # no policy takes a forbidden action
        self.terminal = model.terminal
        if model.discount == 1:  # states from which no nonzero reward is reachable are terminal
            reverse_graph = mix_transitions(model.transitions, model.allowed).T
            self.terminal = ~find_reachable(reverse_graph, abs(rewards).max(axis=1) > 0)
        if not model.initial[~self.terminal].any():
            raise ValueError("every episode starts in a terminal state: there is nothing to sample")
        initial = model.initial * ~self.terminal
        self.sampler = Sampler(
            MDP(model.transitions, rewards, initial / initial.sum(), model.discount, self.terminal)
        )
        self.shape, self.discount = rewards.shape, model.discount
        self.rng = np.random.default_rng(rng)
        self.steps = 0  # total number of environment steps

    def sample_steps(self, policy: Floats, steps: int) -> Sample:
        """Run `policy` for `steps` steps, starting a new episode."""
        self.steps += steps
        return self.sampler.sample_steps(policy, steps, self.rng)


class FittedModel(MDP):
    """P̂(s′ | s, a) = n(s, a, s′) / n(s, a), from the counts n with shape (S·A, S).

    A state-action pair without samples is marked in `untried`, and modelled as a self-loop.
    """

    def __init__(
        self, counts: sparse.csr_array, costs: Floats, initial: Floats, γ: float, terminal: Mask
    ) -> None:
        totals = counts.sum(axis=1)
        rows = np.flatnonzero(totals == 0)
        loops = sparse.csr_array((np.ones(len(rows)), (rows, rows // costs.shape[1])), counts.shape)
        frequencies = counts + loops
        frequencies.data /= np.repeat(np.maximum(totals, 1), np.diff(frequencies.indptr))

        # At γ = 1 the counts may contain no terminating path, so use a discount that tends to 1.
        self.true_discount = γ
        discount = γ if γ < 1 else 1 - 1 / (1 + totals.sum())
        super().__init__(frequencies, negate_values(costs), initial, discount, terminal)
        self.untried: Mask = (totals == 0).reshape(costs.shape) & self.allowed & ~terminal[:, None]


class ModelLearner:
    """A model estimator that draws `samples` transitions per call and fits all data so far.

    On-policy data omit the actions that the policy never takes, so half of each batch after the
    first explores. `costs` and `initial` are c and ρ₀; they are estimated if None.
    """

    def __init__(
        self,
        simulator: Simulator,
        samples: int,
        costs: Floats | None = None,
        initial: Floats | None = None,
    ) -> None:
        self._simulator, self._batch_size = simulator, samples
        self._known_costs, self._known_initial = costs, initial
        states, actions = simulator.shape
        self._counts = sparse.csr_array((states * actions, states))
        self._start_counts = np.zeros(states)
        self._costs = np.full(simulator.shape, np.nan)
        self._model: FittedModel | None = None

    def fit_model(self, policy: Floats) -> FittedModel:
        """Sample the next batch, and return the updated model."""
        simulator, batch, explore_steps = self._simulator, [], 0
        if self._model is not None and (explore_steps := self._batch_size // 2):
            explorer = create_exploration_policy(self._model)
            batch.append(simulator.sample_steps(explorer, explore_steps))
        batch.append(simulator.sample_steps(policy, self._batch_size - explore_steps))
        self._update_counts(batch)

        costs, initial = self._known_costs, self._known_initial
        if costs is None:  # impute the mean cost for untried actions
            costs = np.where(np.isnan(self._costs), np.nanmean(self._costs), self._costs)
        if initial is None:
            initial = self._start_counts / self._start_counts.sum()
        self._model = FittedModel(
            self._counts, costs, initial, simulator.discount, simulator.terminal
        )
        return self._model

    def _update_counts(self, batch: list[Sample]) -> None:
        for sample in batch:
            first_states = sample.states[sample.lengths.cumsum() - sample.lengths]
            self._start_counts += np.bincount(first_states, minlength=len(self._start_counts))
            self._costs[sample.states, sample.actions] = negate_values(sample.rewards)
        s, a, next_states = np.hstack([[x.states, x.actions, x.next_states] for x in batch])
        indices = s * self._simulator.shape[1] + a, next_states
        self._counts += sparse.csr_array((np.ones(len(s)), indices), self._counts.shape)


def create_exploration_policy(model: FittedModel) -> Floats:
    """Return a policy that moves to the nearest state with an untried action.

    There it takes an untried action with probability 1/2 and is otherwise uniform, in case that
    action is a self-loop. It is uniform wherever no untried action is reachable.
    """
    frontier = model.untried.sum(axis=1) > 0
    if not frontier.any():
        return create_uniform_policy(model)
    P = model.transitions
    reverse_graph = mix_transitions(P, model.allowed).T
    distances = csgraph.dijkstra(
        reverse_graph, indices=frontier.nonzero()[0], unweighted=True, min_only=True
    )
    proximity = (P @ (1 / (1 + distances))).reshape(model.untried.shape)
    proximity[~model.allowed] = -1
    nearest = proximity == proximity.max(axis=1, keepdims=True)
    preferred = np.where(frontier[:, None], model.untried, nearest)
    policy = preferred / preferred.sum(axis=1, keepdims=True)
    policy[frontier] = (policy + create_uniform_policy(model))[frontier] / 2
    return policy
