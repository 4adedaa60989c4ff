"""`solve` and `cost`, against closed forms, textbooks and exact enumeration."""

import subprocess
import sys
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from pg_lecture.claims.inventory._exact import ExactProblem
from pg_lecture.claims.inventory.nonconvex_search import compute_total_cost
from pg_lecture.inventory import Problem, cost, myopic_levels, recursion, solve

NORMAL = stats.norm(100, 20)


def enumerate_cost(problem, values, levels):
    """Return the mean cost over every path of equally likely demands."""
    paths = np.array(list(product(*values)), float)
    stock, total = np.full(len(paths), problem.initial_stock), 0
    for t, level in enumerate(levels):
        order = np.maximum(level - stock, 0)
        stock = stock + order - paths[:, t]
        surplus, backlog = np.maximum(stock, 0), np.maximum(-stock, 0)
        total += problem.discount**t * (
            problem.order_cost[t] * order
            + problem.holding_cost[t] * surplus
            + problem.backlog_cost[t] * backlog
        )
    terminal_cost = (
        problem.terminal_holding_cost * surplus + problem.terminal_backlog_cost * backlog
    )
    return np.mean(total + problem.discount ** len(levels) * terminal_cost)


def test_solve_newsvendor_matches_snyder_shen_example_4_1():
    best = solve(Problem([stats.norm(50, 8)], 0, 0.18, 0.70))
    assert best.levels == pytest.approx([56.603956], abs=8e-4)
    assert best.expected_cost == pytest.approx(1.997605, rel=1e-6)


def test_solve_ten_periods_matches_snyder_shen_problem_4_29():
    values = np.arange(0, 40)
    probs = np.diff(stats.norm(18, 3).cdf(np.append(values, 40) - 0.5))
    demand = stats.rv_discrete(values=(values, probs / probs.sum()))
    best = solve(Problem([demand] * 10, 1, 1, 25, 0.98, 1, 25))
    assert best.levels.tolist() == [23] * 10
    # The book's 234.8 takes each period's loss from the normal before rounding.
    rounded = probs @ np.maximum(23 - values, 25 * (values - 23))
    unrounded = 5 + 26 * 3 * (stats.norm.pdf(5 / 3) - 5 / 3 * stats.norm.sf(5 / 3))
    difference = (unrounded - rounded) * np.sum(0.98 ** np.arange(10))
    assert best.expected_cost + difference == pytest.approx(234.8, abs=0.05)


@pytest.mark.parametrize("scale", [1e-5, 1, 1e6])
def test_solve_scaled_gamma_demand_scales_levels(scale):
    means = np.array([40, 60, 10, 5, 30, 50, 8, 20])
    problem = Problem([stats.gamma(4, scale=scale * mean / 4) for mean in means], 1, 0.25, 4)
    expected = [75.08, 91.91, 17.80, 9.39, 56.31, 72.07, 15.02, 24.00]
    assert solve(problem).levels / scale == pytest.approx(expected, abs=0.0051)
    assert myopic_levels(problem)[1] / scale == pytest.approx(112.62, abs=0.0051)


@pytest.mark.parametrize("backlog", [0.01, 3, 1e4])
@pytest.mark.parametrize(
    "demand",
    [
        stats.norm(1e7, 1),
        stats.norm(0, 5),
        stats.lognorm(2, scale=1e-3),
        stats.pareto(2.5),
        stats.gamma(0.05),
        stats.uniform(3, 1),
        stats.beta(0.5, 0.5),
        stats.t(4, 10),
    ],
    ids=lambda demand: demand.dist.name,
)
def test_solve_newsvendor_level_matches_quantile(demand, backlog):
    level = solve(Problem([demand], 0, 1, backlog)).levels[0]
    assert level == pytest.approx(demand.ppf(backlog / (1 + backlog)), abs=1e-3 * demand.std())


@pytest.mark.parametrize("backlog", [1e2, 1e4, 1e6])
def test_solve_high_backlog_cost_matches_closed_form(backlog):
    """Negative demand is so rare that the periods are three independent newsvendor problems."""
    period_cost = (1 + backlog) * stats.norm.pdf(stats.norm.isf(1 / (1 + backlog)))
    best = solve(Problem([stats.norm(5, 1)] * 3, 0, 1, backlog))
    assert best.expected_cost == pytest.approx(3 * period_cost, rel=1e-6)


