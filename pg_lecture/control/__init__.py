"""The slides' two control tasks: the cart-pole, and linear systems with a quadratic cost."""

from pg_lecture.control.cartpole import CartPole
from pg_lecture.control.lq import LQ

__all__ = ["LQ", "CartPole"]
