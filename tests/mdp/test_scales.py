"""Each state's value is accurate on its own scale, however large the rewards elsewhere.

The expected values are those of tiny models in rational arithmetic. A large model consists of many
copies of a tiny one, with each transition leading to some copy of its target, so it has the same
values.
"""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from pg_lecture import mdp

STATES, ACTIONS = 7, 2
TRAP, END = 5, 6
PROBS = np.array([0.625, 0.25, 0.125])


def make_tiny_model(seed, kind, magnitude):
    """Return targets[s, a, k], reached with PROBS[k], and rewards. States 0–2 can avoid 3–5."""
    rng = np.random.default_rng(seed)
    targets = rng.integers(5, size=(STATES, ACTIONS, 3))
    targets[:3, 1] = rng.integers(3, size=(3, 3))
    targets[:2, 0, 0], targets[TRAP], targets[..., 2] = TRAP, TRAP, END
    rewards = rng.integers(-32 * (seed % 2), 64, size=(STATES, ACTIONS)) / 64
    if kind == "trap":
        rewards[TRAP] = -magnitude
    elif kind == "bonus":  # out of the reach of states 0 to 2
        targets[:3, 0, :2] = rng.integers(3, size=(3, 2))
        rewards[3, 0] = magnitude
    elif kind == "penalty":
        rewards[::2, 0] = -magnitude
    elif kind == "shift":  # every policy lasts equally long, so only the small parts differ
        rewards += magnitude
    return targets, rewards


def solve_rationally(targets, rewards, discount, actions):
    table = np.full((END, END + 1), Fraction(0))
    for state, action in enumerate(actions):
        table[state, state], table[state, END] = Fraction(1), Fraction(rewards[state, action])
        for target, prob in zip(targets[state, action], PROBS, strict=True):
            if target != END:
                table[state, target] -= Fraction(discount) * Fraction(prob)
    for i in range(END):
        row = table[i] / table[i, i]
        table -= np.outer(table[:, i], row)
        table[i] = row
    return table[:, END]


def replicate_model(targets, rewards, discount, shape):
    copies = {"dense": 1, "sparse": 1, "medium": 20, "ring": 200, "random": 400, "full": 30}[shape]
    rng, size = np.random.default_rng(0), copies * STATES
    if shape == "ring":
        offsets = rng.integers(-1, 2, size=(copies, *targets.shape))
    else:
        offsets = rng.integers(copies, size=(copies, *targets.shape))
    columns = (np.arange(copies)[:, None, None, None] + offsets) % copies * STATES + targets
    rows = np.arange(size * ACTIONS).repeat(3)
    transitions = sparse.coo_array(
        (np.tile(PROBS, size * ACTIONS), (rows, columns.ravel())), (size * ACTIONS, size)
    )
    if shape in ("dense", "full"):  # each move is spread over all copies
        single_copy = np.eye(STATES)[targets].transpose(0, 1, 3, 2) @ PROBS
        transitions = np.tile(single_copy, (copies, 1, copies)) / copies
    rewards, terminal = np.tile(rewards, (copies, 1)), range(END, size, STATES)
    return mdp.MDP(transitions, rewards, np.full(size, 1 / size), discount, terminal)


def split_copies(array):
    return array.reshape(-1, STATES)[:, :END]


