"""The default settings find the optimum, for any units, bounds and episode lengths."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from scipy import sparse

from pg_lecture import mdp
from pg_lecture.control import LQ, CartPole
from pg_lecture.gradients import Run, default_recipe, train, train_many

from .confidence import SEEDS, compute_median_lower_bound, compute_median_upper_bound


@pytest.mark.parametrize("difference", [0.1, 0.003])
def test_train_lq_with_nearly_collinear_inputs_reaches_the_optimum(difference):
    system = LQ([[0.8, 0.1], [0, 0.4]], [[1, 1], [1, 1 + difference]], np.eye(2), 1e-6 * np.eye(2))
    gains = [run.policy.gain for run in train_many(system, seeds=SEEDS)]
    assert compute_median_upper_bound([system.gain_error(gain) for gain in gains]) < 0.1
    costs = [system.average_cost(gain) for gain in gains]
    assert compute_median_upper_bound(costs) < 1.01 * system.average_cost()


def assert_learns_action(model, action):
    """With too short a horizon, the probability of `action` in state 0 stays at or below 1/2."""
    runs = train_many(model, seeds=SEEDS, episodes=800)
    assert compute_median_lower_bound([run.policy.probabilities(0)[action] for run in runs]) > 0.8


def create_delayed_reward_mdp(immediate_reward, step_reward, steps, final_reward=0.0, discount=1):
    """Action 0 terminates at once. Action 1 starts a geometric number of rewarded steps."""
    P = np.zeros((4, 2, 4))
    P[0, 0, 3] = P[0, 1, 1] = P[2, :, 3] = P[3, :, 3] = 1
    P[1, :, 1], P[1, :, 2] = 1 - 1 / steps, 1 / steps
    rewards = [[immediate_reward, 0], [step_reward] * 2, [final_reward] * 2, [0, 0]]
    return mdp.MDP(P, rewards, [1, 0, 0, 0], discount, terminal=[3])


@pytest.mark.parametrize(
    ("model", "optimal_action"),
    [
        (create_delayed_reward_mdp(1500, 1, 3000), 1),
        (create_delayed_reward_mdp(-1500, -1, 3000), 0),
        (create_delayed_reward_mdp(0.7, 0, 3000, final_reward=1), 1),
        pytest.param(
            create_delayed_reward_mdp(11_000, 1, 30_000, discount=0.99999),
            1,
            marks=pytest.mark.slow,
        ),
    ],
)
def test_train_mdp_with_long_episodes_learns_the_optimal_action(model, optimal_action):
    assert_learns_action(model, optimal_action)


def test_train_mdp_with_a_cost_after_the_default_horizon_avoids_it():
    """Action 0 ends at once. Action 1 enters a chain of 1,500 states, and its last step costs 1."""
    next_states = np.minimum(np.arange(1501) + 1, 1500).repeat(2)
    next_states[0] = 1500
    rewards = np.outer(np.arange(1501) == 1499, [-1, -1])
    transitions = sparse.eye_array(1501, format="csr")[next_states]
    model = mdp.MDP(transitions, rewards, np.arange(1501) == 0, 1, terminal=[1500])
    assert_learns_action(model, 0)


def test_default_recipe_for_a_mixing_chain_with_discount_near_one_caps_the_horizon():
    assert default_recipe(mdp.garnet(20, 2, 3, 1 - 1e-8, 0)).horizon == 10_000


def test_train_with_an_explicit_discount_adapts_the_horizon():
    assert train(mdp.garnet(3, 2, 2, 0.5, 0), discount=0.99, episodes=1).recipe.horizon >= 700


def test_default_recipe_for_an_unbounded_return_uses_the_default_horizon():
    assert default_recipe(mdp.garnet(3, 2, 2, 1, 0)).horizon == 1000


def test_default_recipe_with_a_horizon_above_the_limit_raises():
    with pytest.raises(ValueError, match="the limit of 1,000,000 steps"):
        default_recipe(create_delayed_reward_mdp(0, 1, 1e8))


class SteeringEnv(gymnasium.Env):
    """Six steps to move x from [−1, 1] to 0.5, with actions on the scale `unit`."""

    def __init__(self, unit=1, observation_bound=np.inf, action_bound=np.inf):
        self.observation_space = spaces.Box(-observation_bound, observation_bound, (1,), float)
        self.action_space, self.unit = spaces.Box(-action_bound, action_bound, (1,), float), unit

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.t = self.np_random.uniform(-1, 1, 1), 0
        return self.x, {}

    def step(self, action):
        self.x, self.t = self.x + action / self.unit, self.t + 1
        return self.x, 5 - (self.x[0] - 0.5) ** 2, self.t == 6, False, {}


@pytest.mark.parametrize(
    "env",
    [
        SteeringEnv(observation_bound=1e5),
        SteeringEnv(action_bound=1e4),
        SteeringEnv(unit=1e-4),
        SteeringEnv(unit=1e3),
    ],
    ids=["loose observations", "loose actions", "small unit", "large unit"],
)
def test_train_gymnasium_with_loose_bounds_or_extreme_units_reduces_the_cost(env):
    initial_states, costs = np.linspace(-1, 1, 21)[:, None], np.zeros(len(SEEDS))
    for index, run in enumerate(train_many(env, seeds=SEEDS)):
        x = initial_states
        for _ in range(6):
            x = x + run.policy.mean(x) / env.unit
            costs[index] += np.mean((x - 0.5) ** 2)
    zero_action_cost = 6 * np.mean((initial_states - 0.5) ** 2)
    assert compute_median_upper_bound(costs) < zero_action_cost / 4


class DelayedRewardEnv(gymnasium.Env):
    """Terminates with reward 1 after 2,500 steps, and declares no time limit."""

    observation_space = action_space = spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.t = 0
        return 0, {}

    def step(self, action):
        self.t += 1
        return 0, self.t == 2500, self.t == 2500, False, {}


def test_train_gymnasium_without_a_time_limit_runs_to_termination():
    assert train(DelayedRewardEnv(), episodes=1).returns.tolist() == [1]


@pytest.mark.parametrize("threshold", [200.0, 0.1, -1 / 3])
def test_solved_after_with_a_mean_equal_to_the_threshold_counts_as_solved(threshold):
    returns = np.append(np.full(30, threshold - 1), np.full(300, threshold))
    run = Run(None, returns, returns, None, None, None, None, default_recipe(CartPole()), False)
    assert run.solved_after(threshold) == 130
    assert run.solved_after(threshold + 1e-6) == np.inf
