"""Each recipe's distance from the Riccati gain and its finite-horizon optimum, by step budget."""

import numpy as np
from pandas import DataFrame

from pg_lecture.experiments import Setting, Settings, _lq
from pg_lecture.experiments._training import count_failures

SHARED = ["lq"]
SETTINGS = {
    "runs": Setting(
        64, "Independent runs of each recipe on each budget", within=(2, 1000), quick=4
    ),
    "steps": Setting(
        40_000,
        "The budget of environment steps at which the recipes are compared",
        within=(1000, 1_000_000),
        quick=4000,
    ),
    "quadruplings": Setting(
        3, "How often that budget is then multiplied by four", within=(0, 4), quick=1
    ),
}


def run(settings: Settings, seed: int) -> DataFrame:
    system, rows = _lq.build_system(settings), []
    for name in _lq.RECIPES:
        horizon = _lq.get_horizon(system, name)
        optimum = system.best_gain(horizon, _lq.SIGMA)
        scale = np.linalg.norm(optimum) or 1
        for power in range(-2, settings["quadruplings"] + 1):
            steps = int(settings["steps"] * 4.0**power)
            runs = _lq.train_recipe(system, name, steps, seed, range(settings["runs"]))
            for run_index, result in enumerate(runs):
                row = {
                    "recipe": name,
                    "horizon": horizon,
                    "steps": steps,
                    "compared": power == 0,
                    "run": run_index,
                    "riccati_error": system.gain_error(result.policy.gain),
                    "own_error": np.linalg.norm(result.policy.gain - optimum) / scale,
                    "horizon_error": system.gain_error(optimum),
                    "status": result.status,
                }
                rows.append(row)
    return DataFrame(rows).round(7)


def summary(table: DataFrame) -> dict[str, float]:
    metrics = {
        "runs": table.run.nunique(),
        "steps": table.steps[table.compared].iloc[0],
        "most_steps": table.steps.max(),
    }
    for name, rows in table.groupby("recipe"):
        metrics[f"{name}_horizon"] = rows.horizon.iloc[0]
        metrics[f"{name}_horizon_error"] = rows.horizon_error.iloc[0]
        metrics[f"{name}_error"] = rows.riccati_error[rows.compared].median()
        metrics[f"{name}_final_own_error"] = rows.own_error[rows.steps == rows.steps.max()].median()
    return metrics | count_failures(table[table.compared], "recipe")
