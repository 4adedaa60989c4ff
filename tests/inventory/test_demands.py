"""Every form of demand, against closed forms, direct sums and quadrature."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from pg_lecture.inventory import Problem, cost, solve


class TwoModes(stats.rv_discrete):
    """SciPy's `mean()` stops summing in the gap."""

    def _pmf(self, k, far):
        return 0.6 * stats.poisson.pmf(k, 4) + 0.4 * stats.poisson.pmf(k, far)


class WrongMean(stats.rv_continuous):
    """Pareto's distribution with an index of 1.2, whose mean is 6."""

    def _cdf(self, x):
        return 1 - x**-1.2

    def _ppf(self, q):
        return (1 - q) ** (-1 / 1.2)

    def _stats(self):
        return 5.9, None, None, None


def compute_t_shortage(df, y):
    """Return E (D − y)⁺ for Student's t with `df` degrees of freedom."""
    return (df + y * y) / (df - 1) * stats.t.pdf(y, df) - y * stats.t.sf(y, df)


def test_problem_masked_observations_are_ignored():
    observations = np.ma.masked_invalid([[5, 6, 7, 8, np.nan], [2, np.nan, 3, 1e6, 4]])
    observations[1, 3] = np.ma.masked
    masked, unmasked = (
        solve(Problem(d, 1, 1, 10)) for d in (observations, [[5, 6, 7, 8], [2, 3, 4]])
    )
    assert masked.levels.tolist() == unmasked.levels.tolist() == [8, 4]
    assert masked.expected_cost == unmasked.expected_cost


@pytest.mark.parametrize("far", [300, 5000])
def test_solve_bimodal_demand_matches_direct_sum(far):
    demand, values = TwoModes()(far), np.arange(2 * far)
    best, probs = solve(Problem([demand], 0, 1, 9)), demand.pmf(values)
    surplus = best.levels[0] - values
    assert best.levels[0] == values[probs.cumsum() >= 0.9][0]
    assert best.expected_cost == pytest.approx(probs @ np.maximum(surplus, -9 * surplus), rel=1e-9)


def test_cost_wrong_scipy_mean_uses_tabulated_mean():
    assert cost(Problem([WrongMean(a=1)], 0, 0, 1), [0]) == pytest.approx(6, rel=1e-6)


def test_cost_nan_scipy_mean_uses_tabulated_mean():
    demand = stats.kappa4(-0.1, 0.1)
    mean = integrate.quad(demand.ppf, 0, 1)[0]
    problem = Problem([demand], 0, 0, 1, initial_stock=-1e3)
    assert cost(problem, [-np.inf]) == pytest.approx(1e3 + mean, abs=1e-6)


@pytest.mark.parametrize("sigma", [1, 3, 4, 6])
def test_cost_lognormal_tail_preserves_mean(sigma):
    problem = Problem([stats.lognorm(sigma)], 0, 0, 1)
    assert cost(problem, [0]) == pytest.approx(np.exp(sigma**2 / 2), rel=1e-7)


def test_problem_unnormalised_pmf_raises():
    class Unnormalised(stats.rv_discrete):
        def _pmf(self, k):
            return 0.9 * stats.poisson.pmf(k, 5)

    with pytest.raises(ValueError, match=r"sum to 0\.9, not 1"):
        Problem([Unnormalised()], 1, 1, 10)


@pytest.mark.parametrize("df", [1.05, 1.1, 1.5, 3])
@pytest.mark.parametrize("backlog", [0.1, 500])
def test_solve_heavy_left_tail_matches_closed_form(df, backlog):
    level = stats.t.ppf(backlog / (1 + backlog), df)
    expected = level + (1 + backlog) * compute_t_shortage(df, level)
    best = solve(Problem([stats.t(df, 100, 5)], 0, 1, backlog))
    assert best.expected_cost == pytest.approx(5 * expected, rel=1e-6)


