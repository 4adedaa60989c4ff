"""KL divergence against total variation, for random pairs of distributions."""

import numpy as np
import pandas as pd

from pg_lecture.dpi.regions import compute_kl_divergence, compute_total_variation
from pg_lecture.experiments import Setting, Settings

SETTINGS = {
    "pairs": Setting(500, "Random pairs of distributions of each size", within=(1, 100_000)),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng, tables = np.random.default_rng(seed), []
    for outcomes in (2, 5):
        first, second = rng.dirichlet(np.ones(outcomes), (2, settings["pairs"]))
        distances = {
            "tv": compute_total_variation(first, second),
            "kl": compute_kl_divergence(first, second),
        }
        tables.append(pd.DataFrame({"outcomes": outcomes, **distances}))
    return pd.concat(tables, ignore_index=True)


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {"pairs": len(table), "least_ratio": (table.kl / table.tv**2).min()}
