"""The optimality gap of myopic levels, against the ratio of high to low mean demand."""

import numpy as np
import pandas as pd

from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._inventory import build_problem
from pg_lecture.inventory.costing import cost
from pg_lecture.inventory.recursion import myopic_levels, solve

SHARED = ["inventory"]
SETTINGS = {
    "largest_swing": Setting(100.0, "Largest ratio of high to low mean demand", within=(2, 10_000)),
    "points": Setting(13, "Ratios that are tried", within=(2, 200), quick=3),
}

BACKLOG_FACTORS = np.array([0.5, 1, 4])  # multiples of the setting backlog_cost
HIGH_MEAN = 100.0
IS_HIGH = np.array([1, 1, 0, 0, 0, 1, 0, 0], dtype=bool)


def run(settings: Settings, seed: int) -> pd.DataFrame:
    tables = []
    for swing in np.geomspace(1, settings["largest_swing"], settings["points"]):
        means = np.where(IS_HIGH, HIGH_MEAN, HIGH_MEAN / swing)
        for backlog_cost in BACKLOG_FACTORS * settings["backlog_cost"]:
            problem = build_problem(means, settings, backlog_cost=backlog_cost)
            optimum, myopic = solve(problem), myopic_levels(problem)
            columns = {
                "swing": swing,
                "backlog_cost": backlog_cost,
                "gap": cost(problem, myopic) / optimum.expected_cost - 1,
                "period": np.arange(1, problem.periods + 1),
                "mean": means,
                "optimal": optimum.levels,
                "myopic": myopic,
            }
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {
        "largest_swing": float(table.swing.max()),
        "largest_gap_percent": 100 * float(table.gap.max()),
        "steady_gap_percent": 100 * float(table.gap[table.swing == 1].max()),
    }
