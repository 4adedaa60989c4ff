"""Large sparse models, with one graph structure for each linear solver."""

import numpy as np
import pytest
from scipy import optimize, sparse

from pg_lecture import mdp
from pg_lecture.mdp._exact import ExactSteps
from pg_lecture.mdp._linear import elimination, equations, iterative
from pg_lecture.mdp._linear.chain import Chain
from pg_lecture.mdp._linear.rows import Rows
from pg_lecture.mdp.policy_iteration import modified_policy_iteration, policy_iteration


def build_model(targets, probs, rewards, discount=1):
    """Move to `targets[s, a, k]` with `probs[k]`, from state 0 to the terminal state S − 1."""
    states, actions, width = targets.shape
    rows = np.repeat(np.arange(states * actions), width)
    data = np.broadcast_to(probs, targets.shape).ravel()
    transitions = sparse.coo_array((data, (rows, targets.ravel())), (states * actions, states))
    rewards = np.broadcast_to(rewards, (states, actions))
    return mdp.MDP(transitions, rewards, np.arange(states) == 0, discount, [states - 1])


def list_neighbours(*shape):
    coordinates, steps = np.indices(shape).reshape(len(shape), -1), np.eye(len(shape), dtype=int)
    moved = [coordinates + step[:, None] for step in (*-steps, *steps)]
    return np.stack(
        [np.ravel_multi_index(position, shape, mode="clip") for position in moved], axis=1
    )


def make_line(states, discount=1):
    """Action 0 goes left and action 1 right, each with probability ¾."""
    sides = list_neighbours(states)
    return build_model(np.stack([sides, sides[:, ::-1]], axis=1), [0.75, 0.25], -1, discount)


def make_grid(shape, discount):
    intended = list_neighbours(*shape)
    targets = np.stack(
        [intended, np.roll(intended, 1, axis=1), np.roll(intended, -1, axis=1)], axis=2
    )
    return build_model(targets, [0.8, 0.1, 0.1], -1, discount)


def make_random_graph(states, tail, discount):
    """Return random transitions, followed by a line of `tail` states to the terminal state."""
    rng = np.random.default_rng(0)
    targets = rng.integers(states - tail + 1, size=(states, 2, 2))
    targets[-tail:] = list_neighbours(states)[-tail:, None]
    return build_model(targets, 0.5, -rng.random((states, 2)), discount)


def make_uniform_policy(model):
    return np.full(model.rewards.shape, 1 / model.n_actions)


def assert_optimal(model, solution):
    values, scale = solution.values, abs(solution.values).max()
    next_values = (model.transitions @ values).reshape(model.rewards.shape)
    backed_up = (model.rewards + model.discount * next_values).max(axis=1)
    assert abs(backed_up - values).max() < 1e-10 * scale
    assert abs(mdp.evaluate(model, solution.policy).values - values).max() < 1e-11 * scale


@pytest.mark.parametrize("states", [100, 50_000, pytest.param(10**6, marks=pytest.mark.slow)])
def test_evaluate_random_walk_matches_quadratic_hitting_time(states):
    model, state = make_line(states), np.arange(states)
    result = mdp.evaluate(model, make_uniform_policy(model))
    np.testing.assert_allclose(result.values, state * (state + 1) - states * (states - 1), 1e-11)
    np.testing.assert_allclose(result.visits, 2 * (states - 1 - state), 1e-11)


@pytest.mark.parametrize("states", [30, 400])
def test_evaluate_adverse_drift_matches_exponential_hitting_time(states):
    result = mdp.evaluate(make_line(states), [[1, 0]] * states)
    steps = sum(6 * 3**state - 2 for state in range(states - 1))
    assert result.expected_return == pytest.approx(-steps, rel=1e-12)
    assert result.visits.sum() == pytest.approx(steps, rel=1e-12)


def test_evaluate_nearly_closed_class_terminates_with_probability_one():
    states, drift_boundary = 2000, 200  # the drift is backwards below this state
    walk = make_line(states)
    model = mdp.MDP(
        walk.transitions,
        walk.transitions[:, [-1]].toarray().reshape(-1, 2),
        walk.initial,
        1,
        walk.terminal,
    )
    result = mdp.evaluate(model, np.eye(2)[1 * (np.arange(states) >= drift_boundary)])
    assert result.values[:-1] == pytest.approx(1, rel=1e-11)


@pytest.mark.parametrize("discount", [1, 1 - 1e-10])
def test_solve_long_chain_finds_distant_reward(discount):
    states = 50_000  # each state may quit for 1; only the last pays more
    targets = np.stack([np.full(states, states - 1), list_neighbours(states)[:, 1]], axis=1)
    rewards = np.tile([1.0, 0], (states, 1))
    rewards[-2, 1] = 2
    solution = mdp.solve(build_model(targets[..., None], 1.0, rewards, discount))
    assert solution.expected_return == pytest.approx(2 * discount ** (states - 2), rel=1e-11)


