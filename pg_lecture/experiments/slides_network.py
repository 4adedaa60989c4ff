"""The slides' network, trained on CartPole: its weights, and each unit's value at one state."""

from typing import Any

import numpy as np
from pandas import DataFrame

from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._training import train_cartpole_policy

SETTINGS = {
    "episodes": Setting(
        100, "Episodes of training before the network is drawn", within=(1, 10_000)
    ),
}

STATE = np.array([0.1, -0.2, 0.05, 0.1])


def run(settings: Settings, seed: int) -> DataFrame:
    """Tabulate units and parameters. `source` is a weight's input unit, and NaN for a unit."""
    policy = train_cartpole_policy(settings["episodes"], seed)
    network: Any = policy.function
    values = [STATE, *network.hidden_units(STATE), policy.probabilities(STATE)]
    rows = [
        ("unit", layer, unit, np.nan, value)
        for layer, units in enumerate(values)
        for unit, value in enumerate(units)
    ]
    for layer, matrix in enumerate(network.layers, start=1):
        for (source, unit), value in np.ndenumerate(matrix):
            kind = "weight" if source < len(matrix) - 1 else "bias"
            rows.append((kind, layer, unit, source, value))
    return DataFrame(rows, columns=["kind", "layer", "unit", "source", "value"]).round(5)


def summary(table: DataFrame) -> dict[str, float]:
    return {"parameters": float((table.kind != "unit").sum())}
