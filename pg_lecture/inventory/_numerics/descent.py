"""The learner's driver: path sampling, step-size adaptation and iterate averaging."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from pg_lecture.inventory._numerics.marginal_costs import MarginalCosts, compute_marginal_costs
from pg_lecture.inventory.problem import Problem, validate_levels
from pg_lecture.validation import Floats, Integers

type Costs = tuple[Floats, Floats, Floats, float]  # c, h and b for each period, and γ
# (r, α, D): fills in r[1:], a row for each path.
type Update = Callable[[Floats, Floats, Floats], None]

_PILOT_SIZE = 256  # paths that set the initial levels and step sizes
_MAX_BLOCK_DEMANDS = 2**20  # sampled at once, unless the pilot sample is larger
_STAGE_GROWTH = 1.3  # of the iteration count, from one stage to the next
# The updates allocate nothing, and compile faster without reference counting. `_nrt` is private.
NUMBA_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
MAX_PERIODS_PER_CALL = 2**28  # Ctrl-C waits for the compiled call to return


class PathBlock:
    """A block of sampled demands, a row for each iteration."""

    def __init__(self, problem: Problem, path_count: int, rng: np.random.Generator) -> None:
        size = max(min(path_count, _MAX_BLOCK_DEMANDS // problem.periods), _PILOT_SIZE) | 1
        self.by_period = np.array([demand.draw_samples(size, rng) for demand in problem.demands])
        self.rows, self.stride, self.remaining = self.by_period.T.copy(), 1, size
        if problem.repeating:
            # A path continues through the following rows, so the next path starts far from it. As
            # `size` is odd, the stride still starts from every row once.
            doubled = np.tile(self.rows.ravel(), 2)
            self.rows = sliding_window_view(doubled, self.rows.size)[: -1 : problem.periods]
            self.stride = 2 ** (size.bit_length() // 2)

    def run_updates(self, update: Update, levels: Floats, α: Floats, count: int) -> Floats:
        """Return `levels` and the iterates after the next `count` paths, shape (count + 1, T)."""
        r = pending = np.tile(levels, (count + 1, 1))
        max_paths = 1 + MAX_PERIODS_PER_CALL // (len(levels) * self.rows.shape[1])
        while len(pending) > 1:
            start = -self.remaining * self.stride % len(self.rows)
            D = self.rows[start :: self.stride][: min(max_paths, len(pending) - 1)]
            update(pending, α, D)
            pending, self.remaining = pending[len(D) :], self.remaining - len(D)
        return r


class StepSizes:
    """One step size α per level, adapted after each stage.

    Over a stage, z² = (Σ s)² / Σ s² is large while a level drifts, near 1 while it diffuses, and
    near 0 once it is stationary at its optimum. So α is multiplied by min(3, (1 + z²) / 2). It then
    decays about as 1 / n, and is bounded below by its initial value divided by n.
    """

    def __init__(self, problem: Problem, costs: MarginalCosts, demands: Floats) -> None:
        h, b = problem.end_costs()
        self.slope_scale = np.maximum(h + b, costs.underage) + 1e-300  # the unit of s
        self.relative_overage = np.maximum(h, np.abs(costs.overage)) / self.slope_scale
        pilot = demands[:, :_PILOT_SIZE]
        spreads = np.array([np.abs(row - row.mean()).mean() for row in map(np.unique, pilot)])
        sizes = 1e-3 * np.abs(pilot[:, 0])
        # The fallbacks serve demand that is rare, constant, zero, or zero in every period.
        for fallback in (np.ptp(demands, axis=1), sizes, sizes.mean(), 1e-3):
            spreads = np.where(spreads > 0, spreads, fallback)
        self.α = self.initial_α = (costs.underage > 0) * spreads / (4 * self.slope_scale)
        self.sums = np.zeros((3, problem.periods))  # of s, |s| and s²

    def record_slopes(self, r: Floats) -> None:
        """Accumulate the slopes s, recovered from the iterates by rⁿ − rⁿ⁺¹ = α s."""
        s, ones = (r[:-1] - r[1:]) / (self.α * self.slope_scale + 1e-300), np.ones(len(r) - 1)
        self.sums += ones @ s, ones @ np.abs(s), ones @ (s * s)

    def end_stage(self, n: int) -> None:
        """Adapt α, except for levels whose movement two rare events could still reverse."""
        total, absolute_sum, squares = self.sums
        is_complete = absolute_sum > 2 * np.where(total > 0, 1.0, self.relative_overage)
        factors = np.where(is_complete, np.minimum(0.5 + 0.5 * total**2 / (squares + 1e-300), 3), 1)
        self.α = np.maximum(factors * self.α, self.initial_α / n)
        self.sums[:, is_complete] = 0.0


def run_descent(
    problem: Problem,
    update: Update,
    start: ArrayLike | None,
    checkpoints: Integers,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Return the iterates and their running averages at the `checkpoints`, each of shape (K, T)."""
    costs, iterations = compute_marginal_costs(problem), int(checkpoints[-1])
    is_learned = costs.underage > 0  # the costs alone decide whether ordering pays
    paths = PathBlock(problem, iterations, rng)
    steps = StepSizes(problem, costs, paths.by_period)
    means = paths.by_period[:, :_PILOT_SIZE].mean(1)
    levels = means if start is None else validate_levels(start, problem.periods)
    levels = np.where(is_learned, np.where(levels > -np.inf, levels, means), -np.inf)
    # Unless it buys ahead, an optimal level is at most its period's largest demand.
    caps = np.where(costs.overage < 0, np.inf, paths.by_period.max(axis=1))
    iterates, averages = [levels[None]], [levels[None]]
    n, stage_end, total = 0, 8, np.zeros(problem.periods)
    while n < iterations:
        if not paths.remaining:
            paths = PathBlock(problem, iterations - n, rng)
            caps = np.maximum(caps, paths.by_period.max(axis=1))
        count = min(paths.remaining, stage_end - n, iterations - n)
        r = paths.run_updates(update, levels, steps.α, count)
        recorded = checkpoints[(n < checkpoints) & (checkpoints <= n + count)]
        iterates.append(r[recorded - n])
        levels = r[-1].copy()
        r[:, ~is_learned] = 0.0
        steps.record_slopes(r)
        # Iteration n has the weight n³, so that the average forgets the start.
        indices = np.arange(n + 1.0, n + count + 1)
        weights = indices * indices * indices
        totals = total + (weights * (indices <= recorded[:, None])) @ r[1:]
        averages.append(np.minimum(totals / (recorded * (recorded + 1.0) / 2)[:, None] ** 2, caps))
        n, total = n + count, total + weights @ r[1:]
        if n == stage_end:
            steps.end_stage(n)
            stage_end = max(n + 8, int(_STAGE_GROWTH * n))
    return np.concatenate(iterates), np.where(is_learned, np.concatenate(averages), -np.inf)
