"""Cost against real environment steps, for DPI and its baselines on three tasks.

A row is one measurement of one run. `steps_to_target` is empty for a run that missed the target.
"""

import numpy as np
import pandas as pd

from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._dpi_comparison import (
    LEARNERS,
    MODEL_BASED,
    create_problem,
    find_steps_to_target,
    generate_learning_curve,
)
from pg_lecture.validation import Floats

SETTINGS = {
    "runs": Setting(
        20, "Independent runs of every method on every task", within=(2, 10_000), quick=2
    ),
    "runs_per_job": Setting(20, "Runs in one job", within=(1, 10_000)),
    "garnet_states": Setting(1000, "States of each Garnet MDP", within=(2, 100_000), quick=200),
    "garnet_steps": Setting(
        400_000, "Real steps of a run on a Garnet MDP", within=(100, 100_000_000), quick=60_000
    ),
    "lq_steps": Setting(
        10_000, "Real steps of a run on the LQ system", within=(100, 10_000_000), quick=2000
    ),
    "cartpole_steps": Setting(
        60_000, "Real steps of a run on the cart-pole", within=(100, 10_000_000), quick=10_000
    ),
    "model_based_share": Setting(
        0.2, "Share of those steps that the model-based methods get", within=(0.01, 1)
    ),
    "garnet_dpi_batch": Setting(1000, "Garnet, DPI: transitions in a batch", within=(1, 1_000_000)),
    "garnet_dpi_alpha": Setting(0.802, "Garnet, DPI: radius α", within=(0, 1)),
    "garnet_dpi_beta": Setting(0.329, "Garnet, DPI: radius β", within=(0, 1)),
    "garnet_model_cpi_batch": Setting(
        1000,
        "Garnet, conservative steps on the model: transitions in a batch",
        within=(1, 1_000_000),
    ),
    "garnet_model_cpi_beta": Setting(
        1.0, "Garnet, conservative steps on the model: radius β", within=(0, 1)
    ),
    "garnet_cpi_batch": Setting(
        4630, "Garnet, conservative policy iteration: transitions in a batch", within=(1, 1_000_000)
    ),
    "garnet_cpi_beta": Setting(
        0.451, "Garnet, conservative policy iteration: radius β", within=(0, 1)
    ),
    "garnet_cpi_trace": Setting(
        0.231, "Garnet, conservative policy iteration: λ of the returns", within=(0, 1)
    ),
    "garnet_cpi_memory": Setting(
        0.052,
        "Garnet, conservative policy iteration: weight that earlier batches keep",
        within=(0, 1),
    ),
    "garnet_reinforce_batch": Setting(
        7700, "Garnet, REINFORCE: mean transitions in a batch", within=(1, 1_000_000)
    ),
    "garnet_reinforce_step_size": Setting(2.82, "Garnet, REINFORCE: step size", within=(0, 100)),
    "garnet_reinforce_trace": Setting(0.418, "Garnet, REINFORCE: λ of the returns", within=(0, 1)),
    "garnet_reinforce_memory": Setting(
        0.435, "Garnet, REINFORCE: weight that a state's baseline keeps at a visit", within=(0, 1)
    ),
    "lq_dpi_sigma": Setting(10.0, "LQ, DPI: exploration noise σ", within=(0.001, 100)),
    "lq_dpi_alpha": Setting(60.0, "LQ, DPI: KL radius α", within=(0.0001, 10_000)),
    "lq_dpi_beta": Setting(8.26, "LQ, DPI: KL radius β", within=(0.0001, 10_000)),
    "lq_natural_sigma": Setting(
        0.128, "LQ, natural gradient: exploration noise σ", within=(0.001, 100)
    ),
    "lq_natural_episodes": Setting(
        5, "LQ, natural gradient: episodes in a batch", within=(1, 1000)
    ),
    "lq_natural_discount": Setting(
        0.995, "LQ, natural gradient: discount of the returns", within=(0, 1)
    ),
    "lq_natural_trace": Setting(0.481, "LQ, natural gradient: λ of the returns", within=(0, 1)),
    "lq_natural_beta": Setting(
        0.00956, "LQ, natural gradient: KL radius β", within=(0.0001, 10_000)
    ),
    "lq_natural_damping": Setting(
        0.000117, "LQ, natural gradient: damping of the Fisher matrix", within=(0, 100)
    ),
    "lq_reinforce_sigma": Setting(0.236, "LQ, REINFORCE: exploration noise σ", within=(0.001, 100)),
    "lq_reinforce_episodes": Setting(1, "LQ, REINFORCE: episodes in a batch", within=(1, 1000)),
    "lq_reinforce_discount": Setting(
        0.651, "LQ, REINFORCE: discount of the returns", within=(0, 1)
    ),
    "lq_reinforce_step_size": Setting(0.0459, "LQ, REINFORCE: step size", within=(0, 100)),
    "lq_reinforce_half_life": Setting(
        6.31, "LQ, REINFORCE: updates after which the step has halved", within=(1, 1_000_000)
    ),
    "cartpole_dpi_sigma": Setting(18.5, "Cart-pole, DPI: exploration noise σ", within=(0.001, 100)),
    "cartpole_dpi_alpha": Setting(55.2, "Cart-pole, DPI: KL radius α", within=(0.0001, 10_000)),
    "cartpole_dpi_beta": Setting(40.0, "Cart-pole, DPI: KL radius β", within=(0.0001, 10_000)),
    "cartpole_natural_sigma": Setting(
        6.07, "Cart-pole, natural gradient: exploration noise σ", within=(0.001, 100)
    ),
    "cartpole_natural_episodes": Setting(
        4, "Cart-pole, natural gradient: episodes in a batch", within=(1, 1000)
    ),
    "cartpole_natural_discount": Setting(
        0.983, "Cart-pole, natural gradient: discount of the returns", within=(0, 1)
    ),
    "cartpole_natural_trace": Setting(
        1.0, "Cart-pole, natural gradient: λ of the returns", within=(0, 1)
    ),
    "cartpole_natural_beta": Setting(
        0.123, "Cart-pole, natural gradient: KL radius β", within=(0.0001, 10_000)
    ),
    "cartpole_natural_damping": Setting(
        0.0494, "Cart-pole, natural gradient: damping of the Fisher matrix", within=(0, 100)
    ),
    "cartpole_reinforce_sigma": Setting(
        12.7, "Cart-pole, REINFORCE: exploration noise σ", within=(0.001, 100)
    ),
    "cartpole_reinforce_episodes": Setting(
        1, "Cart-pole, REINFORCE: episodes in a batch", within=(1, 1000)
    ),
    "cartpole_reinforce_discount": Setting(
        0.993, "Cart-pole, REINFORCE: discount of the returns", within=(0, 1)
    ),
    "cartpole_reinforce_step_size": Setting(
        2.14, "Cart-pole, REINFORCE: step size", within=(0, 100)
    ),
}

