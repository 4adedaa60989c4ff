"""The gain's path in one run of each LQ recipe, with the exact cost surface and its optimum."""

from itertools import product

import numpy as np
from pandas import DataFrame

from pg_lecture.experiments import Setting, Settings, _lq

SHARED = ["lq"]
SETTINGS = {
    "steps": Setting(40_000, "Environment steps in a run", within=(1000, 10_000_000), quick=4000),
    "grid": Setting(41, "Gains along each side of the cost surface", within=(10, 200), quick=15),
}

POINTS = 500


def run(settings: Settings, seed: int) -> DataFrame:
    system, rows = _lq.build_system(settings), []
    paths = {
        name: _lq.train_recipe(system, name, settings["steps"], seed, [0])[0].history
        for name in _lq.RECIPES
    }
    all_gains = np.vstack([*paths.values(), system.riccati_gain])
    grid = np.linspace(all_gains.min(axis=0) - 0.08, all_gains.max(axis=0) + 0.08, settings["grid"])
    for name, path in paths.items():
        horizon = _lq.get_horizon(system, name)
        gains = {
            "surface": list(product(*grid.T)),
            "path": path[np.unique(np.linspace(0, len(path) - 1, POINTS).astype(int))],
            "optimum": system.best_gain(horizon, _lq.SIGMA),
            "riccati": system.riccati_gain,
        }
        for kind, points in gains.items():
            for gain in points:
                cost = system.cost(gain, horizon, _lq.SIGMA)
                rows.append((name, horizon, kind, gain[0], gain[1], cost))
    table = DataFrame(rows, columns=["recipe", "horizon", "kind", "k1", "k2", "cost"])
    return table.assign(average_cost=system.average_cost()).round(7)


def summary(table: DataFrame) -> dict[str, float]:
    points = table.groupby(["kind", "recipe"])[["k1", "k2"]].last()
    gains = {"riccati": points.loc["riccati"].iloc[0]}
    gains |= {f"{name}_optimum": points.loc["optimum", name] for name in _lq.RECIPES}
    metrics = {f"{name}_{k}": float(gain[k]) for name, gain in gains.items() for k in ("k1", "k2")}
    return metrics | {"average_cost": table.average_cost.iloc[0]}
