"""The figures of sections 12.3 and 12.4 follow the problem that the settings describe."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_less
from scipy import integrate, linalg, optimize, stats

import pg_lecture
from pg_lecture.control.lq import LQ
from pg_lecture.project import Project
from pg_lecture.workflow.settings import SettingsSchema

COSTS = {"order_cost": 2, "holding_cost": 0.5, "backlog_cost": 9}


def get_annotations(figure):
    return [text.get_text() for axes in figure.axes for text in axes.texts]


@pytest.mark.parametrize("name", ["inventory_value", "inventory_learning"])
def test_inventory_levels_with_zero_discount_equal_newsvendor_quantile(name):
    table = pg_lecture.table(name, quick=True, means=[7, 30], demand_shape=2, discount=0, **COSTS)
    levels = table.groupby("period")["level" if name == "inventory_value" else "optimal"].first()
    assert_allclose(levels, stats.gamma(2, scale=[3.5, 15]).ppf((9 - 2) / (9 + 0.5)), rtol=1e-3)


def test_inventory_value_figure_with_overrides_shows_costs_and_level():
    figure = pg_lecture.figure("inventory_value", quick=True, discount=0, backlog_cost=9)
    assert "$b = 9$" in figure.get_supxlabel()
    level = stats.gamma(4, scale=10).ppf((9 - 1) / (9 + 0.25))
    assert f"order up to\n$r^*_1 = {level:.3g}$" in get_annotations(figure)


def test_inventory_bias_with_discount_matches_quadrature():
    """Compare the biases of two periods, whose levels are both 0, with trapezoidal quadrature."""
    c, h, b, discount, demand = 2, 0.5, 9, 0.5, stats.expon(scale=10)
    overrides = {"means": [10, 10], "demand_shape": 1, "discount": discount, **COSTS}
    table = pg_lecture.table("inventory_bias", quick=True, **overrides)
    actual = table[(table.part == "in order") & (table.iteration == 0)].bias

    def compute_slope(x):  # of the one-period cost
        return c + (h + b) * demand.cdf(x) - b

    def compute_total_slope(x, floor):  # adds γ E ξ(x − D), where ξ is −c below 0
        remaining = np.linspace(0, x, 401)
        integrand = np.maximum(compute_slope(remaining), floor) * demand.pdf(x - remaining)
        return compute_slope(x) + discount * (integrate.trapezoid(integrand, remaining) - c)

    stock = np.linspace(0, 25, 201)
    exact = [max(compute_total_slope(x, floor=0), 0) for x in stock]
    estimated = [compute_total_slope(x, floor=-np.inf) for x in stock]
    first, second = np.abs(np.subtract(exact, estimated)), np.maximum(-compute_slope(stock), 0)
    # The experiment averages over a grid of spacing 25/4000, and the reference over 25/200. Both
    # are deterministic, so the tolerance covers only their discretisation errors.
    assert_allclose(actual, integrate.trapezoid([first, second], stock) / 25, rtol=0.005)


@pytest.mark.parametrize("name", ["value", "convergence", "bias", "myopic"])
def test_inventory_figure_with_backlog_cost_equal_to_order_cost_raises(name):
    with pytest.raises(ValueError, match=r"backlog_cost \(1\) must exceed order_cost \(1\)"):
        pg_lecture.figure(f"inventory_{name}", backlog_cost=1)


def test_shared_discount_with_experiment_override_yields_to_override():
    schema = SettingsSchema(Project())
    resolved = schema.resolve_settings({"dpi": {"discount": 0.5}, "dpi_effects": {"discount": 0.7}})
    assert schema.get_experiment_settings("dpi_one_step", resolved)["discount"] == 0.5
    assert schema.get_experiment_settings("dpi_effects", resolved)["discount"] == 0.7


def solve_riccati_gain(dynamics, control_cost):
    """Return the optimal gain for `dynamics` = [A B] and Q = I, with shape (2,)."""
    A, B = np.hsplit(dynamics, [2])
    P = linalg.solve_discrete_are(A, B, np.eye(2), control_cost)
    return -(B.T @ P @ A / (control_cost + B.T @ P @ B))[0]


def compute_gain_standard_errors(dynamics, control_cost, episodes, sigma, noise):
    """Return the delta-method standard errors of the Riccati gain of a least-squares model.

    Each row of the fitted [A B] has covariance noise² M⁻¹ Σw² / (Σw)². M is the expected sum of
    z zᵀ, for z = (x, u), over one 20-step episode under the optimal gain, and episode n has the
    weight w = n².
    """
    lift = np.vstack([np.eye(2), solve_riccati_gain(dynamics, control_cost)])
    state_moment, M = np.outer(LQ.slides().start, LQ.slides().start), np.zeros((3, 3))
    for _ in range(20):
        moment = lift @ state_moment @ lift.T + np.diag([0, 0, sigma**2])
        M += moment
        state_moment = dynamics @ moment @ dynamics.T + noise**2 * np.eye(2)
    w = np.arange(1, episodes + 1) ** 2
    covariance = np.kron(np.eye(2), noise**2 * np.linalg.inv(M) * (w**2).sum() / w.sum() ** 2)
    jacobian = optimize.approx_fprime(
        dynamics.ravel(), lambda flat: solve_riccati_gain(flat.reshape(2, 3), control_cost), 1e-6
    )
    return np.sqrt(np.diag(jacobian @ covariance @ jacobian.T))


def test_dpi_riccati_with_changed_system_learns_its_gain():
    A, B, R = np.array([[1.1, 1], [0, 0.9]]), np.array([[0], [-1]]), 5
    dynamics, noise_levels = np.hstack([A, B]), {"sigma": 1.0, "noise": 0.1}
    overrides = {"A": A.ravel(), "B": B.ravel(), "control_cost": R, **noise_levels}
    table = pg_lecture.table("dpi_riccati", repeats=3, iterations=20, **overrides)
    final, gain = table.groupby("run").last(), solve_riccati_gain(dynamics, R)
    assert_allclose(final[["riccati_k1", "riccati_k2"]].iloc[0], gain)
    # The median of n normal variables has at most π / 2n times the variance of one.
    errors = np.sqrt(np.pi / 6) * compute_gain_standard_errors(dynamics, R, 20, **noise_levels)
    assert_array_less(abs(final[["k1", "k2"]].median() - gain), 4 * errors)