RESAMPLES = 4000


def run(settings: Settings, seed: int, runs: range) -> pd.DataFrame:
    rows = []
    for run_index in runs:
        for task, learners in LEARNERS.items():
            rng = np.random.default_rng([seed, run_index])
            problem = create_problem(task, settings["garnet_states"], rng)
            budget = settings[f"{task}_steps"]
            method_rngs = rng.spawn(len(learners))
            for (method, learner), rng in zip(learners.items(), method_rngs, strict=True):
                prefix = f"{task}_{method}_"
                options = {
                    name.removeprefix(prefix): value
                    for name, value in settings.items()
                    if name.startswith(prefix)
                }
                fraction = settings["model_based_share"] if method in MODEL_BASED else 1
                points = list(
                    generate_learning_curve(problem, learner, options, fraction * budget, rng)
                )
                steps = find_steps_to_target(points)
                rows += [(task, method, run_index, *point, steps, budget) for point in points]
    return pd.DataFrame(
        rows, columns=["task", "method", "run", "steps", "gap", "steps_to_target", "budget"]
    )


def summary(table: pd.DataFrame) -> dict[str, float]:
    """Return the median steps to the target, and DPI's ratio to the best model-free baseline.

    Intervals are 95% bootstrap intervals. A run that missed the target counts as the whole budget.
    """
    final = table.groupby(["task", "method", "run"]).last()
    rng, metrics = np.random.default_rng(0), {"runs": float(table.run.nunique())}

    def record_interval(name: str, draws: Floats) -> None:
        low, high = np.quantile(draws[1:], [0.025, 0.975])
        metrics.update({name: draws[0], f"{name}_low": low, f"{name}_high": high})

    for task, learners in LEARNERS.items():
        medians = {}  # index 0 is the sample median; the rest are bootstrap medians
        for method in learners:
            runs = final.loc[task, method]
            steps = runs.steps_to_target.fillna(runs.budget).to_numpy()
            samples = np.vstack([steps, rng.choice(steps, (RESAMPLES, len(steps)))])
            medians[method] = np.median(samples, axis=1)
            record_interval(f"{task}_{method}_steps", medians[method])
            metrics[f"{task}_{method}_reached"] = runs.steps_to_target.count()
        baselines = [medians[method] for method in learners if method not in MODEL_BASED]
        record_interval(f"{task}_ratio", medians["dpi"] / np.min(baselines, axis=0))
        if "model_cpi" in medians:
            record_interval(f"{task}_ratio_to_model_cpi", medians["dpi"] / medians["model_cpi"])
    return metrics
