import numpy as np
import pytest
from scipy import signal, stats

from pg_lecture import sales


def test_pool_missing_values_and_partial_season_keep_positions():
    pools = sales.pool([1, 2, 3, np.nan, 5, 6, 7], 3)
    assert [pool.tolist() for pool in pools] == [[1, 7], [2, 5], [3, 6]]


@pytest.mark.parametrize(
    ("season", "message"), [(0, "at least 1"), (5, "only 4"), (2, "period 2 .* missing")]
)
def test_pool_position_without_data_raises(season, message):
    with pytest.raises(ValueError, match=message):
        sales.pool([1, np.nan, 3, np.nan], season)


def create_wave(size):
    return 100 + 40 * np.sin(2 * np.pi * np.arange(size) / 12)


@pytest.mark.parametrize("size", [60, 30_000])
def test_dependence_seasonal_demand_suggests_season(size):
    demands = create_wave(size) + np.random.default_rng(0).normal(0, 10, size)
    assert "--season 12)" in sales.dependence(demands)
    assert "--season 12)" in sales.dependence(demands, 4)
    assert sales.dependence(demands, 12) is None


def test_dependence_trend_with_season_is_reported():
    demands = create_wave(48) - np.arange(48) + np.random.default_rng(0).normal(0, 5, 48)
    assert "fall over time" in sales.dependence(demands, 12)


@pytest.mark.parametrize("coefficient", [0.6, -0.6])
def test_dependence_autocorrelation_is_reported(coefficient):
    noise = signal.lfilter([1], [1, -coefficient], np.random.default_rng(0).normal(0, 10, 200))
    assert "previous period" in sales.dependence(create_wave(200) + noise, 12)


@pytest.mark.parametrize("demands", [[5] * 30, [1, 2, 3], [1, 9] * 20])
def test_dependence_without_evidence_returns_none(demands):
    assert sales.dependence(demands, 2) is None


@pytest.mark.slow
@pytest.mark.parametrize("season", [1, 12])
@pytest.mark.parametrize("mean", [0.1, 100])
def test_dependence_independent_demands_keeps_one_percent_level(mean, season):
    means = np.resize(create_wave(season), 48) * mean / 100
    histories = np.random.default_rng(0).poisson(means, (1000, 48))
    note_count = sum(sales.dependence(history, season) is not None for history in histories)
    assert note_count <= stats.binom.ppf(0.999, 1000, 0.01)
