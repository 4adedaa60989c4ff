"""The error model for learning tests: a confidence bound on the median over independent seeds.

A test's threshold is a requirement on the median run. The number of runs below the true median is
Binomial(n, 1/2), whatever their distribution, so an order statistic bounds that median. A trainer
whose median run misses the threshold passes with probability at most 1%.

With the 12 `SEEDS`, the bound is the second largest value. A trainer that meets the threshold in
99% of its runs then fails with probability 0.6%.
"""

import numpy as np
from scipy import stats

SEEDS = range(12)


def compute_median_upper_bound(values):
    """Return the one-sided 99% confidence bound of the sign test."""
    return np.sort(values)[int(stats.binom.ppf(0.99, len(values), 0.5))]


def compute_median_lower_bound(values):
    return -compute_median_upper_bound(np.negative(values))
