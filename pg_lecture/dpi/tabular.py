"""Dual Policy Iteration on a finite MDP, with a report on every iteration."""

from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from pg_lecture.dpi.bounds import IterationReport, create_report
from pg_lecture.dpi.costs import Assessment, InfiniteCostError, create_uniform_policy, negate_values
from pg_lecture.dpi.expected_region import search_expected
from pg_lecture.dpi.fitting import ModelLearner, Simulator
from pg_lecture.dpi.iteration import iteration
from pg_lecture.dpi.steps import search
from pg_lecture.mdp.model import MDP, check_model
from pg_lecture.plottable import Plottable
from pg_lecture.validation import Floats, validate_float, validate_integer

MAX_ITERATIONS, MAX_SAMPLES = 1_000_000, 10_000_000


@dataclass(frozen=True)
class History(Plottable):
    """The result of `iterate`. Its `plot()` draws the cost of each iteration.

    Attributes:
        policy: The last reactive policy, as probabilities with shape (S, A).
        cost: Its cost J on the true model, which is minus its expected return.
        reports: One `IterationReport` per iteration; `pandas.DataFrame(reports)` tabulates them.

    Examples:
        >>> from pg_lecture import mdp
        >>> history = iterate(mdp.garnet(20, 3, 2, 0.9, 0), iterations=5)
        >>> history.policy.shape, len(history.reports), history.cost < history.reports[0].cost
        ((20, 3), 5, True)
    """

    plot_function_name = "plot_costs"

    policy: Floats
    cost: float
    reports: list[IterationReport]

    def __repr__(self) -> str:
        initial, count = self.reports[0].cost, len(self.reports)
        return f"History(cost {initial:.6g} at first, {self.cost:.6g} after {count:,} iterations)"


def iterate(
    model: MDP,
    *,
    alpha: float = 0.2,
    beta: float = 0.1,
    iterations: int = 30,
    samples: int | None = None,
    region: Literal["per-state", "expected"] = "per-state",
    policy: ArrayLike | None = None,
    seed: int = 0,
) -> History:
    """Run Dual Policy Iteration: search near the policy π for a better one η, then imitate η.

    Args:
        model: An `mdp.MDP` with S states and A actions. Its cost is minus its reward.
        alpha: The trust-region radius for η, as a total variation in [0, 1].
        beta: The trust-region radius for the update of π, as an expected total variation in [0, 1].
        iterations: The number of iterations, at most 10⁶.
        samples: The number of transitions drawn per iteration, at most 10⁷. Both steps then use
            the model fitted to all transitions so far, with the true costs and initial
            distribution. By default they use the true model.
        region: Whether `alpha` limits the distance in every state ("per-state"), or in expectation
            as in the lecture ("expected", for γ < 1 and up to 5 states and 5 actions).
        policy: The initial π, shape (S, A). By default it is uniform over the allowed actions.
        seed: The seed for sampling transitions.

    Returns:
        A `History` with the final policy, its cost, and a report on each iteration.

    Raises:
        ValueError: when an argument is invalid, or `policy` has an infinite cost.

    Examples:
        >>> from pg_lecture import mdp
        >>> model = mdp.garnet(20, 3, 2, 0.9, 0)
        >>> round(iterate(model).cost, 6) == round(-mdp.solve(model).expected_return, 6)
        True
    """
    check_model(model, allow_forbidden=True)
    validate_float("alpha", alpha, minimum=0, maximum=1)
    validate_float("beta", beta, minimum=0, maximum=1)
    validate_integer("iterations", iterations, maximum=MAX_ITERATIONS)
    validate_integer("seed", seed, minimum=0)
    if region not in ("per-state", "expected"):
        raise ValueError(f"region must be 'per-state' or 'expected', not {region!r}")
    if region == "expected" and model.discount == 1:
        raise ValueError("the expected region needs a discount below 1")
    if samples is not None:
        validate_integer("samples", samples, maximum=MAX_SAMPLES)
        costs = negate_values(model.rewards)
        learner = ModelLearner(Simulator(model, seed), samples, costs, model.initial)
    fit = (lambda policy: model) if samples is None else learner.fit_model
    eta_step = search if region == "per-state" else search_expected

    current = Assessment(model, create_uniform_policy(model) if policy is None else policy)
    reports = []
    for _ in range(iterations):
        reactive, expert, next_policy = iteration(current.policy, alpha, beta, fit, eta_step)
        updated = Assessment(model, next_policy)
        optimal = expert
        if samples is not None and region == "expected":  # the same region, on the true model
            optimal = search_expected(current, alpha, reactive.visits)
        elif samples is not None:
            optimal = search(current, alpha)
        fitted_model = expert.model
        try:
            if fitted_model is not model:
                expert = Assessment(model, expert.policy)
        except InfiniteCostError:  # at γ = 1, a fitted model can omit a loop of the true one
            gain, change = current.cost - optimal.cost, updated.cost - current.cost
            report = IterationReport(current.cost, alpha, beta, local_gain=gain, change=change)
        else:
            report = create_report(current, expert, optimal, updated, fitted_model, alpha, beta)
        reports.append(report)
        current = updated
    return History(current.policy, current.cost, reports)
