"""Dual Policy Iteration for continuous control: local model, local search, imitation.

Both policies are Gaussian, u ∼ N(Kx, σ²I), so the trust regions use the expected KL divergence,
E‖(K′ − K)x‖² / 2σ², over the states that the reactive policy visited.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
lazy from scipy.optimize import brentq

from pg_lecture.dpi.local_model import LocalFit, LocalModel, find_stabilizing_discount
from pg_lecture.dpi.tasks import Task, Trajectory
from pg_lecture.plottable import Plottable
from pg_lecture.validation import (
    Floats,
    Integers,
    validate_array,
    validate_integer,
    validate_positive,
)

MAX_ITERATIONS, MAX_BATCH_ENTRIES = 1_000_000, 20_000_000


@dataclass(frozen=True)
class Regulation(Plottable):
    """The result of `regulate`. Its `plot()` draws `gains` against `steps`.

    Attributes:
        gain: The last gain K, shape (m, n). The policy is u = K @ x.
        stable: Whether that gain stabilises the last fitted model.
        gains: The gain after each iteration, shape (iterations, m, n).
        steps: The cumulative number of environment steps, shape (iterations,).

    Examples:
        >>> task = Task(lambda x, u, rng: x + u, lambda rng: [1], Q=[[1]], R=[[1]], horizon=5)
        >>> regulate(task, sigma=1.0, iterations=3).steps
        array([ 5, 10, 15])
    """

    plot_function_name = "plot_gains"

    gain: Floats
    stable: bool
    gains: Floats
    steps: Integers

    def __repr__(self) -> str:
        gain = np.array2string(self.gain, precision=4, threshold=20, separator=", ")
        return f"Regulation(gain={gain}, stable={self.stable}, after {self.steps[-1]:,} steps)"


def regulate(
    task: Task,
    *,
    sigma: float,
    alpha: float = 10.0,
    beta: float = 2.0,
    iterations: int = 50,
    episodes: int = 1,
    gain: ArrayLike | None = None,
    seed: int = 0,
) -> Regulation:
    """Learn a linear feedback u = Kx by Dual Policy Iteration.

    Each iteration runs the policy, fits linear dynamics, finds that model's optimal gain η in a
    trust region around K, and moves K towards η.

    Args:
        task: A `Task` with n states and m inputs.
        sigma: The standard deviation of the exploration noise, in the action's units.
        alpha: The trust-region radius for η, as an expected KL divergence in nats.
        beta: The trust-region radius for the policy update, in the same unit.
        iterations: The number of iterations, at most 10⁶.
        episodes: The number of episodes per iteration.
        gain: The initial K, shape (m, n). By default it is zero.
        seed: The seed of the exploration noise and of the task's noise.

    Returns:
        A `Regulation` with the final gain, its stability and the gain after each iteration.

    Raises:
        ValueError: when an argument is invalid, or a state is not finite.

    Examples:
        >>> task = Task(lambda x, u, rng: x + u, lambda rng: [1], Q=[[1]], R=[[1]], horizon=5)
        >>> regulate(task, sigma=1.0).gain.round(3)  # the Riccati gain, (1 − √5) / 2
        array([[-0.618]])
    """
    if not isinstance(task, Task):
        raise ValueError(f"task must be a dpi.Task, not {type(task).__name__}")
    for name, value in {"sigma": sigma, "alpha": alpha, "beta": beta}.items():
        validate_positive(name, value)
    validate_integer("iterations", iterations, maximum=MAX_ITERATIONS)
    shape = task.n_actions, task.n_states
    entries = validate_integer("episodes", episodes) * task.horizon * sum(shape)
    validate_integer("episodes × horizon × (states + inputs)", entries, maximum=MAX_BATCH_ENTRIES)
    K = np.zeros(shape) if gain is None else validate_array("gain", gain, shape)
    rng = np.random.default_rng(validate_integer("seed", seed, minimum=0))
    initial_steps = task.steps

    gains, steps = [], []
    stream = generate_updates(task, K, rng, sigma=sigma, alpha=alpha, beta=beta, episodes=episodes)
    for new_gain, model in islice(stream, iterations):
        gains.append(new_gain)
        steps.append(task.steps - initial_steps)
        dynamics = model.dynamics
    stable = find_stabilizing_discount(dynamics, gains[-1]) == 1
    return Regulation(gains[-1], stable, np.array(gains), np.array(steps))


def generate_updates(
    task: Task,
    gain: Floats,
    rng: np.random.Generator,
    *,
    sigma: float,
    alpha: float,
    beta: float,
    episodes: int,
) -> Iterator[tuple[Floats, LocalModel]]:
    """Yield each iteration's new gain and fitted model, indefinitely."""
    fit, stage_cost = LocalFit(), linalg.block_diag(task.Q, task.R)
    while True:
        batch = [task.episode(gain, sigma, rng) for _ in range(episodes)]
        dynamics = fit.add_batch(batch)
        model = LocalModel(dynamics, stage_cost, find_stabilizing_discount(dynamics, gain))
        fisher = estimate_fisher_matrix(batch, sigma, model.discount)
        expert = search_gain(model, gain, fisher, alpha)
        gain = imitate_gain(model.compute_q_matrix(expert), gain, fisher, beta)
        yield gain, model


