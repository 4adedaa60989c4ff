"""REINFORCE: sample an episode, estimate ∇J from it, and move θ along the estimate.

Every call of `gradients.train` runs these functions. They are compiled if all their arguments are
structs, and run in Python for a Gymnasium environment or a custom estimator. To step through them
in a debugger, set NUMBA_DISABLE_JIT=1. examples/reinforce.py is the same algorithm in plain NumPy.
"""

from numpy.random import Generator

from pg_lecture.gradients._compiled.buffers import Log, Trajectory, sum_range
from pg_lecture.gradients._compiled.jit import compile_if_possible
from pg_lecture.gradients._compiled.optimizer import Optimizer
from pg_lecture.gradients._compiled.protocols import Actor, Agent, Buffer, Environment
from pg_lecture.gradients._compiled.weighted import WeightedScores
from pg_lecture.gradients._python_estimator import PythonEstimator
from pg_lecture.validation import Floats


@compile_if_possible
def reinforce(
    env: Environment, agent: Agent, τ: Trajectory, estimator: WeightedScores | PythonEstimator,
    optimizer: Optimizer, log: Log, start: int, stop: int, rng: Generator,
) -> None:  # fmt: skip
    """Run the episodes start, …, stop − 1, and update θ after each batch."""
    θ, α, ĝ, γ = optimizer.θ, optimizer.α, optimizer.ĝ, τ.discount
    for n in range(start, stop):
        if optimizer.starts_batch(n):
            agent.set_parameters(θ)
        T, truncated = rollout(env, agent, τ.states, τ.actions, τ.rewards, rng)
        G_T = estimate_tail_return(τ.rewards, T, γ) if truncated and γ < 1 else 0.0
        τ.compute_returns(T, G_T)  # Gₜ = rₜ + γ Gₜ₊₁
        log.add_episode(n, τ, T, truncated)
        estimator.add_estimate(ĝ, agent, τ, T, truncated, G_T)  # ĝ += Σₜ wₜ ∇log π(aₜ|sₜ)
        if optimizer.ends_batch(n):
            optimizer.prepare_update(n)  # averages ĝ over the batch, and sets α
            ascend(θ, α, ĝ)
            log.add_update(θ)


@compile_if_possible
def estimate_tail_return(r: Floats, T: int, γ: float) -> float:
    """Return G_T for a truncated episode that continues at the mean reward of its second half."""
    return sum_range(r, T // 2, T) / (T - T // 2) / (1 - γ)


@compile_if_possible
def ascend(θ: Floats, α: Floats, ĝ: Floats) -> None:
    """Set θ ← θ + α ĝ, and reset ĝ to 0 for the next batch."""
    for k in range(len(θ)):
        θ[k] += α[k] * ĝ[k]
        ĝ[k] = 0


@compile_if_possible
def rollout(
    env: Environment, agent: Actor, s: Buffer, a: Buffer, r: Floats, rng: Generator
) -> tuple[int, bool]:
    """Run at most len(r) steps. Return their number, and whether the episode was truncated."""
    t, terminated, truncated = 0, env.reset(s, rng), False  # s₀ ~ ρ
    while not (terminated or truncated or t == len(r)):
        agent.sample_action(s, a, t, rng)  # aₜ ~ π_θ(·|sₜ)
        r[t], terminated, truncated = env.step(s, a, t, rng)  # sₜ₊₁ ~ P(·|sₜ, aₜ)
        t += 1
    return t, not terminated
