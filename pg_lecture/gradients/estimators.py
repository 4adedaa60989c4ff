"""The estimators of ∇J from one episode. Each is Σₜ wₜ ∇log π(aₜ|sₜ), with its own weights wₜ.

`@weighted_scores` turns a formula for wₜ into a function of the episode. The audit calls that
function, and training compiles the same formula. In a formula, G holds the returns
Gₜ = rₜ + γ Gₜ₊₁, γᵗ is step t's discount and b is its baseline.
"""

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.gradients._compiled.weighted import standardise_returns, weighted_scores
from pg_lecture.gradients.episode import Episode, Estimator
from pg_lecture.validation import Floats, validate_array


@weighted_scores()
def whole_return(G: Floats, t: int, γᵗ: float, b: float) -> float:
    """Weight each score by wₜ = G₀ − b, the slides' R(T).

    The estimate is unbiased.

    Examples:
        >>> whole_return(Episode([0, 1], [1, 0], [2, 4], scores=np.eye(2), discount=0.5))
        array([4., 4.])
    """
    return G[0] - b


@weighted_scores()
def reward_to_go(G: Floats, t: int, γᵗ: float, b: float) -> float:
    """Weight each score by wₜ = γᵗ (Gₜ − b).

    This is Theorem 12.2 with the sampled return Gₜ = rₜ + γ Gₜ₊₁ in place of Q. It is unbiased.

    Examples:
        >>> reward_to_go(Episode([0, 1], [1, 0], [2, 4], scores=np.eye(2), discount=0.5))
        array([4., 2.])
    """
    return γᵗ * (G[t] - b)


@weighted_scores(transform=standardise_returns)
def standardised(G: Floats, t: int, γᵗ: float, b: float) -> float:
    """Weight each score by wₜ = (Gₜ − mean G) / (T · sd G), as in the slides' notebook.

    The mean and standard deviation are over the episode, so the weights depend on earlier actions
    and the estimate is biased. It ignores `baseline`.

    Examples:
        >>> standardised(Episode([0, 1], [1, 0], [2, 4], scores=np.eye(2), discount=1))
        array([ 0.5, -0.5])
    """
    return G[t] / len(G)


# `train` compiles these, and accepts their names. It runs any other estimator in Python.
ESTIMATORS = {f.__name__: f for f in (reward_to_go, whole_return, standardised)}


def one_step(episode: Episode) -> Floats:
    """Return r₀ ∇log π(a₀|s₀), the lecture's unbiased estimator for a one-step problem.

    Args:
        episode: An episode of exactly one step.

    Returns:
        One estimate of ∇J, with shape (parameters,).

    Raises:
        ValueError: when `episode` has more than one step.

    Examples:
        >>> one_step(Episode([0], [1], [3], scores=[[-0.5, 0.5]], discount=1))
        array([-1.5,  1.5])
    """
    if len(episode) != 1:
        raise ValueError(f"the one-step estimator needs an episode of 1 step, not {len(episode)}")
    return episode.rewards @ episode.scores


def exact_q(episode: Episode) -> Floats:
    """Weight each score by wₜ = γᵗ Q(sₜ, aₜ), as in Theorem 12.2. It is unbiased for the exact Q.

    Args:
        episode: An episode with `action_values`.

    Returns:
        One estimate of ∇J, with shape (parameters,).

    Raises:
        ValueError: when `episode.action_values` is None.

    Examples:
        >>> exact_q(Episode([0, 1], [1, 0], [2, 4], np.eye(2), 0.5, action_values=[3, 6]))
        array([3., 3.])
    """
    γ, t = episode.discount, np.arange(len(episode))
    return (γ**t * _require_field(episode, "action_values")) @ episode.scores


def with_baseline(baseline: ArrayLike | None = None) -> Estimator:
    """Create the estimator with wₜ = γᵗ (Gₜ − b(sₜ)), which is unbiased for any b.

    Args:
        baseline: b, in the unit of the rewards: a scalar, or shape (S,) for a finite MDP. By
            default b is `episode.values`, which in the audit is the exact V.

    Returns:
        A function from an `Episode` to one estimate of ∇J, with shape (parameters,).

    Raises:
        ValueError: when `baseline` is not a finite scalar or vector. The estimator raises it when
            an episode has a state outside `baseline`, or lacks the `values` that it needs.

    Examples:
        >>> with_baseline([4, 2])(Episode([0, 1], [1, 0], [2, 4], np.eye(2), discount=0.5))
        array([0., 1.])
    """
    table = None if baseline is None else validate_array("baseline", baseline)
    if table is not None and table.ndim > 1:
        raise ValueError(f"baseline must be a scalar or have shape (states,), not {table.shape}")

    def estimate_gradient(episode: Episode) -> Floats:
        if table is None:
            return reward_to_go(episode, _require_field(episode, "values"))
        if table.ndim == 0:
            return reward_to_go(episode, table)
        states = episode.states
        is_discrete = states.ndim == 1 and states.dtype.kind in "iu"
        if not (is_discrete and states.min() >= 0 and states.max() < len(table)):
            raise ValueError(
                f"baseline covers the states 0 to {len(table) - 1}, but the episode visits others"
            )
        return reward_to_go(episode, table[states])

    return estimate_gradient


def _require_field(episode: Episode, name: str) -> Floats:
    if (field := getattr(episode, name)) is None:
        raise ValueError(f"this estimator needs episode.{name}, which is None")
    return field
