"""Every trajectory of a small MDP under a policy, with its probability."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from pg_lecture.gradients.episode import Episode
from pg_lecture.gradients.exact import (
    SoftmaxLike,
    compute_action_values,
    compute_horizon_values,
    convert_to_softmax,
    exact_gradient,
)
from pg_lecture.mdp.evaluation import evaluate
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats, Integers, validate_integer

MAX_TRAJECTORIES = 200_000
MAX_LENGTH = 1_000
MAX_TOTAL_STEPS = 5_000_000  # trajectories × maximum length
MAX_ENTRIES = 25_000_000  # trajectories × parameters


class Trajectories:
    """All N episodes that are possible within a horizon, in lexicographic order.

    Indexing and iteration yield `Episode`s. The arrays of shape (N, T) are padded with zeros.

    Args:
        model: The MDP.
        policy: A `Softmax`, or a table π(a|s) of shape (S, A). Uniform by default.
        horizon: The maximum number of steps. Without it, every episode must terminate.
        truncation: Whether `horizon` is only a time limit, after which the task continues. Values
            then include the rewards after the limit.

    Attributes:
        probabilities: The probability of each episode. Shape (N,).
        lengths: The number of steps in each episode. Shape (N,).
        running: Whether step t is part of the episode. Shape (N, T), where T is `horizon`.
        states: sₜ. Shape (N, T).
        actions: aₜ. Shape (N, T).
        rewards: rₜ. Shape (N, T).
        next_states: sₜ₊₁. Shape (N, T).
        values: V(sₜ). Shape (N, T).
        action_values: Q(sₜ, aₜ). Shape (N, T).
        next_values: V(sₜ₊₁). Shape (N, T).
        terminated: Whether step t ended the task. Shape (N, T).
        truncated: Whether step t reached the time limit. Shape (N, T).
        gradient: E Σₜ γᵗ Q(sₜ, aₜ) ∇log π(aₜ|sₜ) over these steps, from the Bellman equations.
            Without truncation this is ∇J. Shape (parameters,).

    Raises:
        ValueError: when there are more than 200,000 trajectories or 1,000 steps, trajectories ×
            steps exceeds 5 million, trajectories × parameters exceeds 25 million, every initial
            state is terminal, or the return after truncation is unbounded.

    Examples:
        >>> from pg_lecture import corridor
        >>> trajectories = Trajectories(corridor.model(), horizon=2)
        >>> trajectories.probabilities, trajectories[3].states
        (array([0.25, 0.25, 0.25, 0.25]), array([0, 1]))
    """

    def __init__(
        self,
        model: MDP,
        policy: SoftmaxLike = None,
        horizon: int | None = None,
        truncation: bool = False,
    ) -> None:
        self.model, self.policy = model, convert_to_softmax(model, policy)
        self._policy_table = self.policy.probabilities()
        initial = model.initial * ~model.terminal  # a terminal start yields no episode
        if not initial.any():
            raise ValueError("every initial state is terminal, so there is no episode")
        tree = _TrajectoryTree(model, self._policy_table, truncation)
        count, self.horizon = tree.count_paths(initial, horizon)
        entries = count * len(self.policy.parameters)
        validate_integer("trajectories × parameters", entries, maximum=MAX_ENTRIES)
        self._scores = self.policy.scores()

        paths, self.probabilities = tree.enumerate_paths(initial, self.horizon)
        states, actions = np.divmod(np.maximum(paths, 0), model.n_actions)
        self.running, continues = paths[:, :-1] >= 0, paths[:, 1:] >= 0
        self.lengths = self.running.sum(axis=1)
        self.states, self.actions, self.next_states = states[:, :-1], actions[:, :-1], states[:, 1:]
        self.rewards = self.running * model.rewards[self.states, self.actions]
        steps = np.arange(self.horizon)
        self.terminated = self.running & ~continues
        self.truncated = continues & (steps == self.horizon - 1)

        if truncation:
            values, self.gradient = self._evaluate_continuing_task()
        else:
            values = compute_horizon_values(model, self._policy_table, self.horizon)
            self.gradient = exact_gradient(model, self.policy, self.horizon)
        self.values = self.running * values[steps, self.states]
        self.next_values = continues * values[steps + 1, self.next_states]
        Q = (compute_action_values(model, values[t + 1]) for t in steps)
        columns = [Q_t[states[:, t], actions[:, t]] for t, Q_t in enumerate(Q)]
        self.action_values = self.running * np.column_stack(columns)

    def __len__(self) -> int:
        return len(self.probabilities)

    def __getitem__(self, index: int) -> Episode:
        steps = index, slice(self.lengths[index])
        pairs = self.states[steps], self.actions[steps]
        fields = ("values", "action_values", "next_values", "terminated", "truncated")
        return Episode(
            *pairs,
            self.rewards[steps],
            self._scores[pairs],
            self.model.discount,
            self._policy_table[pairs],
            **{name: getattr(self, name)[steps] for name in fields},
        )

    def __iter__(self) -> Iterator[Episode]:
        return (self[index] for index in range(len(self)))

    def _evaluate_continuing_task(self) -> tuple[Floats, Floats]:
        """Return Vₜ(s) and the gradient, for a task that continues after the horizon."""
        values = evaluate(self.model, self._policy_table).values
        if not np.isfinite(values).all():
            raise ValueError(
                "the return after truncation is unbounded for discount=1; pass discount < 1, or "
                "add terminal states"
            )
        # With the advantage as the reward, Q over any horizon equals the advantage.
        A = compute_action_values(self.model, values) - values[:, None]
        gradient = exact_gradient(replace_rewards(self.model, A), self.policy, self.horizon)
        return np.broadcast_to(values, (self.horizon + 1, len(values))), gradient


def replace_rewards(model: MDP, rewards: Floats) -> MDP:
    return MDP(model.transitions, rewards, model.initial, model.discount, model.terminal)


class _TrajectoryTree:
    """The tree of trajectories. A step is encoded as the pair index s·A + a, and padding as −1."""

    def __init__(self, model: MDP, policy_table: Floats, truncation: bool) -> None:
        self.truncation, self.n_actions = truncation, model.n_actions
        pairs = np.arange(policy_table.size + 1)
        rows = policy_table.ravel(), pairs[:-1], pairs[:: model.n_actions]
        self.actions = sparse.csr_array(rows, copy=True)
        self.actions.eliminate_zeros()
        non_terminal = sparse.diags_array(1.0 * ~model.terminal, format="csr")
        self.transitions = model.transitions @ non_terminal
        self.transitions.eliminate_zeros()
        self.termination = model.transitions @ (1.0 * model.terminal)

    def count_paths(self, initial: Floats, horizon: int | None) -> tuple[int, int]:
        """Return the number of trajectories and their maximum length, without building them."""
        if horizon is not None:
            validate_integer("horizon", horizon)
        actions, transitions = self.actions.sign().T, self.transitions.sign().T
        by_state, terminated = np.sign(initial), 0.0  # paths by state, and terminated paths
        for steps in range(1, MAX_LENGTH + 1):
            by_pair = actions @ by_state
            by_state, terminating = transitions @ by_pair, by_pair @ (self.termination > 0)
            # Truncated episodes also differ by their final state.
            leaves = terminating + by_state.sum() if self.truncation else by_pair.sum()
            count = int(terminated + leaves)
            if count > MAX_TRAJECTORIES or count * steps > MAX_TOTAL_STEPS:
                limit = min(MAX_TRAJECTORIES, MAX_TOTAL_STEPS // steps)
                remedy = f"give a horizon of at most {steps - 1}"
                raise ValueError(
                    f"there are {count:,} trajectories after step {steps}, above the limit of "
                    f"{limit:,}: {remedy if steps > 1 else 'use fewer initial states'}"
                )
            terminated += terminating
            if steps == horizon or not by_state.any():
                return count, steps
        raise ValueError(f"episodes outlast the limit of {MAX_LENGTH:,} steps: give a horizon")

    def enumerate_paths(self, initial: Floats, horizon: int) -> tuple[Integers, Floats]:
        """Return the pair indices and probabilities. The last column is s·A if truncated in s."""
        states = np.flatnonzero(initial)
        weights, paths = initial[states], np.empty((len(states), 0), np.int64)
        complete_paths, probabilities = [], []
        for steps in range(1, horizon + 1):
            parents, pairs, branch = _select_entries(self.actions, states)
            weights, paths = weights[parents] * branch, np.column_stack([paths[parents], pairs])
            continues = steps < horizon or self.truncation
            termination = self.termination[pairs] if continues else np.ones(len(pairs))
            is_complete, padding = termination > 0, [(0, 0), (0, horizon + 1 - steps)]
            complete_paths.append(np.pad(paths[is_complete], padding, constant_values=-1))
            probabilities.append((weights * termination)[is_complete])
            if continues:
                parents, states, branch = _select_entries(self.transitions, pairs)
                weights, paths = weights[parents] * branch, paths[parents]
        if self.truncation:
            complete_paths.append(np.column_stack([paths, states * self.n_actions]))
            probabilities.append(weights)
        paths = np.concatenate(complete_paths)
        order = np.lexsort(paths.T[::-1])
        return paths[order], np.concatenate(probabilities)[order]


def _select_entries(matrix: sparse.csr_array, rows: Integers) -> tuple[Integers, Integers, Floats]:
    """Return the index into `rows`, the column and the value of each entry in those rows."""
    entries = matrix[rows].tocoo()
    return entries.row, entries.col, entries.data
