"""Slider data: DPI with an exact model on one Garnet MDP, at every pair of radii α and β."""

from itertools import product

import pandas as pd

from pg_lecture.dpi.costs import Assessment, create_uniform_policy
from pg_lecture.dpi.iteration import iteration
from pg_lecture.dpi.steps import search
from pg_lecture.experiments import Settings
from pg_lecture.mdp.instances import garnet

RADII = (0, 0.05, 0.1, 0.2, 0.4, 0.7, 1)


def run(settings: Settings, seed: int) -> pd.DataFrame:
    """Report each excess cost as a fraction of the uniform policy's excess cost."""
    model = garnet(states=30, actions=4, successors=2, discount=0.9, rng=seed)
    start = Assessment(model, create_uniform_policy(model))
    min_cost, rows = search(start, 1).cost, []
    for α, β in product(RADII, RADII):
        π = start.policy
        for n in range(9):
            reactive, η, π = iteration(π, α, β, fit=lambda _: model)
            gaps = [(cost - min_cost) / (start.cost - min_cost) for cost in (reactive.cost, η.cost)]
            rows.append((α, β, n, *gaps))
    return pd.DataFrame(rows, columns=["alpha", "beta", "iteration", "reactive", "intermediate"])


def summary(table: pd.DataFrame) -> dict[str, float]:
    return {"least_share_left": table.reactive.min()}
