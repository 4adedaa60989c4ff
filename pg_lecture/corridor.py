"""The gridworld of Jiang's Example 12.1: a short corridor whose states have identical features.

Three states and a goal lie in a row, and every step pays −1. Action a₂ moves right and a₁ moves
left, except in the middle state, where the two are swapped. A wall stops a move left at the start.
`FEATURES` holds the lecture's X(s, a), with shape (4, 2, 2).
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pg_lecture.compiled import compiled, defer_interrupts
from pg_lecture.mdp.evaluation import evaluate
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats, validate_array, validate_float, validate_integer

__all__ = ["QLearning", "epsilon_greedy", "expected_return", "model", "policy", "q_learning"]

START, GOAL = 0, 3
REWARD = -1.0
NEXT_STATE = np.array([[0, 1], [2, 0], [1, 3], [3, 3]])  # by state and action
FEATURES = X = np.tile(np.eye(2), (4, 1, 1))  # X(s, a₁) = (1, 0), X(s, a₂) = (0, 1) for every s
NEXT_STATE.setflags(write=False)
FEATURES.setflags(write=False)

MAX_EPISODES = 10_000_000
MIN_EPSILON = 0.001  # at which an episode may already last some 10,000 steps
_BLOCK_SIZE = 500  # episodes per compiled call, during which Ctrl-C is deferred


@compiled(inline="always")
def Q(w: Floats, s: int, a: int) -> float:
    """Return Q_w(s, a) = X(s, a)ᵀw, or 0 at the goal."""
    return 0.0 if s == GOAL else X[s, a, 0] * w[0] + X[s, a, 1] * w[1]


@compiled(inline="always")
def q_learning_episode(w: Floats, α: float, ε: float, rng: Generator) -> float:
    """Act ε-greedily until the goal, and update w after each step. Returns Σ r."""
    s, total = START, 0.0
    while s != GOAL:
        if rng.random() < ε:
            a = 1 if rng.random() < 0.5 else 0
        else:
            a = 1 if Q(w, s, 1) > Q(w, s, 0) else 0
        r, s_next = REWARD, NEXT_STATE[s, a]
        δ = r + max(Q(w, s_next, 0), Q(w, s_next, 1)) - Q(w, s, a)
        for i in range(2):
            w[i] += α * δ * X[s, a, i]  # w ← w + α δ ∇Q_w(s, a)
        s, total = s_next, total + r
    return total


def model(discount: float = 1.0) -> MDP:
    """Build the corridor as an MDP. State 3 is the goal; action 0 is a₁ and action 1 is a₂.

    Args:
        discount: γ, from 0 to 1.

    Returns:
        An `mdp.MDP` that starts in state 0.

    Raises:
        ValueError: when `discount` is outside [0, 1].

    Examples:
        >>> model()
        MDP(4 states, 2 actions, discount 1.0, 1 terminal)
    """
    one_hot = np.eye(len(NEXT_STATE))
    rewards = np.full(NEXT_STATE.shape, REWARD)
    return MDP(one_hot[NEXT_STATE], rewards, one_hot[START], discount, terminal=[GOAL])


def policy(p2: float) -> Floats:
    """Return the policy that takes a₂ with the same probability in every state.

    Args:
        p2: The probability p₂ of action a₂, from 0 to 1.

    Returns:
        The probabilities π(a | s), shape (4, 2).

    Raises:
        ValueError: when `p2` is outside [0, 1].

    Examples:
        >>> policy(0.75)[0]
        array([0.25, 0.75])
    """
    p2 = validate_float("p2", p2, minimum=0, maximum=1)
    return np.tile([1 - p2, p2], (len(NEXT_STATE), 1))


def expected_return(p2: float) -> float:
    """Compute the expected return J(p₂) of `policy(p2)` from the Bellman equations at γ = 1.

    Args:
        p2: The probability p₂ of action a₂, from 0 to 1.

    Returns:
        Minus the expected number of steps to the goal. It is −∞ at p₂ = 0 and at p₂ = 1.

    Raises:
        ValueError: when `p2` is outside [0, 1].

    Examples:
        >>> round(expected_return(0.58), 3)
        -11.658
    """
    return evaluate(model(), policy(p2)).expected_return


def epsilon_greedy(weights: ArrayLike, epsilon: float) -> float:
    """Return p₂ of the ε-greedy policy for Q(s, a) = X(s, a)ᵀw. A tie goes to a₁.

    Args:
        weights: (w₁, w₂), shape (2,).
        epsilon: The probability ε of an action drawn at random, from 0 to 1.

    Returns:
        The probability p₂ of action a₂: 1 − ε/2 if w₁ < w₂, and else ε/2.

    Raises:
        ValueError: when `weights` is not two finite numbers, or `epsilon` is outside [0, 1].

    Examples:
        >>> round(epsilon_greedy([-43, -42], epsilon=0.1), 2)
        0.95
    """
    epsilon = validate_float("epsilon", epsilon, minimum=0, maximum=1)
    greedy = (FEATURES[START] @ validate_array("weights", weights, (2,))).argmax()
    return float(epsilon / 2 + (1 - epsilon) * (greedy == 1))


@dataclass(frozen=True, eq=False)
class QLearning:
    """The history of a run of `q_learning`.

    Attributes:
        weights: (w₁, w₂) after each episode, shape (episodes, 2).
        returns: Each episode's return, which is minus its length, shape (episodes,).

    Examples:
        >>> q_learning(100).weights.shape
        (100, 2)
    """

    weights: Floats
    returns: Floats


def q_learning(
    episodes: int,
    *,
    epsilon: float = 0.1,
    step_size: float = 0.05,
    decay: float = 0.005,
    weights: ArrayLike = (0, 0),
    seed: int | Generator = 0,
) -> QLearning:
    """Run ε-greedy Q-learning of Q(s, a) = X(s, a)ᵀw on the corridor, at γ = 1.

    Args:
        episodes: How many episodes to learn from, at most 10⁷.
        epsilon: The probability ε of an action drawn at random, from 0.001 to 1.
        step_size: The first episode's step size α, from 0 to 1.
        decay: Episode n has α = `step_size / (1 + decay * n)`, so 0 keeps α constant.
        weights: The initial (w₁, w₂), shape (2,).
        seed: A seed, or a NumPy generator.

    Returns:
        A `QLearning`, with the `weights` after each episode and the episodes' `returns`.

    Raises:
        ValueError: when an argument is outside its range.

    Examples:
        >>> w1, w2 = q_learning(20_000).weights[-1]  # near (−43, −42)
        >>> bool(w1 < w2)
        True
    """
    episodes = validate_integer("episodes", episodes, maximum=MAX_EPISODES)
    epsilon = validate_float("epsilon", epsilon, minimum=MIN_EPSILON, maximum=1)
    step_size = validate_float("step_size", step_size, minimum=0, maximum=1)
    step_sizes = step_size / (1 + validate_float("decay", decay, minimum=0) * np.arange(episodes))
    w = validate_array("weights", weights, (2,))
    if not isinstance(seed, Generator):
        seed = np.random.default_rng(validate_integer("seed", seed, minimum=0))
    result = QLearning(np.empty((episodes, 2)), np.empty(episodes))
    for start in range(0, episodes, _BLOCK_SIZE):
        block = slice(start, start + _BLOCK_SIZE)
        weights, returns = result.weights[block], result.returns[block]
        with defer_interrupts():
            _run_episodes(w, epsilon, step_sizes[block], seed, weights, returns)
    return result


@compiled
def _run_episodes(
    w: Floats, epsilon: float, step_sizes: Floats, rng: Generator, weights: Floats, returns: Floats
) -> None:
    for n in range(len(step_sizes)):
        returns[n] = q_learning_episode(w, step_sizes[n], epsilon, rng)
        weights[n, 0], weights[n, 1] = w[0], w[1]
