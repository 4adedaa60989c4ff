"""Preallocated buffers for the current episode and for the log of a run."""

import math
from typing import NamedTuple

import numpy as np

from pg_lecture.gradients._compiled.jit import compile_inline, compile_struct
from pg_lecture.gradients._compiled.protocols import Buffer
from pg_lecture.gradients.episode import fill_returns
from pg_lecture.mdp.model import Mask
from pg_lecture.validation import Floats, Integers

HISTORY_SIZE = 2**15  # approximate number of entries in `Log.history`
EPISODES, ROWS, UPDATES_SINCE_ROW = range(3)  # indices into `Log.counts`

compile_inline(fill_returns)


class DivergenceError(ArithmeticError):
    """A value has overflowed, or is NaN."""


@compile_struct
class Trajectory(NamedTuple):
    """Each episode overwrites the first T entries of these arrays, and T + 1 of `states`."""

    states: Buffer
    actions: Buffer
    rewards: Floats
    returns: Floats
    discount: float

    def compute_returns(self, T: int, tail_return: float) -> None:
        fill_returns(self.returns[:T], self.rewards, self.discount, tail_return)


@compile_inline
def sum_range(values: Floats, start: int, stop: int) -> float:
    result = 0.0
    for t in range(start, stop):
        result += values[t]
    return result


@compile_struct
class Log(NamedTuple):
    returns: Floats  # by episode, as are the next three
    discounted_returns: Floats  # the same array if γ = 1
    lengths: Integers
    truncated: Mask
    history: Floats  # θ at the start, and after every `stride` updates
    stride: int
    counts: Integers

    def add_episode(self, n: int, τ: Trajectory, T: int, truncated: bool) -> None:
        self.lengths[n], self.truncated[n] = T, truncated
        self.discounted_returns[n] = τ.returns[0] if T > 0 else 0.0
        if τ.discount < 1:
            self.returns[n] = sum_range(τ.rewards, 0, T)
        if not abs(self.returns[n]) < math.inf:
            raise DivergenceError
        self.counts[EPISODES] = n + 1

    def add_update(self, θ: Floats) -> None:
        counts = self.counts
        counts[UPDATES_SINCE_ROW] += 1
        if counts[UPDATES_SINCE_ROW] == self.stride:
            for k in range(len(θ)):
                self.history[counts[ROWS], k] = θ[k]
            counts[ROWS] += 1
            counts[UPDATES_SINCE_ROW] = 0


def create_log(θ: Floats, episodes: int, updates: int, discount: float) -> Log:
    stride = math.ceil(updates * len(θ) / HISTORY_SIZE)
    history = np.empty((1 + updates // stride, len(θ)))
    history[0] = θ
    returns = np.empty(episodes)
    discounted_returns = np.empty(episodes) if discount < 1 else returns
    lengths, truncated = np.empty(episodes, np.int64), np.empty(episodes, bool)
    counts = np.array([0, 1, 0])
    return Log(returns, discounted_returns, lengths, truncated, history, stride, counts)
