"""Dual Policy Iteration as the lecture states it (Jiang, section 12.4.2)."""

from collections.abc import Callable

from pg_lecture.dpi.costs import Assessment
from pg_lecture.dpi.steps import imitate, search
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats

type Fit = Callable[[Floats], MDP]  # samples with a policy, and returns the fitted model
type Search = Callable[[Assessment, float], Assessment]


def iteration(
    π: Floats, α: float, β: float, fit: Fit, search: Search = search
) -> tuple[Assessment, Assessment, Floats]:
    """Run one iteration from the reactive policy πₙ. Return πₙ, ηₙ and πₙ₊₁."""
    # The model: argmin E[−log P(s′ | s, a)] over the transitions seen so far
    model = fit(π)
    reactive = Assessment(model, π)  # πₙ, with its visits d on that model

    # ηₙ = argmin J(η)  subject to  D_TV(η, πₙ) ≤ α
    η = search(reactive, α)

    # πₙ₊₁ = argmin E_{s∼d} E_{a∼π} A^η(s, a)  subject to  E_{s∼d} D_TV(π, πₙ) ≤ β
    π = imitate(reactive, η, β)
    return reactive, η, π
