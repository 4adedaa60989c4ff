"""The exact return of policies that ignore the state, against p₂ and against w₂ − w₁."""

import numpy as np
from pandas import DataFrame
from scipy.optimize import minimize_scalar
from scipy.special import expit

from pg_lecture import corridor
from pg_lecture.experiments import Setting, Settings
from pg_lecture.mdp.policy_iteration import solve

SHARED = ["corridor"]
SETTINGS = {
    "points": Setting(201, "Points on each exact curve", within=(21, 5001), quick=61),
}

PRINTED_OPTIMUM, PRINTED_RETURN, PRINTED_EPSILON = 0.58, -40.0, 0.1
MAX_WEIGHT_GAP = 3.0


def run(settings: Settings, seed: int) -> DataFrame:
    epsilon, points = settings["epsilon"], settings["points"]
    optimum = minimize_scalar(
        lambda p2: -corridor.expected_return(p2), bounds=(0, 1), options={"xatol": 1e-10}
    )
    # A uniform grid in logit(p₂) is densest near 0 and 1, where the curve is steep.
    max_logit = np.log(8 / min(epsilon, PRINTED_EPSILON))
    policies = [("curve", np.nan, p2) for p2 in expit(np.linspace(-max_logit, max_logit, points))]
    policies.append(("optimum", np.nan, round(optimum.x, 7)))
    policies.append(("printed_optimum", np.nan, PRINTED_OPTIMUM))
    for gap in (-MAX_WEIGHT_GAP, 0, 1e-12, MAX_WEIGHT_GAP):
        policies.append(("greedy", gap, corridor.epsilon_greedy([0, gap], epsilon)))
    for gap in np.linspace(-MAX_WEIGHT_GAP, MAX_WEIGHT_GAP, points):
        policies.append(("softmax", gap, expit(gap)))

    rows = [(kind, gap, p2, corridor.expected_return(p2)) for kind, gap, p2 in policies]
    rows.append(("sees_state", np.nan, np.nan, solve(corridor.model()).expected_return))
    rows.append(("printed_greedy", np.nan, 1 - PRINTED_EPSILON / 2, PRINTED_RETURN))
    return DataFrame(rows, columns=["kind", "weight_gap", "p2", "expected_return"])


def summary(table: DataFrame) -> dict[str, float]:
    first, last = table.groupby("kind").first(), table.groupby("kind").last()
    worse, better = first.expected_return["greedy"], last.expected_return["greedy"]
    return {
        "epsilon": 2 * first.p2["greedy"],
        "optimal_p2": first.p2["optimum"],
        "optimal_return": first.expected_return["optimum"],
        "better_greedy_return": better,
        "worse_greedy_return": worse,
        "greedy_jump": better - worse,
        "best_return": first.expected_return["sees_state"],
    }
