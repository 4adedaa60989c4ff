"""`evaluate` and `solve` against every policy of tiny MDPs, in rational arithmetic."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from pg_lecture import mdp

NEARLY_ONE = 1 - Fraction(1, 10**40)


def make_tiny_model(seed, discount, forbid):
    """Return a model with many ties and cycles. Its return is finite, as it starts terminal."""
    rng = np.random.default_rng(seed)
    states, actions = rng.integers(3, 6), 2
    targets = rng.integers(states, size=(states, actions, 2))
    targets[..., 1] = np.where(rng.random((states, actions)) < 0.5, *targets.transpose(2, 0, 1))
    transitions = np.eye(states)[targets].transpose(0, 1, 3, 2) @ [0.25, 0.75]
    rewards = rng.choice([[-1, 0], [0, 0, 1], [-2, -1, 0, 0, 1], [-1, 1]][seed % 4], (states, 2))
    if forbid:
        rewards = np.where(rng.integers(4, size=(states, 1)) == [0, 1], -np.inf, rewards)
    return mdp.MDP(transitions, rewards, np.eye(states)[-1], discount, [states - 1])


def solve_rationally(chain, rewards, discount):
    size, to_fractions = len(chain), np.vectorize(Fraction, otypes=[object])
    table = np.column_stack(
        [to_fractions(np.eye(size)) - discount * to_fractions(chain), to_fractions(rewards)]
    )
    for i in range(size):
        row = table[i] / table[i, i]
        table -= np.outer(table[:, i], row)
        table[i] = row
    return table[:, -1].astype(float)


def compute_exact_values(model, actions):
    chosen = np.arange(model.n_states), list(actions)
    chain, rewards = model.dense()[chosen], model.rewards[chosen]
    if model.discount < 1:
        return solve_rationally(chain, rewards, Fraction(model.discount))
    limit = solve_rationally(chain, rewards, NEARLY_ONE)
    reachable = np.linalg.matrix_power(chain + np.eye(len(chain)), len(chain)) > 0
    rewarding = (reachable <= reachable.T).all(axis=1) & (rewards != 0)  # recurrent, with a reward
    to_plus_inf, to_minus_inf = (
        reachable @ (rewarding & (limit > -1e20)),
        reachable @ (rewarding & (limit < 1e20)),
    )
    return np.select(
        [to_plus_inf & to_minus_inf, to_plus_inf, to_minus_inf], [np.nan, np.inf, -np.inf], limit
    )


def pad_model(model, size):
    """Add terminal states up to `size`, so that the solvers for large models are used."""
    transitions = sparse.csr_array(model.transitions, copy=True)
    transitions.resize((size * 2, size))
    padding = (0, size - model.n_states)
    rewards, initial = np.pad(model.rewards, (padding, (0, 0))), np.pad(model.initial, padding)
    return mdp.MDP(transitions, rewards, initial, model.discount, range(model.n_states - 1, size))


def assert_matches_enumeration(seed, discount, size=None, forbid=False):
    model = make_tiny_model(seed, discount, forbid)
    states, tolerances = model.n_states, {"rtol": 1e-9, "atol": 1e-9}
    policies = [(*actions, 0) for actions in product(range(2), repeat=states - 1)]
    policies = [actions for actions in policies if model.allowed[range(states), actions].all()]
    table = np.array([compute_exact_values(model, actions) for actions in policies])
    tested = pad_model(model, size) if size else model
    for actions, values in list(zip(policies, table, strict=True))[:: 5 if size else 1]:
        policy = np.eye(2)[np.resize(actions, tested.n_states)]
        np.testing.assert_allclose(
            mdp.evaluate(tested, policy).values[:states], values, **tolerances
        )

    solution = mdp.solve(tested)
    values, best = solution.values[:states], np.fmax.reduce(table)
    np.testing.assert_allclose(
        values, compute_exact_values(model, solution.actions[:states]), **tolerances
    )
    # Where every policy has −∞ or no expectation, either may be reported.
    np.testing.assert_allclose(np.fmax(values, -np.inf), np.fmax(best, -np.inf), **tolerances)


@pytest.mark.parametrize(("discount", "seeds"), [(1, 200), (0, 5), (0.9, 30), (1 - 1e-12, 60)])
def test_solve_tiny_models_matches_enumeration(discount, seeds):
    for seed in range(seeds):
        assert_matches_enumeration(seed, discount)


@pytest.mark.parametrize("discount", [1, 0.9, 1 - 1e-9])
def test_solve_padded_models_matches_enumeration(discount):
    for seed in range(16):
        assert_matches_enumeration(seed, discount, size=1000)


@pytest.mark.parametrize(("size", "seeds"), [(None, 100), (200, 12)])
@pytest.mark.parametrize("discount", [1, 0.9])
def test_solve_forbidden_actions_matches_enumeration(discount, size, seeds):
    for seed in range(seeds):
        assert_matches_enumeration(seed, discount, size, forbid=True)


@pytest.mark.slow
@pytest.mark.parametrize("size", [None, 1000])
def test_solve_many_undiscounted_models_matches_enumeration(size):
    for seed in range(200, 500 if size else 2200):
        assert_matches_enumeration(seed, 1, size)
