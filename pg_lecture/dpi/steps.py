"""The two steps of Dual Policy Iteration on a finite MDP: search for η, then imitate it."""

import numpy as np

from pg_lecture.dpi.costs import Assessment
from pg_lecture.dpi.fitting import FittedModel
from pg_lecture.dpi.regions import minimize_in_expectation, minimize_per_state
from pg_lecture.mdp.graphs import find_reachable, mix_transitions
from pg_lecture.mdp.model import MDP, Mask
from pg_lecture.validation import Floats, validate_float


def search(reactive: Assessment, alpha: float) -> Assessment:
    """Solve the η step: minimise J(η) subject to `D_TV(η(·|s), π(·|s)) ≤ α` in every state.

    This region is a subset of the lecture's, which limits the expected distance. Policy iteration
    finds its exact optimum.

    Args:
        reactive: The reactive policy π, evaluated on the model to search.
        alpha: The radius α in [0, 1]: the maximum probability mass moved in any state.

    Returns:
        The intermediate policy η, evaluated on the same model.

    Raises:
        ValueError: when `reactive` is not an `Assessment`, or `alpha` is outside [0, 1].

    Examples:
        >>> from pg_lecture import mdp
        >>> model = mdp.MDP([[[1], [1]]], [[-1, 0]], initial=[1], discount=0.5)
        >>> search(Assessment(model, [[0.5, 0.5]]), alpha=0.25).policy
        array([[0.25, 0.75]])
    """
    validate_assessment("reactive", reactive)
    return search_within_radii(reactive, validate_float("alpha", alpha, minimum=0, maximum=1))


def imitate(reactive: Assessment, expert: Assessment, beta: float) -> Floats:
    """Solve the π step: minimise `E_{s∼d_π} E_{a∼π′} A^η(s, a)` with `E_{s∼d_π} D_TV(π′, π) ≤ β`.

    The solution is exact, with two safeguards. On a model that `iterate` has fitted, probability
    moves to or from an untried action only if that lowers the cost for every possible successor.
    At γ = 1, a state keeps its policy if the new one would leave it no path to termination.

    Args:
        reactive: The reactive policy π, with its state distribution `d_π`.
        expert: The intermediate policy η, with its advantages A^η.
        beta: The radius β in [0, 1]: the maximum probability mass moved, averaged over `d_π`.

    Returns:
        The next reactive policy π′, shape (S, A).

    Raises:
        ValueError: when an argument is invalid, or the two policies differ in shape.

    Examples:
        >>> from pg_lecture import mdp
        >>> model = mdp.MDP([[[1], [1]]], [[-1, 0]], initial=[1], discount=0.5)
        >>> reactive = Assessment(model, [[0.5, 0.5]])
        >>> imitate(reactive, search(reactive, alpha=0.25), beta=0.1)
        array([[0.4, 0.6]])
    """
    validate_assessment("reactive", reactive)
    validate_assessment("expert", expert)
    validate_float("beta", beta, minimum=0, maximum=1)
    model, old_policy, visits = reactive.model, reactive.policy, reactive.visits
    if (shape := expert.policy.shape) != old_policy.shape:
        raise ValueError(f"expert.policy must have shape {old_policy.shape}, not {shape}")
    errors = bound_advantage_errors(expert)
    if (model.true_discount if isinstance(model, FittedModel) else model.discount) < 1:
        return minimize_in_expectation(old_policy, expert.advantages, visits, beta, errors)

    weights, frozen = visits / (visits.sum() or 1), np.zeros(len(old_policy), dtype=bool)
    while True:
        advantages = np.where(frozen[:, None], 0, expert.advantages)
        new_policy = minimize_in_expectation(old_policy, advantages, weights, beta, errors)
        looping = _find_looping_states(model, new_policy) & (new_policy != old_policy).any(axis=1)
        if not looping.any():
            return new_policy
        frozen |= looping


def search_within_radii(reactive: Assessment, radii: float | Floats) -> Assessment:
    """Run policy iteration with each state s restricted to D_TV(η(·|s), π(·|s)) ≤ `radii[s]`."""
    expert, min_values = reactive, reactive.values
    while True:
        greedy = minimize_per_state(reactive.policy, expert.advantages, radii)
        change = greedy - expert.policy
        improves = expert.advantage_of(change) < -np.vecdot(abs(change), expert.rounding)
        if not improves.any():
            return expert
        improved = Assessment(reactive.model, np.where(improves[:, None], greedy, expert.policy))
        if not (improved.values < min_values).any():  # the remaining gain is rounding error
            return expert
        expert, min_values = improved, np.minimum(min_values, improved.values)


def validate_assessment(name: str, value: object) -> None:
    if not isinstance(value, Assessment):
        raise ValueError(f"{name} must be a dpi.Assessment, not {type(value).__name__}")


def bound_advantage_errors(assessment: Assessment) -> Floats:
    """Bound each advantage's error from rounding and from an untried action's unknown successor."""
    model = assessment.model
    if not isinstance(model, FittedModel):
        return assessment.rounding
    return assessment.rounding + model.untried * model.discount * np.ptp(assessment.values)


def _find_looping_states(model: MDP, policy: Floats) -> Mask:
    """Return a mask of the states from which `policy` has no path to termination.

    If the old policy's cost is finite and it is unchanged in these states, the new cost is finite.
    That holds for the true model too, since every transition of a fitted model was observed.
    """
    reverse_graph = mix_transitions(model.transitions, policy).T
    if isinstance(model, FittedModel):  # samples cannot show that a state is absorbing
        return ~find_reachable(reverse_graph, model.terminal)
    has_cost = ((policy > 0) & (model.rewards != 0)).any(axis=1)
    return ~find_reachable(reverse_graph, ~find_reachable(reverse_graph, has_cost))