@pytest.mark.parametrize("shape", [1.05, 1.5, 3])
def test_solve_pareto_demand_matches_closed_form(shape):
    best = solve(Problem([stats.pareto(shape)], 0, 1, 9))
    level = 10 ** (1 / shape)
    shortage = level ** (1 - shape) / (shape - 1)
    assert best.expected_cost == pytest.approx(
        level - shape / (shape - 1) + 10 * shortage, rel=1e-6
    )


def test_solve_zipf_demand_matches_direct_sum():
    demand, values = stats.zipf(2.2), np.arange(1, 50)
    best = solve(Problem([demand], 0, 1, 9))
    surplus = np.maximum(best.levels[0] - values, 0) @ demand.pmf(values)
    assert best.levels[0] == demand.ppf(0.9)
    assert best.expected_cost == pytest.approx(
        surplus + 9 * (surplus - best.levels[0] + demand.mean())
    )


@pytest.mark.parametrize(
    ("first", "second", "prices"),
    [
        (NORMAL, stats.norm(5, 1), [1, 1]),
        (stats.norm(1, 3), stats.norm(2, 3), [1, 1]),
        (stats.gamma(2, scale=1e6), stats.gamma(2, scale=1e-3), [1, 1]),
        (stats.norm(1e7, 1), stats.norm(1e3, 1), [1, 6]),
        (stats.uniform(0, 0.01), stats.lognorm(1), [1, 6]),
        (stats.pareto(2.5), stats.pareto(3), [0, 1]),
    ],
)
def test_solve_two_periods_matches_quadrature(first, second, prices):
    h, b = 1, 10
    last_level = second.ppf((b - prices[1]) / (h + b))
    probs = (np.arange(200_000) + 0.5) / 200_000
    demands = first.ppf(probs)

    def compute_slope(y):
        next_slopes = np.maximum(prices[1] - b + (h + b) * second.cdf(y - demands), 0) - prices[1]
        return prices[0] - b + (h + b) * first.cdf(y) + next_slopes.mean()

    level = optimize.brentq(
        compute_slope, demands[0], demands[-1] + 10 * last_level, xtol=1e-5 * first.std()
    )
    levels = solve(Problem([first, second], prices, h, b)).levels
    covered_std = np.hypot(first.std(), second.std() * (prices[1] > prices[0] + h))
    assert levels[0] == pytest.approx(level, abs=1e-3 * covered_std)
    assert levels[1] == pytest.approx(last_level, abs=1e-3 * second.std())


@pytest.mark.parametrize(
    "demands",
    [
        [stats.poisson(1e4), stats.poisson(30)],
        [stats.geom(1e-4), stats.geom(1e-3)],
        [stats.nbinom(2, 2e-4), stats.randint(0, 5001)],
    ],
)
def test_solve_large_integer_demand_has_exact_levels(demands):
    first, second = demands
    levels = solve(Problem(demands, 1, 1, 10)).levels

    def compute_increment(y):  # f₁(y + 1) − f₁(y)
        d = np.arange(y + 1)
        return 11 * first.cdf(y) - 10 + first.pmf(d) @ np.maximum(11 * second.cdf(y - d) - 9, 0)

    assert levels[1] == second.ppf(9 / 11)
    assert compute_increment(levels[0] - 1) < 0 <= compute_increment(levels[0])


