"""The two trust-region steps, against a linear programme, brute force and rational arithmetic."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog
from sympy import Rational

from pg_lecture import dpi, mdp
from pg_lecture.claims.dpi._exact import ExactMDP
from pg_lecture.dpi.expected_region import TOLERANCE
from pg_lecture.dpi.instances import sample_distributions, sample_problem
from pg_lecture.dpi.regions import compute_total_variation, mix_with_greedy


def compute_costs(model, policies):
    """Return J for a stack of policies, independently of the library's evaluation."""
    chains = np.einsum("nsa,sat->nst", policies, model.dense())
    costs = -np.einsum("nsa,sa->ns", policies, model.rewards)
    flow = np.eye(model.n_states) - model.discount * chains
    return np.linalg.solve(flow, costs[..., None])[..., 0] @ model.initial


def create_assessment(seed, states, actions):
    rng = np.random.default_rng(seed)
    model = mdp.garnet(states, actions, 2, 0.9, rng)
    return dpi.Assessment(model, rng.dirichlet(np.ones(actions), states))


def create_policy_grid(states, actions, steps):
    rows = [p for p in product(range(steps + 1), repeat=actions) if sum(p) == steps]
    return np.array(list(product(rows, repeat=states))) / steps


@pytest.mark.parametrize("seed", range(25))
def test_imitate_matches_linear_program(seed):
    rng = np.random.default_rng(seed)
    reactive, beta = sample_problem(rng, 0.9), rng.choice([0, 0.01, 0.2, 0.6, 1])
    states, actions = reactive.policy.shape
    expert = dpi.Assessment(reactive.model, sample_distributions(rng, states, actions))
    weights, identity = np.repeat(reactive.visits, actions), np.eye(states * actions)
    old_policy = reactive.policy.ravel()
    # The variables are the new policy and its absolute changes.
    solution = linprog(
        np.append(weights * expert.advantages.ravel(), 0 * weights),
        np.block([[identity, -identity], [-identity, -identity], [0 * weights, weights / 2]]),
        np.concatenate([old_policy, -old_policy, [beta]]),
        np.hstack([np.repeat(np.eye(states), actions, axis=1), np.zeros((states, len(identity)))]),
        np.ones(states),
    )
    actual = dpi.imitate(reactive, expert, beta)
    assert actual.min() >= 0 and actual.sum(axis=1) == pytest.approx(1)
    assert reactive.visits @ compute_total_variation(actual, reactive.policy) <= beta + 1e-12
    assert reactive.visits @ expert.advantage_of(actual) == pytest.approx(solution.fun, abs=1e-6)


@pytest.mark.parametrize(("states", "actions", "steps"), [(2, 2, 150), (3, 2, 30), (2, 3, 18)])
@pytest.mark.parametrize("alpha", [0.1, 0.35])
def test_search_is_at_least_as_good_as_grid_search(states, actions, steps, alpha):
    reactive, policies = (
        create_assessment(steps, states, actions),
        create_policy_grid(states, actions, steps),
    )
    costs, distances = (
        compute_costs(reactive.model, policies),
        compute_total_variation(policies, reactive.policy),
    )

    per_state = dpi.search(reactive, alpha)
    assert compute_total_variation(per_state.policy, reactive.policy).max() <= alpha + 1e-12
    assert per_state.cost == pytest.approx(compute_costs(reactive.model, per_state.policy[None])[0])
    assert per_state.cost <= costs[distances.max(axis=1) <= alpha].min() + 1e-9

    in_expectation = dpi.search_expected(reactive, alpha)
    assert (
        reactive.visits @ compute_total_variation(in_expectation.policy, reactive.policy)
        <= alpha + 1e-12
    )
    best_cost = min(per_state.cost, costs[distances @ reactive.visits <= alpha].min())
    assert in_expectation.cost <= best_cost + TOLERANCE / (1 - 0.9)


def test_search_expected_interior_optimum_matches_exact_solution():
    """Two states precede the goal, and the cost is convex in each one's exit probability."""
    successors, costs = [(0, 1), (1, 2), (2, 2)], [(1, 1), (1, 1), (0, 0)]
    start, alpha = (Rational(1, 10),) * 3, Rational(1, 8)
    example = ExactMDP(successors, costs, [1, 0, 0])
    exact = [float(p) for p in example.search_expert(start, alpha)]
    model = mdp.MDP(np.eye(3)[np.array(successors)], -np.array(costs), [1, 0, 0], 0.9)
    actual = dpi.search_expected(dpi.Assessment(model, [[0.9, 0.1]] * 3), 0.125)
    assert 0.11 < exact[0] < 0.99 and 0.11 < exact[1] < 0.99
    assert actual.cost == pytest.approx(
        float(example.compute_cost(exact)), abs=TOLERANCE / (1 - 0.9)
    )


def test_search_radius_zero_or_one_returns_policy_or_optimum():
    reactive = create_assessment(0, 30, 4)
    assert dpi.search(reactive, 0).cost == pytest.approx(reactive.cost)
    assert dpi.search(reactive, 1).cost == pytest.approx(-mdp.solve(reactive.model).expected_return)


def test_mix_with_greedy_returns_mixture():
    step = mix_with_greedy(np.array([[0.5, 0.3, 0.2]]), np.array([[1.0, -2.0, 0.5]]), 0.1)
    assert step == pytest.approx(np.array([[0.45, 0.37, 0.18]]))
