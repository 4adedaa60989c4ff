import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_array_equal

from pg_lecture.gradients import Gaussian, Softmax, TrainingWarning, train, train_many

from .confidence import SEEDS, compute_median_lower_bound, compute_median_upper_bound

ONE_UPDATE = {"episodes": 1, "optimizer": "sgd", "step_size": 1, "baseline": None}
UNIT_BOX = spaces.Box(-1, 1, (1,), np.float64)


class ScriptedEnv(gymnasium.Env):
    """Returns a constant observation and the listed rewards, and records the actions."""

    def __init__(self, observations, actions, observation, rewards, ending="terminated"):
        self.observation_space, self.action_space = observations, actions
        self.observation, self.rewards, self.ending = observation, rewards, ending

    def reset(self, seed=None, options=None):
        self.received_actions = []
        return self.observation, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.received_actions.append(action)
        reward, is_done = (
            self.rewards[len(self.received_actions) - 1],
            len(self.received_actions) == len(self.rewards),
        )
        flags = [is_done and self.ending in (name, "both") for name in ("terminated", "truncated")]
        return self.observation, reward(action) if callable(reward) else reward, *flags, {}


def create_discrete_env(rewards, ending="terminated", observation=6):
    observations, actions = spaces.Discrete(2, start=5), spaces.Discrete(2, start=-1)
    return ScriptedEnv(observations, actions, observation, rewards, ending)


@pytest.mark.parametrize(
    ("ending", "settings", "weights"),
    [
        ("terminated", {"discount": 0.5}, [3, 2, 1]),
        ("both", {"discount": 0.5}, [3, 2, 1]),
        ("truncated", {"discount": 0.5}, [3.75, 2.75, 1.75]),  # the tail has 3 a step
        ("truncated", {}, [7, 6, 4]),
        ("terminated", {"estimator": "whole_return"}, [7, 7, 7]),
        ("terminated", {"estimator": "standardised"}, np.array([4, 1, -5]) / 14**0.5 / 3),
    ],
)
def test_train_one_update_for_each_ending_uses_the_expected_weights(ending, settings, weights):
    env = create_discrete_env([1, 2, 4], ending)
    run = train(env, seed=1, **ONE_UPDATE, **settings)
    scores = Softmax.tabular(2, 2).scores()[1, np.add(env.received_actions, 1)]
    assert len(set(env.received_actions)) == 2
    assert_allclose(run.policy.parameters, weights @ scores)
    assert (run.returns[0], run.lengths[0], run.truncated[0]) == (7, 3, ending == "truncated")


def test_train_with_adam_matches_the_published_rule():
    actions, theta, mean, square = [], 0, 0, 0
    env = ScriptedEnv(
        UNIT_BOX,
        spaces.Box(-np.inf, np.inf, (1,), float),
        [1.0],
        [lambda a: actions.append(a[0]) or 2],
    )
    run = train(env, Gaussian([0], 1), episodes=20, horizon=1, step_size=0.1, baseline=None)
    for k, action in enumerate(actions, start=1):
        g = 2 * (action - theta)
        mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g**2
        theta += 0.1 * mean / (1 - 0.9**k) / np.sqrt(square / (1 - 0.999**k))
    assert run.policy.gain.item() == pytest.approx(theta)


def test_train_with_a_bounded_action_scores_the_unclipped_sample():
    """The reward is constant, so the true gradient is 0. Scoring the clipped action gives −4."""
    env = ScriptedEnv(UNIT_BOX, UNIT_BOX, [1.0], [1])
    run = train(env, Gaussian([5], 1), **ONE_UPDATE | {"episodes": 400, "batch": 400})
    assert env.received_actions == [1]
    assert 0 < abs(run.policy.gain.item() - 5) < 4 / 400**0.5


