"""Theorems 12.6 and 12.7 on many random MDPs, across γ, α, β and the model's error."""

import numpy as np
import pandas as pd

from pg_lecture.dpi.bounds import BOUND_TOLERANCE, meets_hypotheses
from pg_lecture.dpi.instances import run_trial
from pg_lecture.experiments import Setting, Settings

SETTINGS = {
    "instances": Setting(
        10_000, "Random MDPs on which the bounds are tested", within=(10, 200_000), quick=300
    ),
}

DISCOUNTS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99)
RADII = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
ERRORS = (0.0, 0.01, 0.1, 1.0)

# The columns with the left and right side of each inequality.
INEQUALITIES = {
    "model_bound": ("expert_change", "model_bound"),
    "simulation": ("model_gap", "simulation_bound"),
    "without_alpha": ("model_gap", "bound_without_alpha"),
    "printed": ("change", "printed_bound"),
    "corrected": ("change", "corrected_bound"),
    "printed_span": ("change", "printed_span_bound"),  # as printed, with the span for ε
    "span": ("change", "span_bound"),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng, rows = np.random.default_rng(seed), []
    grids = {"discount": DISCOUNTS, "alpha": RADII, "beta": RADII, "error": ERRORS}
    for _ in range(settings["instances"]):
        parameters = {name: grid[rng.integers(len(grid))] for name, grid in grids.items()}
        result = run_trial(rng, **parameters)
        rows.append(vars(result.report) | vars(result) | parameters)
    table = pd.DataFrame(rows).drop(columns="report")
    for name, (left, right) in INEQUALITIES.items():
        table[f"{name}_violated"] = table[left] > table[right] + BOUND_TOLERANCE
    table["model_bound_promises"] = table.model_bound < -BOUND_TOLERANCE
    table["corrected_promises"] = table.corrected_bound < -BOUND_TOLERANCE
    table["span_promises"] = table.span_bound < -BOUND_TOLERANCE
    table["hypotheses_hold"] = meets_hypotheses(table)
    return table


def summary(table: pd.DataFrame) -> dict[str, float]:
    discounts, violated = table.discount[table.model_bound_promises], table.printed_span_violated
    counted = ("model_bound", "simulation", "without_alpha", "corrected", "span")
    return {
        "instances": len(table),
        **{f"{name}_violations": table[f"{name}_violated"].sum() for name in counted},
        "meet_hypotheses": table.hypotheses_hold.sum(),
        "printed_violations_under_hypotheses": (violated & table.hypotheses_hold).sum(),
        "printed_violations_outside": (violated & ~table.hypotheses_hold).sum(),
        "printed_violations_with_small_step": (violated & (table.beta < table.alpha)).sum(),
        "model_bound_promises": len(discounts),
        "largest_promising_discount": max(discounts, default=0),
        "span_promises": table.span_promises.sum(),
        "improvements": (table.change < -BOUND_TOLERANCE).sum(),
    }