@pytest.mark.parametrize("discount", [0.95, 1 - 1e-9, 1])
@pytest.mark.parametrize(
    "make_model",
    [
        lambda discount: make_line(5000, discount),
        lambda discount: make_grid((50, 50), discount),
        lambda discount: make_grid((13, 13, 13), discount),
        lambda discount: make_random_graph(2000, 1, discount),
        lambda discount: make_random_graph(3000, 2500, discount),
    ],
    ids=["line", "plane", "cube", "random", "random-then-line"],
)
def test_solve_each_structure_satisfies_bellman_equations(make_model, discount):
    model = make_model(discount)
    assert_optimal(model, mdp.solve(model))
    result = mdp.evaluate(model, make_uniform_policy(model))
    np.testing.assert_allclose(result.action_values.mean(axis=1), result.values, rtol=1e-11)
    total_reward = result.visits @ model.rewards.mean(axis=1)
    assert total_reward == pytest.approx(result.expected_return, rel=1e-11)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    "method",
    [
        iterative.create_series_solver,
        lambda chain: iterative.create_krylov_solver(chain, restarts=10),
        lambda chain: elimination.create_elimination_solver(
            chain, lambda reduced: equations._create_dense_solver(*reduced)
        ),
        lambda chain: equations.Equations(*chain).solve_system,
    ],
    ids=["series", "krylov", "elimination", "any"],
)
def test_linear_solver_random_chain_matches_lapack(method, transposed, monkeypatch):
    monkeypatch.setattr(elimination, "MAX_DENSE_STATES", 100)
    chain_matrix = 0.99 * mdp.garnet(400, 1, 3, 1, 0).transitions
    b = np.random.default_rng(0).normal(size=400)
    matrix = np.eye(400) - chain_matrix.toarray()
    expected = np.linalg.solve(matrix.T if transposed else matrix, b)
    actual = method(Chain(chain_matrix, np.full(400, 1 - 0.99)))(b, transposed)
    assert actual == pytest.approx(expected, abs=1e-11 * abs(expected).max())


@pytest.mark.parametrize("ragged", [False, True])
def test_rows_after_replacement_match_scipy_product(ragged):
    rng, matrix = np.random.default_rng(0), mdp.garnet(2000, 2, 4, 1, 0).transitions
    if ragged:
        matrix = matrix[:, :1500]
    chosen, x = rng.integers(4000, size=2000), rng.normal(size=matrix.shape[1])
    rows = Rows(matrix, chosen, 0.5)
    for count in (0, 10, 1500):
        changed = rng.choice(2000, count, replace=False)
        chosen[changed] = rng.integers(4000, size=count)
        rows.replace_rows(chosen, changed)
        assert rows.add_product(x, np.ones(2000)) == pytest.approx(1 + 0.5 * matrix[chosen] @ x)


@pytest.mark.parametrize("tolerance", [1e-1, 1e-4, 1e-8])
@pytest.mark.parametrize(("successors", "discount"), [(1, 0.99), (2, 0.99), (5, 0.9), (3, 0)])
def test_solve_with_tolerance_stays_within_it(successors, discount, tolerance):
    model = mdp.garnet(1000, 4, successors, discount, 1)
    exact, approximate = mdp.solve(model), mdp.solve(model, tolerance)
    assert_optimal(model, exact)
    attained = mdp.evaluate(model, approximate.policy).values
    assert np.ptp([exact.values, approximate.values, attained], axis=0).max() <= tolerance


def solve_linear_programme(model):
    """Return V*, the least V with V(s) ≥ r(s, a) + γ Σ P(s′ | s, a) V(s′) for all s and a."""
    sources = np.eye(model.n_states).repeat(model.n_actions, axis=0)
    constraints = model.discount * model.transitions.toarray() - sources
    objective = np.ones(model.n_states)
    return optimize.linprog(objective, constraints, -model.rewards.ravel(), bounds=(None, None)).x


@pytest.mark.parametrize("states", [150, 151, 400])
@pytest.mark.parametrize(
    "iterate",
    [
        lambda model, actions: policy_iteration(model, actions, ExactSteps(model, model.allowed)),
        lambda model, actions: modified_policy_iteration(model, actions, tolerance=0),
    ],
    ids=["exact", "modified"],
)
def test_policy_iteration_any_size_matches_linear_programme(iterate, states):
    model = mdp.garnet(states, 3, 3, 0.9, 0)
    actions, values = iterate(model, np.zeros(states, dtype=int))
    expected = solve_linear_programme(model)
    # HiGHS allows a Bellman residual of 10⁻⁷, which changes V by at most 10⁻⁷ / (1 − γ).
    assert values == pytest.approx(expected, abs=1e-6)
    assert (actions == (model.rewards + 0.9 * model.dense() @ expected).argmax(axis=1)).all()


@pytest.mark.parametrize("scale", [1e-30, 1e30])
@pytest.mark.parametrize("states", [10, 1000])
def test_solve_scaled_rewards_scales_values(states, scale):
    model = mdp.garnet(states, 3, 2, 0.95, 2)
    scaled = mdp.MDP(model.transitions, scale * model.rewards, model.initial, 0.95)
    assert mdp.solve(scaled).values / scale == pytest.approx(mdp.solve(model).values, rel=1e-12)


@pytest.mark.slow
def test_solve_million_states_is_optimal():
    model = mdp.garnet(10**6, 3, 3, 0.99, 0)
    assert_optimal(model, mdp.solve(model))
