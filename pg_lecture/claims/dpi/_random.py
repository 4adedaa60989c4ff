"""The seeded random problems that the numerical checks share."""

from functools import cache
from itertools import product

import numpy as np

from pg_lecture.dpi.costs import Assessment
from pg_lecture.dpi.instances import Trial, run_trial, sample_distributions, sample_problem

MDP_DESCRIPTION = "random MDPs with 2 to 6 states and 2 to 4 actions"


def sample_policy_pairs() -> list[tuple[Assessment, Assessment]]:
    """Return two random policies on each of 40 random MDPs."""
    rng = np.random.default_rng(0)
    assessments = [sample_problem(rng, discount) for discount in (0.1, 0.5, 0.9, 0.99) * 10]
    return [
        (first, Assessment(first.model, sample_distributions(rng, *first.policy.shape)))
        for first in assessments
    ]


@cache
def run_trials() -> list[Trial]:
    """Run one iteration for each combination of γ, α, β and model error."""
    rng = np.random.default_rng(0)
    grid = product((0.02, 0.1, 0.3, 0.9), (0.01, 0.3, 1), (0.01, 0.3, 1), (0, 0.3, 1))
    return [run_trial(rng, *settings) for settings in grid]
