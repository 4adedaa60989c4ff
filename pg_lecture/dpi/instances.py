"""Small random problems for testing the lecture's identities and bounds."""

from dataclasses import dataclass

import numpy as np

from pg_lecture.dpi.bounds import IterationReport, compute_simulation_bound, create_report
from pg_lecture.dpi.costs import Assessment, negate_values
from pg_lecture.dpi.steps import imitate, search
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats

# Dirichlet concentrations: nearly deterministic, uneven, and spread out.
_CONCENTRATIONS = (0.05, 0.3, 1.0)


def sample_distributions(rng: np.random.Generator, *shape: int) -> Floats:
    """Sample distributions along the last axis; many are peaked, where bounds are tightest."""
    concentration = _CONCENTRATIONS[rng.integers(len(_CONCENTRATIONS))]
    return rng.dirichlet(np.full(shape[-1], concentration), shape[:-1])


def sample_problem(rng: np.random.Generator, discount: float) -> Assessment:
    """Sample a policy and an MDP with 2 to 6 states, 2 to 4 actions, and costs in [0, 1]."""
    states, actions = int(rng.integers(2, 7)), int(rng.integers(2, 5))
    model = MDP(
        sample_distributions(rng, states, actions, states),
        negate_values(rng.random((states, actions))),
        sample_distributions(rng, states),
        discount,
    )
    return Assessment(model, sample_distributions(rng, states, actions))


def corrupt_model(model: MDP, errors: float | Floats, replacement: Floats) -> MDP:
    """Return `model` with each P_{s,a} mixed with `replacement`, which gets weight `errors`."""
    transitions = model.dense() + np.asarray(errors)[..., None] * (replacement - model.dense())
    return MDP(transitions, model.rewards, model.initial, model.discount)


@dataclass(frozen=True)
class Trial:
    """One iteration with an inexact model, and both sides of the simulation lemma."""

    report: IterationReport
    model_gap: float  # |J(ηₙ) − Ĵ(ηₙ)|
    simulation_bound: float
    bound_without_alpha: float  # a false variant that counts the model error only under πₙ


def run_trial(
    rng: np.random.Generator, discount: float, alpha: float, beta: float, error: float
) -> Trial:
    """Run one iteration on a random problem, with each P_{s,a} corrupted by a weight ≤ `error`.

    As in the lecture, the η step uses the inexact model and the π step the true advantage.
    """
    reactive = sample_problem(rng, discount)
    model, shape = reactive.model, reactive.policy.shape
    fitted_model = model
    expert = fitted_expert = optimal_expert = search(reactive, alpha)
    if error:
        # As in a fitted model, the error is largest for actions that πₙ seldom takes.
        errors = error * (1 - reactive.policy) ** rng.integers(2)
        fitted_model = corrupt_model(model, errors, sample_distributions(rng, *shape, shape[0]))
        fitted_expert = search(Assessment(fitted_model, reactive.policy), alpha)
        expert = Assessment(model, fitted_expert.policy)
    updated = Assessment(model, imitate(reactive, expert, beta))
    report = create_report(reactive, expert, optimal_expert, updated, fitted_model, alpha, beta)
    bounds = (compute_simulation_bound(model, α, report.delta) for α in (report.alpha, 0))
    return Trial(report, abs(expert.cost - fitted_expert.cost), *bounds)
