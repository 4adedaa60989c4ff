"""Slider data: one run of the basestock learner for each ratio b/h, from levels of 0."""

import numpy as np
import pandas as pd
from scipy import stats

from pg_lecture.experiments import Settings
from pg_lecture.inventory.learner import learn
from pg_lecture.inventory.problem import Problem
from pg_lecture.inventory.recursion import compute_optimal_levels

MEANS = np.array([10, 16, 20, 6, 4, 12])
RATIOS = (1, 2, 4, 8, 16, 32)


def run(settings: Settings, seed: int) -> pd.DataFrame:
    demands, rows = [stats.gamma(4, scale=mean / 4) for mean in MEANS], []
    for ratio in RATIOS:
        problem = Problem(demands, order_cost=0.5, holding_cost=1, backlog_cost=ratio)
        optimal = compute_optimal_levels(problem)
        learned = learn(problem, 10_000, seed, start=0 * MEANS)
        for k in np.linspace(0, len(learned.iterations) - 1, 40).round().astype(int):
            for t, level in enumerate(learned.history[k]):
                rows.append((ratio, learned.iterations[k], t + 1, MEANS[t], optimal[t], level))
    columns = ["ratio", "iteration", "period", "mean_demand", "optimal", "level"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(error=(table.level - table.optimal).abs())


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {"largest_final_error": table[table.iteration == table.iteration.max()].error.max()}
