"""Whole runs on finite MDPs: sampling, fitting, the reports, and bad input."""

import inspect
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from pg_lecture import corridor, dpi, mdp
from pg_lecture.dpi.bounds import BOUND_TOLERANCE, compute_model_errors
from pg_lecture.dpi.costs import create_uniform_policy
from pg_lecture.dpi.fitting import FittedModel, ModelLearner, Simulator
from pg_lecture.dpi.iteration import iteration
from pg_lecture.experiments import _learners

MODEL = mdp.garnet(12, 3, 2, 0.9, 0)


def create_chain(length, discount):
    """Return a chain with unit costs. Action 1 moves towards the goal, and action 0 back to 0."""
    successors = [(0, min(s + 1, length)) for s in range(length + 1)]
    identity = np.eye(length + 1)
    return mdp.MDP(
        identity[successors, :], -np.ones((length + 1, 2)), identity[0], discount, [length]
    )


def test_iterate_known_model_reaches_optimum():
    history = dpi.iterate(MODEL)
    assert history.cost == pytest.approx(-mdp.solve(MODEL).expected_return)
    assert history.cost == pytest.approx(-mdp.evaluate(MODEL, history.policy).expected_return)
    assert {report.delta for report in history.reports} == {0}


def test_iterate_one_state_report_matches_closed_form():
    """One state with costs 1 and 0: J = 10(1 − p), and A^η = (½, −½) at p = ½."""
    model = mdp.MDP(np.ones((1, 2, 1)), [[-1, 0]], [1], 0.9)
    (report,) = dpi.iterate(model, alpha=0.5, beta=0.01, iterations=1, policy=[[1, 0]]).reports
    assert vars(report) == pytest.approx(
        {
            "cost": 10,
            "alpha": 0.5,
            "beta": 0.01,
            "delta": 0,
            "epsilon": 0.49,
            "local_gain": 5,
            "disadvantage": 0.49,
            "expert_change": -5,
            "model_bound": -5 + 4 * 0.9 * 0.5 * 100,
            "change": -0.1,
            "printed_bound": -9.41,
            "corrected_bound": 0.782,
            "span": 0,
            "printed_span_bound": -9.9,
            "span_bound": -0.1,
        }
    )


@pytest.mark.parametrize("discount", [0, 0.05, 0.9])
@pytest.mark.parametrize(("states", "region"), [(60, "per-state"), (2, "expected")])
def test_iterate_inaccurate_model_satisfies_bounds(discount, states, region):
    model = mdp.garnet(states, 2, 2, discount, 1)
    reports = dpi.iterate(model, samples=5, iterations=3, region=region).reports
    assert reports[0].delta > 0
    for report in reports:
        assert report.expert_change <= report.model_bound + BOUND_TOLERANCE
        assert report.change <= report.span_bound + BOUND_TOLERANCE
        assert report.span_bound <= report.corrected_bound + BOUND_TOLERANCE


@pytest.mark.parametrize("samples", [None, 200])
def test_iterate_undiscounted_chain_reaches_optimum(samples):
    history = dpi.iterate(create_chain(3, 1), samples=samples)
    assert history.cost == pytest.approx(3)
    assert history.reports[0].corrected_bound == math.inf


@pytest.mark.parametrize("discount", [0.95, 1])
def test_iterate_distant_goal_is_found_by_exploration(discount):
    # The transitions are deterministic, so one sample of each pair gives the exact optimum.
    history = dpi.iterate(create_chain(14, discount), samples=100, iterations=60)
    assert history.cost == pytest.approx(sum(discount**t for t in range(14)))


@pytest.mark.parametrize("model", [MODEL, create_chain(3, 0.8)])
def test_simulator_frequencies_match_state_action_distribution(model):
    policy = np.random.default_rng(0).dirichlet(np.ones(model.n_actions), model.n_states)
    simulator, batches = Simulator(model, 0), 40
    frequencies = np.zeros((batches, *policy.shape))
    for frequency in frequencies:
        sample = simulator.sample_steps(policy, 10_000)
        np.add.at(frequency, (sample.states, sample.actions), 1 / 10_000)
        assert (model.dense()[sample.states, sample.actions, sample.next_states] > 0).all()
    visits = dpi.Assessment(model, policy).visits
    errors = abs(frequencies.mean(axis=0) - visits[:, None] * policy / visits.sum())
    # 4.5 standard errors of 40 batches: probability 6e-5 per pair, so 0.002 for all 36 pairs.
    assert (errors <= 4.5 * frequencies.std(axis=0, ddof=1) / math.sqrt(batches)).all()
    assert simulator.steps == batches * 10_000


