"""A run of DPI with a model fitted from samples, at a small and a large discount."""

import pandas as pd

from pg_lecture.dpi.bounds import BOUND_TOLERANCE, meets_hypotheses
from pg_lecture.dpi.tabular import iterate
from pg_lecture.experiments import Setting, Settings
from pg_lecture.mdp.instances import garnet

SETTINGS = {
    "states": Setting(20, "States of the Garnet MDP", within=(2, 100_000)),
    "small_discount": Setting(0.05, "Discount γ of the first run", within=(0, 0.999)),
    "large_discount": Setting(0.9, "Discount γ of the second run", within=(0, 0.999)),
    "alpha": Setting(0.2, "Radius α of the search", within=(0, 1)),
    "beta": Setting(0.03, "Radius β of the reactive policy's step", within=(0, 1)),
    "iterations": Setting(30, "Iterations of DPI", within=(2, 10_000), quick=8),
    "samples": Setting(200, "Transitions sampled in each iteration", within=(1, 1_000_000)),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    options = {name: settings[name] for name in ("alpha", "beta", "iterations", "samples")}
    tables = []
    for discount in sorted({settings["small_discount"], settings["large_discount"]}):
        model = garnet(settings["states"], 4, 2, discount, seed)
        table = pd.DataFrame(iterate(model, **options, seed=seed + 1).reports)
        table["violated"] = table.change > table.printed_span_bound + BOUND_TOLERANCE
        table["hypotheses_hold"] = meets_hypotheses(table)
        tables.append(table.reset_index(names="iteration").assign(discount=discount))
    radii = {"search_radius": settings["alpha"], "step_radius": settings["beta"]}
    return pd.concat(tables, ignore_index=True).assign(**radii)


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {
        "iterations": len(table),
        "model_bound_violations": (table.expert_change > table.model_bound + BOUND_TOLERANCE).sum(),
        "printed_violations": table.violated.sum(),
        "printed_violations_under_hypotheses": (table.violated & table.hypotheses_hold).sum(),
        "span_violations": (table.change > table.span_bound + BOUND_TOLERANCE).sum(),
        "corrected_violations": (table.change > table.corrected_bound + BOUND_TOLERANCE).sum(),
    }
