"""Shared by the LQ experiments: the slides' system, and two training recipes for it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pg_lecture.control.lq import LQ, NOTEBOOK_GAIN
from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._training import train_runs
from pg_lecture.gradients.policies import Gaussian
from pg_lecture.gradients.runs import Runs
from pg_lecture.gradients.training import default_recipe

SETTINGS = {
    "A": Setting([1.0, 1.0, 0.0, 1.0], "The matrix A, row by row", within=(-2, 2), length=(4, 4)),
    "B": Setting([0.0, 1.0], "The column B", within=(-2, 2), length=(2, 2)),
    "state_costs": Setting([1.0, 1.0], "The diagonal of Q", within=(0.01, 100), length=(2, 2)),
    "control_cost": Setting(1.0, "R, the cost of a squared input", within=(0.01, 100)),
    "noise": Setting(0.1, "Standard deviation of each coordinate's disturbance", within=(0, 1)),
}

SIGMA = 0.1  # the standard deviation of the notebook's exploration noise
RECIPES: dict[str, dict[str, Any]] = {
    "notebook": {
        "horizon": 10,
        "batch": 8,
        "estimator": "whole_return",
        "baseline": "constant",
        "baseline_rate": 0.02,  # approximates the notebook's baseline, the last batch's mean
        "step_size": 0.1,
        "memory": 1000,
        "half_life": np.inf,
        "anneal": False,
    },
    "default": {},
}


def build_system(settings: Settings) -> LQ:
    """Return the system that `settings` describe, by default the notebook's double integrator."""
    A, Q = np.reshape(settings["A"], (2, 2)), np.diag(settings["state_costs"])
    return LQ(A, settings["B"], Q, settings["control_cost"], settings["noise"], LQ.slides().start)


def build_initial_policy(lq: LQ) -> Gaussian:
    """Return a policy with the notebook's gain or, if unstable, the Riccati gain for 100 Q."""
    if lq.is_stable(NOTEBOOK_GAIN):
        return Gaussian(NOTEBOOK_GAIN, SIGMA)
    return Gaussian(LQ(lq.A, lq.B, 100 * lq.Q, lq.R).riccati_gain, SIGMA)


def get_horizon(lq: LQ, recipe: str) -> int:
    return default_recipe(lq, build_initial_policy(lq)).changed(**RECIPES[recipe]).horizon


def train_recipe(lq: LQ, recipe: str, steps: int, seed: int, runs: Iterable[int]) -> Runs:
    """Train for as many complete episodes as fit in `steps`, and at least one."""
    episodes = max(steps // get_horizon(lq, recipe), 1)
    policy = build_initial_policy(lq)
    return train_runs(lq, policy, seed, runs, episodes=episodes, **RECIPES[recipe])
