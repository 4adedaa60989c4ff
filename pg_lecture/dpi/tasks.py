"""Continuous control tasks: unknown dynamics, a known quadratic cost, a linear Gaussian policy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.control.lq import LQ
from pg_lecture.validation import (
    Floats,
    validate_array,
    validate_cost_matrix,
    validate_float,
    validate_integer,
)

MAX_DIMENSIONS, MAX_STEPS = 200, 1_000_000


@dataclass(frozen=True)
class Trajectory:
    """One episode of a task, with one row for each of its T steps.

    Attributes:
        states: xₜ, shape (T, n).
        actions: uₜ as sampled, shape (T, m). The score and the cost use these.
        inputs: uₜ as applied, within the task's limits. The fitted model uses these.
        successors: xₜ₊₁, shape (T, n).
        costs: cₜ, shape (horizon,). After a failure, the entries are the failure cost.
    """

    states: Floats
    actions: Floats
    inputs: Floats
    successors: Floats
    costs: Floats


class Task:
    """A system with n states and m inputs, to regulate to the origin at the cost xᵀQx + uᵀRu.

    Args:
        step: `step(x, u, rng)` returns the next state, for x of shape (n,) and u of shape (m,).
        start: `start(rng)` returns an initial state. Both draw any noise from the Generator `rng`.
        Q: The state's cost matrix, shape (n, n), positive semidefinite.
        R: The action's cost matrix, shape (m, m), positive definite.
        horizon: The number of steps per episode, at most 10⁶.
        limits: An episode fails once some |xᵢ| exceeds its limit. A scalar, or shape (n,).
        failure_cost: The cost of each step that remains after a failure.
        action_limits: Each |uᵢ| is clipped to this before `step`. A scalar, or shape (m,).

    Attributes:
        n_states: n.
        n_actions: m.
        steps: The number of environment steps so far, in all episodes.

    Raises:
        ValueError: when an argument is invalid, or n + m exceeds 200.

    Examples:
        >>> task = Task(lambda x, u, rng: x + u, lambda rng: [4], Q=[[1]], R=[[1]], horizon=3)
        >>> task.episode([[-0.5]], sigma=0, rng=np.random.default_rng(0)).costs
        array([20.  ,  5.  ,  1.25])
    """

    def __init__(
        self,
        step: Callable[[Floats, Floats, np.random.Generator], ArrayLike],
        start: Callable[[np.random.Generator], ArrayLike],
        Q: ArrayLike,
        R: ArrayLike,
        horizon: int,
        *,
        limits: ArrayLike = math.inf,
        failure_cost: float = 0.0,
        action_limits: ArrayLike = math.inf,
    ) -> None:
        if not (callable(step) and callable(start)):
            raise ValueError("step and start must be functions: step(x, u, rng) and start(rng)")
        self._step, self._start = step, start
        self.Q = validate_cost_matrix("Q", Q, definite=False)
        self.R = validate_cost_matrix("R", R, definite=True)
        self.n_states, self.n_actions = len(self.Q), len(self.R)
        dimensions = self.n_states + self.n_actions
        validate_integer("the number of states and inputs", dimensions, maximum=MAX_DIMENSIONS)
        self.horizon = validate_integer("horizon", horizon, maximum=MAX_STEPS)
        self.limits = _validate_limits("limits", limits, self.n_states)
        self.action_limits = _validate_limits("action_limits", action_limits, self.n_actions)
        self.failure_cost = validate_float("failure_cost", failure_cost, minimum=0)
        self.steps = 0

    def episode(self, gain: ArrayLike, sigma: float, rng: np.random.Generator) -> Trajectory:
        """Run one episode of u = Kx + σε, with standard normal ε.

        Args:
            gain: K, shape (m, n).
            sigma: σ, the standard deviation of the exploration noise.
            rng: The generator for ε, `start` and `step`.

        Returns:
            A `Trajectory` with `states`, `actions`, `inputs`, `successors` and `costs`.

        Raises:
            ValueError: when `gain` or a state has the wrong shape or is not finite.

        Examples:
            >>> task = linear_task(LQ.slides(), horizon=3)
            >>> task.episode([[0, 0]], sigma=1, rng=np.random.default_rng(0)).states.shape
            (3, 2)
        """
        gain = validate_array("gain", gain, (self.n_actions, self.n_states))
        exploration = sigma * rng.standard_normal((self.horizon, self.n_actions))
        state = validate_array("the state from start", self._start(rng), (self.n_states,))
        with np.errstate(over="ignore", invalid="ignore"):
            path = self._generate_path(state, gain, exploration, rng)
            states = path[:-1]
            actions = states @ gain.T + exploration[: len(states)]
            costs = np.full(self.horizon, self.failure_cost)
            costs[: len(states)] = self._compute_costs(states, actions)
        if not (np.isfinite(path).all() and np.isfinite(costs).all()):
            raise ValueError(
                "a state is NaN or has overflowed: check step, or give limits or a shorter horizon"
            )
        self.steps += len(states)
        return Trajectory(states, actions, self._clip_actions(actions), path[1:], costs)

    def _generate_path(
        self, state: Floats, gain: Floats, exploration: Floats, rng: np.random.Generator
    ) -> Floats:
        """Return the states x₀, …, x_T, up to the horizon or the first failure."""
        path = [state]
        for noise in exploration:
            action = self._clip_actions(gain @ state + noise)
            state = np.array(self._step(state.copy(), action, rng), dtype=float)
            if state.shape != path[0].shape:
                raise ValueError(f"step must return shape {path[0].shape}, not {state.shape}")
            path.append(state)
            if not (abs(state) <= self.limits).all():
                break
        return np.array(path)

    def _compute_costs(self, states: Floats, actions: Floats) -> Floats:
        return np.vecdot(states @ self.Q, states) + np.vecdot(actions @ self.R, actions)

    def _clip_actions(self, actions: Floats) -> Floats:
        return np.minimum(np.maximum(actions, -self.action_limits), self.action_limits)


def linear_task(
    system: LQ,
    horizon: int = 20,
    *,
    limits: ArrayLike = math.inf,
    failure_cost: float = 0.0,
    action_limits: ArrayLike = math.inf,
) -> Task:
    """Create a task from an LQ system, so that a learner sees transitions but not A and B.

    Args:
        system: A `control.LQ`, which defines the dynamics, the initial state, Q and R.
        horizon: The number of steps per episode.
        limits: An episode fails once some |xᵢ| exceeds its limit. A scalar, or shape (n,).
        failure_cost: The cost of each step that remains after a failure.
        action_limits: Each |uᵢ| is clipped to this. A scalar, or shape (m,).

    Returns:
        A `Task`.

    Raises:
        ValueError: when `system` is not a `control.LQ`, or `Task` rejects an argument.

    Examples:
        >>> task = linear_task(LQ.slides())
        >>> task.n_states, task.n_actions, task.horizon
        (2, 1, 20)
    """
    if not isinstance(system, LQ):
        raise ValueError(f"system must be a control.LQ, not {type(system).__name__}")
    task = _LinearTask(
        lambda x, u, rng: system.A @ x + system.B @ u + rng.normal(0, system.noise, len(x)),
        lambda rng: system.start,
        system.Q,
        system.R,
        horizon,
        limits=limits,
        failure_cost=failure_cost,
        action_limits=action_limits,
    )
    task.system = system
    return task


class _LinearTask(Task):
    system: LQ

    def _generate_path(
        self, state: Floats, gain: Floats, exploration: Floats, rng: np.random.Generator
    ) -> Floats:
        """Simulate x′ = (A + BK)x + noise with all noise drawn at once, unless actions clip."""
        if np.isfinite(self.action_limits).any():
            return super()._generate_path(state, gain, exploration, rng)
        system, closed_loop = self.system, self.system.A + self.system.B @ gain
        disturbances = rng.normal(0, system.noise, (self.horizon, self.n_states))
        path = np.vstack([state, exploration @ system.B.T + disturbances])
        for x, next_x in pairwise(path):
            next_x += closed_loop.dot(x)
        failed = ~(abs(path[1:]) <= self.limits).all(axis=1)
        return path[: failed.argmax() + 2] if failed.any() else path


def _validate_limits(name: str, values: ArrayLike, size: int) -> Floats:
    limits = np.array(values, dtype=float)
    if limits.shape not in ((), (size,)) or not (limits > 0).all():
        raise ValueError(f"{name} must be a positive scalar, or positive with shape ({size},)")
    return limits
