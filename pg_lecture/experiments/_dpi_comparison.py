"""The tasks and learners of the sample-efficiency comparison, and how a learner is measured."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
lazy from scipy.optimize import minimize

from pg_lecture.control.lq import LQ, NOTEBOOK_GAIN
from pg_lecture.dpi.cartpole import HORIZON, START_SPREAD, CartPoleEnvironment, ContinuousCartPole
from pg_lecture.dpi.continuous import regulate
from pg_lecture.dpi.costs import Assessment, create_uniform_policy
from pg_lecture.dpi.fitting import Simulator
from pg_lecture.dpi.tasks import linear_task
from pg_lecture.experiments import _learners
from pg_lecture.gradients._compiled.protocols import Environment
from pg_lecture.gradients._setups.factory import create_setup
from pg_lecture.mdp.instances import garnet
from pg_lecture.mdp.policy_iteration import solve
from pg_lecture.validation import Floats

type Learner = Callable[..., _learners.Updates]

TARGET_GAP = 0.1  # as a fraction of the initial optimality gap
EVALUATION_RATIO = 1.1  # evaluate the policy whenever the step count has grown by this factor
TEST_START_COUNT = 32


def _create_continuous_learners(env: Environment) -> dict[str, Learner]:
    return {
        "dpi": _learners.run_continuous_dpi,
        "natural": _learners.run_natural_gradient,
        "reinforce": partial(_learners.run_continuous_reinforce, env),
    }


LEARNERS: dict[str, dict[str, Learner]] = {
    "garnet": {
        "dpi": _learners.run_tabular_dpi,
        "model_cpi": _learners.run_model_cpi,
        "cpi": _learners.run_cpi,
        "reinforce": _learners.run_tabular_reinforce,
    },
    "lq": _create_continuous_learners(create_setup(LQ.slides()).create_environment()),
    "cartpole": _create_continuous_learners(CartPoleEnvironment(HORIZON)),
}
MODEL_BASED = ("dpi", "model_cpi")


@dataclass(frozen=True)
class Problem:
    """One instance of a task: a learner's positional arguments, and the cost of its policies."""

    create_arguments: Callable[[np.random.Generator], tuple[object, ...]]
    compute_cost: Callable[[Floats], float]
    initial_policy: Floats
    optimal_cost: float


def create_problem(task: str, garnet_states: int, rng: np.random.Generator) -> Problem:
    """Create an instance of "garnet", "lq" or "cartpole". Only "garnet" is random."""
    if task != "garnet":
        return _create_lq_problem() if task == "lq" else _create_cartpole_problem()
    model = garnet(garnet_states, actions=5, successors=2, discount=0.9, rng=rng)

    def compute_cost(policy: Floats) -> float:
        return Assessment(model, policy).cost

    policy, optimal_cost = create_uniform_policy(model), -solve(model).expected_return
    return Problem(lambda rng: (Simulator(model, rng),), compute_cost, policy, optimal_cost)


def generate_learning_curve(
    problem: Problem,
    learner: Learner,
    options: Mapping[str, float],
    budget: float,
    rng: np.random.Generator,
) -> Iterator[tuple[int, float]]:
    """Yield the environment steps and the relative optimality gap, until `budget` steps."""
    initial_gap = problem.compute_cost(problem.initial_policy) - problem.optimal_cost
    evaluated_steps = 0
    yield 0, 1.0
    for steps, policy in learner(*problem.create_arguments(rng), **options):
        if steps >= min(EVALUATION_RATIO * evaluated_steps, budget):
            evaluated_steps = steps
            yield steps, (problem.compute_cost(policy) - problem.optimal_cost) / initial_gap
        if steps >= budget:
            return


def find_steps_to_target(points: Iterable[tuple[int, float]]) -> float:
    """Return the first step count from which the gap stays ≤ `TARGET_GAP` while the steps double.

    This ignores a noisy learner's transient dips. Return NaN if there is no such step count.
    """
    entry_steps = math.nan
    for steps, gap in points:
        if not gap <= TARGET_GAP:
            entry_steps = math.nan
        elif math.isnan(entry_steps):
            entry_steps = steps
        if steps >= 2 * entry_steps:
            return entry_steps
    return math.nan


@cache
def _create_lq_problem() -> Problem:
    """Create the slides' system. A gain's cost is its exact long-run average, ∞ if unstable."""
    system, K = LQ.slides(), np.array(NOTEBOOK_GAIN)
    task = partial(linear_task, system, limits=1e6, failure_cost=1e12)  # prevents overflow
    return Problem(lambda rng: (task(), K, rng), system.average_cost, K, system.average_cost())


@cache
def _create_cartpole_problem() -> Problem:
    """Create the cart-pole. A gain's cost is its total over fixed initial states."""
    task, K = ContinuousCartPole(), np.zeros((1, 4))
    starts = START_SPREAD * np.random.default_rng(0).uniform(-1, 1, (TEST_START_COUNT, 4))

    def compute_cost(gain: Floats) -> float:
        return task.total_cost(gain.reshape(K.shape), starts)

    result = minimize(compute_cost, regulate(task, sigma=1).gain[0], method="Nelder-Mead", tol=0.05)
    return Problem(lambda rng: (ContinuousCartPole(), K, rng), compute_cost, K, result.fun)
