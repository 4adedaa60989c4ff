"""The learner, against the solver and the exact recursion."""

import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from pg_lecture.claims.inventory._exact import FALLING
from pg_lecture.experiments import inventory_instances
from pg_lecture.inventory import Problem, cost, learn, learner, solve
from pg_lecture.inventory._numerics import comparisons, descent

TWO_PERIODS = Problem([stats.uniform(0, 10), stats.uniform(0, 2)], 1, 1, 3)
FALLING_DEMANDS = [stats.norm(100, 20), stats.norm(5, 1), stats.norm(5, 1)]
SPARSE = np.random.default_rng(3).lognormal(1, 1, 200) * (np.arange(200) < 30)
PROBLEMS = {
    "scales": Problem([stats.gamma(2, scale=scale) for scale in (1e6, 1e-3, 1)], 1, 1, 10),
    "skewed": Problem([stats.lognorm(2)] * 3, 1, 1, 200),
    "pareto": Problem([stats.pareto(1.5)] * 3, 1, 1, 10),
    "mixed": Problem([stats.poisson(50), stats.expon(), [0.5, 2.25, 9], 4.2], 1, 0.1, 10),
    "constant": Problem([3, 0, 70.5], [1, 4, 4], 1, 10),
    "buying ahead": Problem([stats.norm(1000, 10)] * 8, [1] + [9] * 7, 0.5, 20),
    "a small period buys ahead": Problem([SPARSE, stats.gamma(1, scale=5e3)], [0, 4], 0.1, 80),
    "buying ahead barely pays": Problem(
        [stats.norm(10, 1), stats.norm(1e4, 1e3)], [1, 2.05], 1, 99
    ),
    "half units": Problem([stats.binom(20, 0.2, loc=0.5)], 0, 1, 150),
    "few values and high backlog cost": Problem([[1.5, 2.7, 9.1]] * 3, 0, 1, 1e5),
    "rare demand": Problem([[0] * 99 + [3.7]], 100, 1, 150, repeating=True),
    "never order": Problem(FALLING_DEMANDS, 7, 1, 3),
    "discount and salvage": Problem(FALLING_DEMANDS, 2, 0.1, 10, 0.8, -1, 5),
    "season": Problem(FALLING_DEMANDS, 1, 1, 10, repeating=True),
    "season of one": Problem(FALLING_DEMANDS[:1], 1, 1, 10, repeating=True),
    "season with an expensive period": Problem(
        FALLING_DEMANDS, [30, 1, 1], 1, 10, 0.95, repeating=True
    ),
}


def compute_standard_error(slope_std, curvature, iterations):
    """Return the asymptotic standard error of a learned level.

    Averaged stochastic approximation has the variance σ² / (f″² n) of Polyak and Juditsky. Weights
    proportional to n³ multiply it by n Σw² / (Σw)² = 16/7.
    """
    return slope_std / curvature * np.sqrt(16 / 7 / iterations)


@pytest.mark.parametrize("name", PROBLEMS)
def test_learn_default_steps_mean_gap_is_below_half_percent(name, assert_mean_gap_below):
    assert_mean_gap_below(0.005, PROBLEMS[name], 20_000)


def test_update_every_path_matches_exact_recursion():
    p, levels = FALLING, [Fraction(11, 2), Fraction(5, 4), Fraction(1, 8)]
    costs = (*np.repeat([[p.c], [p.h], [p.b]], 3, axis=1) * 1.0, 1.0)
    for update, xi in [(learner.update, p.xi), (comparisons.update_as_printed, p.printed_xi)]:
        for path in p.list_demand_paths():
            r = np.array([levels, levels], float)
            update(r, np.ones(3), np.array([path], float), costs)
            assert (r[0] - r[1]).tolist() == [
                p.c
                + p.compute_marginal_cost(x, path[t])
                + xi(x - path[t], levels[t + 1 :], path[t + 1 :])
                for t, x in enumerate(levels)
            ]


def test_update_pathwise_matches_finite_differences():
    rng = np.random.default_rng(0)
    for _ in range(30):
        (c, h, b, path), levels = rng.uniform(0, 3, (4, 4)), rng.uniform(-2, 6, 4)
        problem, r = Problem(path, c, h, b, 0.9, initial_stock=1), np.array([levels, levels])
        comparisons.update_pathwise(r, np.ones(4), path[None], (c, h, b, 0.9), 1.0)
        differences = [
            cost(problem, levels + 1e-6 * unit) - cost(problem, levels) for unit in np.eye(4)
        ]
        assert (r[0] - r[1]) * 0.9 ** np.arange(4) == pytest.approx(
            1e6 * np.array(differences), abs=1e-6
        )