@pytest.mark.parametrize("df", [1.2, 3])
def test_cost_heavy_left_tail_two_periods_matches_quadrature(df):
    def compute_loss(y):
        return y + 11 * compute_t_shortage(df, y)

    def compute_integrand(
        u,
    ):  # the stock is 1 + eᵘ, above the second level, after a demand of 2 − eᵘ
        return compute_loss(1 + np.exp(u)) * stats.t.pdf(2 - np.exp(u), df) * np.exp(u)

    above = integrate.quad(compute_integrand, -30, 120, points=[0, 5, 20], epsrel=1e-9)[0]
    expected = compute_loss(3) + stats.t.sf(2, df) * compute_loss(1) + above
    assert cost(Problem([stats.t(df)] * 2, 0, 1, 10), [3, 1]) == pytest.approx(expected, 2e-6)


EQUIVALENT_DISTRIBUTIONS = {
    "truncated": (
        stats.truncate(stats.Normal(mu=10, sigma=3), 1, 19),
        stats.truncnorm(-3, 3, 10, 3),
    ),
    "exponentiated": (10 * stats.exp(stats.Normal()), stats.lognorm(1, scale=10)),
    "folded": (stats.abs(stats.Normal(mu=100, sigma=50)), stats.foldnorm(2, scale=50)),
    "mixture": (
        stats.Mixture([stats.Uniform(a=0, b=1), stats.Uniform(a=1, b=2)]),
        stats.uniform(0, 2),
    ),
    "binomial": (stats.Binomial(n=20, p=0.3), stats.binom(20, 0.3)),
}


@pytest.mark.parametrize("name", EQUIVALENT_DISTRIBUTIONS)
def test_solve_new_style_distribution_matches_frozen(name, assert_mean_gap_below):
    newer, older = (Problem([demand] * 2, 1, 1, 10) for demand in EQUIVALENT_DISTRIBUTIONS[name])
    best, frozen = solve(newer), EQUIVALENT_DISTRIBUTIONS[name][1]
    assert best.levels[1] == pytest.approx(frozen.ppf(9 / 11), abs=1e-3 * frozen.std())
    assert best.expected_cost == pytest.approx(solve(older).expected_cost, rel=1e-7)
    assert_mean_gap_below(0.005, newer, 20_000, reference=older)


@pytest.mark.parametrize(
    "demand",
    [
        stats.rv_discrete(values=([1, 2, 3], [0.333333] * 3)),  # the sum is not exactly 1
        TwoModes()(300),  # SciPy would search for each draw's quantile
        stats.poisson(3, loc=0.1),
    ],
)
def test_learn_irregular_discrete_demand_is_near_optimal(demand, assert_mean_gap_below):
    assert_mean_gap_below(0.001, Problem([demand], 1, 1, 10), 100_000)


@pytest.mark.parametrize(
    ("demand", "mean"),
    [
        (stats.geom(1e-7), 1e7),
        (stats.randint(0, 10**7), (10**7 - 1) / 2),
        (stats.zipf(2.1), special.zeta(1.1) / special.zeta(2.1)),
    ],
    ids=["geometric", "uniform", "zipf"],
)
def test_solve_huge_integer_support_matches_mean_and_quantile(demand, mean):
    problem = Problem([demand], 0, 1, 9)
    assert cost(problem, [0]) == pytest.approx(9 * mean, rel=1e-7)
    assert (
        demand.cdf(solve(problem).levels[0])
        >= 0.8999
        > demand.cdf(solve(problem).levels[0] * 0.999 - 1)
    )


def test_draw_samples_gamma_demand_passes_ks_and_independence_tests():
    draws = (
        Problem([stats.gamma(2)], 1, 1, 3).demands[0].draw_samples(20_000, np.random.default_rng(0))
    )
    assert stats.kstest(draws, stats.gamma(2).cdf).pvalue > 1e-3
    assert stats.spearmanr(draws[1:], draws[:-1]).pvalue > 1e-3
