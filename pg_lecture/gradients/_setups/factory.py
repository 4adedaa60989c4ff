"""The setup for CartPole, and the selection of a `Setup` for the argument `env`."""

from numpy.random import Generator

from pg_lecture.control.cartpole import CartPole
from pg_lecture.control.lq import LQ
from pg_lecture.gradients._compiled.environments import CartPoleEnvironment
from pg_lecture.gradients._setups.lq import LQSetup
from pg_lecture.gradients._setups.mdp import MDPSetup
from pg_lecture.gradients._setups.setup import Setup, create_network_recipe
from pg_lecture.gradients.functions import Network
from pg_lecture.gradients.policies import Categorical
from pg_lecture.gradients.recipe import MAX_HORIZON, Recipe
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import validate_integer
lazy from pg_lecture.gradients._setups.gym import GymSetup

CARTPOLE_STATE_SCALE = (1.0, 1.0, 0.1, 1.0)


class CartPoleSetup(Setup):
    n_states, n_actions, policy_classes, compiled_env = 4, 2, (Categorical,), CartPoleEnvironment()
    time_limit: int

    def __init__(self, cartpole: CartPole) -> None:
        self.time_limit = cartpole.horizon

    def create_default_policy(self, rng: Generator) -> Categorical:
        return Categorical(Network(4, 2, scale=CARTPOLE_STATE_SCALE, output_scale=0, seed=rng))

    def create_recipe(self, policy: Categorical) -> Recipe:
        return create_network_recipe(policy, self.time_limit)


def create_setup(env: object, horizon: int | None = None, discount: float | None = None) -> Setup:
    """Return the setup for `env`. Its defaults depend on `horizon` and `discount`, if passed."""
    if horizon is not None:
        horizon = validate_integer("horizon", horizon, maximum=MAX_HORIZON)
    if isinstance(env, MDP):
        return MDPSetup(env, horizon, discount)
    if isinstance(env, CartPole):
        return CartPoleSetup(env)
    if isinstance(env, LQ):
        return LQSetup(env)
    if hasattr(env, "observation_space") and hasattr(env, "action_space"):
        return GymSetup(env, horizon)
    raise ValueError(
        f"env must be an MDP, a CartPole, an LQ system or a Gymnasium environment, not {env!r}"
    )
