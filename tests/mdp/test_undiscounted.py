"""Cycles, infinite returns and ties at γ = 1."""

import numpy as np
import pytest

from pg_lecture import mdp


def make_deterministic(successors, rewards, start=0):
    """Return a deterministic model whose last state is terminal."""
    one_hot = np.eye(len(successors))
    return mdp.MDP(one_hot[successors], rewards, one_hot[start], 1, [len(successors) - 1])


def make_constant_policy(action, model):
    return np.eye(model.n_actions)[[action] * model.n_states]


def test_solve_tied_cycle_is_not_chosen():
    model = make_deterministic([[1, 1], [0, 2], [2, 2]], [[0, 0], [0, 1], [0, 0]])
    solution = mdp.solve(model)
    assert solution.values.tolist() == [1, 1, 0]
    assert mdp.evaluate(model, solution.policy).expected_return == 1
    assert mdp.evaluate(model, make_constant_policy(0, model)).expected_return == 0


def test_solve_zero_reward_cycle_beats_costly_exit():
    model = make_deterministic([[2, 1], [2, 0], [2, 2]], [[-1, 0], [-1, 0], [0, 0]])
    solution = mdp.solve(model)
    assert solution.expected_return == 0
    assert mdp.evaluate(model, solution.policy).visits.tolist() == [np.inf, np.inf, 0]


@pytest.mark.parametrize("sign", [-1, 1])
def test_evaluate_unreachable_infinite_state_keeps_return_finite(sign):
    model = make_deterministic([[2, 2], [1, 1], [2, 2]], [[-1, -2], [sign, sign], [0, 0]])
    result, solution = mdp.evaluate(model, make_constant_policy(0, model)), mdp.solve(model)
    assert result.values.tolist() == solution.values.tolist() == [-1, sign * np.inf, 0]
    assert result.expected_return == solution.expected_return == -1
    assert result.action_values[0].tolist() == [-1, -2]
    assert result.visits.tolist() == [1, 0, 0]


def test_evaluate_unused_action_may_have_infinite_value():
    model = make_deterministic([[2, 1], [1, 1], [2, 2]], [[-5, 9], [-1, -1], [0, 0]])
    assert mdp.evaluate(model, make_constant_policy(0, model)).action_values[0].tolist() == [
        -5,
        -np.inf,
    ]
    assert mdp.evaluate(model, [[1 - 1e-30, 1e-30]] * 3).expected_return == -np.inf
    assert mdp.solve(model).expected_return == -5


def test_solve_positive_cycle_raises():
    model = make_deterministic([[1, 2], [0, 2], [2, 2]], [[3, 0], [-2, 0], [0, 0]])
    assert mdp.evaluate(model, make_constant_policy(0, model)).expected_return == np.inf
    with pytest.raises(ValueError, match="unbounded"):
        mdp.solve(model)


def test_evaluate_cancelling_cycle_raises():
    model = make_deterministic([[1, 2], [0, 2], [2, 2]], [[1, 0], [-1, 0], [0, 0]])
    with pytest.raises(ValueError, match="no expectation"):
        mdp.evaluate(model, make_constant_policy(0, model))
    assert mdp.solve(model).values.tolist() == [1, 0, 0]


@pytest.mark.parametrize("states", [20, 1200])
def test_solve_potential_shaping_returns_minus_potential(states):
    """Every cycle cancels up to rounding, so all terminating policies tie."""
    rng = np.random.default_rng(0)
    garnet, potential = mdp.garnet(states, 4, 2, 1, rng), np.append(0, rng.normal(size=states - 1))
    rewards = (garnet.transitions @ potential).reshape(states, 4) - potential[:, None]
    model = mdp.MDP(garnet.transitions, rewards, garnet.initial, 1, [0])
    solution = mdp.solve(model)
    assert solution.values == pytest.approx(-potential, abs=1e-9)
    assert mdp.evaluate(model, solution.policy).values == pytest.approx(-potential, abs=1e-9)


def test_evaluate_overflowing_horizon_raises():
    model = make_deterministic([[0, 1], [1, 1]], [[-1, -1], [0, 0]])
    assert mdp.evaluate(model, [[1, 1e-300]] * 2).expected_return == pytest.approx(-1e300)
    with pytest.raises(ValueError, match="overflows"):
        mdp.evaluate(model, [[1, 1e-320]] * 2)
