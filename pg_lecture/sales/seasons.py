"""Pooling of a history by position in the season, and a test of the demands' independence."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from pg_lecture.validation import Floats, validate_integer

PERMUTATIONS = 299  # each of three tests has level 1/300, so together they have 1%
MIN_CORRELATION = 0.1  # a weaker correlation is not reported, however significant
MAX_PERMUTED_LENGTH = 5000  # above it, MIN_CORRELATION is 7 standard errors: no test is needed
CANDIDATE_SEASONS = (*range(2, 54), 168, 365)
CALENDAR_SEASONS = (4, 7, 12, 24, 52, 168, 365)


def pool(demands: ArrayLike, season: int = 1) -> list[Floats]:
    """Group the demands by their position in the season.

    Args:
        demands: One per period, oldest first, shape (periods,). NaN is missing, and is dropped.
        season: The number of periods in a season.

    Returns:
        One array per position, in the form that `inventory.Problem` takes.

    Raises:
        ValueError: when `season` is not a positive integer, or a position has no observation.

    Examples:
        >>> pool([1, 20, 3, np.nan, 5], season=2)
        [array([1., 3., 5.]), array([20.])]
    """
    series = np.asarray(demands, float)
    if validate_integer("season", season) > len(series):
        raise ValueError(f"the season has {season:,} periods, but the data only {len(series):,}")
    pools = [series[position::season] for position in range(season)]
    pools = [values[~np.isnan(values)] for values in pools]
    for position, values in enumerate(pools, 1):
        if not len(values):
            raise ValueError(f"period {position} of the season has only missing values")
    return pools


def dependence(demands: ArrayLike, season: int = 1, *, season_only: bool = False) -> str | None:
    """Test whether the demands are independent, given their position in the season.

    This is a permutation test on ranks, within each position. A trend, a lag-1 correlation or
    another season is significant if it is stronger than in each of 299 permutations.

    Args:
        demands: One per period, oldest first, shape (periods,). NaN is a missing value.
        season: The number of periods in a season.
        season_only: Test only for another season, since a forecast models the other effects.

    Returns:
        A message that describes the dependence, or None if none is significant.

    Raises:
        ValueError: when `season` is not a positive integer.

    Examples:
        >>> print(dependence([10, 30, 20] * 20))
        the model assumes independent demands, but these repeat every 3 periods (try --season 3)
    """
    ranks = pd.Series(np.asarray(demands, float)).rank().dropna()
    times = ranks.index.to_numpy()
    positions = times % validate_integer("season", season)
    residuals = (ranks - ranks.groupby(positions).transform("mean")).to_numpy()
    if len(times) < 8 or not residuals.any():
        return None
    residuals = residuals / np.linalg.norm(residuals)
    line = times - pd.Series(times).groupby(positions).transform("mean").to_numpy()
    line /= np.linalg.norm(line)
    neighbours = np.diff(times) == 1
    by_position = np.argsort(positions, kind="stable")

    def is_significant(effect: float, statistic: Callable[[Floats], float]) -> bool:
        if abs(effect) < MIN_CORRELATION or len(times) > MAX_PERMUTED_LENGTH:
            return abs(effect) >= MIN_CORRELATION
        rng, shuffled, observed = np.random.default_rng(0), residuals.copy(), statistic(residuals)
        for _ in range(PERMUTATIONS):
            shuffled[by_position] = residuals[np.lexsort((rng.random(len(times)), positions))]
            if statistic(shuffled) >= observed - 1e-9:
                return False
        return True

    def correlate_lag(values: Floats) -> float:
        return values[1:][neighbours] @ values[:-1][neighbours]

    def remove_trend(values: Floats) -> Floats:
        return values - (values @ line) * line

    def fit_season(values: Floats) -> tuple[float, float, int]:
        return _find_best_season(times[:20_000], remove_trend(values)[:20_000])

    findings = []
    _, effect, other_season = fit_season(residuals)
    # Autocorrelation can mimic a season, but only one that is weaker than the lag-1 correlation.
    detrended = remove_trend(residuals)
    is_spurious = effect * np.sum(detrended**2) < correlate_lag(detrended)
    if not is_spurious and is_significant(effect, lambda values: fit_season(values)[0]):
        findings.append(f"repeat every {other_season} periods (try --season {other_season})")
    trend, lag = (0.0, 0.0) if season_only else (residuals @ line, correlate_lag(residuals))
    if is_significant(trend, lambda values: abs(values @ line)):
        findings.append(f"{'rise' if trend > 0 else 'fall'} over time (correlation {trend:.2f})")
    if not findings and is_significant(lag, lambda values: abs(correlate_lag(values))):
        findings.append(f"depend on the previous period (correlation {lag:.2f})")
    subject = "apart from the season these" if season > 1 else "these"
    message = f"the model assumes independent demands, but {subject} {' and '.join(findings)}"
    return message if findings else None


def _find_best_season(times: np.ndarray, values: Floats) -> tuple[float, float, int]:
    """Return (−log p, correlation, length) of the best season by analysis of variance."""
    size, values = len(times), values - values.mean()
    total = values @ values
    best = (0.0, 0.0, 1)
    for season in CANDIDATE_SEASONS:
        cycles = 2 if season in CALENDAR_SEASONS else 4  # over few cycles, drift looks seasonal
        if cycles * season > size or total < 1e-12:
            continue
        positions = times % season
        sums, counts = np.bincount(positions, values), np.bincount(positions)
        unexplained = max(float(1 - np.sum(sums**2 / np.maximum(counts, 1)) / total), 1e-12)
        ratio = (1 - unexplained) / (season - 1) / (unexplained / (size - season))
        p = max(fdtrc(season - 1, size - season, ratio), 1e-300)
        adjusted = 1 - unexplained * (size - 1) / (size - season)
        # Where p underflows, a penalty on length ranks a season above its multiples.
        score = -np.log(p) + (p == 1e-300) * (size * adjusted - season * np.log(size))
        best = max(best, (score, max(adjusted, 0) ** 0.5, season))
    return best
