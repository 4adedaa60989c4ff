"""The total cost as a function of two levels, and two descent paths from the same start."""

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
    "points": Setting(37, "Grid points along each level", within=(10, 300), quick=10),
    "iterations": Setting(
        10_000, "Sampled demand paths per run", within=(10, 100_000_000), quick=300
    ),
}

START = (0.2, -0.75)


def run(settings: Settings, seed: int) -> pd.DataFrame:
    problem = Problem([stats.uniform(0, 1)] * 2, order_cost=0, holding_cost=1, backlog_cost=3)
    points = settings["points"]
    second_levels = np.linspace(-1, 1.25, points)
    parts: dict[str, list[Any]] = {
        "surface": [(r1, r2) for r1 in np.linspace(0, 1.6, points) for r2 in second_levels],
        "slice": [(1, r2) for r2 in np.linspace(-1, 1.25, 3 * points)],
        "optimum": [solve(problem).levels],
    }
    for gradient in ("pathwise", "recursion"):
        learned = learn(problem, settings["iterations"], seed, start=START, gradient=gradient)
        parts[gradient] = list(learned.history)
    return pd.DataFrame(
        [(part, *levels, cost(problem, levels)) for part in parts for levels in parts[part]],
        columns=["part", "r1", "r2", "cost"],
    )


def summary(table: pd.DataFrame) -> dict[str, float]:
    last = table.groupby("part").last()
    return {
        "optimal_cost": float(last.cost["optimum"]),
        "pathwise_cost": float(last.cost["pathwise"]),
        "pathwise_second_level": float(last.r2["pathwise"]),
        "recursion_cost": float(last.cost["recursion"]),
    }
