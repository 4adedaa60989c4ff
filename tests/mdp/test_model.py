import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from pg_lecture import mdp
from pg_lecture.mdp import policy_iteration
from pg_lecture.mdp.model import check_model


def make_forest(**overrides):
    wait, cut = [[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3
    return {
        "transitions": np.stack([wait, cut], axis=1),
        "rewards": np.array([[0.0, 0], [0, 1], [4, 2]]),
        "initial": np.array([1.0, 0, 0]),
        "discount": 0.9,
    } | overrides


def to_sparse(transitions):
    return sparse.csr_array(transitions.reshape(6, 3))


FORMS = [np.array, to_sparse, lambda dense: sparse.coo_matrix(to_sparse(dense))]


@pytest.mark.parametrize("form", FORMS)
def test_solve_forest_matches_known_values(form):
    dense = make_forest()["transitions"]
    model = mdp.MDP(**make_forest(transitions=form(dense)))
    assert model.dense() == pytest.approx(dense)
    assert model.transitions.toarray() == pytest.approx(dense.reshape(6, 3))
    solution = mdp.solve(model)
    assert solution.values == pytest.approx([26.244, 29.484, 33.484], rel=1e-13)
    assert solution.policy.tolist() == [[1, 0]] * 3


@pytest.mark.parametrize("form", FORMS[:2])
def test_mdp_after_construction_is_immutable(form):
    arguments = make_forest(
        transitions=form(make_forest()["transitions"]), terminal=np.zeros(3, dtype=bool)
    )
    model = mdp.MDP(**arguments)
    for name in ("transitions", "rewards", "initial"):
        arguments[name] *= 0
    arguments["terminal"][:] = True
    model.transitions.data = np.zeros(9)
    for array in (model.rewards, model.initial, model.terminal, model.dense(), model.transitions):
        with pytest.raises(ValueError, match="read-only"):
            array *= False
    with pytest.raises(AttributeError):
        model.discount = 2
    assert mdp.solve(model).expected_return == pytest.approx(26.244)
    assert model.transitions.sum() == pytest.approx(6)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("terminal", [2, [2], {2}, [False, False, True]])
def test_mdp_terminal_state_has_self_loop_and_zero_reward(form, terminal):
    transitions = make_forest()["transitions"]
    transitions[2, 0] = 0
    model = mdp.MDP(**make_forest(transitions=form(transitions), terminal=terminal))
    assert model.dense()[2].tolist() == [[0, 0, 1]] * 2
    result = mdp.evaluate(model, np.full((3, 2), 0.5))
    assert result.values[2] == result.visits[2] == 0
    assert not result.action_values[2].any()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([0.5, 0.4, 0], r"transitions\[1, 0\] must sum to 1, not 0.9"),
        ([0, 0, 0], r"transitions\[1, 0\] must sum to 1, not 0"),
        ([1.5, 0, -0.5], r"transitions\[1, 0, 2\] is"),
        ([np.nan, 1, 0], r"transitions\[1, 0, 0\] is"),
    ],
)
def test_mdp_invalid_row_raises_with_its_index(form, row, message):
    transitions = make_forest()["transitions"]
    transitions[1, 0] = row
    with pytest.raises(ValueError, match=message):
        mdp.MDP(**make_forest(transitions=form(transitions)))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("transitions", np.full((2, 3, 3), 1 / 3)),
        ("transitions", sparse.eye_array(3)),
        ("transitions", sparse.csr_array((np.ones(6), np.full(6, 7), np.arange(7)), (6, 3))),
        ("rewards", [0, 1, 2]),
        ("rewards", np.full((3, 2), -np.inf)),
        ("rewards", np.full((3, 2), 1e308)),
        ("rewards", np.full((3, 2), np.inf)),
        ("rewards", np.full((3, 2), np.nan)),
        ("initial", [1, 1, 0]),
        ("initial", [1, 0]),
        ("discount", 1.01),
        ("discount", -0.1),
        ("discount", np.nan),
        ("terminal", [3]),
        ("terminal", [-1]),
        ("terminal", [0.5]),
        ("terminal", [True, False]),
        ("terminal", [0, 0, 1]),
    ],
)
def test_mdp_invalid_argument_raises_with_its_name(name, value):
    with pytest.raises(ValueError, match=name):
        mdp.MDP(**make_forest(**{name: value}))


