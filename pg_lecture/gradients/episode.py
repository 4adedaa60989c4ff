"""The episode that an estimator receives, and its discounted returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pg_lecture.validation import Floats, validate_array, validate_float


@dataclass(eq=False)
class Episode:
    """The steps t = 0, …, T − 1 of one episode.

    Every array is a copy, so an estimator may modify it. The audit and `train` set every field.
    The fields after `discount` are optional in the constructor.

    The audit and `train` also provide `ref_log_probs`, the reference policy's log π(aₜ|sₜ), with
    shape (T,). For a Gaussian policy they provide `means` and `stds`, with the shape of `actions`.

    Attributes:
        states: sₜ, the state in which action t was taken. Shape (T,), or (T, n) for vectors. In
            the audit's discrete problems, states and actions are integers from 0 to 2.
        actions: aₜ. Shape (T,), or (T, m) for vectors.
        rewards: rₜ, the reward that follows action t. Shape (T,).
        scores: ∇log π(aₜ|sₜ). Shape (T, parameters).
        discount: γ, from 0 to 1.
        probabilities: π(aₜ|sₜ), or its density if actions are continuous. Shape (T,).
        values: V(sₜ), for the steps that remain. Shape (T,).
        action_values: Q(sₜ, aₜ). Shape (T,).
        next_values: V(sₜ₊₁), which is 0 after a terminal step. Shape (T,).
        terminated: Whether step t reached a terminal state. Shape (T,).
        truncated: Whether a time limit ended the episode at step t. Shape (T,). The audit and
            `train` never set both flags.
        tail_return: The estimated return after a truncated episode in `train` with γ < 1, and
            otherwise 0. It is already accounted for: `rewards[-1]` includes
            `discount * tail_return`, and `next_values[-1]` is V minus `tail_return`.

    Raises:
        ValueError: when an array has the wrong shape or is not finite, or γ is outside [0, 1].

    Examples:
        >>> episode = Episode([0, 1], [1, 0], [2, 0], scores=[[0.5], [-0.5]], discount=0.5)
        >>> len(episode), episode.rewards @ episode.scores
        (2, array([1.]))
    """

    states: NDArray
    actions: NDArray
    rewards: Floats
    scores: Floats
    discount: float
    probabilities: Floats | None = None
    values: Floats | None = None
    action_values: Floats | None = None
    next_values: Floats | None = None
    terminated: NDArray[np.bool_] | None = None
    truncated: NDArray[np.bool_] | None = None
    tail_return: float = 0.0

    def __post_init__(self) -> None:
        self.rewards = validate_array("rewards", self.rewards, (None,))
        self.scores = validate_array("scores", self.scores, (len(self), None))
        self.discount = validate_float("discount", self.discount, minimum=0, maximum=1)
        self.states = np.array(self.states, ndmin=1)
        self.actions = np.array(self.actions, ndmin=1)
        if not len(self.states) == len(self.actions) == len(self):
            raise ValueError(
                f"states and actions must have the length of rewards, {len(self)}, "
                f"not {len(self.states)} and {len(self.actions)}"
            )
        for name in ("probabilities", "values", "action_values", "next_values"):
            if (array := getattr(self, name)) is not None:
                setattr(self, name, validate_array(name, array, (len(self),)))
        for name in ("terminated", "truncated"):
            if (array := getattr(self, name)) is not None:
                setattr(self, name, validate_array(name, array, (len(self),)) != 0)

    def __len__(self) -> int:
        return len(self.rewards)


def create_done_flags(T: int, truncated: bool) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return the arrays `terminated` and `truncated` for an episode of T steps."""
    is_last = np.arange(T) == T - 1
    return is_last & (not truncated), is_last & truncated


def compute_returns(rewards: Floats, discount: float) -> Floats:
    """Return Gₜ = rₜ + γ Gₜ₊₁ for each step t, with G_T = 0."""
    G = np.empty(len(rewards))
    fill_returns(G, rewards, discount, 0.0)
    return G


def fill_returns(G: Floats, r: Floats, γ: float, next_return: float) -> None:
    """Write Gₜ = rₜ + γ Gₜ₊₁ into G, starting from G_T = `next_return`."""
    for t in range(len(G) - 1, -1, -1):
        next_return = G[t] = r[t] + γ * next_return


type Estimator = Callable[[Episode], ArrayLike]  # one estimate of ∇J, with shape (parameters,)