def test_simulator_states_are_continuous_within_episodes():
    sample = Simulator(MODEL, 0).sample_steps(create_uniform_policy(MODEL), 600_000)
    jumps = 1 + np.flatnonzero(sample.states[1:] != sample.next_states[:-1])
    assert np.isin(jumps, sample.lengths.cumsum()).all()


def test_fitted_model_equals_relative_frequencies():
    counts = sparse.csr_array([[2.0, 1], [0, 0], [0, 0], [1, 0]])
    fitted = FittedModel(counts, np.ones((2, 2)), [1, 0], 0.9, np.zeros(2, dtype=bool))
    assert fitted.dense() == pytest.approx(np.array([[[2 / 3, 1 / 3], [1, 0]], [[0, 1], [1, 0]]]))
    assert fitted.untried.tolist() == [[False, True], [True, False]]


def test_model_learner_error_is_within_binomial_error():
    model = mdp.garnet(60, 2, 2, 0.9, 0)
    fitted = ModelLearner(Simulator(model, 0), 200_000).fit_model(create_uniform_policy(model))
    expected_counts = (
        200_000 * dpi.Assessment(model, create_uniform_policy(model)).visits[:, None] / 2
    )
    # With 2 successors, D_TV is a binomial frequency's error, whose deviation is at most 0.5/√n.
    # 4.5 deviations have probability 7e-6 per pair, so under 0.001 for all 120 pairs.
    assert (compute_model_errors(model, fitted) <= 4.5 * 0.5 / np.sqrt(expected_counts)).all()
    assert (fitted.rewards == model.rewards).all()


def test_iterate_same_seed_gives_same_reports():
    first, repeated, other = (
        dpi.iterate(MODEL, samples=50, iterations=3, seed=s) for s in (1, 1, 2)
    )
    assert first.reports == repeated.reports != other.reports


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": -0.1}, "alpha"),
        ({"beta": math.nan}, "beta"),
        ({"beta": 1.5}, "beta"),
        ({"iterations": 0}, "iterations"),
        ({"samples": 0}, "samples"),
        ({"samples": 10**9}, "limit"),
        ({"seed": -1}, "seed"),
        ({"region": "kl"}, "region"),
        ({"region": "expected"}, "limit"),
        ({"policy": np.ones((12, 3))}, "sum to 1"),
        ({"policy": np.ones((12, 1))}, "shape"),
    ],
)
def test_iterate_invalid_argument_raises_with_cause(options, message):
    with pytest.raises(ValueError, match=message):
        dpi.iterate(MODEL, **options)


def test_iterate_nonterminating_policy_raises():
    with pytest.raises(ValueError, match="never"):
        dpi.iterate(create_chain(3, 1), policy=[[1, 0]] * 4)


@pytest.mark.parametrize("samples", [None, 200])
def test_iterate_zero_cost_absorbing_state_is_terminal(samples):
    marked = corridor.model()
    unmarked = mdp.MDP(marked.dense(), marked.rewards, marked.initial, discount=1)
    assert dpi.iterate(unmarked, samples=samples).cost == pytest.approx(3)


def test_iterate_and_run_dpi_with_imitate_disabled_keep_initial_policy(monkeypatch):
    monkeypatch.setattr("pg_lecture.dpi.iteration.imitate", lambda π, η, β: π.policy)
    learner = _learners.run_tabular_dpi(Simulator(MODEL, 0), batch=100, alpha=0.2, beta=0.1)
    _, learner_policy = next(learner)
    for policy in (dpi.iterate(MODEL).policy, dpi.iterate(MODEL, samples=9).policy, learner_policy):
        assert policy == pytest.approx(np.full((12, 3), 1 / 3))


def test_iteration_listing_fits_half_page():
    lines = inspect.getsource(iteration).splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 88


@pytest.mark.slow
def test_iterate_large_sparse_model_lowers_cost():
    history = dpi.iterate(mdp.garnet(100_000, 5, 2, 0.9, 0), samples=1_000_000, iterations=2)
    assert all(report.change < 0 for report in history.reports)


def test_iterate_without_jit_matches_compiled_result():
    code = (
        "from pg_lecture import dpi, mdp\n"
        "run = dpi.iterate(mdp.garnet(12, 3, 2, 0.9, 0), samples=50, iterations=3)\n"
        "print(run.cost, dpi.regulate(dpi.ContinuousCartPole(), sigma=1, iterations=3).steps[-1])"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    )
    cost = dpi.iterate(MODEL, samples=50, iterations=3).cost
    steps = dpi.regulate(dpi.ContinuousCartPole(), sigma=1, iterations=3).steps[-1]
    assert list(map(float, output.split())) == pytest.approx([cost, steps])