def test_train_with_nan_from_the_environment_diverges():
    for env in (
        ScriptedEnv(UNIT_BOX, UNIT_BOX, [np.nan], [1]),
        ScriptedEnv(UNIT_BOX, UNIT_BOX, [1.0], [np.nan]),
    ):
        with pytest.warns(TrainingWarning, match="the run diverged"):
            assert train(env, Gaussian([1], 1)).policy.gain.item() == 1


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (create_discrete_env([1], observation=7), "observation 7 is not in"),
        (ScriptedEnv(UNIT_BOX, UNIT_BOX, [1.0, 2.0], [1]), "has 2 entries"),
        (create_discrete_env([None]), "a reward must be a real scalar"),
        (ScriptedEnv(UNIT_BOX, spaces.MultiBinary(2), [1.0], [1]), "Discrete or Box"),
        (ScriptedEnv(spaces.Sequence(UNIT_BOX), UNIT_BOX, [], [1]), "fixed size"),
        (gymnasium.make_vec("CartPole-v1", 2), "single environment"),
    ],
)
def test_train_with_an_invalid_environment_names_the_cause(env, message):
    with pytest.raises(ValueError, match=message):
        train(env)


def test_train_with_a_time_limit_wrapper_uses_its_limit():
    run = train(gymnasium.wrappers.TimeLimit(create_discrete_env([1] * 2000), 1500), episodes=1)
    assert (run.lengths[0], run.truncated[0]) == (1500, True)


class ThresholdEnv(gymnasium.Env):
    """The reward is 1 if the action says whether an unbounded observation is above its mean."""

    observation_space, action_space = spaces.Box(-np.inf, np.inf, (1,), float), spaces.Discrete(2)

    def __init__(self, mean, spread):
        self.mean, self.spread = mean, spread

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.observation = self.np_random.normal(self.mean, self.spread, 1)
        return self.observation, {}

    def step(self, action):
        return self.observation, action == (self.observation[0] > self.mean), True, False, {}


@pytest.mark.slow
@pytest.mark.parametrize(("mean", "spread"), [(0, 1e-3), (300, 10), (1e8, 1e7)])
def test_train_with_unbounded_observations_of_any_scale_learns_the_threshold(mean, spread):
    accuracies = train_many(ThresholdEnv(mean, spread), seeds=SEEDS).returns[:, -200:].mean(axis=1)
    assert compute_median_lower_bound(accuracies) > 0.85


def test_train_many_with_a_repeated_seed_repeats_the_environment():
    first, other, repeated = train_many(
        gymnasium.make("FrozenLake-v1"), seeds=[0, 1, 0], episodes=50
    )
    assert_array_equal(first.lengths, repeated.lengths)
    assert (first.lengths != other.lengths).any()


@pytest.mark.slow
def test_train_with_default_settings_solves_gymnasium_cartpole():
    env = gymnasium.make("CartPole-v1", max_episode_steps=200)
    runs = train_many(env, seeds=SEEDS, episodes=400)
    assert compute_median_upper_bound([run.solved_after(195) for run in runs]) <= 400


@pytest.mark.slow
@pytest.mark.parametrize(
    ("observations", "observation"),
    [(spaces.Discrete(3), 1), (spaces.Box(0, 255, (2, 2), np.uint8), np.full((2, 2), 200))],
)
def test_train_with_an_action_box_of_any_scale_finds_the_target(observations, observation):
    box = spaces.Box(np.float32([[1e6, -0.01]]), np.float32([[3e6, 0.01]]))
    target, half_width = np.array([[2.3e6, -0.003]]), np.array([1e6, 0.01])
    env = ScriptedEnv(
        observations, box, observation, [lambda a: -np.sum(((a - target) / half_width) ** 2)]
    )
    runs = train_many(env, seeds=SEEDS, episodes=8000, batch=8, anneal=True)
    state = spaces.flatten(observations, observation)
    errors = [abs((run.policy.mean(state) - target) / half_width).max() for run in runs]
    # Clipping limits the cost of the largest samples, which moves the optimal mean outwards.
    assert compute_median_upper_bound(errors) < 1 / 5
