"""The sample-efficiency comparison: its learners, its metric and its summary."""

import math
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pg_lecture import dpi, mdp
from pg_lecture.dpi.fitting import Simulator
from pg_lecture.experiments import _dpi_comparison as comparison
from pg_lecture.experiments import dpi_sample_efficiency
from pg_lecture.experiments._learners import _compute_episode_returns


def test_find_steps_to_target_transient_dip_is_ignored():
    points = [(0, 1), (10, 0.05), (15, math.inf), (30, 0.1), (50, 0.02), (60, 0.08), (70, 0.5)]
    assert comparison.find_steps_to_target(points) == 30
    assert math.isnan(comparison.find_steps_to_target(points[:5]))


def test_episode_returns_stop_at_episode_boundary():
    values = np.array([1.0, 2, 4, 8, 16])
    sample = SimpleNamespace(lengths=np.array([3, 2]))
    assert _compute_episode_returns(sample, values, 0.5) == pytest.approx([3, 4, 4, 16, 16])


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("dpi", {"alpha": 0.2, "beta": 0.1}),
        ("model_cpi", {"beta": 0.3}),
        ("cpi", {"beta": 0.3, "trace": 0.5, "memory": 0.5}),
        ("reinforce", {"step_size": 0.05, "trace": 0.9, "memory": 0.5}),
    ],
)
def test_tabular_learner_mean_gap_is_below_target(method, options):
    model = mdp.garnet(20, 3, 2, 0.9, 0)
    initial_cost = dpi.Assessment(model, np.full((20, 3), 1 / 3)).cost
    optimal_cost, gaps = -mdp.solve(model).expected_return, []
    for seed in range(10):
        updates = comparison.LEARNERS["garnet"][method](
            Simulator(model, seed), batch=1000, **options
        )
        *_, (steps, policy) = islice(updates, 40)
        cost = dpi.Assessment(model, policy).cost
        gaps.append((cost - optimal_cost) / (initial_cost - optimal_cost))
        # 4 standard deviations of the sum of 4,000 geometric lengths, each with √γ / (1 − γ) = 9.5.
        assert steps == pytest.approx(40_000, abs=4 * 9.5 * math.sqrt(4000))
    # The one-sided 99.9% confidence bound on the mean gap, from 10 independent runs.
    standard_error = np.std(gaps, ddof=1) / math.sqrt(10)
    assert np.mean(gaps) + stats.t.ppf(0.999, 9) * standard_error < comparison.TARGET_GAP


def test_summary_ratio_uses_best_model_free_baseline_and_counts_failures():
    required_steps = {"dpi": 10, "model_cpi": 20, "cpi": 40, "natural": 50, "reinforce": math.nan}
    rows = [
        {"task": task, "method": method, "run": run, "steps_to_target": required_steps[method]}
        for task, learners in comparison.LEARNERS.items()
        for method in learners
        for run in range(2)
    ]
    summary = dpi_sample_efficiency.summary(pd.DataFrame(rows).assign(budget=1000))
    assert (summary["garnet_ratio"], summary["lq_ratio"]) == (0.25, 0.2)
    assert (summary["lq_reinforce_steps"], summary["lq_reinforce_reached"]) == (1000, 0)


def create_reinforce_case(task, rng):
    """Return a problem, the task's REINFORCE learner and its default options."""
    prefix = f"{task}_reinforce_"
    options = {
        name.removeprefix(prefix): setting.default
        for name, setting in dpi_sample_efficiency.SETTINGS.items()
        if name.startswith(prefix)
    }
    return (
        comparison.create_problem(task, 200, rng),
        comparison.LEARNERS[task]["reinforce"],
        options,
    )


@pytest.mark.parametrize("task", comparison.LEARNERS)
def test_reinforce_learner_default_settings_reach_target(task):
    rng, budget = np.random.default_rng(0), dpi_sample_efficiency.SETTINGS[f"{task}_steps"].default
    case = create_reinforce_case(task, rng)
    curves = (
        comparison.generate_learning_curve(*case, budget, run_rng) for run_rng in rng.spawn(12)
    )
    success_count = sum(not math.isnan(comparison.find_steps_to_target(curve)) for curve in curves)
    # In the experiment at least 17 of 20 runs reach the target, so the probability exceeds 0.65
    # (Clopper-Pearson, 95%). The test allows the 0.1% quantile; without learning the count is 0.
    assert success_count >= stats.binom.ppf(0.001, 12, 0.65) > 0


@pytest.mark.parametrize("task", comparison.LEARNERS)
def test_reinforce_learner_with_trainer_disabled_keeps_initial_cost(task, monkeypatch):
    rng = np.random.default_rng(0)
    problem, learner, options = create_reinforce_case(task, rng)
    monkeypatch.setattr("pg_lecture.gradients.trainer.reinforce", lambda *arguments: None)
    *_, (_, policy) = islice(learner(*problem.create_arguments(rng), **options), 3)
    assert problem.compute_cost(policy) == pytest.approx(
        problem.compute_cost(problem.initial_policy)
    )
