"""The cart-pole with a continuous force, and initial states in its nonlinear range."""

import math
from typing import NamedTuple

import numpy as np

from pg_lecture.compiled import compiled
from pg_lecture.control.cartpole import FORCE_MAGNITUDE, POSITION_LIMIT, compute_next_state
from pg_lecture.dpi.tasks import Task
from pg_lecture.gradients._compiled.jit import compile_inline, compile_struct
from pg_lecture.gradients._compiled.protocols import StepResult
from pg_lecture.validation import Floats

HORIZON = 200
START_SPREAD = np.array([0.5, 0.5, 0.3, 0.5])
LIMITS = np.array([POSITION_LIMIT, math.inf, math.radians(45), math.inf])
STATE_COSTS, FORCE_COST = np.array([1, 0.1, 10, 0.1]), 0.01
FAILURE_COST = 12.0  # the stage cost at both the position and the angle limit


class ContinuousCartPole(Task):
    """The `Task` of balancing the pole at the track's centre, with a force of up to ±10 N.

    The state is the cart's position (m) and velocity, and the pole's angle (rad) and angular
    velocity. An episode starts within 17° of upright, and fails past 45° or at the track's end.

    Args:
        horizon: The number of steps per episode, of 0.02 s each.

    Raises:
        ValueError: when `horizon` is not an integer from 1 to 10⁶.

    Examples:
        >>> from pg_lecture import dpi
        >>> dpi.regulate(ContinuousCartPole(), sigma=1.0, iterations=10).stable
        True
    """

    def __init__(self, horizon: int = HORIZON) -> None:
        super().__init__(
            lambda state, action, rng: _compute_next_state(state, action[0]),
            lambda rng: START_SPREAD * rng.uniform(-1, 1, 4),
            Q=np.diag(STATE_COSTS),
            R=[[FORCE_COST]],
            horizon=horizon,
            limits=LIMITS,
            failure_cost=FAILURE_COST,
            action_limits=FORCE_MAGNITUDE,
        )

    def total_cost(self, gain: Floats, starts: Floats) -> float:
        """Sum the cost of u = Kx, without exploration noise, over one episode per initial state.

        Args:
            gain: K, shape (1, 4).
            starts: The initial states, shape (episodes, 4).

        Returns:
            The total cost, including failure costs.

        Examples:
            >>> ContinuousCartPole().total_cost(np.zeros((1, 4)), np.zeros((3, 4)))
            0.0
        """
        path, zero_noise, visited = np.empty((self.horizon + 1, 4)), np.zeros(self.horizon), []
        for start in starts:
            path[0] = start
            visited.append(path[: _simulate_path(path, gain[0], zero_noise)].copy())
        states = np.vstack(visited)
        failure_cost = (len(starts) * self.horizon - len(states)) * self.failure_cost
        return float(self._compute_costs(states, states @ gain.T).sum() + failure_cost)

    def _generate_path(
        self, state: Floats, gain: Floats, exploration: Floats, rng: np.random.Generator
    ) -> Floats:
        path = np.empty((len(exploration) + 1, 4))
        path[0] = state
        return path[: 1 + _simulate_path(path, gain[0], exploration.ravel())]


@compile_struct
class CartPoleEnvironment(NamedTuple):
    """The task as a `gradients` environment. A failing step incurs all remaining failure costs."""

    horizon: int

    def reset(self, s: Floats, rng: np.random.Generator) -> bool:
        for i in range(4):
            s[0, i] = START_SPREAD[i] * (2 * rng.random() - 1)
        return False

    def step(self, s: Floats, a: Floats, t: int, rng: np.random.Generator) -> StepResult:
        cost = FORCE_COST * a[t, 0] ** 2
        for i in range(4):
            cost += STATE_COSTS[i] * s[t, i] ** 2
        if _advance_path(s, t, a[t, 0]):
            return -cost, False, False
        return -cost - FAILURE_COST * (self.horizon - t - 1), True, False


@compile_inline
def _compute_next_state(state: Floats, force: float) -> tuple[float, float, float, float]:
    return compute_next_state(
        state[0], state[1], state[2], state[3], min(max(force, -FORCE_MAGNITUDE), FORCE_MAGNITUDE)
    )


@compile_inline
def _advance_path(path: Floats, t: int, force: float) -> bool:
    """Write `path[t + 1]`, and return whether it is within `LIMITS`."""
    next_state, within_limits = _compute_next_state(path[t], force), True
    for i in range(4):
        path[t + 1, i] = next_state[i]
        within_limits &= abs(next_state[i]) <= LIMITS[i]
    return within_limits


@compiled
def _simulate_path(path: Floats, gain: Floats, exploration: Floats) -> int:
    """Fill `path` from `path[0]` until a failure, and return the number of steps taken."""
    for t in range(len(exploration)):
        force = exploration[t]
        for i in range(4):
            force += gain[i] * path[t, i]
        if not _advance_path(path, t, force):
            return t + 1
    return len(exploration)
