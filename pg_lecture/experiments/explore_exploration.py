"""Slider data: the expected two-peak reward of a Gaussian policy, for each σ."""

import numpy as np
import pandas as pd

from pg_lecture.experiments import Settings
from pg_lecture.experiments.gradient_exploration import find_local_maximum, smooth_reward


def run(settings: Settings, seed: int) -> pd.DataFrame:
    grid = np.arange(-60, 61) / 20
    parts = [
        pd.DataFrame({"part": part, "sigma": sigma, "mean": means}).assign(
            objective=smooth_reward(means, sigma), reward=smooth_reward(means)
        )
        for sigma in np.arange(1, 41) / 20
        for part, means in (("curve", grid), ("end", np.array([find_local_maximum(sigma)])))
    ]
    return pd.concat(parts, ignore_index=True)


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {"best_reward": table[table.part == "end"].reward.max()}
