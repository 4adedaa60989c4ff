"""One update of a softmax over three actions, after the second of them has been rewarded."""

import numpy as np
from pandas import DataFrame

from pg_lecture.experiments import Setting, Settings
from pg_lecture.gradients.episode import Episode
from pg_lecture.gradients.estimators import one_step
from pg_lecture.gradients.softmax import Softmax

SETTINGS = {
    "reward": Setting(1.0, "The reward that follows the action taken", within=(-10, 10)),
    "step_size": Setting(1.0, "The step size α", within=(0, 10), positive=True),
}

ACTION_COUNT, TAKEN_ACTION = 3, 1


def run(settings: Settings, seed: int) -> DataFrame:
    """Update a uniform policy that has one parameter for each action."""
    policy, reward = Softmax.tabular(1, ACTION_COUNT), settings["reward"]
    score = policy.scores()[0, TAKEN_ACTION]
    state, action = np.array([0]), np.array([TAKEN_ACTION])
    estimate = one_step(Episode(state, action, np.array([reward]), score[None], discount=1))
    updated = policy.with_parameters(policy.parameters + settings["step_size"] * estimate)
    return DataFrame(
        {
            "action": range(ACTION_COUNT),
            "taken": np.arange(ACTION_COUNT) == TAKEN_ACTION,
            "reward": reward,
            "step_size": settings["step_size"],
            "score": score,
            "before": policy.probabilities(0),
            "after": updated.probabilities(0),
        }
    )


def summary(table: DataFrame) -> dict[str, float]:
    taken = table[table.taken].iloc[0]
    return {name: float(taken[name]) for name in ("reward", "step_size", "before", "after")}
