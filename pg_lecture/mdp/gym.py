"""Conversion of Gymnasium's tabular environments to MDPs."""

import operator
from typing import Any

import numpy as np
from scipy import sparse

from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats, validate_array

# Gymnasium's wrappers that only check, record, render, truncate or reset an episode.
_TRANSPARENT_WRAPPERS = {
    "Autoreset",
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
    "Wrapper",
}


def from_gymnasium(env: Any, discount: float = 0.99) -> MDP:
    """Build an MDP from the table `P` of an environment such as FrozenLake, CliffWalking or Taxi.

    States keep their indices, and those entered with `terminated` are terminal. If a state can be
    entered both with and without it, as in Taxi, one terminal state is appended instead.
    A time limit is truncation, and so is no part of the MDP.

    Args:
        env: A Gymnasium environment with `P` and `initial_state_distrib`. It may have the Gymnasium
            wrappers that only check, record, render, limit the time or reset automatically.
        discount: γ, from 0 to 1.

    Returns:
        An `MDP` with sparse transitions.

    Raises:
        ValueError: when `env` has no valid table, or when a wrapper or a subclass of a built-in
            environment overrides `step` or `reset`, since `P` would not show its changes.

    Examples:
        >>> import gymnasium
        >>> from_gymnasium(gymnasium.make("FrozenLake-v1"), discount=1)
        MDP(16 states, 4 actions, discount 1.0, 5 terminal)
    """
    base_env = _unwrap_environment(env)
    n_states, n_actions = len(base_env.P), len(base_env.P[0])
    initial = validate_array("initial_state_distrib", base_env.initial_state_distrib, (n_states,))
    pairs, probs, targets, rewards, terminated = _flatten_table(base_env.P, n_states, n_actions).T
    pairs, targets, terminated = pairs.astype(int), targets.astype(int), terminated > 0

    terminal = np.zeros(n_states, dtype=bool)
    terminal[targets[terminated]] = True
    continues = ~terminated & ~terminal[pairs // n_actions]
    if terminal[targets[continues]].any() or initial[terminal].any():
        targets[terminated] = n_states
        initial, terminal = np.append(initial, 0), np.arange(n_states + 1) == n_states
        n_states += 1
    n_pairs = n_states * n_actions
    transitions = sparse.coo_array((probs, (pairs, targets)), shape=(n_pairs, n_states))
    mean_rewards = np.bincount(pairs, probs * rewards, n_pairs).reshape(n_states, n_actions)
    return MDP(transitions, mean_rewards, initial, discount, terminal)


def _unwrap_environment(env: Any) -> Any:
    """Return `env.unwrapped`, or raise a ValueError if its table `P` may not describe `env`."""
    base_env = getattr(env, "unwrapped", env)
    if not (len(getattr(base_env, "P", ())) and hasattr(base_env, "initial_state_distrib")):
        raise ValueError(
            f"{type(base_env).__name__} is not a tabular environment, which has P and "
            "initial_state_distrib, like gymnasium.make('FrozenLake-v1')"
        )
    if getattr(base_env, "fickle_passenger", False):
        raise ValueError("Taxi's table P does not model fickle_passenger=True")
    is_built_in = any(cls.__module__.startswith("gymnasium.envs") for cls in type(base_env).__mro__)
    if is_built_in and (method := _find_overridden_method(base_env)):
        raise ValueError(
            f"{type(base_env).__name__} overrides Gymnasium's {method}(), so its table P may "
            "describe another problem; pass the transitions to mdp.MDP instead"
        )
    while env is not base_env:
        if method := _find_overridden_method(env):
            raise ValueError(
                f"the wrapper {type(env).__name__} has its own {method}(), which may change "
                "states, actions or rewards in a way that the table P does not show; "
                "pass env.unwrapped to solve the environment without it"
            )
        env = getattr(env, "env", base_env)
    return base_env


def _find_overridden_method(env: Any) -> str | None:
    """Return "step" or "reset" if that method of `env` may deviate from the table `P`."""
    for method in ("step", "reset"):
        function = getattr(env, method, None)
        module = getattr(function, "__module__", "")
        class_name = getattr(function, "__qualname__", "").partition(".")[0]
        is_transparent = module.startswith("gymnasium.") and class_name in _TRANSPARENT_WRAPPERS
        if not (is_transparent or module.startswith("gymnasium.envs.")):
            return method
    return None


def _flatten_table(table: Any, n_states: int, n_actions: int) -> Floats:
    """Return one row (s·A + a, probability, next state, reward, terminated) per outcome."""
    rows = []
    for state in range(n_states):
        try:
            if len(table[state]) != n_actions:
                raise LookupError
            for action in range(n_actions):
                for prob, target, reward, terminated in table[state][action]:
                    if not 0 <= operator.index(target) < n_states:
                        raise LookupError
                    if prob:
                        rows.append((state * n_actions + action, prob, target, reward, terminated))
        except LookupError, TypeError, ValueError:
            raise ValueError(
                f"P[{state}] must give each of {n_actions} actions a list of (probability, "
                f"next state below {n_states}, reward, terminated)"
            ) from None
    return validate_array("P", rows, (None, 5))
