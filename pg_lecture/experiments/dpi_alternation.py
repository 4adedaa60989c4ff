"""DPI's reactive and intermediate policies on a two-state MDP, whose policy space is a square."""

from itertools import product

import numpy as np
import pandas as pd

from pg_lecture.dpi.costs import Assessment, negate_values
from pg_lecture.dpi.steps import imitate, search
from pg_lecture.experiments import Setting, Settings
from pg_lecture.mdp.model import MDP

SHARED = ["dpi"]
SETTINGS = {
    "alpha": Setting(0.3, "Radius α of the search", within=(0, 1)),
    "beta": Setting(0.12, "Radius β of the reactive policy's step", within=(0, 1)),
    "iterations": Setting(8, "Iterations of DPI", within=(1, 1000)),
}

# Action 1 tends to lead to s₁, where it costs 0. Action 0 tends to lead to s₀, and costs 1 in s₁.
TRANSITIONS = [[[0.9, 0.1], [0.2, 0.8]], [[0.6, 0.4], [0.1, 0.9]]]
COSTS = [[0.5, 0.6], [1.0, 0.0]]
GRID = np.linspace(0, 1, 31)


def run(settings: Settings, seed: int) -> pd.DataFrame:
    model = MDP(TRANSITIONS, negate_values(COSTS), [0.5, 0.5], settings["discount"])
    alpha, beta = settings["alpha"], settings["beta"]

    def evaluate_point(p0: float, p1: float) -> Assessment:
        return Assessment(model, [[1 - p0, p0], [1 - p1, p1]])

    reactive = evaluate_point(0.25, 0.1)
    points = [("optimum", 0, search(reactive, 1)), ("reactive", 0, reactive)]
    for n in range(settings["iterations"]):
        expert = search(reactive, alpha)
        reactive = Assessment(model, imitate(reactive, expert, beta))
        points += [("expert", n, expert), ("reactive", n + 1, reactive)]
    points += [("landscape", 0, evaluate_point(*point)) for point in product(GRID, GRID)]
    return pd.DataFrame(
        [(kind, n, *point.policy[:, 1], *point.visits, point.cost) for kind, n, point in points],
        columns=["kind", "iteration", "p0", "p1", "d0", "d1", "cost"],
    ).assign(alpha=alpha, beta=beta)


def summary(table: pd.DataFrame) -> dict[str, float]:
    costs = table.groupby("kind").cost
    return {
        "initial_cost": costs.first()["reactive"],
        "final_cost": costs.last()["reactive"],
        "optimal_cost": costs.first()["optimum"],
    }
