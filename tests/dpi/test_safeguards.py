"""Rewards on very different scales, forbidden actions, few samples, and loops at γ = 1."""

import math
from itertools import product

import numpy as np
import pytest

from pg_lecture import dpi, mdp

BASE_MODEL = mdp.garnet(6, 3, 2, 0.999, 1)
FORBIDDEN = np.arange(18).reshape(6, 3) % 6 == 0  # the first action of every other state


def replace_rewards(rewards, model=BASE_MODEL):
    return mdp.MDP(model.dense(), rewards, model.initial, model.discount, model.terminal)


def find_optimal_actions(forbidden=False):
    """Return the optimal actions of BASE_MODEL, by enumerating all deterministic policies."""
    states, allowed = np.arange(6), np.broadcast_to(np.logical_not(forbidden), (6, 3))
    policies = np.array(list(product(*map(np.flatnonzero, allowed))))
    flow = np.eye(6) - BASE_MODEL.discount * BASE_MODEL.dense()[states, policies]
    values = np.linalg.solve(flow, BASE_MODEL.rewards[states, policies][..., None])
    return policies[values.sum(axis=(1, 2)).argmax()]


def load_gymnasium_model(name, discount):
    return mdp.from_gymnasium(pytest.importorskip("gymnasium").make(name), discount=discount)


@pytest.mark.parametrize("shift", [0, 1e7, -1e12])
@pytest.mark.parametrize("penalty", [0, 1e9, 1e15, 1e100, math.inf])
def test_iterate_shifted_or_penalized_rewards_finds_optimum(shift, penalty):
    model = replace_rewards(BASE_MODEL.rewards + shift - np.where(FORBIDDEN, penalty, 0))
    expected = np.eye(3)[find_optimal_actions(FORBIDDEN & (penalty > 0))]
    assert dpi.iterate(model, beta=0.3).policy == pytest.approx(expected)


def test_search_huge_unreachable_cost_finds_optimum():
    transitions = np.pad(BASE_MODEL.dense(), ((0, 1), (0, 0), (0, 1)))
    transitions[6, :, 6] = 1
    model = mdp.MDP(
        transitions, [*BASE_MODEL.rewards, [-1e18] * 3], [*BASE_MODEL.initial, 0], 0.999
    )
    expert = dpi.search(dpi.Assessment(model, np.full((7, 3), 1 / 3)), 1)
    assert expert.policy[:6] == pytest.approx(np.eye(3)[find_optimal_actions()])


def test_iterate_undiscounted_huge_reward_takes_shorter_path():
    """From state 0, the large reward is one or two steps away."""
    rewards = [[-1, -1], [-1, -1], [1e13, 1e13], [0, 0]]
    model = mdp.MDP(np.eye(4)[[[1, 2], [2, 2], [3, 3], [3, 3]]], rewards, np.eye(4)[0], 1, [3])
    assert dpi.iterate(model).policy[0] == pytest.approx([0, 1])


@pytest.mark.parametrize("options", [{}, {"samples": 2000}, {"region": "expected"}])
def test_iterate_forbidden_action_matches_model_without_it(options):
    small = mdp.garnet(3, 2, 2, 0.9, 0)
    rewards = np.hstack([small.rewards, np.full((3, 1), -math.inf)])
    extended = mdp.MDP(small.dense()[:, [0, 1, 0]], rewards, small.initial, 0.9)
    actual, expected = (dpi.iterate(model, iterations=2, **options) for model in (extended, small))
    assert not actual.policy[:, 2].any()
    assert vars(actual.reports[0]) == pytest.approx(vars(expected.reports[0]), abs=1e-3)


def test_search_expected_unused_penalty_keeps_accuracy():
    small = mdp.garnet(3, 2, 2, 0.9, 0)
    rewards = np.hstack([small.rewards, np.full((3, 1), -1e12)])
    extended = mdp.MDP(small.dense()[:, [0, 1, 0]], rewards, small.initial, 0.9)
    actual = dpi.search_expected(dpi.Assessment(extended, [[0.5, 0.5, 0]] * 3), 0.2)
    expected = dpi.search_expected(dpi.Assessment(small, [[0.5, 0.5]] * 3), 0.2)
    assert actual.cost == pytest.approx(expected.cost, abs=1e-5 / (1 - 0.9))


def test_iterate_policy_with_forbidden_action_raises():
    model = replace_rewards(np.where(FORBIDDEN, -math.inf, BASE_MODEL.rewards))
    with pytest.raises(ValueError, match="action 0, forbidden in state 0"):
        dpi.iterate(model, policy=np.full((6, 3), 1 / 3))


@pytest.mark.slow
@pytest.mark.parametrize("discount", [0.99, 1])
@pytest.mark.parametrize("seed", range(3))
def test_iterate_taxi_never_exceeds_initial_cost(discount, seed):
    history = dpi.iterate(load_gymnasium_model("Taxi-v4", discount), samples=500, seed=seed)
    initial_cost = history.reports[0].cost
    assert history.cost < initial_cost
    assert max(report.cost for report in history.reports) <= initial_cost + 1e-6


def test_iterate_few_samples_keeps_optimal_policy():
    model = load_gymnasium_model("CliffWalking-v1", 0.99)
    history = dpi.iterate(model, samples=50, iterations=10, policy=mdp.solve(model).policy)
    assert history.cost == pytest.approx((1 - 0.99**13) / 0.01)


def test_iterate_untried_action_moves_only_for_certain_saving():
    """One sample tries state 0 alone. State 1 is certain to save 1000, but not 0.1."""
    rewards = [[-1, -1, -1], [-1, -1.1, -1000]]
    model = mdp.MDP(np.eye(2)[[[0, 0, 0], [0, 0, 0]]], rewards, [1, 0], 0.5)
    policy = [[1, 0, 0], [0.4, 0.4, 0.2]]
    history = dpi.iterate(model, alpha=0, samples=1, iterations=1, policy=policy)
    assert history.policy[1] == pytest.approx([0.6, 0.4, 0])


def test_imitate_undiscounted_creates_no_loop():
    """The expert goes 0 → 1 → 2. Without the safeguard, π′ would go 0 → 1 and still 1 → 0."""
    model = mdp.MDP(
        np.eye(3)[[[2, 1], [0, 2], [2, 2]]], [[-9, -1], [-1, -5], [0, 0]], [0.5, 0.5, 0], 1, [2]
    )
    reactive = dpi.Assessment(model, [[1, 0]] * 3)
    expert = dpi.Assessment(model, [[0, 1]] * 3)
    assert dpi.imitate(reactive, expert, 2 / 3)[:2] == pytest.approx(np.array([[1, 0], [0, 1]]))


@pytest.mark.parametrize("seed", range(12))
def test_iterate_undiscounted_keeps_costs_finite(seed):
    rng = np.random.default_rng(seed)
    garnet = mdp.garnet(12, 3, 1 + seed % 2, 0.9, rng)
    transitions = garnet.dense().copy()
    transitions[:, 0] = np.roll(np.eye(12), 1, axis=1)  # a terminating path through every state
    model = mdp.MDP(transitions, garnet.rewards - 1, garnet.initial, 1, terminal=[11])
    history = dpi.iterate(model, alpha=1, beta=rng.random(), samples=6, iterations=15, seed=seed)
    assert np.isfinite([history.cost, *(report.change for report in history.reports)]).all()
