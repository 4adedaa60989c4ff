"""Optimal control: V*(s) = maxₐ r(s, a) + γ Σ P(s′ | s, a) V*(s′), and a policy that attains it."""

from dataclasses import dataclass

import numpy as np

from pg_lecture.mdp._exact import ExactSteps
from pg_lecture.mdp._linear.equations import MAX_SMALL_STATES
from pg_lecture.mdp._sweeps import SweepSteps
from pg_lecture.mdp.model import MDP, check_model
from pg_lecture.mdp.reward_process import average_next_values, compute_return, encode_policy
from pg_lecture.mdp.undiscounted import solve_undiscounted
from pg_lecture.plottable import Plottable
from pg_lecture.validation import Floats, Integers, validate_float


def policy_iteration(model: MDP, π: Integers, steps: ExactSteps) -> tuple[Integers, Floats]:
    """Return an optimal policy and its values, starting from action π[s] in each state s."""
    r, γ = model.rewards, model.discount
    while True:
        V = steps.evaluate_policy(π)  # solves V(s) = r(s, π(s)) + γ Σ P(s′ | s, π(s)) V(s′)
        Q = r + γ * average_next_values(model, V)  # Q(s, a) = r(s, a) + γ Σ P(s′ | s, a) V(s′)
        improved = steps.improve_policy(π, Q)  # argmaxₐ Q(s, a), but π(s) wins a tie
        if (improved == π).all():
            return π, V
        π = improved


def modified_policy_iteration(model: MDP, π: Integers, tolerance: float) -> tuple[Integers, Floats]:
    """Return an optimal policy and its values within `tolerance`, for γ < 1, starting from π.

    Sweeps of V ← r + γPV replace the linear solves, which is faster on a large model. If the
    bounds on V* stay too wide for some state, `policy_iteration` continues from the last policy.
    """
    sweeps = SweepSteps(model, π, tolerance)
    while not sweeps.converged:
        relative_values = sweeps.evaluate_relative(π)
        Q = model.rewards + model.discount * sweeps.bound_expected_next(relative_values)
        π = sweeps.improve_policy(π, Q)
    if sweeps.offset is None:
        return policy_iteration(model, π, ExactSteps(model, model.allowed, tolerance))
    return π, np.where(model.terminal, 0, relative_values + sweeps.offset)


@dataclass(frozen=True, eq=False)
class Solution(Plottable):
    """An optimal policy and its values, as `solve` returns them. `plot()` draws the values.

    Attributes:
        values: `V*(s)`, shape (S,), in the unit of the rewards.
        policy: The policy as probabilities π(a | s), each 0 or 1, shape (S, A).
        actions: The same policy as the action of each state, shape (S,).
        expected_return: `J* = Σ ρ(s) V*(s)`, where ρ is the distribution of the first state.

    Examples:
        >>> best = solve(MDP([[[1], [1]]], rewards=[[1, 3]], initial=[1], discount=0.5))
        >>> best.values, best.policy, best.actions
        (array([6.]), array([[0., 1.]]), array([1]))
    """

    plot_function_name = "plot_values"

    values: Floats
    policy: Floats
    actions: Integers
    expected_return: float

    def __repr__(self) -> str:
        actions = np.array2string(self.actions, threshold=20, separator=", ")
        return f"Solution(expected_return={self.expected_return:.8g}, actions={actions})"


def solve(model: MDP, tolerance: float = 0.0) -> Solution:
    """Find the optimal values, and a deterministic policy that attains them, by policy iteration.

    A discounted model with over 150 states uses modified policy iteration. Each value is accurate
    to about 11 digits of its own state's scale. A forbidden action is never chosen.

    Args:
        model: The MDP.
        tolerance: In the unit of the rewards. A positive one saves time on a large discounted
            model: the optimal values, the returned values and the policy's own values then lie
            within it of each other in every state, apart from rounding error.

    Returns:
        A `Solution`, with `values` (S,), `policy` (S, A), `actions` (S,) and `expected_return`.

    Raises:
        ValueError: when an argument is invalid, the iteration limit is exceeded, or, at γ = 1, the
            optimal return is +∞, overflows or has no expectation.

    Examples:
        Staying pays 1 a step, which is worth 1 / (1 − γ), and leaving pays 5 once.

        >>> stay_or_leave = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
        >>> for discount in (0.5, 0.875):
        ...     best = solve(MDP(stay_or_leave, [[1, 5], [0, 0]], [1, 0], discount, terminal=[1]))
        ...     print(best.actions[0], round(best.expected_return, 6))
        1 5.0
        0 8.0
    """
    check_model(model, allow_forbidden=True)
    tolerance = validate_float("tolerance", tolerance, minimum=0)
    greedy = model.rewards.argmax(axis=1)
    if model.discount == 1:
        with np.errstate(invalid="ignore"):  # ∞ − ∞ marks the actions that cannot be compared
            actions, values = solve_undiscounted(model, policy_iteration)
    elif model.n_states > MAX_SMALL_STATES:
        actions, values = modified_policy_iteration(model, greedy, tolerance)
    else:
        steps = ExactSteps(model, model.allowed, tolerance)
        actions, values = policy_iteration(model, greedy, steps)
    return Solution(values, encode_policy(model, actions), actions, compute_return(model, values))
