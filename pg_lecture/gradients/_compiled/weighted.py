"""Estimators Σₜ wₜ ∇log π(aₜ|sₜ) defined by a formula for wₜ, and their running baselines."""

import inspect
import math
from collections import namedtuple
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.gradients._compiled.buffers import Trajectory, sum_range
from pg_lecture.gradients._compiled.jit import compile_inline, compile_struct
from pg_lecture.gradients._compiled.protocols import Agent, Indices
from pg_lecture.gradients.episode import Episode, compute_returns
from pg_lecture.validation import Floats

type Transform = Callable[[Floats], None]  # modifies the returns G in place

_DOC_SECTIONS = """Args:
    episode: An `Episode` of T steps.
    baseline: b, in the unit of the rewards: a scalar, or shape (T,).

Returns:
    One estimate of ∇J, with shape (parameters,).

Raises:
    ValueError: when `baseline` cannot be broadcast to shape (T,).

Examples:"""


class WeightFormula(Protocol):
    def transform_returns(self, G: Floats) -> None: ...
    def compute_weight(self, G: Floats, t: int, γᵗ: float, b: float) -> float: ...


class BuiltInEstimator(Protocol):
    __name__: str

    def __call__(self, episode: Episode, baseline: ArrayLike = 0.0) -> Floats: ...


@compile_inline
def _keep_returns(G: Floats) -> None:
    pass


@compile_inline
def standardise_returns(G: Floats) -> None:
    """Scale G to mean 0 and standard deviation 1, in place."""
    mean, variance = sum_range(G, 0, len(G)) / len(G), 0.0
    for t in range(len(G)):
        variance += (G[t] - mean) * (G[t] - mean) / len(G)
    for t in range(len(G)):
        G[t] = (G[t] - mean) / math.sqrt(variance) if variance != 0 else 0.0


def weighted_scores(transform: Transform = _keep_returns) -> Callable[[Any], BuiltInEstimator]:
    """Turn `formula(G, t, γᵗ, b)` into an estimator, which first applies `transform` to G.

    For an `Episode`, the formula receives all steps at once, as arrays. In training it receives
    scalars, through the struct `estimator.Formula`.
    """

    def create_estimator(formula: Any) -> BuiltInEstimator:
        def run_formula(episode: Episode, baseline: ArrayLike = 0.0) -> Floats:
            G, t = compute_returns(episode.rewards, episode.discount), np.arange(len(episode))
            transform(G)
            b = np.broadcast_to(baseline, len(G))
            return formula(G, t, episode.discount**t, b) @ episode.scores

        name = run_formula.__name__ = run_formula.__qualname__ = formula.__name__
        run_formula.__module__ = formula.__module__
        run_formula.__doc__ = inspect.cleandoc(formula.__doc__).replace("Examples:", _DOC_SECTIONS)

        # One class for each formula, since Numba dispatches on a struct's class.
        Formula = cast(Any, namedtuple(name, [], module=formula.__module__))
        Formula.__qualname__ = f"{name}.Formula"
        Formula.transform_returns = lambda self, G: transform(G)
        Formula.compute_weight = lambda self, G, t, γᵗ, b: formula(G, t, γᵗ, b)
        compile_inline(formula)
        run_formula.Formula = compile_struct(Formula)  # type: ignore[attr-defined]
        Formula.estimator = staticmethod(run_formula)
        return run_formula

    return create_estimator


@compile_struct
class NoBaseline(NamedTuple):
    def get_value(self, t: int) -> float:
        return 0.0

    def update_value(self, t: int, target: float) -> None:
        pass


@compile_struct
class RunningMeans(NamedTuple):
    """A baseline of running means of earlier returns: one overall, by time or by state."""

    indices: Indices  # for each step, an index into `means`
    means: Floats
    rates: Floats  # 1, 1/2, 1/3, … with each update of a mean, down to `min_rate`
    min_rate: float

    def get_value(self, t: int) -> float:
        return self.means[self.indices[t]]

    def update_value(self, t: int, target: float) -> None:
        index = self.indices[t]
        rate = self.rates[index]
        self.means[index] = (1 - rate) * self.means[index] + rate * target
        if rate > self.min_rate:
            next_rate = rate / (1 + rate)
            self.rates[index] = next_rate if next_rate > self.min_rate else self.min_rate


@compile_struct
class WeightedScores(NamedTuple):
    """A built-in estimator, as the training loop calls it."""

    formula: WeightFormula
    baseline: NoBaseline | RunningMeans
    weights: Floats

    def add_estimate(
        self, ĝ: Floats, agent: Agent, τ: Trajectory, T: int, truncated: bool, tail_return: float
    ) -> None:
        G, w, γᵗ = τ.returns[:T], self.weights[:T], 1.0
        if T == 0:  # the episode began in a terminal state
            return
        self.formula.transform_returns(G)
        for t in range(T):
            w[t] = self.formula.compute_weight(G, t, γᵗ, self.baseline.get_value(t))
            γᵗ *= τ.discount
        agent.add_scores(ĝ, τ.states, τ.actions, w)
        for t in range(T):  # after the estimate, so that the baseline adds no bias
            self.baseline.update_value(t, self.formula.compute_weight(G, t, 1.0, 0.0))


def create_baseline(
    kind: str | None, min_rate: float, τ: Trajectory, n_states: int
) -> NoBaseline | RunningMeans:
    if kind is None:
        return NoBaseline()
    steps = len(τ.rewards)
    indices, size = {
        "constant": (np.zeros(steps, np.uint32), 1),
        "time": (np.arange(steps, dtype=np.uint32), steps),
        "state": (τ.states, n_states),
    }[kind]
    return RunningMeans(indices, np.zeros(size), np.ones(size), float(min_rate))
