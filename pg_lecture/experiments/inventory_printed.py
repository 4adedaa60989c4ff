"""The printed and the corrected recursion, on two periods with stock carried between them."""

import numpy as np
import pandas as pd
from scipy import stats

from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._inventory import subsample_indices, tabulate_periods
from pg_lecture.inventory.costing import cost
from pg_lecture.inventory.learner import learn
from pg_lecture.inventory.problem import Problem
from pg_lecture.inventory.recursion import solve

SETTINGS = {
    "runs": Setting(50, "Independent runs", within=(2, 10_000), quick=3),
    "iterations": Setting(
        20_000, "Sampled demand paths per run", within=(10, 100_000_000), quick=1000
    ),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    demands = [stats.uniform(0, 10), stats.uniform(0, 2)]
    problem = Problem(demands, order_cost=1, holding_cost=1, backlog_cost=3)
    optimum, tables = solve(problem), []
    for run_index in range(settings["runs"]):
        for gradient in ("printed", "recursion"):
            rng = np.random.default_rng([seed, run_index])
            learned = learn(problem, settings["iterations"], rng, start=[0, 0], gradient=gradient)
            indices = subsample_indices(len(learned.iterations), 60)
            gap = cost(problem, learned.levels) / optimum.expected_cost - 1
            levels = {"level": learned.history[indices], "optimal": optimum.levels}
            labels = {"run": run_index, "gradient": gradient, "final_gap": gap}
            tables.append(tabulate_periods(learned.iterations[indices], **levels, **labels))
    return pd.concat(tables, ignore_index=True).round(8)


def summary(table: pd.DataFrame) -> dict[str, float]:
    final = table[(table.iteration == table.iteration.max()) & (table.period == 1)]
    medians = final.groupby("gradient")[["level", "final_gap"]].median()
    return {
        "optimal_level": float(final.optimal.iloc[0]),
        "printed_level": float(medians.level["printed"]),
        "corrected_level": float(medians.level["recursion"]),
        "printed_gap_percent": 100 * float(medians.final_gap["printed"]),
    }
