"""Q-learning on the corridor with the lecture's features, with constant and decreasing steps."""

import numpy as np
from pandas import DataFrame, concat

from pg_lecture import corridor
from pg_lecture.experiments import Setting, Settings
from pg_lecture.mdp.evaluation import evaluate

SHARED = ["corridor"]
SETTINGS = {
    "runs": Setting(30, "Independent runs for each kind of step size", within=(2, 1000), quick=4),
    "episodes": Setting(50_000, "Episodes in a run", within=(10, 10_000_000), quick=5000),
    "step_size": Setting(
        0.05,
        "The constant step size, and the first of the decreasing ones",
        within=(0, 1),
        positive=True,
    ),
    "decay": Setting(
        0.005,
        "Episode n divides the decreasing step size by 1 + decay × n",
        within=(0, 1),
        positive=True,
    ),
}

WINDOWS = 50


def run(settings: Settings, seed: int) -> DataFrame:
    """Record the final weights and the mean return of geometrically growing episode windows."""
    epsilon, episodes = settings["epsilon"], settings["episodes"]
    ends = np.unique(np.geomspace(min(10, episodes / 5), episodes, WINDOWS).round().astype(int))
    starts = np.append(0, ends[:-1])
    tables = []
    for schedule, decay in (("decreasing", settings["decay"]), ("constant", 0)):
        for run_index in range(settings["runs"]):
            learned = corridor.q_learning(
                episodes,
                epsilon=epsilon,
                step_size=settings["step_size"],
                decay=decay,
                seed=np.random.default_rng([seed, run_index]),
            )
            w1, w2 = learned.weights[ends - 1].T
            mean_return = np.add.reduceat(learned.returns, starts) / (ends - starts)
            columns = {"episode": ends, "w1": w1, "w2": w2, "mean_return": mean_return}
            tables.append(DataFrame({"steps": schedule, "run": run_index} | columns))
    return concat(tables, ignore_index=True).assign(epsilon=epsilon, **_find_fixed_point(epsilon))


def summary(table: DataFrame) -> dict[str, float]:
    last = table[table.episode == table.episode.max()]
    means = last.groupby("steps").mean()
    return {
        "epsilon": table.epsilon.iloc[0],
        "final_w1": means.w1["decreasing"],
        "final_w2": means.w2["decreasing"],
        "fixed_w1": table.fixed_w1.iloc[0],
        "fixed_w2": table.fixed_w2.iloc[0],
        "fixed_return": table.fixed_return.iloc[0],
        "decreasing_step_return": means.mean_return["decreasing"],
        "constant_step_return": means.mean_return["constant"],
        "share_in_case_1": (last.w1 < last.w2).mean(),
    }


def _find_fixed_point(epsilon: float) -> dict[str, float]:
    """Solve w₁ = r + w₂, and w₂ = r + w₂ except on the terminal step, with a₂ greedy."""
    p2 = corridor.epsilon_greedy([0, 1], epsilon)
    exact = evaluate(corridor.model(), corridor.policy(p2))
    w2 = corridor.REWARD * p2 * exact.visits.sum()
    return {"fixed_w1": corridor.REWARD + w2, "fixed_w2": w2, "fixed_return": exact.expected_return}
