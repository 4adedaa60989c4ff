"""Random MDPs for experiments."""

import numpy as np
from scipy import sparse

from pg_lecture.mdp.model import MAX_TRANSITIONS, MDP
from pg_lecture.validation import validate_integer


def garnet(
    states: int, actions: int, successors: int, discount: float, rng: np.random.Generator | int
) -> MDP:
    """Generate a Garnet MDP, in which each action leads to a few distinct random states.

    Their probabilities are uniform on the simplex, rewards are uniform on [0, 1], and the first
    state is uniform. No state is terminal.

    Args:
        states: The number of states, S.
        actions: The number of actions, A.
        successors: How many states each action can lead to, at most S.
        discount: γ, from 0 to 1.
        rng: A NumPy generator, or a seed for one.

    Returns:
        An `MDP` with sparse transitions.

    Raises:
        ValueError: when a count is not positive, `successors` exceeds `states`, `discount` is
            outside [0, 1], or there would be more than 2·10⁸ transitions.

    Examples:
        >>> garnet(states=100, actions=4, successors=3, discount=0.9, rng=0)
        MDP(100 states, 4 actions, discount 0.9, 0 terminal)
    """
    n_pairs = validate_integer("states", states) * validate_integer("actions", actions)
    n_entries = n_pairs * validate_integer("successors", successors, maximum=states)
    validate_integer("states × actions × successors", n_entries, maximum=MAX_TRANSITIONS)
    rng = np.random.default_rng(rng)

    # Floyd's sampling without replacement, for all state-action pairs at once.
    targets = np.empty((n_pairs, successors), dtype=np.int32)
    for column, last in enumerate(range(states - successors, states)):
        draw = rng.integers(last + 1, size=n_pairs)
        is_duplicate = (targets[:, :column] == draw[:, None]).any(axis=1)
        targets[:, column] = np.where(is_duplicate, last, draw)

    probs = rng.dirichlet(np.ones(successors), size=n_pairs)
    indptr = np.arange(0, n_entries + 1, successors, dtype=np.int32)
    transitions = sparse.csr_array(
        (probs.ravel(), targets.ravel(), indptr), shape=(n_pairs, states)
    )
    return MDP(transitions, rng.random((states, actions)), np.full(states, 1 / states), discount)
