import numpy as np
import pytest
from scipy import stats

from pg_lecture.inventory import cost, learn, solve

SAMPLE_SIZES = (10, 20, 40, 80, 160, 320, 640)


@pytest.fixture
def assert_mean_gap_below():
    """A function that asserts that the learner's expected relative excess cost is below `target`.

    The gaps of different seeds are independent, so this is a one-sided sequential t-test: it passes
    once the upper confidence limit of their mean is below `target`. The level 10⁻³ is divided among
    the sample sizes (Bonferroni). Levels are costed on `reference`, which defaults to `problem`.
    """

    def run_test(target, problem, iterations, reference=None):
        reference = reference or problem
        optimum, gaps = solve(reference), []
        for size in SAMPLE_SIZES:
            for seed in range(len(gaps), size):
                levels = learn(problem, iterations, seed).levels
                assert np.isneginf(levels).tolist() == np.isneginf(optimum.levels).tolist()
                gaps.append(cost(reference, levels) / optimum.expected_cost - 1)
            assert min(gaps) > -1e-6  # the relative accuracy of `cost`
            quantile = stats.t.isf(1e-3 / len(SAMPLE_SIZES), size - 1)
            upper_limit = np.mean(gaps) + quantile * np.std(gaps, ddof=1) / np.sqrt(size)
            if upper_limit < target:
                break
        assert upper_limit < target

    return run_test
