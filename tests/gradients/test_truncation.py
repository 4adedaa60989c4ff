"""With γ < 1, every estimator receives the tail return of a truncated episode."""

import functools

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

from pg_lecture import gradients, mdp
from pg_lecture.control import LQ, CartPole
from pg_lecture.gradients import train

SGD = {"optimizer": "sgd", "step_size": 1, "batch": 1, "baseline": None}
# Every episode is truncated: CartPole takes at least 8 steps to fail.
SETTINGS = SGD | {"step_size": 1e-4, "episodes": 12, "horizon": 5, "discount": 0.8}
ENVIRONMENTS = {
    "mdp": lambda: mdp.garnet(4, 2, 2, 0.8, 0),
    "cartpole": CartPole,
    "lq": LQ.slides,
    "gymnasium discrete": lambda: gymnasium.make("CliffWalking-v1"),
    "gymnasium box": lambda: gymnasium.make("Pendulum-v1", max_episode_steps=3),
}
# The rewards are 1, 2, 4, 4, …, whatever the actions. V = (4, 6, 8) at γ = 1/2.
CHAIN = mdp.MDP(np.eye(3)[[[1, 1], [2, 2], [2, 2]]], [[1, 1], [2, 2], [4, 4]], [1, 0, 0], 0.5)


def assert_same_update(actual, expected):
    """A network sums its scores in single precision, so allow 100 roundings of 10⁻⁷."""
    assert expected.truncated.all()
    actual, expected = (run.history[-1] - run.history[0] for run in (actual, expected))
    assert expected.any()
    assert_allclose(actual, expected, rtol=0, atol=1e-5 * abs(expected).max())


def record_episode(model, **settings):
    episodes = []

    def store_episode(episode):
        episodes.append(episode)
        return np.zeros(episode.scores.shape[1])

    return train(model, estimator=store_episode, episodes=1, **settings), episodes[0]


@pytest.mark.parametrize("env_name", ENVIRONMENTS)
@pytest.mark.parametrize("name", ["reward_to_go", "whole_return", "standardised"])
def test_train_with_a_wrapped_estimator_matches_the_built_in(env_name, name):
    env, built_in = ENVIRONMENTS[env_name](), getattr(gradients, name)
    if (env_name, name) == ("cartpole", "standardised"):
        # Its constant rewards give constant returns, whose standardised values are all 0.
        env = gymnasium.make("Acrobot-v1")
        env = gymnasium.wrappers.TransformReward(env, lambda _: env.unwrapped.state[0])
    expected = train(env, estimator=built_in, **SETTINGS)
    for wrapper in (lambda episode: built_in(episode), functools.partial(built_in, baseline=0)):
        assert_same_update(train(env, estimator=wrapper, **SETTINGS), expected)


def estimate_from_rewards(episode):
    rewards = episode.discount ** np.arange(len(episode)) * episode.rewards
    return np.cumsum(rewards[::-1])[::-1] @ episode.scores


@pytest.mark.parametrize("env_name", ENVIRONMENTS)
@pytest.mark.parametrize("estimator", [estimate_from_rewards, gradients.with_baseline(0)])
def test_train_with_an_equivalent_estimator_matches_reward_to_go(env_name, estimator):
    env = ENVIRONMENTS[env_name]()
    assert_same_update(train(env, estimator=estimator, **SETTINGS), train(env, **SETTINGS))


@pytest.mark.parametrize("env_name", ENVIRONMENTS)
def test_train_with_a_custom_running_baseline_matches_the_built_in(env_name):
    env, means = ENVIRONMENTS[env_name](), np.zeros(SETTINGS["horizon"])
    rates = iter(np.maximum(1 / np.arange(1, 100), 0.1))

    def estimate_with_baseline(episode):
        T, discounts = len(episode), 0.8 ** np.arange(len(episode))
        estimate = gradients.reward_to_go(episode, means[:T])
        returns = np.cumsum((discounts * episode.rewards)[::-1])[::-1] / discounts
        means[:T] += next(rates) * (returns - means[:T])
        return estimate

    expected = train(env, **SETTINGS | {"baseline": "time"})
    assert_same_update(train(env, estimator=estimate_with_baseline, **SETTINGS), expected)


@pytest.mark.parametrize("env", [CHAIN, LQ.slides()], ids=["mdp", "lq"])
def test_train_with_a_grouped_wrapper_matches_a_batch(env):
    """The initial state is fixed, so groups and batches consume the same random numbers."""

    def estimate_group_mean(episodes):
        return np.mean([gradients.reward_to_go(episode) for episode in episodes], axis=0)

    actual = train(env, estimator=estimate_group_mean, group=3, **SETTINGS)
    assert_same_update(actual, train(env, **SETTINGS | {"batch": 3}))


def test_episode_after_truncation_counts_the_tail_return_once():
    run, episode = record_episode(CHAIN, horizon=2)
    assert episode.tail_return == 4  # the second half pays 2 a step, and 2 / (1 − γ) = 4
    assert episode.rewards.tolist() == [1, 2 + 0.5 * 4]
    assert episode.truncated.tolist() == [False, True]
    assert_allclose(episode.next_values, [6, 8 - 4])
    # With the exact critic and deterministic rewards, every temporal-difference error is 0.
    assert_allclose(episode.rewards + 0.5 * episode.next_values, episode.values)
    assert (run.returns[0], run.discounted_returns[0]) == (3, 1 + 0.5 * 4)


def test_episode_with_discount_one_has_no_tail_return():
    _, episode = record_episode(CHAIN, horizon=2, discount=1)
    assert (episode.tail_return, episode.rewards.tolist()) == (0, [1, 2])


def test_episode_that_terminates_at_the_horizon_has_no_tail_return():
    model = mdp.MDP(CHAIN.transitions, [[1, 1], [2, 2], [0, 0]], [1, 0, 0], 0.5, terminal=[2])
    _, episode = record_episode(model, horizon=2)
    assert (episode.tail_return, episode.rewards.tolist()) == (0, [1, 2])


def test_sample_after_truncation_keeps_the_raw_rewards():
    (episode,) = gradients.sample(CHAIN, horizon=2)
    assert (episode.tail_return, episode.rewards.tolist()) == (0, [1, 2])


@pytest.mark.parametrize("estimator", ["reward_to_go", estimate_from_rewards])
def test_train_with_an_overflowing_tail_return_diverges(estimator):
    env = gymnasium.wrappers.TransformReward(gymnasium.make("CliffWalking-v1"), lambda _: 1e307)
    with pytest.warns(gradients.TrainingWarning, match="diverged"):
        train(env, estimator=estimator, episodes=1, horizon=2, discount=0.999)


def test_audit_of_an_estimator_that_reads_the_tail_return_finds_zero():
    assert gradients.audit(lambda e: (1 + e.tail_return) * gradients.reward_to_go(e)).unbiased
