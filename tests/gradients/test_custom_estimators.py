"""Training with custom estimators, and the episodes that they receive."""

import dataclasses
import inspect
import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from pg_lecture import corridor, gradients, mdp
from pg_lecture.control import LQ, CartPole
from pg_lecture.gradients import Softmax, finite_differences, sample, train

ENVIRONMENTS = {
    "mdp": corridor.model,
    "cartpole": CartPole,
    "lq": LQ.slides,
    "gymnasium": lambda: gymnasium.make("CartPole-v1"),
}


def estimate_reward_to_go(episode):
    rewards = episode.discount ** np.arange(len(episode)) * episode.rewards
    return np.cumsum(rewards[::-1])[::-1] @ episode.scores


def record_episodes(env, *policy, read=lambda episode: episode, **settings):
    """Return `read` of each argument of an estimator that leaves θ unchanged."""
    records = []

    def record_argument(argument):
        records.append(read(argument))
        return np.zeros_like((argument[0] if isinstance(argument, list) else argument).scores[0])

    train(env, *policy, estimator=record_argument, **settings)
    return records


@pytest.mark.parametrize("env_name", ENVIRONMENTS)
def test_train_with_a_custom_reward_to_go_matches_the_built_in(env_name):
    env, settings = ENVIRONMENTS[env_name](), {"episodes": 16, "baseline": None}
    settings |= {"optimizer": "sgd", "step_size": 1e-6}
    built_in, custom = (
        train(env, estimator=f, **settings) for f in ("reward_to_go", estimate_reward_to_go)
    )
    update = built_in.history[-1] - built_in.history[0]
    assert update.any()
    # A network adds up its scores in single precision.
    assert_allclose(custom.history[-1] - custom.history[0], update, atol=1e-5 * abs(update).max())


@pytest.mark.parametrize("name", ["reward_to_go", "whole_return", "standardised"])
def test_train_with_a_name_a_function_or_a_wrapper_gives_the_same_history(name):
    model, function = corridor.model(0.9), getattr(gradients, name)
    settings = {"episodes": 40, "horizon": 1000, "baseline": None}
    by_name, by_function, in_python = (
        train(model, estimator=f, **settings) for f in (name, function, lambda e: function(e))
    )
    assert_array_equal(by_function.history, by_name.history)
    assert_allclose(in_python.history, by_name.history, atol=1e-9)


@pytest.mark.parametrize("env_name", ENVIRONMENTS)
@pytest.mark.parametrize("estimator", [gradients.exact_q, gradients.with_baseline()])
def test_train_with_an_estimator_that_reads_values_updates_the_parameters(env_name, estimator):
    run = train(ENVIRONMENTS[env_name](), estimator=estimator, episodes=16)
    assert (run.history[-1] != run.history[0]).any()


def test_episode_on_an_mdp_has_exact_values():
    V = np.array([-12, -10, -6, 0])  # of the uniform policy, by hand
    for episode in record_episodes(corridor.model(), episodes=5):
        next_states = corridor.NEXT_STATE[episode.states, episode.actions]
        assert_allclose(episode.values, V[episode.states])
        assert_allclose(episode.next_values, V[next_states], atol=1e-9)
        assert_allclose(episode.action_values, V[next_states] - 1)
        assert_allclose(episode.probabilities, 0.5)
        assert_array_equal(episode.terminated, next_states == corridor.GOAL)
        assert_allclose(dataclasses.replace(episode, discount=0).values, episode.values)


def test_episode_with_a_horizon_has_values_for_the_remaining_steps():
    (episode,) = record_episodes(corridor.model(), episodes=1, horizon=2)
    assert_allclose([episode.values, episode.next_values], [[-2, -1], [-1, 0]])
    assert episode.truncated.tolist() == [False, True]


def test_episode_without_a_model_has_values_fitted_to_earlier_episodes():
    """With no feedback and little noise, x stays near 2 and each step costs about 4."""
    system, policy = LQ(1, 1, 1, 1, noise=1e-3, start=[2]), gradients.Gaussian([0], 1e-3)
    with pytest.warns(gradients.TrainingWarning):  # that gain is not stable
        values = record_episodes(system, policy, read=lambda e: e.values, episodes=60, horizon=5)
    assert not values[0].any()
    assert_allclose(values[-1], [-20, -16, -12, -8, -4], atol=0.2)  # 10 sd of the noise's effect