@pytest.mark.parametrize("policy", [[0, 1, 0], np.ones((3, 2)), [[2, -1]] * 3, [[np.nan, 1]] * 3])
def test_evaluate_invalid_policy_raises(policy):
    with pytest.raises(ValueError, match="policy"):
        mdp.evaluate(mdp.MDP(**make_forest()), policy)


@pytest.mark.parametrize("tolerance", [-1, np.nan])
def test_solve_invalid_tolerance_raises(tolerance):
    with pytest.raises(ValueError, match="tolerance"):
        mdp.solve(mdp.MDP(**make_forest()), tolerance)


def test_mdp_single_precision_rows_are_renormalised():
    transitions = make_forest()["transitions"].astype(np.float32)
    model = mdp.MDP(
        **make_forest(transitions=transitions, rewards=np.ones((3, 2)), discount=0.9999)
    )
    assert mdp.solve(model).values == pytest.approx(1e4, rel=1e-11)


def test_garnet_successors_are_distinct_and_uniform():
    model = mdp.garnet(5, 2000, 3, 0.9, 0)
    reachable = model.dense() > 0
    assert (reachable.sum(axis=2) == 3).all()
    assert reachable.mean(axis=(0, 1)) == pytest.approx(0.6, abs=4 * np.sqrt(0.24 / 10_000))
    assert 0 <= model.rewards.min() < model.rewards.max() <= 1


def test_garnet_and_dense_above_size_limit_raise():
    with pytest.raises(ValueError, match="limit"):
        mdp.garnet(10**9, 5, 2, 0.9, 0)
    with pytest.raises(ValueError, match="limit"):
        mdp.garnet(20_000, 1, 1, 0.9, 0).dense()


def test_solve_and_evaluate_non_model_raise():
    with pytest.raises(ValueError, match="model must be"):
        mdp.solve(make_forest())
    with pytest.raises(ValueError, match="model must be"):
        mdp.evaluate(np.full((3, 2), 0.5), mdp.MDP(**make_forest()))


@pytest.mark.parametrize("form", [np.array, lambda dense: sparse.csr_array(dense.reshape(4, 2))])
def test_mdp_forbidden_action_accepts_zero_row(form):
    """Puterman's two-state example (Markov Decision Processes, section 3.1), solved by hand."""
    transitions = np.array([[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]])
    model = mdp.MDP(form(transitions), [[5, 10], [-1, -np.inf]], [1, 0], 0.95)
    assert model.allowed.tolist() == [[True, True], [True, False]]
    assert mdp.solve(model).values == pytest.approx([-60 / 7, -20], rel=1e-13)
    with pytest.raises(ValueError, match="action 1 is forbidden in state 1"):
        check_model(model)


def test_solve_first_call_does_not_import_numba():
    code = (
        "import sys; from pg_lecture import mdp\n"
        "assert not {'scipy.linalg', 'scipy.sparse.csgraph'} & set(sys.modules)\n"
        "mdp.solve(mdp.garnet(3000, 5, 2, 0.99, 0)); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("states", "discount", "algorithm"),
    [
        (5, 0.9, "policy_iteration"),
        (150, 0.9, "policy_iteration"),
        (5, 1, "policy_iteration"),
        (2000, 1, "policy_iteration"),
        (2000, 0.9, "modified_policy_iteration"),
    ],
)
def test_solve_each_size_returns_result_of_its_algorithm(states, discount, algorithm, monkeypatch):
    garnet = mdp.garnet(states, 3, 2, discount, 0)
    model = mdp.MDP(garnet.transitions, -garnet.rewards, garnet.initial, discount, [0])
    original, calls = getattr(policy_iteration, algorithm), []

    def record_call(model, initial_actions, options):
        calls.append((initial_actions.copy(), original(model, initial_actions, options)))
        return calls[-1][1]

    monkeypatch.setattr(policy_iteration, algorithm, record_call)
    solution = mdp.solve(model)
    initial_actions, (actions, values) = calls[-1]
    assert (solution.actions == actions).all()
    assert (solution.values == values).all()
    assert states == 5 or (actions != initial_actions).any()  # the policy was not optimal already
