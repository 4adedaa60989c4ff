"""Repeating seasons, against closed forms and long finite problems."""

import numpy as np
import pytest
from scipy import stats

from pg_lecture.inventory import Problem, cost, myopic_levels, solve

SEASONS = {
    "sharp fall": ([stats.norm(100, 20), stats.norm(5, 1), stats.norm(5, 1)], [1, 1, 1]),
    "cheap month": ([stats.poisson(5), stats.poisson(9), stats.poisson(2)], [1, 6, 6]),
    "never order": ([[0, 3.5], [1.2, 2, 7], 4.1], [1, 30, 2]),
    "returns": ([[-2, 0, 5], [-1, 3], [0, 0, 4]], [1, 1, 1]),
}


def test_solve_one_repeating_period_matches_newsvendor():
    demand = stats.norm(100, 20)
    best = solve(Problem([demand], 1, 1, 10, repeating=True))
    z = stats.norm.ppf(10 / 11)
    assert best.levels == pytest.approx([100 + 20 * z], abs=0.02)
    assert best.expected_cost == pytest.approx(100 + 11 * 20 * stats.norm.pdf(z), rel=1e-6)


@pytest.mark.parametrize("name", SEASONS)
def test_solve_average_cost_matches_increment_of_long_horizon(name):
    demands, prices = SEASONS[name]
    short, long = (solve(Problem(demands * n, prices * n, 1, 10)) for n in (30, 31))
    best = solve(Problem(demands, prices, 1, 10, repeating=True))
    assert best.levels == pytest.approx(long.levels[:3], abs=1e-3)
    assert 3 * best.expected_cost == pytest.approx(long.expected_cost - short.expected_cost, 1e-5)


@pytest.mark.parametrize("name", SEASONS)
@pytest.mark.parametrize("levels", [[9, -np.inf, 2.5], [-np.inf] * 3])
def test_cost_discounted_season_matches_long_horizon(name, levels):
    demands, prices = SEASONS[name]
    shared = {"holding_cost": 1, "backlog_cost": 10, "discount": 0.7, "initial_stock": 150}
    repeating = Problem(demands, prices, repeating=True, **shared)
    finite = Problem(demands * 22, prices * 22, **shared)
    assert cost(repeating, levels) == pytest.approx(cost(finite, levels * 22), rel=1e-7)
    assert solve(repeating).levels == pytest.approx(solve(finite).levels[:3], abs=1e-3)


def test_solve_sharp_demand_drop_beats_myopic_levels():
    problem = Problem(*SEASONS["sharp fall"], 1, 10, repeating=True)
    best, myopic = solve(problem), myopic_levels(problem)
    assert best.levels[0] < myopic[0] - 5
    assert best.expected_cost < cost(problem, myopic)


def test_solve_rare_demand_is_stocked_despite_high_order_cost():
    best = solve(Problem([[0] * 99 + [3.7]], 100, 1, 150, repeating=True))
    assert best.levels.tolist() == [3.7]
    assert best.expected_cost == pytest.approx(3.7 * (0.01 * 100 + 0.99))


def test_cost_never_ordering_is_infinite_unless_backlog_is_free():
    assert cost(Problem([5], 1, 1, 1, repeating=True), [-np.inf]) == np.inf
    assert solve(Problem([5], 1, 1, 0, repeating=True)).expected_cost == 0


def test_solve_rotated_season_rotates_levels():
    rng = np.random.default_rng(0)
    days = [rng.gamma(2, 200 if day == 364 else 10, 5).round() for day in range(365)]
    original, rotated = (
        solve(Problem(d, 1, 0.1, 5, repeating=True)) for d in (days, days[9:] + days[:9])
    )
    assert np.roll(original.levels, -9).tolist() == rotated.levels.tolist()
    assert original.expected_cost == pytest.approx(rotated.expected_cost, rel=1e-7)


def test_solve_and_cost_excessive_negative_demand_raise():
    problem = Problem([stats.norm(1, 20)], 1, 1, 10, repeating=True)
    for call in (solve, lambda problem: cost(problem, [5])):
        with pytest.raises(ValueError, match=r"7\.5 times the net demand"):
            call(problem)
