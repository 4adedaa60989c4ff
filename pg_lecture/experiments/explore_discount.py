"""Slider data: the two-step example's exact mean estimate, with and without γᵗ."""

from itertools import product

import numpy as np
import pandas as pd

from pg_lecture.audit.problems import enumerate_two_step_problem
from pg_lecture.experiments import Settings
from pg_lecture.experiments.gradient_discount import ESTIMATORS


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rows = []
    for discount, theta in product(np.arange(11) / 10, np.arange(-12, 13) / 3):
        episodes = enumerate_two_step_problem(discount, theta)
        for factor, estimator in ESTIMATORS.items():
            mean = episodes.probabilities @ np.ravel([estimator(episode) for episode in episodes])
            rows.append((discount, factor, theta, episodes.gradient[0], mean))
    return pd.DataFrame(rows, columns=["discount", "factor", "theta", "gradient", "mean_estimate"])


def summary(table: pd.DataFrame) -> dict[str, float]:
    bias = (table.mean_estimate - table.gradient).abs().groupby(table.factor).max()
    return {f"largest_bias_{factor}": value for factor, value in bias.items()}
