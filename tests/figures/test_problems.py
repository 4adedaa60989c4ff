"""Experiments solve the problem that their settings describe."""

from math import exp

import numpy as np
import pytest
from scipy.linalg import solve_discrete_are
from scipy.stats import chi2

import pg_lecture
from pg_lecture.control.lq import LQ
from pg_lecture.experiments import _gradient, _lq, gradient_discount
from pg_lecture.project import Project
from pg_lecture.workflow.settings import SettingsSchema

SCHEMA = SettingsSchema(Project())


def test_shared_epsilon_when_changed_reaches_corridor_experiments():
    settings = SCHEMA.resolve_settings({"corridor": {"epsilon": 0.3}})
    for name in ("corridor_return", "corridor_q_learning"):
        assert SCHEMA.get_experiment_settings(name, settings)["epsilon"] == 0.3


@pytest.mark.parametrize(("reward", "step_size"), [(1, 1), (-2, 0.25)])
def test_gradient_update_with_reward_multiplies_odds_of_taken_action(reward, step_size):
    table = pg_lecture.table("gradient_update", reward=reward, step_size=step_size)
    odds = np.array([1, exp(step_size * reward), 1])
    assert table.after.to_numpy() == pytest.approx(odds / odds.sum())


def test_gradient_discount_with_changed_discount_matches_closed_form():
    table = pg_lecture.table("gradient_discount", discount=0.85, quick=True)
    metrics = gradient_discount.summary(table)
    assert metrics["gradient"] == pytest.approx((2 - 3 * 0.85) / 4)
    assert metrics["optimum"] == 0


def test_gradient_variance_with_discount_matches_exact_variance():
    table = pg_lecture.table("gradient_variance", discount=0.7, doublings=3, episodes=1000)
    # [low, high] is the 95% interval of a log-normal estimate: ±1.96 standard errors of its log.
    standard_errors = np.log(table.high / table.variance) / 1.96
    assert (abs(np.log(table.exact / table.variance)) < 4 * standard_errors).all()


def compute_return_variance(model, policy, horizon):
    """Return the exact variance of the discounted return, by recursion on its first two moments."""
    P, r, γ, π = model.dense(), model.rewards, model.discount, policy.probabilities()
    mean = square = np.zeros(model.n_states)
    for _ in range(horizon):
        square = (π * (r**2 + 2 * γ * r * (P @ mean) + γ**2 * (P @ square))).sum(axis=1)
        mean = (π * (r + γ * (P @ mean))).sum(axis=1)
    return model.initial @ square - (model.initial @ mean) ** 2


def test_finite_differences_with_discount_have_exact_error_within_sampling_noise():
    settings = {"discount": 0.5, "horizon": 10, "episodes": 2000, "repeats": 2}
    table = pg_lecture.table("gradient_finite_difference", **settings)
    rows = table[(table.method == "central") & np.isclose(table.epsilon, 1)].set_index("objective")
    model, policy = _gradient.build_problem(0.5)
    points = policy.parameters + np.vstack([np.eye(2), -np.eye(2)])
    variance = max(compute_return_variance(model, policy.with_parameters(θ), 10) for θ in points)
    # At ε = 1, each of the 2 × 2 estimated entries is half the difference of two independent means
    # of 2000 returns, with variance s² ≤ variance / 4000. The mean squared norm of the noise is
    # thus at most s² χ²₄ / 2, and by the triangle inequality its root bounds the difference
    # between the sampled and the exact error. The test fails with probability at most 10⁻⁴.
    tolerance = np.sqrt(variance / 4000 * chi2.isf(1e-4, 4) / 2)
    assert abs(rows.error["sampled"] - rows.error["exact"]) < tolerance
    # An undiscounted objective would have a relative error above 1.
    assert rows.error["exact"] + tolerance < rows.gradient_norm["exact"]


def test_build_system_with_defaults_equals_slides_system():
    system, slides = _lq.build_system(SCHEMA.resolve_settings()["lq"]), LQ.slides()
    for name in ("A", "B", "Q", "R", "noise", "start"):
        assert np.array_equal(getattr(system, name), getattr(slides, name))


def test_lq_path_with_changed_system_has_its_riccati_gain_and_stable_start():
    A, B = np.array([[1.1, 1], [0, 0.9]]), np.array([[0], [-1]])
    overrides = {"A": [1.1, 1, 0, 0.9], "B": [0, -1], "state_costs": [2, 3], "control_cost": 5}
    table = (
        pg_lecture.table("lq_path", quick=True, **overrides).groupby("kind")[["k1", "k2"]].first()
    )
    P = solve_discrete_are(A, B, np.diag([2, 3]), 5)
    gain = -(B.T @ P @ A) / (5 + B.T @ P @ B)
    assert table.loc["riccati"].to_numpy() == pytest.approx(gain[0], abs=1e-6)
    assert abs(np.linalg.eigvals(A + B * table.loc["path"].to_numpy())).max() < 1