@pytest.mark.parametrize("size", [12, 150, 600])
def test_solve_irrational_unit_matches_integer_solution(size):
    rng = np.random.default_rng(size)
    observations = rng.gamma(2, 10 ** rng.uniform(3, 4, (6, 1)), (6, size)).round()
    exact, scaled = (solve(Problem(observations * unit, 1, 0.3, 10)) for unit in (1, np.pi))
    assert (abs(scaled.levels / np.pi - exact.levels) < 1e-3 * observations.std(axis=1)).all()
    assert scaled.expected_cost / np.pi == pytest.approx(exact.expected_cost, rel=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_solve_forward_buying_is_accurate_on_own_period_scale(seed):
    rng = np.random.default_rng(seed)
    observations = rng.gamma(2, [[300], [3e4], [2e4], [4e4]], (4, rng.integers(30, 600))).round()
    exact, scaled = (
        solve(Problem(observations * unit, [0, 4, 4, 4], 0.3, 10)) for unit in (1, np.pi)
    )
    assert exact.levels[0] > 100 * observations[0].mean()
    assert (abs(scaled.levels / np.pi - exact.levels) < 1e-3 * observations.std(axis=1)).all()


@pytest.mark.parametrize("unit", [0.1, 0.25, 0.001])
def test_solve_decimal_observations_has_exact_levels(unit):
    observations = np.random.default_rng(1).gamma(2, [[90], [300], [40], [200]], (4, 400)).round()
    exact, scaled = (solve(Problem(observations * u, [0, 2, 2, 2], 0.1, 10)) for u in (1, unit))
    assert scaled.levels == pytest.approx(unit * exact.levels, rel=1e-12)


def test_solve_discrete_then_continuous_demand_finds_root_of_slope():
    first, second = stats.poisson(20), stats.expon(scale=3)
    values = np.arange(100)

    def compute_slope(y):
        next_slopes = np.maximum(11 * second.cdf(y - values) - 4, 0) - 6
        return -9 + 11 * first.cdf(y) + first.pmf(values) @ next_slopes

    level = solve(Problem([first, second], [1, 6], 1, 10)).levels[0]
    assert compute_slope(level - 3e-3) < 0 < compute_slope(level + 3e-3)


@pytest.mark.parametrize("seed", range(25))
def test_solve_tiny_problem_matches_rational_dynamic_programme(seed):
    rng = np.random.default_rng(seed)
    values = [rng.integers(0, 5, rng.integers(1, 5)).tolist() for _ in range(3)]
    c, h = rng.integers(0, 3, 2).tolist()
    exact = ExactProblem(values, c, h, b=c + int(rng.integers(1, 4)))
    stock = int(rng.integers(-9, 20))
    best = solve(Problem(values, c, h, exact.b, initial_stock=stock))
    assert best.levels.tolist() == exact.optimal_levels  # the least of tied levels, in both
    assert best.expected_cost == pytest.approx(float(exact.V(0, stock)), abs=1e-12)


@pytest.mark.parametrize("seed", range(25))
def test_solve_varying_costs_matches_best_enumerated_policy(seed):
    """The minimum is over all maps from the first demand to the second stock."""
    rng = np.random.default_rng(seed)
    values = rng.integers(-1, 4, (2, 2))
    c, h, b = rng.integers(0, [[7], [2], [7]], (3, 2))
    problem = Problem(values, c, h, b, rng.choice([1, 0.8]), *rng.integers(0, 2, 2), -2)
    stocks = range(-5, 7)
    min_cost = min(
        np.mean(
            [
                min(enumerate_cost(problem, [[demand], values[1]], [y, z]) for z in stocks)
                for demand in values[0]
            ]
        )
        for y in stocks
    )
    best = solve(problem)
    assert best.expected_cost == pytest.approx(min_cost, abs=1e-12)
    assert enumerate_cost(problem, values, best.levels) == pytest.approx(min_cost, abs=1e-12)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("size", [3, 16])  # few enough atoms to pair them all, and too many
def test_cost_arbitrary_levels_matches_enumeration(seed, size):
    rng = np.random.default_rng(seed)
    values = rng.normal(4, 3, (4, size))
    problem = Problem(values, *rng.uniform(0, 3, (3, 4)), 0.9, 1, 2, rng.choice([-50, 0, 15, 1e6]))
    levels = np.where(rng.random(4) < 0.3, -np.inf, rng.uniform(-5, 20, 4))
    expected = enumerate_cost(problem, values, levels)
    assert cost(problem, levels) == pytest.approx(expected, rel=1e-12 if size == 3 else 1e-6)


@pytest.mark.parametrize("levels", [(1, -0.75), (1, 0), (1, 0.75), (1.5, 0.25)])
def test_cost_uniform_demand_matches_exact_integral(levels):
    problem = Problem([stats.uniform()] * 2, 0, 1, 3)
    assert cost(problem, levels) == pytest.approx(
        float(compute_total_cost(*map(Fraction, levels))), rel=1e-7
    )


def test_cost_large_initial_stock_matches_quadrature():
    """Without orders, the stock after t periods is normal."""
    t = np.arange(1, 31)
    stock = stats.norm(2000 - 100 * t, 20 * np.sqrt(t))
    surplus = integrate.quad_vec(stock.sf, 0, 3000, epsrel=1e-9)[0]
    problem = Problem([NORMAL] * 30, 1, 1, 10, initial_stock=2000)
    expected = np.sum(surplus + 10 * (surplus - stock.mean()))
    assert cost(problem, [-np.inf] * 30) == pytest.approx(expected, rel=1e-7)


def test_solve_constant_demands_buys_in_cheapest_period():
    best = solve(Problem([3.3, 1e6, 0.001, 7], [1, 5, 5, 5], 1, 10))
    assert best.levels == pytest.approx([1e6 + 10.301, 1e6, 0.001, 7], rel=1e-14)


def test_solve_single_order_for_many_periods_matches_root():
    """With orders only in period 1, the level solves c + Σ (h + b) P(D₁ + ... + Dₜ ≤ y) = Σ b."""
    t = np.arange(1, 21)
    sums = stats.norm(1000 * t, np.sqrt(t))
    level = optimize.brentq(lambda y: np.sum(11 * sums.cdf(y) - 10), 0, 3e4)
    levels = solve(Problem([stats.norm(1000, 1)] * 20, [0] + [500] * 19, 1, 10)).levels
    assert levels[0] == pytest.approx(level, abs=1e-3)
    assert np.isneginf(levels[1:]).all()


def test_solve_unprofitable_order_reports_never_order():
    best = solve(Problem([NORMAL] * 3, 6, 1, 3))  # the middle period just breaks even
    assert np.isneginf(best.levels).tolist() == [False, True, True]
    assert "never order" in repr(best)


def test_solve_zero_costs_returns_finite_optimum():
    assert solve(Problem([NORMAL] * 2, 0, 0, 0)).expected_cost == 0
    best = solve(Problem([stats.uniform(0, 10)] * 2, 0, 0, 1))
    assert best.levels == pytest.approx([10, 10])


def test_solve_equivalent_demand_forms_agree():
    pairs = [
        (stats.Normal(mu=100, sigma=20), NORMAL),
        (stats.rv_histogram(([1, 1], [0, 1, 2])), stats.uniform(0, 2)),
        (stats.rv_discrete(values=([1, 5], [0.75, 0.25]))(loc=0.5), [1.5, 1.5, 1.5, 5.5]),
        (stats.randint(0, 4, loc=-1), [-1, 0, 1, 2]),
        (stats.randint(0, 4, loc=0.1), [0.1, 1.1, 2.1, 3.1]),
    ]
    actual, expected = (solve(Problem(demands, 1, 1, 10)) for demands in zip(*pairs, strict=True))
    assert actual.levels == pytest.approx(expected.levels)
    assert actual.expected_cost == pytest.approx(expected.expected_cost)


def test_solve_patched_listing_changes_levels(monkeypatch):
    listing = recursion.dynamic_programme

    def decrement_levels(*arguments):
        return ((t, r - 1, dV) for t, r, dV in listing(*arguments))

    monkeypatch.setattr(recursion, "dynamic_programme", decrement_levels)
    assert solve(Problem([5, 3], 1, 1, 4)).levels.tolist() == [4, 2]


def test_solve_first_call_does_not_import_numba():
    code = (
        "import sys; from pg_lecture.inventory import Problem, solve\n"
        "solve(Problem([[1, 2.5]] * 3, 1, 1, 4)); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_solve_520_periods_matches_quantiles():
    levels = solve(Problem([NORMAL] * 520, 1, 1, 10)).levels
    assert levels[[0, -1]] == pytest.approx(NORMAL.ppf([10 / 11, 9 / 11]), abs=0.02)


def test_solve_million_observations_matches_sample_quantile():
    observations = np.random.default_rng(0).gamma(4, 10, 10**6)
    best = solve(Problem([observations], 0, 1, 9))
    assert best.levels[0] == pytest.approx(
        np.quantile(observations, 0.9), abs=1e-3 * observations.std()
    )
    surplus = best.levels[0] - observations
    assert best.expected_cost == pytest.approx(np.maximum(surplus, -9 * surplus).mean(), rel=1e-7)
