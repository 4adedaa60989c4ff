"""Optimal control at γ = 1, where an episode need not terminate.

A finite return requires reaching a terminal state or a zero-reward cycle. Graph searches find the
states that can do so almost surely, and a policy that does; policy iteration starts from it. A
state that can instead make its return unbounded above has the value +∞, and one that cannot avoid a
positive probability of unbounded loss has −∞.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from pg_lecture.mdp._exact import ExactSteps, count_iterations
from pg_lecture.mdp.graphs import find_reachable, label_components, mix_transitions
from pg_lecture.mdp.model import MDP, Mask
from pg_lecture.mdp.reward_process import STOP, RewardProcess, encode_policy
from pg_lecture.validation import Floats, Integers

type Optimiser = Callable[[MDP, Integers, ExactSteps], tuple[Integers, Floats]]


def solve_undiscounted(model: MDP, policy_iteration: Optimiser) -> tuple[Integers, Floats]:
    """Return the optimal actions and their values, each of shape (S,)."""
    graph = ActionGraph(model)
    zero_cycles = graph.prune_dead_ends(model.rewards == 0)
    absorbing = zero_cycles.sum(axis=1) > 0
    positive, cycle_actions = _find_positive_cycles(graph, policy_iteration)
    winning, safe = graph.find_almost_sure_set(absorbing | positive)
    unbounded = find_reachable(graph.build_subgraph(safe).T, positive)
    if unbounded[model.initial > 0].any() and winning[model.initial > 0].all():
        reachable = find_reachable(graph.build_subgraph(safe), model.initial > 0)
        raise ValueError(
            "the total reward is unbounded, since a cycle through state "
            f"{(positive & reachable).argmax()} has a positive reward; use a discount below 1"
        )

    finite = winning & ~unbounded
    initial = graph.select_approach(absorbing, safe, zero_cycles.argmax(axis=1))
    steps = ExactSteps(model, safe & finite[:, None])
    actions, values = policy_iteration(model, np.where(finite, initial, STOP), steps)
    if finite.all():
        return actions, values
    actions = graph.select_approach(positive, safe, np.where(positive, cycle_actions, actions))
    actions[~winning] = model.allowed[~winning].argmax(axis=1)
    return actions, RewardProcess(model, encode_policy(model, actions)).values


def _find_positive_cycles(graph: ActionGraph, policy_iteration: Optimiser) -> tuple[Mask, Integers]:
    """Return the mask of closed classes with a positive average reward, and their actions.

    If `STOP` is allowed in every state, the optimal policy continues forever only in such a class.
    """
    model = graph.model
    actions = np.full(model.n_states, STOP)
    recurrent = graph.find_end_components(model.rewards > 0)
    if not recurrent.any():
        return np.zeros(model.n_states, dtype=bool), actions
    if model.rewards[recurrent].min() >= 0:  # any cycle through a reward is positive
        is_positive = recurrent & (model.rewards > 0)
        rewarding = is_positive.sum(axis=1) > 0
        actions = graph.select_approach(rewarding, recurrent, is_positive.argmax(axis=1))
        return find_reachable(graph.build_subgraph(recurrent).T, rewarding), actions
    actions, values = policy_iteration(model, actions, ExactSteps(model, recurrent))
    return RewardProcess(model, encode_policy(model, actions)).recurrent & (values > 0), actions


class ActionGraph:
    """The support of a model's transitions. A set of actions is a mask of shape (S, A)."""

    def __init__(self, model: MDP) -> None:
        self.model = model
        self.transitions = model.transitions
        entry_counts = np.diff(self.transitions.indptr[:: model.n_actions])
        self.sources = np.repeat(np.arange(model.n_states), entry_counts)
        self.leaving = self._any_per_action(self.sources != self.transitions.indices)
        self.self_loops = model.allowed & ~self.leaving  # a forbidden action is in neither set

    def build_subgraph(self, actions: Mask) -> sparse.csr_array:
        """Return the adjacency matrix of the transitions that `actions` can make."""
        return mix_transitions(self.transitions, actions)

    def prune_dead_ends(self, actions: Mask, targets: Mask | bool = False) -> Mask:
        """Return the largest subset of `actions` that can be used forever, or until `targets`."""
        dead_ends = actions.sum(axis=1) + targets == 0
        remaining = actions & ~self._any_per_action(dead_ends[self.transitions.indices])
        counts = remaining.sum(axis=1) + targets
        queue = np.flatnonzero((counts == 0) & ~dead_ends).tolist()
        if queue:
            indptr, pairs = self._transitions_csc.indptr.data, self._transitions_csc.indices.data
            is_remaining, action_counts = remaining.ravel().data, counts.tolist()
            n_actions = self.model.n_actions
            for state in queue:  # grows as more states run out of actions
                for pair in pairs[indptr[state] : indptr[state + 1]]:
                    if is_remaining[pair]:
                        is_remaining[pair] = False
                        action_counts[pair // n_actions] -= 1
                        if action_counts[pair // n_actions] == 0:
                            queue.append(pair // n_actions)
        return remaining

    def find_end_components(self, required: Mask) -> Mask:
        """Return the actions of the maximal end components that contain a `required` action."""
        actions = self.leaving
        for _ in count_iterations(self.model):
            if not (required & (actions | self.self_loops)).any():
                return np.zeros_like(required)
            actions = self.prune_dead_ends(actions)
            classes = label_components(self.build_subgraph(actions))
            crosses = classes[self.sources] != classes[self.transitions.indices]
            exits = actions & self._any_per_action(crosses)
            if not exits.any():
                break
            actions = actions & ~exits
        actions = actions | self.self_loops
        return actions & np.isin(classes, classes[(actions & required).any(axis=1)])[:, None]

    def find_almost_sure_set(self, targets: Mask) -> tuple[Mask, Mask]:
        """Return the states that can reach `targets` almost surely, and their safe actions."""
        actions = self.leaving
        for _ in count_iterations(self.model):
            winning = find_reachable(self.build_subgraph(actions).T, targets)
            previous, actions = actions, self.prune_dead_ends(actions & winning[:, None], targets)
            if (actions == previous).all():
                break
        return winning, (actions | self.self_loops) & winning[:, None]

    def select_approach(self, targets: Mask, actions: Mask, default: Integers) -> Integers:
        """Return, of the `actions` that can get closer to `targets`, the closest on average."""
        graph, starts = self.build_subgraph(actions).T, np.flatnonzero(targets)
        distance = sparse.csgraph.dijkstra(graph, indices=starts, unweighted=True, min_only=True)
        distance = np.minimum(distance, self.model.n_states)
        is_closer = distance[self.transitions.indices] < distance[self.sources]
        can_approach = actions & self._any_per_action(is_closer)
        mean_distance = (self.transitions @ distance).reshape(actions.shape)
        best = np.where(can_approach, mean_distance, np.inf).argmin(axis=1)
        return np.where(can_approach.any(axis=1), best, default)

    @cached_property
    def _transitions_csc(self) -> sparse.csc_array:
        return self.transitions.tocsc()

    def _any_per_action(self, entries: Mask) -> Mask:
        """Reduce a mask over the stored transitions to a mask of shape (S, A), by logical or."""
        has_entry = np.logical_or.reduceat(entries, self.transitions.indptr[:-1])
        return has_entry.reshape(self.model.rewards.shape)
