"""The bias eₜ(x) = V′ₜ(x) − E ξₜ(x), as later levels are made optimal and during learning."""

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve

from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._inventory import build_problem, subsample_indices, tabulate_periods
from pg_lecture.inventory.learner import learn
from pg_lecture.inventory.problem import Problem
from pg_lecture.inventory.recursion import compute_optimal_levels
from pg_lecture.validation import Floats

SHARED = ["inventory"]
SETTINGS = {
    "means": Setting(
        [40.0, 20.0, 10.0, 5.0],
        "Mean demand of each period; where it falls, stock is carried over",
        within=(0.001, 10_000_000),
        length=(2, 6),
    ),
    "runs": Setting(60, "Independent runs", within=(2, 10_000), quick=20),
    "iterations": Setting(
        10_000, "Sampled demand paths per run", within=(10, 100_000_000), quick=300
    ),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    problem = build_problem(settings["means"], settings)
    optimal, start = compute_optimal_levels(problem), np.zeros(problem.periods)
    stock = np.linspace(0, max(2.5 * max(settings["means"]), 1.25 * optimal.max()), 4001)
    cdfs = np.array([demand.cdf(stock) for demand in problem.demands])
    slopes = _compute_mean_slopes(problem, stock, cdfs, optimal)

    def compute_bias(levels: Floats) -> Floats:
        return np.abs(slopes - _compute_mean_slopes(problem, stock, cdfs, levels)).mean(axis=1)

    # In the part "in order", iteration n has the last n levels at their optimum.
    counts = np.arange(problem.periods + 1)
    is_optimal = counts[:-1] >= problem.periods - counts[:, None]
    biases = np.array([compute_bias(levels) for levels in np.where(is_optimal, optimal, start)])
    tables = [tabulate_periods(counts, part="in order", run=0, bias=biases)]
    for run_index in range(settings["runs"]):
        rng = np.random.default_rng([seed, run_index])
        learned = learn(problem, settings["iterations"], rng, start=start)
        indices = subsample_indices(len(learned.iterations), 20)
        biases = np.array([compute_bias(levels) for levels in learned.iterates[indices]])
        iterations = learned.iterations[indices]
        tables.append(tabulate_periods(iterations, part="learning", run=run_index, bias=biases))
    return pd.concat(tables, ignore_index=True).round(12)


def _compute_mean_slopes(problem: Problem, stock: Floats, cdfs: Floats, levels: Floats) -> Floats:
    """Return E ξₜ(x), with shape (periods, stocks), from `cdfs` = P(Dₜ < x).

    At the optimal levels it equals V′ₜ. Below the grid ξ = −c, as for any non-negative level.
    """
    c, h, b = problem.order_cost[0], problem.holding_cost[0], problem.backlog_cost[0]
    means, future = np.empty_like(cdfs), np.zeros(len(stock))  # future is γ E ξₜ₊₁(x − D)
    for t in reversed(range(problem.periods)):
        means[t] = np.where(levels[t] <= stock, (h + b) * cdfs[t] - b + future, -c)
        masses = np.diff(cdfs[t - 1], prepend=0)
        future = problem.discount * (fftconvolve(means[t] + c, masses)[: len(stock)] - c)
    return means


def summary(table: pd.DataFrame) -> dict[str, float]:
    learning = table[(table.part == "learning") & (table.period == 1)]
    biases = learning.groupby("iteration").bias.mean()
    return {"first_bias": float(biases.iloc[0]), "final_bias": float(biases.iloc[-1])}