def test_episode_of_a_gaussian_policy_has_means_and_reference_log_probs():
    policy, records = gradients.Gaussian([-0.6, -1.6], 0.5), []
    train(
        LQ.slides(),
        policy,
        estimator=lambda e: records.append(e) or estimate_reward_to_go(e),
        episodes=5,
    )
    first, last = records[0], records[-1]  # before and after the first update
    assert_allclose(first.means[:, 0], first.states @ [-0.6, -1.6])
    assert_allclose(last.probabilities, stats.norm(last.means, last.stds).pdf(last.actions)[:, 0])
    reference = stats.norm(last.states @ [-0.6, -1.6], 0.5).logpdf(last.actions[:, 0])
    assert_allclose(last.ref_log_probs, reference)
    assert not np.allclose(np.log(last.probabilities), reference)


def estimate_leave_one_out(group):
    returns = np.array([episode.rewards.sum() for episode in group])
    advantages = returns - (returns.sum() - returns) / (len(group) - 1)
    return np.mean([a * e.scores.sum(axis=0) for a, e in zip(advantages, group, strict=True)], 0)


def test_train_with_a_group_estimator_takes_an_unbiased_step():
    bandit = mdp.MDP([[[0, 1]] * 2] * 2, [[0, 1], [0, 0]], [1, 0], 1, terminal=[1])
    settings = {"optimizer": "sgd", "step_size": 1, "batch": 500, "episodes": 2000}
    step = train(bandit, estimator=estimate_leave_one_out, group=4, **settings).policy.parameters
    # ∇J = ±1/4, and an estimate lies in [0, 1/3], so its standard deviation is at most 1/6.
    assert_allclose(step[:2], [-0.25, 0.25], atol=4 / 6 / 500**0.5)


@pytest.mark.parametrize("env_name", ["cartpole", "gymnasium"])
def test_train_with_a_group_shares_the_initial_state(env_name):
    groups = record_episodes(ENVIRONMENTS[env_name](), group=3, episodes=8)
    first = np.array([[episode.states[0] for episode in group] for group in groups])
    assert first.shape == (3, 3, 4)
    assert (first == first[:, :1]).all()
    assert len(np.unique(first[:, 0, 0])) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": lambda episode: 1.0}, "return the gradient, not a loss"),
        (
            {"estimator": estimate_reward_to_go, "baseline": "time"},
            "baseline needs a built-in estimator",
        ),
        ({"group": 4}, "takes a list of episodes"),
    ],
)
def test_train_with_an_invalid_estimator_names_the_cause(settings, message):
    with pytest.raises(ValueError, match=message):
        train(corridor.model(), **settings)


@pytest.mark.parametrize("env_name", ENVIRONMENTS)
def test_sample_of_any_environment_supports_indexing(env_name):
    episodes = sample(ENVIRONMENTS[env_name](), episodes=3)
    assert [len(episode) for episode in episodes] == episodes.lengths.tolist()
    last = episodes[-1]
    assert_array_equal(last.rewards, episodes.rewards[-len(last) :])
    assert_array_equal(last.states[1:], episodes.next_states[-len(last) : -1])
    assert_array_equal(last.scores, episodes.policy.scores(last.states, last.actions))
    assert len(episodes[1:]) == 2
    with pytest.raises(IndexError):
        episodes[3]


def test_forward_difference_with_a_patched_listing_calls_it(monkeypatch):
    monkeypatch.setattr(finite_differences, "finite_differences", lambda J, θ, ε: (J(θ), ε))
    assert gradients.forward_difference(lambda θ, rng: 7, [1], 0.5, seed=0) == (7, 0.5)


WITHOUT_NUMBA = """
import sys
from pg_lecture import control, corridor, gradients

called = set()
sys.setprofile(lambda frame, event, _: called.add(frame.f_code.co_name))
runs = [
    gradients.train(env, episodes=8)
    for env in (corridor.model(), control.LQ.slides(), control.CartPole())
]
assert called >= {"reinforce", "rollout", "ascend", "reward_to_go"}
print(*(abs(run.policy.parameters).sum() for run in runs))
"""


def test_train_with_jit_disabled_runs_in_python_with_the_same_result():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_NUMBA], env=environment)
    runs = [train(ENVIRONMENTS[env_name](), episodes=8) for env_name in ("mdp", "lq", "cartpole")]
    compiled = [abs(run.policy.parameters).sum() for run in runs]
    assert_allclose(np.array(output.split(), float), compiled, rtol=1e-4)


def test_train_help_for_each_setting_has_a_parameter_and_a_description():
    for field in dataclasses.fields(gradients.Recipe):
        assert field.name in inspect.signature(train).parameters
        assert f"{field.name}: " in train.__doc__


def test_softmax_scores_with_aliased_states_match_the_dense_table():
    features = np.random.default_rng(0).normal(size=(2, 3, 4))[[0, 1, 0, 0, 1]]
    policy, states, actions = Softmax(features, [1, -1, 0, 2]), [4, 2, 0, 1, 3], [0, 2, 1, 1, 0]
    assert_allclose(policy.scores(states, actions), policy.scores()[states, actions])
