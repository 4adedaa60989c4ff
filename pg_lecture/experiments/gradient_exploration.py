"""The effect of σ on a Gaussian policy that starts on the lower of two reward peaks."""

from typing import Any

import numpy as np
import pandas as pd

from pg_lecture.experiments import Setting, Settings
from pg_lecture.gradients.finite_differences import random_search

SETTINGS = {
    "ascents": Setting(5, "Independent runs at each σ", within=(1, 100), quick=2),
    "updates": Setting(600, "Updates in a run", within=(1, 10_000), quick=100),
    "step_size": Setting(0.2, "The step size α divided by σ²", within=(0, 1), positive=True),
}

PEAKS = ((0.6, -1.0, 0.35), (1.0, 1.0, 0.45))  # height, centre and width of R(a)'s Gaussians
START = PEAKS[0][1]
MEANS = np.linspace(-3, 3, 6001)


def smooth_reward(mean: Any, sigma: float = 0.0) -> Any:
    """Return J(μ) = E R(a) for a ~ N(μ, σ²), in closed form. σ = 0 gives R(μ)."""
    total = 0.0
    for height, centre, width in PEAKS:
        variance = width**2 + sigma**2
        total += height * width / variance**0.5 * np.exp(-((mean - centre) ** 2) / (2 * variance))
    return total


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng, grid = np.random.default_rng(seed), MEANS[::25]
    parts = [
        {"part": "objective", "sigma": sigma, "mean": grid, "value": smooth_reward(grid, sigma)}
        for sigma in (0.0, 0.3, 1.0, 2.0)
    ]
    sigmas = np.geomspace(0.1, 4, 200)
    final = np.array([find_local_maximum(sigma) for sigma in sigmas])
    parts.append({"part": "exact", "sigma": sigmas, "mean": final, "value": smooth_reward(final)})
    for sigma in np.geomspace(0.1, 4, 12):
        final = np.array([_learn_mean(sigma, settings, rng) for _ in range(settings["ascents"])])
        rewards = smooth_reward(final)
        parts.append({"part": "sampled", "sigma": sigma, "mean": final, "value": rewards})
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def summary(table: pd.DataFrame) -> dict[str, float]:
    """Return the minimum σ at which exact ascent leaves the lower peak, and final values of R."""
    exact = table[table.part == "exact"]
    return {
        "escape_sigma": exact.sigma[exact["mean"] > 0].min(),
        "reward_narrowest": exact.value.iloc[0],
        "reward_best": exact.value.max(),
        "reward_widest": exact.value.iloc[-1],
    }


def find_local_maximum(sigma: float) -> float:
    """Return the limit of exact gradient ascent: the first local maximum of J above START."""
    candidates = MEANS[MEANS >= START]
    return candidates[np.argmax(np.diff(smooth_reward(candidates, sigma)) < 0)]


def _learn_mean(sigma: float, settings: Settings, rng: np.random.Generator) -> float:
    """Return the mean of μ over the last quarter of the updates, which use one episode each."""

    # The step is proportional to σ², so μ moves by step_size × reward × (action − μ).
    means, step = [np.array([START])], settings["step_size"] * sigma**2
    for _ in range(settings["updates"]):
        gradient = random_search(lambda a, _: smooth_reward(a[0]), means[-1], sigma, seed=rng)
        means.append(means[-1] + step * gradient)
    return float(np.mean(means[3 * len(means) // 4 :]))
