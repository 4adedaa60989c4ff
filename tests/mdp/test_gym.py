from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map

from pg_lecture import mdp

TAXI = next(name for name in gym.registry if name.startswith("Taxi"))


@pytest.mark.parametrize(
    ("name", "discount", "optimum", "states"),
    [
        ("FrozenLake-v1", 1, pytest.approx(14 / 17, rel=1e-12), 16),
        ("FrozenLake-v1", 0.99, pytest.approx(0.542026, abs=5e-7), 16),
        ("FrozenLake8x8-v1", 1, pytest.approx(1, rel=1e-11), 64),
        ("CliffWalking-v1", 1, pytest.approx(-13, rel=1e-12), 48),
    ],
)
def test_from_gymnasium_toy_text_attains_known_optimum(name, discount, optimum, states):
    model = mdp.from_gymnasium(gym.make(name), discount)
    solution = mdp.solve(model)
    assert model.n_states == states
    assert solution.expected_return == optimum
    assert mdp.evaluate(model, solution.policy).expected_return == optimum


def test_from_gymnasium_taxi_rollouts_match_values():
    env = gym.make(TAXI)
    solution = mdp.solve(mdp.from_gymnasium(env, 1))
    for seed in range(20):
        state, _ = env.reset(seed=seed)
        remaining_return, terminated = solution.values[state], False
        while not terminated:
            state, reward, terminated, truncated, _ = env.step(solution.actions[state])
            remaining_return -= reward
            assert not truncated
        assert remaining_return == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize("size", [12, 25, 60])
def test_solve_undiscounted_lake_dominates_discounted_policy(size):
    env = gym.make("FrozenLake-v1", desc=generate_random_map(size, 0.95, seed=0))
    model = mdp.from_gymnasium(env, 1)
    solution = mdp.solve(model)
    assert mdp.evaluate(model, solution.policy).values == pytest.approx(solution.values, abs=1e-11)
    discounted_policy = mdp.solve(mdp.from_gymnasium(env, 1 - 1e-9)).policy
    assert (solution.values >= mdp.evaluate(model, discounted_policy).values - 1e-8).all()


def test_from_gymnasium_ambiguous_terminal_appends_state():
    table = {0: {0: [(0.5, 0, 1, False), (0.5, 0, 1, True)]}}
    model = mdp.from_gymnasium(SimpleNamespace(P=table, initial_state_distrib=[1]), 1)
    assert mdp.solve(model).values.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("make_env", "message"),
    [
        (lambda: gym.make("CartPole-v1"), "not a tabular"),
        (lambda: "FrozenLake-v1", "not a tabular"),
        (lambda: gym.make(TAXI, fickle_passenger=True), "fickle"),
        (lambda: gym.wrappers.TransformReward(gym.make(TAXI), np.sign), "TransformReward"),
        (lambda: SimpleNamespace(P=[[[(1, 5, 0, False)]]], initial_state_distrib=[1]), r"P\[0\]"),
    ],
)
def test_from_gymnasium_missing_or_invalid_table_raises(make_env, message):
    with pytest.raises(ValueError, match=message):
        mdp.from_gymnasium(make_env())


class StepPenalty(gym.Wrapper):
    def step(self, action):
        state, reward, *rest = self.env.step(action)
        return state, reward - 0.01, *rest


class FixedStart(gym.wrappers.RecordEpisodeStatistics):
    def reset(self, **options):
        _, info = super().reset(**options)
        self.unwrapped.s = 14
        return 14, info


def patch_step(env):
    env.step = lambda action: env.env.step(3 - action)
    return env


@pytest.mark.parametrize(
    "wrap",
    [
        StepPenalty,
        FixedStart,
        patch_step,
        lambda env: gym.wrappers.TimeLimit(StepPenalty(env), 10),
        lambda env: gym.wrappers.RepeatAction(env, 2),
        lambda env: gym.wrappers.StickyAction(env, 0.25),
        gym.wrappers.NormalizeReward,
        lambda env: gym.wrappers.TransformObservation(env, lambda s: 15 - s, env.observation_space),
        lambda env: gym.wrappers.TransformAction(env, lambda a: 3 - a, env.action_space),
    ],
)
def test_from_gymnasium_modifying_wrapper_raises(wrap):
    env = wrap(gym.make("FrozenLake-v1"))
    with pytest.raises(ValueError, match=r"wrapper .* env\.unwrapped"):
        mdp.from_gymnasium(env)
    assert mdp.from_gymnasium(env.unwrapped).n_states == 16


def test_from_gymnasium_overridden_step_raises():
    class CostlyLake(FrozenLakeEnv):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, reward - 0.01, *rest

    with pytest.raises(ValueError, match="CostlyLake overrides"):
        mdp.from_gymnasium(CostlyLake())


def test_from_gymnasium_transparent_wrappers_are_accepted():
    class Named(gym.Wrapper):
        title = "my lake"

    env = gym.wrappers.RenderCollection(gym.make("FrozenLake-v1", render_mode="ansi"))
    env = Named(gym.wrappers.RecordEpisodeStatistics(gym.wrappers.Autoreset(env)))
    assert mdp.solve(mdp.from_gymnasium(env, 1)).expected_return == pytest.approx(14 / 17)