def search_gain(model: LocalModel, gain: Floats, fisher: Floats, alpha: float) -> Floats:
    """Return η: the LQR gain under about the smallest penalty μ‖u − Kx‖² that keeps KL ≤ α."""
    expert = model.solve_lqr(gain)
    if compute_expected_kl(expert - gain, fisher) <= alpha:
        return expert
    deviation = np.hstack([-gain, np.eye(len(gain))])  # z ↦ u − Kx
    curvature = np.trace(model.compute_q_matrix(gain)[-len(gain) :, -len(gain) :])
    feasible_gains = {math.inf: gain}

    def compute_kl_excess(log_penalty: float) -> float:
        penalty = math.exp(log_penalty) * curvature * deviation.T @ deviation
        candidate = replace(model, stage_cost=model.stage_cost + penalty).solve_lqr(gain)
        if (kl := compute_expected_kl(candidate - gain, fisher)) <= alpha:
            feasible_gains[log_penalty] = candidate
        return (kl - alpha) / (kl + alpha)

    if compute_kl_excess(-30) > 0 > compute_kl_excess(30):
        brentq(compute_kl_excess, -30, 30, xtol=0.02)
    return feasible_gains[min(feasible_gains)]


def imitate_gain(q_matrix: Floats, gain: Floats, fisher: Floats, beta: float) -> Floats:
    """Return K after a natural-gradient step on E A^η(x, Kx), to its minimum or to KL = β."""
    n = gain.shape[1]
    curvature = q_matrix[n:, n:]
    # The Euclidean gradient is this times E[xxᵀ], a factor that the inverse Fisher matrix cancels.
    direction = curvature @ gain + q_matrix[n:, :n]
    kl = compute_expected_kl(direction, fisher)
    if kl <= 0:
        return gain
    line_search_step = 2 * kl / np.sum(curvature @ direction @ fisher * direction)
    return gain - min(line_search_step, math.sqrt(beta / kl)) * direction


def estimate_fisher_matrix(batch: list[Trajectory], sigma: float, discount: float = 1.0) -> Floats:
    """Return E[xxᵀ] / σ² over the batch's discounted visits: the Fisher matrix of each row of K."""
    states = np.vstack([episode.states for episode in batch])
    weights = np.concatenate([discount ** np.arange(len(episode.states)) for episode in batch])
    return (weights * states.T) @ states / (weights.sum() * sigma**2)


def compute_expected_kl(change: Floats, fisher: Floats) -> float:
    """Return the expected KL divergence between two policies whose gains differ by `change`."""
    return float(np.sum(change @ fisher * change) / 2)
