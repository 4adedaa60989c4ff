"""The interfaces that the training loop calls. An implementation is a struct or a Python object.

`s` and `a` are an episode's state and action buffers, with one row for each step.
"""

from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pg_lecture.validation import Floats

type Indices = NDArray[np.uint32]  # unsigned, so Numba omits its check for negative indices
type Buffer = NDArray  # integers of shape (steps,), or floats of shape (steps, dimension)
type StepResult = tuple[float, bool, bool]  # reward, terminated, truncated


class Environment(Protocol):
    def reset(self, s: Buffer, rng: Generator, /) -> bool:
        """Sample s[0], and return whether it is terminal."""

    def step(self, s: Buffer, a: Buffer, t: int, rng: Generator, /) -> StepResult:
        """Sample s[t + 1], given s[t] and a[t]."""


class Actor(Protocol):
    def sample_action(self, s: Buffer, a: Buffer, t: int, rng: Generator) -> None:
        """Compute π(·|s[t]), and sample a[t] from it."""


class Agent(Actor, Protocol):
    def set_parameters(self, θ: Floats) -> None: ...
    def compute_distribution(self, s: Buffer, t: int) -> None: ...
    def add_scores(self, ĝ: Floats, s: Buffer, a: Buffer, w: Floats) -> None:
        """Add Σₜ w[t] ∇log π(a[t]|s[t]) to ĝ. Each π(·|s[t]) must have just been computed."""


class Layers(Protocol):
    def set_parameters(self, θ: Floats) -> None: ...
    def forward(self, s: Floats, t: int, out: Floats) -> None:
        """Set out = f(s[t])."""

    def backward(self, ĝ: Floats, s: Floats, errors: Floats, T: int) -> None:
        """Add Σₜ errors[t]ᵀ ∂f(s[t])/∂θ to ĝ, after T calls of `forward`."""
