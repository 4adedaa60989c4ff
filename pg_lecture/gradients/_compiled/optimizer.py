"""The update rules: SGD, Adam, and Adam in decorrelated coordinates."""

import math
from typing import NamedTuple

import numpy as np

from pg_lecture.gradients._compiled.buffers import DivergenceError
from pg_lecture.gradients._compiled.jit import compile_inline, compile_struct
from pg_lecture.gradients.recipe import Recipe
from pg_lecture.validation import Floats, Integers, broadcast_vector, validate_array

MOMENTUM = 0.9  # Adam's β₁
EPSILON = 1e-150  # only prevents 0/0, so that Adam is invariant to the scale of the rewards


@compile_struct
class Optimizer(NamedTuple):
    """Batching, the step-size schedule and the overflow check, around an update rule."""

    θ: Floats
    α: Floats
    ĝ: Floats
    rule: SGD | Adam | PreconditionedAdam
    initial_α: Floats
    episodes: int
    batch: int  # in episodes
    half_life: float
    annealing: float  # the fraction of `initial_α` that each update subtracts
    counts: Integers  # the number of updates, and the number of episodes that they used

    def starts_batch(self, n: int) -> bool:
        return n == self.counts[1]

    def ends_batch(self, n: int) -> bool:
        return n + 1 == self.counts[1] + self.batch or n + 1 == self.episodes

    def prepare_update(self, n: int) -> None:
        """Replace the batch's sum ĝ by the update direction, and set α, after episode `n`."""
        θ, α, ĝ = self.θ, self.α, self.ĝ
        update, inverse_batch_size = self.counts[0], 1 / (n + 1 - self.counts[1])
        self.counts[0], self.counts[1] = update + 1, n + 1
        decay = 1 / (1 + update / self.half_life)
        is_finite = True
        for k in range(len(θ)):
            ĝ[k] *= inverse_batch_size
            α[k] = decay * (1 - update * self.annealing) * self.initial_α[k]
            is_finite &= ĝ[k] * ĝ[k] < math.inf
        self.rule.transform_gradient(ĝ, self.initial_α, decay)
        for k in range(len(θ)):
            is_finite &= abs(θ[k] + α[k] * ĝ[k]) < math.inf
        if not is_finite:
            raise DivergenceError


@compile_struct
class SGD(NamedTuple):
    """The lecture's rule, which leaves ĝ unchanged."""

    def transform_gradient(self, ĝ: Floats, scales: Floats, decay: float) -> None:
        pass


@compile_struct
class Adam(NamedTuple):
    """Replaces ĝ by its running mean, divided by the root of the running mean of ĝ²."""

    mean: Floats
    mean_square: Floats
    weights: Floats  # the total weight in each running mean, for bias correction
    memory: float

    def transform_gradient(self, ĝ: Floats, scales: Floats, decay: float) -> None:
        mean, mean_square, weights = self.mean, self.mean_square, self.weights
        rate = decay / self.memory
        weights[0] += (1 - MOMENTUM) * (1 - weights[0])
        weights[1] += rate * (1 - weights[1])
        correction = math.sqrt(weights[1]) / weights[0]
        for k in range(len(ĝ)):
            mean[k] = MOMENTUM * mean[k] + (1 - MOMENTUM) * ĝ[k]
            mean_square[k] = (1 - rate) * mean_square[k] + rate * ĝ[k] * ĝ[k]
            ĝ[k] = correction * mean[k] / (math.sqrt(mean_square[k]) + EPSILON)


@compile_struct
class PreconditionedAdam(NamedTuple):
    """Adam on the matrix Z, where the gain is K = scales ∘ (left Z right).

    Adam's scaling is diagonal, so it converges slowly if the Hessian is ill-conditioned and not
    diagonal. The two symmetric matrices remove the correlations.
    """

    adam: Adam
    left: Floats
    right: Floats
    scratch_buffer: Floats

    def transform_gradient(self, ĝ: Floats, scales: Floats, decay: float) -> None:
        for k in range(len(ĝ)):
            ĝ[k] *= scales[k]
        _apply_preconditioner(self, ĝ)
        self.adam.transform_gradient(ĝ, scales, decay)
        _apply_preconditioner(self, ĝ)


@compile_inline
def _apply_preconditioner(rule: PreconditionedAdam, ĝ: Floats) -> None:
    """Set ĝ = left ĝ right, where ĝ is a matrix in row-major order."""
    m, n = len(rule.left), len(rule.right)
    for i in range(m):
        for j in range(n):
            entry = 0.0
            for k in range(n):
                entry += ĝ[i * n + k] * rule.right[j, k]
            rule.scratch_buffer[j, i] = entry
    for i in range(m):
        for j in range(n):
            entry = 0.0
            for k in range(m):
                entry += rule.left[i, k] * rule.scratch_buffer[j, k]
            ĝ[i * n + j] = entry


def create_optimizer(θ: Floats, recipe: Recipe) -> Optimizer:
    α, ĝ, mean, mean_square = np.zeros((4, len(θ)))
    adam = Adam(mean, mean_square, np.zeros(2), float(recipe.memory))
    rule: SGD | Adam | PreconditionedAdam = adam if recipe.optimizer == "adam" else SGD()
    if recipe.preconditioner is not None:
        left, right = (validate_array("preconditioner", side) for side in recipe.preconditioner)
        if len(left) * len(right) != len(θ):
            raise ValueError(f"preconditioner does not match a gain with {len(θ)} entries")
        rule = PreconditionedAdam(adam, left, right, np.zeros((len(right), len(left))))
    return Optimizer(
        θ.copy(),
        α,
        ĝ,
        rule,
        broadcast_vector("step_size", recipe.step_size, len(θ)),
        int(recipe.episodes),
        int(recipe.episodes_per_update),
        float(recipe.half_life),
        recipe.anneal / recipe.updates,
        np.zeros(2, np.int64),
    )
