import json
import os
import subprocess
import sys

import numpy as np
import pytest

from pg_lecture import claims, corridor, mdp
from pg_lecture.experiments import corridor_q_learning, corridor_return


def test_model_uniform_policy_has_known_values_and_visits():
    result = mdp.evaluate(corridor.model(), corridor.policy(0.5))
    assert result.values == pytest.approx([-12, -10, -6, 0])
    assert result.visits == pytest.approx([6, 4, 2, 0])


@pytest.mark.parametrize(("discount", "slope"), [(1, 2), (0.9, 0.486229)])
def test_model_visits_and_action_values_give_policy_gradient(discount, slope):
    result = mdp.evaluate(corridor.model(discount), corridor.policy(0.5))
    assert result.visits @ result.action_values @ [-0.25, 0.25] == pytest.approx(slope, abs=5e-7)


@pytest.mark.parametrize("p", [1e-200, 1e-17, 1e-6, 0.05, 0.58, 0.95, 1 - 2**-53])
def test_expected_return_interior_probability_matches_closed_form(p):
    assert corridor.expected_return(p) == pytest.approx(-2 * (2 - p) / (p * (1 - p)), rel=1e-12)


def test_expected_return_deterministic_policy_is_minus_infinity():
    assert corridor.expected_return(0) == corridor.expected_return(1) == -np.inf


@pytest.mark.parametrize(("weights", "exact"), [((0, 1), -840 / 19), ((0, 0), -1560 / 19)])
def test_q_learning_zero_step_size_matches_exact_return(weights, exact):
    returns = corridor.q_learning(20_000, step_size=0, weights=weights).returns
    assert abs(returns.mean() - exact) < 4 * returns.std() / np.sqrt(len(returns))


def test_q_learning_one_episode_matches_worked_example():
    """The actions are a₁ (blocked), a₂, a₁, a₂. Seed 0 does not explore in these four steps."""
    learned = corridor.q_learning(1, epsilon=0.001, step_size=0.5)
    assert learned.returns.tolist() == [-4]
    assert learned.weights.tolist() == [[-1, -0.75]]


def test_q_learning_without_jit_runs_listing():
    code = (
        "from pg_lecture import corridor\n"
        "print(corridor.q_learning(50).weights[-1].tolist())\n"
        "corridor.q_learning_episode = lambda w, step_size, epsilon, rng: 7\n"
        "print(corridor.q_learning(2).returns.tolist())"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    weights, returns = map(json.loads, output.splitlines())
    assert weights == pytest.approx(corridor.q_learning(50).weights[-1], rel=1e-12)
    assert returns == [7, 7]


def test_q_learning_same_seed_longer_run_extends_shorter():
    short, long = corridor.q_learning(700, seed=3), corridor.q_learning(1200, seed=3)
    assert np.array_equal(short.weights, long.weights[:700])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("episodes", 0),
        ("episodes", 10**9),
        ("epsilon", 0),
        ("step_size", np.nan),
        ("decay", -1),
        ("weights", [0]),
        ("seed", -1),
    ],
)
def test_q_learning_invalid_argument_raises_with_its_name(name, value):
    with pytest.raises(ValueError, match=name):
        corridor.q_learning(**{"episodes": 1, name: value})


def test_corridor_experiments_summaries_match_exact_values():
    summary = corridor_return.summary(corridor_return.run({"epsilon": 0.1, "points": 21}, 0))
    assert summary["optimal_p2"] == pytest.approx(2 - np.sqrt(2), abs=1e-7)
    assert summary["greedy_jump"] == pytest.approx(720 / 19)
    settings = {"runs": 2, "episodes": 10, "epsilon": 0.1, "step_size": 0.05, "decay": 0.1}
    summary = corridor_q_learning.summary(corridor_q_learning.run(settings, 0))
    assert (summary["fixed_w1"], summary["fixed_w2"]) == pytest.approx((-43, -42))


@pytest.mark.parametrize(
    ("claim", "values"),
    [
        ("epsilon-greedy", {"better_return": -840 / 19, "worse_return": -1560 / 19}),
        ("optimal-probability", {"optimal_p2": 2 - 2**0.5, "optimal_return": -6 - 4 * 2**0.5}),
        ("q-learning", {"w1": -43, "w2": -42}),
    ],
)
def test_corridor_claims_record_exact_values(claim, values):
    actual = claims.check(f"corridor.{claim}").values
    assert {name: actual[name] for name in values} == pytest.approx(values)
