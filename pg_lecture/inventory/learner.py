"""Basestock levels from sampled demands alone, by Kunnumkal and Topaloglu's method.

The slope f′ₜ of the dynamic programme needs V′ₜ₊₁. The method estimates it by ξₜ₊₁: the cost of one
more unit of stock on a sampled path of demands, until it replaces a unit that would be ordered.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
lazy from numba.extending import register_jitable

from pg_lecture.inventory._numerics.descent import NUMBA_OPTIONS, Costs, Update, run_descent
from pg_lecture.inventory.problem import Problem, format_levels
from pg_lecture.plottable import Plottable
from pg_lecture.validation import Floats, Integers, validate_integer
lazy from pg_lecture.compiled import compiled
lazy from pg_lecture.inventory._numerics.comparisons import create_alternative_update

GRADIENTS = ("recursion", "printed", "exact", "pathwise")
MAX_SAMPLES = 10**11


def ξ(t: int, x: float, r: Floats, D: Floats, costs: Costs) -> float:
    """ξₜ(x) = −c if x < rₜ, else h 1{D < x} − b 1{D ≥ x} + γ ξₜ₊₁(x − D).

    It is 0 once the path D has ended. A repeating season's path runs on past T.
    """
    c, h, b, γ = costs
    total, weight = 0.0, 1.0
    for d in D[t:]:
        if x < r[t]:
            return total - weight * c[t]
        total += weight * (h[t] if d < x else -b[t])
        t, x, weight = (t + 1 if t + 1 < len(r) else 0), x - d, γ * weight
    return total


def update(r: Floats, α: Floats, D: Floats, costs: Costs) -> None:
    """Fill in rⁿ⁺¹ = rⁿ − α sⁿ, with one path of demands D[n] for each iteration n."""
    c = costs[0]
    for n in range(len(D)):
        for t in range(len(α)):
            if α[t] > 0:  # it is 0 where ordering never pays
                s = c[t] + ξ(t, r[n, t], r[n], D[n], costs)  # estimates f′ₜ(rₜ)
                r[n + 1, t] = r[n, t] - α[t] * s


@dataclass(frozen=True)
class Learned(Plottable):
    """The levels that `learn` found and their history, in units of demand. `plot()` draws it.

    Attributes:
        levels: The result, shape (T,); −∞ where ordering never pays. They are rounded if all
            demands are integers.
        iterations: Up to 201 checkpoints, from 0 to the last iteration, shape (K,).
        history: The running average of the iterates at each checkpoint, shape (K, T). Its last
            row is `levels`.
        iterates: The raw rⁿ at each checkpoint, shape (K, T).

    Examples:
        >>> from pg_lecture import inventory
        >>> learned = inventory.learn(inventory.Problem([[2, 6]], 1, 1, 9), 1000, start=[0])
        >>> learned.iterations[[0, -1]].tolist(), learned.history[[0, -1]].tolist()
        ([0, 1000], [[0.0], [6.0]])
    """

    plot_function_name = "plot_learned_levels"

    levels: Floats
    iterations: Integers
    history: Floats
    iterates: Floats

    def __repr__(self) -> str:
        return f"Learned(levels=[{format_levels(self.levels)}], after {self.iterations[-1]:,})"


def learn(
    problem: Problem,
    iterations: int = 100_000,
    seed: int | np.random.Generator = 0,
    *,
    start: ArrayLike | None = None,
    gradient: str = "recursion",
) -> Learned:
    """Learn basestock levels by stochastic approximation, from the costs and sampled demands.

    Each iteration samples one path of demands, and moves every level against its slope on that
    path. The step sizes adapt automatically.

    Args:
        problem: The demands and costs.
        iterations: The number of paths. Use well over 100 b/h, so that shortages are sampled.
        seed: A non-negative integer, or a NumPy generator.
        start: The initial levels, shape (T,). By default, the means of a small pilot sample.
        gradient: How the slope is estimated. "recursion" is the lecture's ξ and s, corrected.
            For comparison, a finite problem also takes "printed" (as the lecture prints them),
            "exact" (with the solver's V′) and "pathwise" (the slope of the path's total cost).

    Returns:
        A `Learned`, with one level per period and their history.

    Raises:
        ValueError: when an argument is invalid, `iterations` × T exceeds 10¹¹, or some period has
            no optimal level.

    Examples:
        >>> from scipy import stats
        >>> from pg_lecture import inventory
        >>> problem = inventory.Problem([stats.poisson(20), stats.poisson(3)], 1, 1, 10)
        >>> inventory.learn(problem).levels, inventory.solve(problem).levels
        (array([24.,  5.]), array([24.,  5.]))
    """
    iterations = validate_integer("iterations", iterations, maximum=MAX_SAMPLES // problem.periods)
    if not isinstance(seed, np.random.Generator):
        seed = validate_integer("seed", seed, minimum=0)
    if gradient not in GRADIENTS:
        raise ValueError(f"gradient must be one of {', '.join(GRADIENTS)}, not {gradient!r}")
    if problem.repeating and gradient != "recursion":
        raise ValueError(f"the gradient {gradient!r} needs a finite problem")
    update_levels = _select_update(problem, gradient)
    checkpoints = np.unique(np.append(0, np.geomspace(1, iterations, 200).round().astype(np.int64)))
    rng = np.random.default_rng(seed)
    iterates, history = run_descent(problem, update_levels, start, checkpoints, rng)
    if all(demand.is_integer for demand in problem.demands):  # then so are the optimal levels
        history[-1] = history[-1].round() + 0.0
    return Learned(history[-1].copy(), checkpoints, history, iterates)


def _select_update(problem: Problem, gradient: str) -> Update:
    costs = (problem.order_cost.copy(), *problem.end_costs(), problem.discount)
    if gradient == "recursion":
        return lambda r, α, D: _compile_update()(r, α, D, costs)
    return create_alternative_update(problem, gradient, costs)


@cache
def _compile_update() -> Callable[[Floats, Floats, Floats, Costs], None]:
    """Compile `update`. Numba is imported on this first use, so `solve` never loads it."""
    register_jitable(**NUMBA_OPTIONS)(ξ)
    return compiled(**NUMBA_OPTIONS)(update)