def test_learn_without_jit_runs_listing():
    code = """
from pg_lecture.inventory import Problem, learn, learner
problem = Problem([[0, 3.5, 6], [0, 1, 2.5]], 1, 1, 5)
print(*learn(problem, 500).levels)
learner.ξ = lambda t, x, r, D, costs: -costs[0][t]  # then s is 0
print(*learn(problem, 500, start=[1, 2]).levels)
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONUTF8": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment)
    compiled = learn(Problem([[0, 3.5, 6], [0, 1, 2.5]], 1, 1, 5), 500).levels
    assert list(map(float, output.split())) == pytest.approx([*compiled, 1, 2])


@pytest.mark.parametrize(
    ("gradient", "limit"), [("recursion", 5.5), ("exact", 5.5), ("printed", 41 / 6)]
)
def test_learn_each_gradient_converges_to_its_limit(gradient, limit):
    tolerance = 4 * compute_standard_error(slope_std=2.5, curvature=0.6, iterations=200_000)
    levels = learn(TWO_PERIODS, 200_000, gradient=gradient).levels
    assert levels == pytest.approx([limit, 1], abs=tolerance)


def test_learn_inactive_level_stalls_only_pathwise_gradient():
    problem = Problem([stats.uniform()] * 2, 0, 1, 3)
    assert learn(problem, start=[1, -0.75], gradient="pathwise").iterates[-1, 1] == -0.75
    # At the optimum the slope is 1 with probability ¾ and otherwise −3, and f″ = h + b.
    tolerance = 4 * compute_standard_error(slope_std=np.sqrt(3), curvature=4, iterations=100_000)
    assert learn(problem, 100_000, start=[1, -0.75]).levels == pytest.approx(0.75, abs=tolerance)


def test_learn_integer_demand_returns_optimal_integer_levels():
    demands = [stats.poisson(mean) for mean in (20, 3, 8)]
    problem = Problem(demands, 1, 1, 10)
    optimal = solve(problem).levels
    # A level is identified once the slope of fₜ on either side of it is 4 standard errors from 0.
    slopes = []
    for t in range(3):
        remaining = Problem(demands[t:], 1, 1, 10)
        costs = [cost(remaining, [optimal[t] + step, *optimal[t + 1 :]]) for step in (-1, 0, 1)]
        slopes.extend(np.diff(costs))
    # A sampled slope lies in [−b, c + 3h] = [−10, 4], so its standard deviation is at most 7.
    iterations = int((4 * compute_standard_error(7, 1, 1) / np.abs(slopes).min()) ** 2)
    assert learn(problem, iterations).levels.tolist() == optimal.tolist()


def test_learn_rescaled_units_rescales_history():
    scaled = Problem(
        [stats.uniform(0, 10 * 2**30), stats.uniform(0, 2**31)], *np.ldexp([1, 1, 3], -40)
    )
    assert learn(scaled, 2000).history / 2**30 == pytest.approx(learn(TWO_PERIODS, 2000).history)


def test_learn_history_spans_run_and_depends_on_seed():
    learned = learn(TWO_PERIODS, 1234, seed=5, start=[0, 0])
    assert learned.iterations[[0, -1]].tolist() == [0, 1234]
    assert learned.history[[0, -1]].tolist() == [[0, 0], learned.levels.tolist()]
    assert np.array_equal(learned.history, learn(TWO_PERIODS, 1234, seed=5, start=[0, 0]).history)
    assert not np.array_equal(learned.levels, learn(TWO_PERIODS, 1234, seed=6, start=[0, 0]).levels)


def test_run_updates_long_horizon_splits_compiled_calls():
    problem, sizes = Problem([1] * 2000, 1, 1, 3), []
    paths = descent.PathBlock(problem, 500, np.random.default_rng(0))
    paths.run_updates(lambda r, α, D: sizes.append(len(D)), np.ones(2000), np.ones(2000), 500)
    assert sum(sizes) == 500
    assert max(sizes) * 2000**2 < 2 * descent.MAX_PERIODS_PER_CALL


def test_run_updates_repeating_season_starts_from_each_row_once():
    problem, starts = Problem(FALLING_DEMANDS, 1, 1, 10, repeating=True), []
    paths = descent.PathBlock(problem, 999, np.random.default_rng(0))
    for count in (400, 599):
        paths.run_updates(lambda r, α, D: starts.extend(D[:, 0]), np.ones(3), np.ones(3), count)
    assert sorted(starts) == sorted(paths.by_period[0])


@pytest.mark.slow
def test_learn_hundred_random_instances_meets_gap_target():
    table = inventory_instances.run({"instances": 100, "iterations": 20_000}, seed=1)
    # The requirement is P(gap > 0.5%) ≤ 1%. This binomial test of it has the level 10⁻³.
    assert (table.gap > 0.005).sum() <= stats.binom(100, 0.01).isf(1e-3)
    # A gap is asymptotically a weighted sum of χ²₁ variables, whose tail is heaviest with one term.
    # If 0.5% is its 99% quantile, it exceeds 3% with probability 3·10⁻¹⁰. Costs are exact to 10⁻⁶.
    assert table.gap.between(-1e-6, 0.03).all()
