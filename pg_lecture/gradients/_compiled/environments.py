"""The built-in environments as structs, which implement the protocol `Environment`."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pg_lecture.control import cartpole
from pg_lecture.gradients._compiled.jit import compile_inline, compile_struct
from pg_lecture.gradients._compiled.protocols import Buffer, Environment, Indices, StepResult
from pg_lecture.mdp.model import MDP, Mask
from pg_lecture.validation import Floats, Integers


@compile_struct
class TabularEnvironment(NamedTuple):
    """CSR arrays: row s·A + a is P(·|s, a), and the last row is the initial distribution."""

    row_offsets: Indices
    successors: Indices
    cumulative: Floats  # the sum of the probabilities of all earlier entries
    rewards: Floats
    terminal: Mask

    def reset(self, s: Indices, rng: Generator) -> bool:
        s[0] = _sample_state(self, self.rewards.size, rng)
        return self.terminal[s[0]]

    def step(self, s: Indices, a: Indices, t: int, rng: Generator) -> StepResult:
        state, action = s[t], a[t]
        next_state = s[t + 1] = _sample_state(self, state * self.rewards.shape[1] + action, rng)
        return self.rewards[state, action], self.terminal[next_state], False


@compile_inline
def _sample_state(env: TabularEnvironment, row: int, rng: Generator) -> int:
    """Sample a state from the distribution in `row`, by binary search."""
    low = np.int64(env.row_offsets[np.uint32(row)])
    high = np.int64(env.row_offsets[np.uint32(row + 1)])
    if high - low > 1:
        lower, upper = env.cumulative[low], env.cumulative[high]
        target = lower + rng.random() * (upper - lower)
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if target >= env.cumulative[middle] else (low, middle)
    return env.successors[np.uint32(low)]


def create_tabular_environment(model: MDP) -> TabularEnvironment:
    matrix, initial_states = model.transitions, np.flatnonzero(model.initial)
    return TabularEnvironment(
        np.concatenate([matrix.indptr, [matrix.nnz + len(initial_states)]]).astype(np.uint32),
        np.concatenate([matrix.indices, initial_states]).astype(np.uint32),
        np.concatenate([[0], matrix.data, model.initial[initial_states]]).cumsum(),
        model.rewards,
        model.terminal,
    )


@compile_struct
class CartPoleEnvironment(NamedTuple):
    def reset(self, s: Floats, rng: Generator) -> bool:
        for j in range(4):
            s[0, j] = cartpole.MAX_INITIAL_OFFSET * (2 * rng.random() - 1)
        return False

    def step(self, s: Floats, a: Integers, t: int, rng: Generator) -> StepResult:
        force = cartpole.FORCE_MAGNITUDE * (2 * a[t] - 1)
        next_state = cartpole.compute_next_state(s[t, 0], s[t, 1], s[t, 2], s[t, 3], force)
        for j in range(4):
            s[t + 1, j] = next_state[j]
        return 1.0, cartpole.is_terminal(next_state[0], next_state[2]), False


@compile_struct
class LinearEnvironment(NamedTuple):
    A: Floats
    B: Floats
    Q: Floats
    R: Floats
    noise: float
    start: Floats

    def reset(self, s: Floats, rng: Generator) -> bool:
        for j in range(len(self.start)):
            s[0, j] = self.start[j]
        return False

    def step(self, s: Floats, a: Floats, t: int, rng: Generator) -> StepResult:
        x, u, cost = s[t], a[t], 0.0
        for i in range(len(x)):
            disturbance = self.noise * rng.standard_normal()
            s[t + 1, i] = disturbance + (dot_row(self.A, i, x) + dot_row(self.B, i, u))
            cost += x[i] * dot_row(self.Q, i, x)
        for i in range(len(u)):
            cost += u[i] * dot_row(self.R, i, u)
        return -cost, False, False


@compile_inline
def dot_row(matrix: Floats, i: int, vector: Floats) -> float:
    """Return (matrix @ vector)[i]."""
    result = 0.0
    for j in range(len(vector)):
        result += matrix[i, j] * vector[j]
    return result


@compile_struct
class RestartWrapper(NamedTuple):
    """A wrapper that truncates after each step with probability 1 − γ, so states follow d_π."""

    env: Environment
    discount: float

    def reset(self, s: Buffer, rng: Generator) -> bool:
        return self.env.reset(s, rng)

    def step(self, s: Buffer, a: Buffer, t: int, rng: Generator) -> StepResult:
        reward, terminated, truncated = self.env.step(s, a, t, rng)
        return reward, terminated, truncated or rng.random() >= self.discount


@compile_struct
class GroupWrapper(NamedTuple):
    """A wrapper that starts each `size` consecutive episodes from the same state."""

    env: Environment
    size: int
    episode_count: Integers  # shape (1,)
    starts_terminal: Mask  # shape (1,)

    def reset(self, s: Buffer, rng: Generator) -> bool:
        if self.episode_count[0] % self.size == 0:  # else s[0] still holds the group's first state
            self.starts_terminal[0] = self.env.reset(s, rng)
        self.episode_count[0] += 1
        return self.starts_terminal[0]

    def step(self, s: Buffer, a: Buffer, t: int, rng: Generator) -> StepResult:
        return self.env.step(s, a, t, rng)
