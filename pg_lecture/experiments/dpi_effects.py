"""The cost reduction of one DPI iteration from the uniform policy, by α, β and model error."""

import numpy as np
import pandas as pd

from pg_lecture.dpi.bounds import compute_model_errors
from pg_lecture.dpi.costs import Assessment, create_uniform_policy
from pg_lecture.dpi.instances import corrupt_model
from pg_lecture.dpi.steps import imitate, search
from pg_lecture.experiments import Setting, Settings
from pg_lecture.mdp.instances import garnet

SHARED = ["dpi"]
SETTINGS = {
    "instances": Setting(30, "Garnet MDPs", within=(2, 10_000), quick=3),
    "states": Setting(40, "States of each MDP", within=(2, 1000)),
    "alpha": Setting(0.3, "Radius α while the others vary", within=(0, 1)),
    "beta": Setting(0.2, "Radius β while the others vary", within=(0, 1)),
}

LEVELS = np.linspace(0, 1, 11)


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng, rows = np.random.default_rng(seed), []
    fixed = {"alpha": settings["alpha"], "beta": settings["beta"], "error": 0.0}
    for instance in range(settings["instances"]):
        model, other = (garnet(settings["states"], 4, 2, settings["discount"], rng) for _ in "ab")
        start = Assessment(model, create_uniform_policy(model))
        gap = start.cost - search(start, 1).cost
        for varied in fixed:
            for level in LEVELS:
                alpha, beta, error = (fixed | {varied: level}).values()
                estimate = corrupt_model(model, error, other.dense())
                estimated = Assessment(estimate, start.policy)
                expert = search(estimated, alpha)
                policies = expert.policy, imitate(estimated, expert, beta)
                gains = [(start.cost - Assessment(model, π).cost) / gap for π in policies]
                delta = start.visits @ compute_model_errors(model, estimate).mean(axis=1)
                rows.append((instance, varied, level, alpha, beta, delta, *gains))
    return pd.DataFrame(
        rows,
        columns=["instance", "varied", "level", "alpha", "beta", "delta", "expert_gain", "gain"],
    )


def summary(table: pd.DataFrame) -> dict[str, float]:
    gains = table.groupby(["varied", "level"]).gain.mean()
    return {
        "gain_with_exact_model": gains["error"].iloc[0],
        "gain_with_unrelated_model": gains["error"].iloc[-1],
        "gain_without_search": gains["alpha"].iloc[0],
        "gain_with_full_search": gains["alpha"].iloc[-1],
    }
