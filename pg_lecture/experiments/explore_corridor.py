"""Slider data: the corridor's exact return for each p₂, and for each ε of an ε-greedy policy."""

import numpy as np
import pandas as pd

from pg_lecture import corridor
from pg_lecture.experiments import Settings


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rows = [("chosen", np.nan, p2) for p2 in np.arange(1, 100) / 100]
    for epsilon in np.arange(3, 51) / 50:
        for weights in ([1, 0], [0, 1]):
            rows.append(("greedy", epsilon, corridor.epsilon_greedy(weights, epsilon)))
    table = pd.DataFrame(rows, columns=["policy", "epsilon", "p2"])
    return table.assign(expected_return=table.p2.map(corridor.expected_return))


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {"best_return": table.expected_return.max()}
