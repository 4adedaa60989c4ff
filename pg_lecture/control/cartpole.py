"""The cart-pole, with the constants and the Euler step of Gymnasium's CartPole, in SI units."""

import math
from dataclasses import dataclass

from pg_lecture.compiled import compiled
from pg_lecture.validation import validate_integer

GRAVITY = 9.8
POLE_MASS, TOTAL_MASS = 0.1, 1.1
HALF_LENGTH = 0.5
TIME_STEP = 0.02

FORCE_MAGNITUDE = 10.0  # in the discrete task: to the left for action 0, to the right for action 1
MAX_INITIAL_OFFSET = 0.05  # each coordinate starts uniformly within this distance of 0
POSITION_LIMIT, ANGLE_LIMIT = 2.4, math.radians(12)


@dataclass(frozen=True)
class CartPole:
    """The task of balancing a pole on a cart: push left (action 0) or right (1), for 1 per step.

    A state is (position in m, velocity in m/s, angle in radians, its rate in radians/s). An episode
    ends when the pole leans by more than 12° or the cart is more than 2.4 m from the middle.

    Args:
        horizon: The number of steps, of 0.02 s each, after which an episode is truncated.

    Raises:
        ValueError: when `horizon` is not a positive integer.

    Examples:
        >>> CartPole(horizon=500)
        CartPole(horizon=500)
    """

    horizon: int = 200

    def __post_init__(self) -> None:
        validate_integer("horizon", self.horizon)


@compiled
def compute_next_state(
    position: float, velocity: float, angle: float, rate: float, force: float
) -> tuple[float, float, float, float]:
    """Return the state one Euler step later, under a horizontal `force` on the cart."""
    sin, cos = math.sin(angle), math.cos(angle)
    moment = POLE_MASS * HALF_LENGTH
    base_acceleration = (force + moment * (rate * rate) * sin) / TOTAL_MASS
    inertia = HALF_LENGTH * (4 / 3 - POLE_MASS * (cos * cos) / TOTAL_MASS)
    angular_acceleration = (GRAVITY * sin - cos * base_acceleration) / inertia
    acceleration = base_acceleration - moment * angular_acceleration * cos / TOTAL_MASS
    return (
        position + TIME_STEP * velocity,
        velocity + TIME_STEP * acceleration,
        angle + TIME_STEP * rate,
        rate + TIME_STEP * angular_acceleration,
    )


@compiled
def is_terminal(position: float, angle: float) -> bool:
    return abs(position) > POSITION_LIMIT or abs(angle) > ANGLE_LIMIT