SHAPES = ["dense", "sparse", "medium", "ring", "random", "full"]
KINDS = [("trap", 1e12), ("trap", 1e100), ("bonus", 1e15), ("penalty", 1e15), ("shift", 2.0**30)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("discount", [0.9, 0.999, 1])
@pytest.mark.parametrize(("kind", "magnitude"), KINDS)
def test_solve_huge_reward_keeps_other_states_accurate(kind, magnitude, discount, shape):
    seed = SHAPES.index(shape) + (discount == 0.999)
    targets, rewards = make_tiny_model(seed, kind, magnitude)
    model = replicate_model(targets, rewards, discount, shape)
    policies = list(product(range(ACTIONS), repeat=END))
    table = np.array(
        [solve_rationally(targets, rewards, discount, candidate) for candidate in policies]
    )
    best = table.max(axis=0)
    optimal = [
        candidate
        for candidate, values in zip(policies, table, strict=True)
        if (values == best).all()
    ]

    def assert_accurate(actual, actions):
        values, scales = (
            solve_rationally(targets, candidate, discount, actions).astype(float)
            for candidate in (rewards, abs(rewards))
        )
        assert (abs(split_copies(actual) - values) <= 1e-11 * scales).all()

    solution = mdp.solve(model)
    assert_accurate(solution.values, optimal[0])
    # Beside a huge value, the small rewards of a state's two actions may round to the same.
    is_resolvable = (abs(best) < 1e3) | (kind == "shift")
    for actions in np.unique(split_copies(solution.actions), axis=0):
        assert (table[policies.index(tuple(actions))] == best)[is_resolvable].all()
    for actions in (optimal[0], policies[21], policies[42]):
        policy = np.eye(ACTIONS)[np.resize([*actions, 0], model.n_states)]
        assert_accurate(mdp.evaluate(model, policy).values, actions)


@pytest.mark.parametrize("shape", ["dense", "random"])
@pytest.mark.parametrize("tolerance", [1e-2, 1e-8])
def test_solve_huge_penalty_stays_within_tolerance(shape, tolerance):
    targets, rewards = make_tiny_model(0, "trap", 1e15)
    values = mdp.solve(replicate_model(targets, rewards, 0.9, shape), tolerance).values
    policies = product(range(ACTIONS), repeat=END)
    best = np.max(
        [solve_rationally(targets, rewards, 0.9, candidate) for candidate in policies], axis=0
    )
    assert abs(split_copies(values) - best.astype(float))[:, :3].max() <= tolerance


@pytest.mark.parametrize("states", [20, 2000])
@pytest.mark.parametrize("discount", [0.9, 0.999, 1 - 1e-9])
def test_solve_shifted_rewards_keeps_actions(states, discount):
    garnet = mdp.garnet(states, 3, 2, discount, 1)
    rewards = np.round(garnet.rewards * 2**20) / 2**20  # so that the sums are exact
    unshifted, shifted = (
        mdp.solve(mdp.MDP(garnet.transitions, rewards + shift, garnet.initial, discount))
        for shift in (0, 1e7)
    )
    assert (shifted.actions == unshifted.actions).all()
    np.testing.assert_allclose(shifted.values, unshifted.values + 1e7 / (1 - discount), rtol=1e-11)


@pytest.mark.parametrize("states", [100, 3000])
def test_solve_shifted_rewards_on_ring_takes_shortest_path(states):
    """The actions move left or right, and only entering state 0 earns the extra reward."""
    successors = (np.arange(states)[:, None] + [-1, 1]) % states
    transitions = sparse.eye_array(states, format="csr")[successors.ravel()]
    rewards = 1e7 + (successors == 0)
    solution = mdp.solve(mdp.MDP(transitions, rewards, np.full(states, 1 / states), 0.999))
    assert (solution.actions[1 : states // 2] == 0).all()
    assert (solution.actions[states // 2 + 1 :] == 1).all()


@pytest.mark.parametrize("width", [1, 300], ids=["line", "random"])
@pytest.mark.parametrize("discount", [0.5, 1])
def test_evaluate_geometrically_decaying_values_keep_relative_accuracy(discount, width):
    """Each layer leads to the next, or mostly to the end. Only the last layer pays."""
    layers, rng = (200 if width == 1 else 30), np.random.default_rng(0)
    size = layers * width
    state = np.arange(size)
    successors = np.minimum(
        (state // width + 1) * width + rng.integers(width, size=(2, size)), size
    )
    entries = np.tile(state, 3), np.append(successors, np.full(size, size))
    transitions = sparse.coo_array(
        (np.repeat([1 / 8, 1 / 8, 3 / 4], size), entries), [size + 1] * 2
    )
    rewards = (np.arange(size + 1) >= size - width)[:, None]
    model = mdp.MDP(transitions, rewards, np.arange(size + 1) == 0, discount, [size])
    result = mdp.evaluate(model, np.ones((size + 1, 1)))
    decay = (discount / 4) ** np.arange(layers)
    for values in (result.values, mdp.solve(model).values):
        np.testing.assert_allclose(values[:-1], decay[::-1].repeat(width), rtol=1e-11)
    np.testing.assert_allclose(result.visits[:-1].reshape(layers, -1).sum(1), decay, rtol=1e-11)


def test_solve_tiny_advantage_at_long_horizon_is_not_a_tie():
    """Quit now for 1, or wait 2⁵⁰ steps on average for 2."""
    prob = 2.0**-50
    transitions = [[[0, 0, 1], [1 - prob, prob, 0]], [[0, 0, 1]] * 2, [[0, 0, 1]] * 2]
    model = mdp.MDP(transitions, [[1, 0], [2, 2], [0, 0]], [1, 0, 0], 1, [2])
    assert mdp.solve(model).expected_return == pytest.approx(2, rel=1e-11)


def test_solve_small_costs_before_huge_reward_decide_action():
    """State 0 reaches the reward in state 3 through state 1 (cost 2) or state 2 (cost 1)."""
    successors = [[1, 2], [3, 3], [3, 3], [4, 4], [4, 4]]
    rewards = [[0, 0], [-2, -2], [-1, -1], [1e20, 1e20], [0, 0]]
    model = mdp.MDP(np.eye(5)[successors], rewards, np.eye(5)[0], 1, [4])
    assert mdp.solve(model).actions[0] == 1


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("discount", [0, 0.9, 1])
def test_solve_forbidden_actions_are_never_chosen(discount, shape):
    targets, rewards = make_tiny_model(1, "penalty", np.inf)
    model = replicate_model(targets, rewards, discount, shape)
    policies = list(product([1], [0, 1], repeat=3))
    best = np.max(
        [solve_rationally(targets, rewards, discount, candidate) for candidate in policies], axis=0
    )
    solution = mdp.solve(model)
    result = mdp.evaluate(model, solution.policy)
    for values in (solution.values, result.values):
        assert abs(split_copies(values) - best.astype(float)).max() < 1e-10
    assert not solution.policy[~model.allowed].any()
    assert (np.isneginf(result.action_values) == ~model.allowed).all()

    uniform = mdp.evaluate(model, np.full(model.rewards.shape, 0.5))
    assert np.isneginf(split_copies(uniform.values)[:, ::2]).all()
    assert np.isfinite(split_copies(uniform.values)[:, TRAP]).all()
    assert uniform.expected_return == -np.inf
    assert not np.isnan(uniform.action_values).any()
