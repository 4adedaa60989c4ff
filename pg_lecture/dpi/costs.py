"""Policy evaluation in the lecture's terms: costs to minimise, and a state distribution d_π.

The rest of the library maximises reward, so the sign changes here.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.mdp.model import MDP, check_model, validate_distributions
from pg_lecture.mdp.reward_process import RewardProcess, average_next_values
from pg_lecture.validation import Floats

_EVALUATION_ERROR = 1e-11  # upper bound on the relative error of a state's value
_ARITHMETIC_ERROR = 2e-15  # relative rounding error of a few sums and products


class InfiniteCostError(ValueError):
    """At γ = 1, the policy can enter a recurrent class with nonzero costs."""


class Assessment:
    """A policy π evaluated on a model. All values are costs: the model's rewards, negated.

    Args:
        model: An `mdp.MDP` with S states and A actions.
        policy: The probabilities π(a | s), shape (S, A); 0 for forbidden actions.

    Attributes:
        model: The MDP.
        policy: The probabilities, as an array of shape (S, A).
        cost: J(π), the expected discounted cost from the initial distribution.
        values: V^π(s), shape (S,).
        advantages: A^π(s, a) = Q^π(s, a) − V^π(s), shape (S, A). It is negative for an action
            that is better than π's average, and infinite for a forbidden one.
        rounding: An upper bound on each advantage's rounding error, shape (S, A).
        visits: The discounted state distribution `d_π`, shape (S,).

    Raises:
        ValueError: when `policy` is invalid, takes a forbidden action or has an infinite cost.

    Examples:
        >>> model = MDP([[[1], [1]]], [[-1, 0]], initial=[1], discount=0.5)
        >>> half = Assessment(model, [[0.5, 0.5]])
        >>> half.cost, half.advantages
        (1.0, array([[ 0.5, -0.5]]))
    """

    def __init__(self, model: MDP, policy: ArrayLike) -> None:
        check_model(model, allow_forbidden=True)
        self.model = model
        self.policy = validate_distributions("policy", policy, model.rewards.shape)
        self._process = RewardProcess(model, self.policy)
        self.values = negate_values(self._process.values)
        if not np.isfinite(self.values).all():
            if (forbidden := (self.policy > 0) & ~model.allowed).any():
                state, action = np.argwhere(forbidden)[0]
                raise ValueError(f"the policy takes action {action}, forbidden in state {state}")
            raise InfiniteCostError(
                f"from state {np.isfinite(self.values).argmin()}, a policy never terminates and "
                "has an infinite cost; use a discount below 1"
            )
        self.advantages, self.rounding = self._compute_advantages()
        self.cost = float(model.initial @ self.values)

    @cached_property
    def visits(self) -> Floats:
        """`d_π = (1 − γ) Σₜ γᵗ d_πᵗ` over non-terminal states; at γ = 1, the normalised visits."""
        visits = self._process.compute_visits()
        if self.model.discount < 1:
            return (1 - self.model.discount) * visits
        visits = np.where(np.isinf(visits), 0, visits)  # recurrent zero-cost states are terminal
        return visits / max(visits.sum(), 1)

    def advantage_of(self, policy: Floats) -> Floats:
        """Return `E_{a∼policy} A^π(s, a)` for each state.

        Args:
            policy: Action probabilities, shape (S, A).

        Returns:
            The expected advantages, shape (S,); positive where `policy` is worse than π.

        Examples:
            >>> model = MDP([[[1], [1]]], [[-1, 0]], initial=[1], discount=0.5)
            >>> Assessment(model, [[0.5, 0.5]]).advantage_of(np.array([[0, 1]]))
            array([-0.5])
        """
        return np.vecdot(policy, np.where(policy == 0, 0, self.advantages))

    def _compute_advantages(self) -> tuple[Floats, Floats]:
        """Return A = Q − V and its rounding error; use a slower method if that could hide a gain.

        Q − V suffers cancellation after a shift of all rewards, or with γ near 1.
        """
        model, V = self.model, self.values[:, None]
        Q = model.discount * average_next_values(model, self.values) - model.rewards
        magnitudes = abs(model.rewards) + abs(Q) + abs(V)
        rounding = _EVALUATION_ERROR * np.where(model.allowed, magnitudes, 0)
        gaps = Q - Q.min(axis=1, keepdims=True)
        if not ((gaps > 0) & (gaps < 100 * rounding)).any():
            return Q - V, rounding
        advantages, magnitudes = self._process.compute_advantages()
        if model.discount == 1:  # a tie misread as a gain could create an infinite loop
            magnitudes += abs(V)
        return negate_values(advantages), _ARITHMETIC_ERROR * np.where(model.allowed, magnitudes, 0)


def negate_values(values: ArrayLike) -> Floats:
    """Convert rewards to costs or costs to rewards, without producing −0.0."""
    return 0.0 - np.asarray(values, dtype=float)


def compute_cost_range(model: MDP) -> float:
    """Return c_max, the maximum minus the minimum cost of the allowed actions."""
    return float(np.ptp(model.rewards[model.allowed]))


def create_uniform_policy(model: MDP) -> Floats:
    return model.allowed / model.allowed.sum(axis=1, keepdims=True)
