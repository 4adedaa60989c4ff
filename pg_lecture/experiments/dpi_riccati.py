"""Continuous DPI on the LQ system, from a gain of zero, which need not stabilise it."""

import numpy as np
import pandas as pd

from pg_lecture.dpi.continuous import regulate
from pg_lecture.dpi.tasks import linear_task
from pg_lecture.experiments import Setting, Settings, _lq

SHARED = ["lq"]
SETTINGS = {
    "repeats": Setting(20, "Independent runs", within=(2, 1000), quick=3),
    "iterations": Setting(
        150, "Iterations of one 20-step episode each", within=(2, 10_000), quick=20
    ),
    "sigma": Setting(1.0, "Exploration noise σ", within=(0.001, 100)),
    "alpha": Setting(1.0, "KL radius α of the search", within=(0.0001, 10_000)),
    "beta": Setting(0.2, "KL radius β of the reactive policy's step", within=(0.0001, 10_000)),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    system, rows = _lq.build_system(settings), []
    options = {name: settings[name] for name in ("sigma", "alpha", "beta", "iterations")}
    seeds = np.random.SeedSequence(seed).generate_state(settings["repeats"])
    for run_index, run_seed in enumerate(seeds):
        result = regulate(linear_task(system), **options, seed=int(run_seed))
        for steps, gain in zip([0, *result.steps], [0 * result.gain, *result.gains], strict=True):
            error = system.gain_error(gain)
            rows.append((run_index, steps, *gain[0], *system.riccati_gain[0], error))
    return pd.DataFrame(
        rows, columns=["run", "steps", "k1", "k2", "riccati_k1", "riccati_k2", "gain_error"]
    )


def summary(table: pd.DataFrame) -> dict[str, float]:
    final = table.groupby("run").last()
    return {
        "runs": len(final),
        "steps": final.steps.max(),
        "median_gain_error": final.gain_error.median(),
        "largest_gain_error": final.gain_error.max(),
    }
