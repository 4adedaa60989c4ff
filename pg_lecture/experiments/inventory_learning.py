"""Levels learned from a start of 0, with the lecture's recursion and with the exact V′."""

import numpy as np
import pandas as pd

from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._inventory import build_problem, subsample_indices, tabulate_periods
from pg_lecture.inventory.learner import learn
from pg_lecture.inventory.recursion import compute_optimal_levels

SHARED = ["inventory", "demand"]
SETTINGS = {
    "runs": Setting(30, "Independent runs", within=(2, 10_000), quick=3),
    "iterations": Setting(
        100_000, "Sampled demand paths per run", within=(10, 100_000_000), quick=1000
    ),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    problem = build_problem(settings["means"], settings)
    optimal, start = compute_optimal_levels(problem), np.zeros(problem.periods)
    tables = []
    for run_index in range(settings["runs"]):
        for gradient in ("recursion", "exact"):  # both see the same demands
            rng = np.random.default_rng([seed, run_index])
            learned = learn(problem, settings["iterations"], rng, start=start, gradient=gradient)
            indices = subsample_indices(len(learned.iterations), 45)
            levels = {"level": learned.history[indices], "iterate": learned.iterates[indices]}
            labels = {"run": run_index, "gradient": gradient, "optimal": optimal}
            tables.append(tabulate_periods(learned.iterations[indices], **labels, **levels))
    return pd.concat(tables, ignore_index=True).round(6)


def summary(table: pd.DataFrame) -> dict[str, float]:
    squares = (table.level / table.optimal - 1) ** 2
    errors = np.sqrt(squares.groupby([table.gradient, table.iteration]).mean())
    recursion = errors["recursion"]
    tail = recursion[recursion.index >= recursion.index[-1] / 100]
    return {
        "periods": float(table.period.max()),
        "iterations": float(recursion.index[-1]),
        "relative_error": float(recursion.iloc[-1]),
        "relative_error_with_exact_value": float(errors["exact"].iloc[-1]),
        "rate": float(np.polyfit(np.log(tail.index), np.log(tail), 1)[0]),
    }
