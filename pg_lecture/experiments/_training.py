"""Training helpers shared by the REINFORCE experiments."""

import warnings
from collections.abc import Iterable
from typing import Any

from pandas import DataFrame

from pg_lecture.control.cartpole import CartPole
from pg_lecture.gradients.policies import Categorical
from pg_lecture.gradients.runs import Runs
from pg_lecture.gradients.training import TrainingWarning, train_many


def train_runs(env: Any, policy: Any, seed: int, runs: Iterable[int], **settings: Any) -> Runs:
    """Train on one thread. TrainingWarning is suppressed, since the tables record failed runs."""
    seeds = [(seed, run) for run in runs]
    with warnings.catch_warnings(action="ignore", category=TrainingWarning):
        return train_many(env, policy, seeds=seeds, threads=1, progress=False, **settings)


def count_failures(table: DataFrame, by: str) -> dict[str, float]:
    """Count the runs that diverged or collapsed, for each value of the column `by`."""
    failed = (table.status != "finished").groupby([table[by], table.run]).any().groupby(by).sum()
    return {f"{name}_failed": float(count) for name, count in failed.items()}


def train_cartpole_policy(episodes: int, seed: int) -> Categorical:
    return train_runs(CartPole(), None, seed, [0], episodes=episodes)[0].policy
