"""The measured cost changes of one iteration, and the bounds of Theorems 12.6 and 12.7.

Every change is new cost minus old, so a negative one is an improvement and a bound lies above it.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from pg_lecture.dpi.costs import Assessment, compute_cost_range
from pg_lecture.dpi.regions import compute_total_variation
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats

BOUND_TOLERANCE = 1e-9  # with costs in [0, 1], a bound exceeded by less than this is not violated


@dataclass(frozen=True)
class IterationReport:
    """One iteration from πₙ to πₙ₊₁, measured on the true model. All values are costs.

    Below, `Ā(s) = E_{a∼πₙ₊₁} A^ηₙ(s, a)`, and `c_max` is the range of the costs. At γ = 1 the
    bounds are infinite, and if ηₙ's cost is too, the fields that need its advantages are NaN.

    Attributes:
        cost: J(πₙ).
        alpha: The radius α, or the true expected `D_TV` where a fitted `d_π` let it exceed α.
        beta: The radius β, or the true expected `D_TV` where a fitted `d_π` let it exceed β.
        delta: The model error `δ = E_{(s,a)∼d_πₙπₙ} D_TV(P̂, P)`.
        epsilon: maxₛ |Ā(s)|, one interpretation of the ε that the lecture leaves undefined.
        local_gain: `Δₙ = J(πₙ) − J(ηₙ*)`, for the region's optimal policy on the true model.
        disadvantage: `𝔸ₙ = E_{s∼d_πₙ} Ā(s)`, with its sign.
        expert_change: J(ηₙ) − J(πₙ).
        model_bound: Theorem 12.6's bound on that, `−Δₙ + 4c_max [γδ/(1−γ) + γα/(1−γ)²]`.
        change: J(πₙ₊₁) − J(πₙ). It is negative for an improvement.
        printed_bound: Theorem 12.7's bound on that, βε/(1−γ)² − |𝔸ₙ|/(1−γ) − Δₙ.
        corrected_bound: 2γβε/(1−γ)² + 𝔸ₙ/(1−γ) + J(ηₙ) − J(πₙ), which always holds.
        span: max Ā − min Ā, the other interpretation of ε.
        printed_span_bound: Theorem 12.7's bound with the span for ε. It holds if 𝔸ₙ ≤ 0 and ηₙ
            gains at least Δₙ.
        span_bound: γβ·span/(1−γ)² + 𝔸ₙ/(1−γ) + J(ηₙ) − J(πₙ), the tightest that always holds.

    Examples:
        >>> from pg_lecture import dpi, mdp
        >>> report = dpi.iterate(mdp.garnet(20, 3, 2, 0.9, 0), iterations=1).reports[0]
        >>> report.change <= report.span_bound <= report.corrected_bound
        True
    """

    cost: float
    alpha: float
    beta: float
    delta: float = math.nan
    epsilon: float = math.nan
    local_gain: float = math.nan
    disadvantage: float = math.nan
    expert_change: float = math.inf
    model_bound: float = math.inf
    change: float = math.nan
    printed_bound: float = math.inf
    corrected_bound: float = math.inf
    span: float = math.nan
    printed_span_bound: float = math.inf
    span_bound: float = math.inf


def meets_hypotheses(report: IterationReport | pd.DataFrame) -> bool | pd.Series:
    """Return whether `printed_span_bound` applies (𝔸ₙ ≤ 0, ηₙ gains Δₙ), per row of a table."""
    has_local_gain = -report.expert_change >= report.local_gain - BOUND_TOLERANCE
    return (report.disadvantage <= BOUND_TOLERANCE) & has_local_gain


def compute_model_errors(model: MDP, fitted_model: MDP) -> Floats:
    """Return D_TV(P̂_{s,a}, P_{s,a}), shape (S, A)."""
    if model.n_states <= 50:  # dense arrays are faster at this size
        return compute_total_variation(model.dense(), fitted_model.dense())
    errors = compute_total_variation(model.transitions, fitted_model.transitions)
    return errors.reshape(model.rewards.shape)


def compute_simulation_bound(model: MDP, α: float, δ: float) -> float:
    """Return the simulation lemma's bound on |J(η) − Ĵ(η)|, for every η in the region."""
    γ = model.discount
    return compute_cost_range(model) / (1 - γ) * (γ * δ / (1 - γ) + γ * α / (1 - γ) ** 2)


def create_report(
    reactive: Assessment,
    expert: Assessment,
    optimal_expert: Assessment,
    updated: Assessment,
    fitted_model: MDP,
    α: float,
    β: float,
) -> IterationReport:
    """Compare πₙ, ηₙ, ηₙ* and πₙ₊₁ on the true model; ηₙ was optimised on `fitted_model`."""
    model, d, γ = reactive.model, reactive.visits, reactive.model.discount

    def compute_distance(other: Assessment) -> float:
        return float(d @ compute_total_variation(other.policy, reactive.policy))

    α = max(α, compute_distance(expert), compute_distance(optimal_expert))
    β = max(β, compute_distance(updated))
    δ = 0.0
    if fitted_model is not model:
        δ = float(d @ np.vecdot(reactive.policy, compute_model_errors(model, fitted_model)))
    advantages = expert.advantage_of(updated.policy)
    ε, span = float(abs(advantages).max()), float(np.ptp(advantages))
    disadvantage = float(d @ advantages)
    Δ, expert_change = reactive.cost - optimal_expert.cost, expert.cost - reactive.cost

    bounds = {}
    if γ < 1:
        drift, c_max = β / (1 - γ) ** 2, compute_cost_range(model)
        printed_gain = abs(disadvantage) / (1 - γ) + Δ
        true_gain = -disadvantage / (1 - γ) - expert_change
        bounds = {
            "model_bound": -Δ + 4 * c_max * (γ * δ / (1 - γ) + γ * α / (1 - γ) ** 2),
            "printed_bound": drift * ε - printed_gain,
            "printed_span_bound": drift * span - printed_gain,
            "corrected_bound": 2 * γ * drift * ε - true_gain,
            "span_bound": γ * drift * span - true_gain,
        }
    return IterationReport(
        cost=reactive.cost,
        alpha=α,
        beta=β,
        delta=δ,
        epsilon=ε,
        local_gain=Δ,
        disadvantage=disadvantage,
        expert_change=expert_change,
        change=updated.cost - reactive.cost,
        span=span,
        **bounds,
    )
