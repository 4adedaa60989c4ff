"""Gradients from evaluations of J alone: finite differences, and random search."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.gradients.episode import Episode
from pg_lecture.gradients.estimators import one_step
from pg_lecture.validation import (
    Floats,
    validate_array,
    validate_float,
    validate_integer,
    validate_positive,
)

type Objective = Callable[[Floats, np.random.Generator], float]
type Seed = int | np.random.Generator


def finite_differences(J: Callable[[Floats], float], θ: Floats, ε: Floats) -> Floats:
    """Estimate each ∂J/∂θₖ by (J(θ + εₖ eₖ) − J(θ)) / εₖ, for the unit vector eₖ."""
    J_θ, ĝ = J(θ), np.empty(len(θ))
    for k in range(len(θ)):
        eₖ = np.arange(len(θ)) == k
        ĝ[k] = (J(θ + ε[k] * eₖ) - J_θ) / ε[k]
    return ĝ


def forward_difference(
    objective: Objective, parameters: ArrayLike, epsilon: float, *, seed: Seed
) -> Floats:
    """Estimate ∇J by (J(θ + ε eₖ) − J(θ)) / ε, as in the lecture.

    It makes n + 1 independent calls of `objective`, and has a bias of O(ε).

    Args:
        objective: A function of θ and a NumPy Generator that returns J(θ), or a sample of it.
        parameters: θ, with shape (n,).
        epsilon: ε, in the unit of θ.
        seed: An integer, or one Generator for independent estimates from repeated calls.

    Returns:
        An estimate of ∇J, with shape (n,).

    Raises:
        ValueError: when `epsilon` is not positive or too small to change θ, `seed` is negative,
            or θ or a value of `objective` is not finite.

    Examples:
        >>> forward_difference(lambda θ, rng: θ @ θ, [1, 2], epsilon=0.5, seed=0)
        array([2.5, 4.5])
    """
    θ, rng = _validate_arguments(parameters, seed)
    ε = _round_epsilon(θ, epsilon)
    return finite_differences(lambda θ: _call_objective(objective, θ, rng), θ, ε)


def central_difference(
    objective: Objective, parameters: ArrayLike, epsilon: float, *, seed: Seed
) -> Floats:
    """Estimate ∇J by (J(θ + ε eₖ) − J(θ − ε eₖ)) / 2ε.

    It makes 2n calls of `objective`, and has a bias of O(ε²). The two calls of a pair use common
    random numbers, so that most of their noise cancels.

    Args:
        objective: A function of θ and a NumPy Generator that returns J(θ), or a sample of it.
        parameters: θ, with shape (n,).
        epsilon: ε, in the unit of θ.
        seed: An integer, or one Generator for independent estimates from repeated calls.

    Returns:
        An estimate of ∇J, with shape (n,).

    Raises:
        ValueError: when `epsilon` is not positive or too small to change θ, `seed` is negative,
            or θ or a value of `objective` is not finite.

    Examples:
        >>> central_difference(lambda θ, rng: θ @ θ, [1, 2], epsilon=0.5, seed=0)
        array([2., 4.])
    """
    θ, rng = _validate_arguments(parameters, seed)
    ε, ĝ = _round_epsilon(θ, epsilon), np.empty(len(θ))
    for k, pair_seed in enumerate(rng.integers(2**63, size=len(θ))):
        eₖ = np.arange(len(θ)) == k
        J_plus = _call_objective(objective, θ + ε[k] * eₖ, np.random.default_rng(pair_seed))
        J_minus = _call_objective(objective, θ - ε[k] * eₖ, np.random.default_rng(pair_seed))
        ĝ[k] = (J_plus - J_minus) / (2 * ε[k])
    return ĝ


def random_search(
    objective: Objective, parameters: ArrayLike, sigma: float, *, baseline: float = 0, seed: Seed
) -> Floats:
    """Estimate ∇J by (J(θ + σξ) − b) ξ / σ from one call, for a standard normal vector ξ.

    It is the one-step estimator, where the action is the parameter, drawn from N(θ, σ²I). So it is
    unbiased for the gradient of the smoothed objective E J(θ + σξ).

    Args:
        objective: A function of θ and a NumPy Generator that returns J(θ), or a sample of it.
        parameters: θ, with shape (n,).
        sigma: σ, in the unit of θ.
        baseline: b, in the unit of J. A value near J(θ) lowers the variance.
        seed: An integer, or one Generator for independent estimates from repeated calls.

    Returns:
        An estimate of that gradient, with shape (n,).

    Raises:
        ValueError: when `sigma` is not positive, `seed` is negative, or θ or a value of
            `objective` is not finite.

    Examples:
        >>> random_search(lambda θ, rng: θ @ θ, [1, 2], sigma=0.1, baseline=5, seed=0).shape
        (2,)
    """
    θ, rng = _validate_arguments(parameters, seed)
    σ, b = validate_positive("sigma", sigma), validate_float("baseline", baseline)
    ξ = rng.standard_normal(len(θ))
    reward = _call_objective(objective, θ + σ * ξ, rng) - b
    steps = np.zeros(1), np.array([θ + σ * ξ]), np.array([reward])
    return one_step(Episode(*steps, scores=np.array([ξ / σ]), discount=1))


def _validate_arguments(parameters: ArrayLike, seed: Seed) -> tuple[Floats, np.random.Generator]:
    if not isinstance(seed, np.random.Generator):
        validate_integer("seed", seed, minimum=0)
    return validate_array("parameters", parameters, (None,)), np.random.default_rng(seed)


def _round_epsilon(θ: Floats, epsilon: float) -> Floats:
    """Return ε for each parameter, rounded so that |θ| + ε is exactly representable."""
    ε = abs(θ) + validate_positive("epsilon", epsilon) - abs(θ)
    if (ε == 0).any():
        raise ValueError(f"epsilon = {epsilon:g} is too small to change {θ[ε == 0][0]:g}")
    return ε


def _call_objective(objective: Objective, θ: Floats, rng: np.random.Generator) -> float:
    """Call `objective` on a copy of θ, which it may modify."""
    return float(validate_array("the objective's value", objective(θ.copy(), rng), ()))
