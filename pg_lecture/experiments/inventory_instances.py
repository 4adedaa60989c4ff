"""The optimality gap of the learner's default step sizes, on random problems of many scales."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pg_lecture.experiments import Setting, Settings
from pg_lecture.inventory.costing import cost
from pg_lecture.inventory.learner import learn
from pg_lecture.inventory.problem import Problem
from pg_lecture.inventory.recursion import solve

SETTINGS = {
    "instances": Setting(100, "Random problems", within=(3, 10_000), quick=6),
    "iterations": Setting(
        20_000, "Sampled demand paths per run", within=(10, 100_000_000), quick=2000
    ),
}

FAMILIES = ("gamma", "lognormal", "uniform")


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rows = []
    for index in range(settings["instances"]):
        rng = np.random.default_rng([seed, index])
        family = FAMILIES[index % len(FAMILIES)]
        problem = sample_problem(family, rng)
        learned, optimum = learn(problem, settings["iterations"], rng), solve(problem)
        rows.append(
            {
                "instance": index,
                "family": family,
                "periods": problem.periods,
                "backlog_ratio": problem.backlog_cost[0] / problem.holding_cost[0],
                "first_gap": cost(problem, learned.history[0]) / optimum.expected_cost - 1,
                "gap": cost(problem, learned.levels) / optimum.expected_cost - 1,
            }
        )
    return pd.DataFrame(rows)


def sample_problem(family: str, rng: np.random.Generator) -> Problem:
    """Sample 2 to 20 periods whose means differ up to 100-fold, b/h in [2, 200] and c ≤ h."""
    means = 10 ** (rng.uniform(-3, 5) + rng.uniform(0, 2, rng.integers(2, 21)))
    variation = rng.uniform(0.1, 0.55 if family == "uniform" else 1.5)  # sd / mean
    holding = 10 ** rng.uniform(-3, 3)
    demands = [_build_demand(family, mean, variation) for mean in means]
    return Problem(demands, holding * rng.uniform(), holding, holding * 2 * 100 ** rng.uniform())


def _build_demand(family: str, mean: float, variation: float) -> Any:
    if family == "gamma":
        return stats.gamma(variation**-2, scale=mean * variation**2)
    if family == "lognormal":
        return stats.lognorm(np.sqrt(np.log1p(variation**2)), scale=mean / np.hypot(1, variation))
    half_width = np.sqrt(3) * variation * mean
    return stats.uniform(mean - half_width, 2 * half_width)


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {
        "instances": float(len(table)),
        "within_half_percent": float((table.gap <= 0.005).sum()),
        "within_three_percent": float((table.gap <= 0.03).sum()),
        "median_gap_percent": 100 * float(table.gap.median()),
        "worst_gap_percent": 100 * float(table.gap.max()),
    }
