"""The learners of the sample-efficiency comparison: DPI and its baselines.

Each is an infinite generator. After every batch it yields the cumulative environment steps and its
policy or gain. The tabular learners have access to neither the costs nor the transitions.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from pg_lecture.compiled import compiled
from pg_lecture.dpi.continuous import compute_expected_kl, estimate_fisher_matrix, generate_updates
from pg_lecture.dpi.costs import Assessment, negate_values
from pg_lecture.dpi.fitting import ModelLearner, Simulator
from pg_lecture.dpi.iteration import iteration
from pg_lecture.dpi.regions import mix_with_greedy
from pg_lecture.dpi.steps import bound_advantage_errors
from pg_lecture.dpi.tasks import Task
from pg_lecture.gradients._compiled.jit import compile_struct
from pg_lecture.gradients._compiled.protocols import Environment, StepResult
from pg_lecture.gradients._compiled.weighted import weighted_scores
from pg_lecture.gradients.episode import Episode, fill_returns
from pg_lecture.gradients.policies import Gaussian
from pg_lecture.gradients.recipe import Recipe
from pg_lecture.gradients.sampling import Sample
from pg_lecture.gradients.softmax import Softmax
from pg_lecture.gradients.trainer import Trainer
from pg_lecture.validation import Floats

type Updates = Iterator[tuple[int, Floats]]
MAX_EPISODES = 10**7  # `Recipe` requires a run length; the comparison stops earlier
WARMUP_STEPS = 100  # steps from which the tabular REINFORCE estimates the mean reward
DECAY = 0.8  # per batch, of the statistics behind the continuous baseline and the Fisher matrix

_fill_returns = compiled(fill_returns)


def _compute_returns(values: Floats, discount: float) -> Floats:
    """Return Gₜ = valuesₜ + γ Gₜ₊₁ for every t."""
    returns = np.empty(len(values))
    _fill_returns(returns, values, float(discount), 0.0)
    return returns


def _run_trainer(trainer: Trainer) -> Updates:
    """Yield the cumulative environment steps and θ after each update of `trainer`."""
    steps = 0
    while (start := trainer.episodes) < trainer.recipe.episodes:
        trainer.run_episodes(trainer.recipe.episodes_per_update)
        steps += int(trainer.log.lengths[start : trainer.episodes].sum())
        yield steps, trainer.parameters


def run_tabular_dpi(simulator: Simulator, *, batch: int, alpha: float, beta: float) -> Updates:
    policy, fit = _create_initial_policy(simulator), ModelLearner(simulator, batch).fit_model
    while True:
        _, _, policy = iteration(policy, alpha, beta, fit)
        yield simulator.steps, policy


def run_model_cpi(simulator: Simulator, *, batch: int, beta: float) -> Updates:
    """Run conservative policy iteration on DPI's fitted model: an ablation of the search."""
    policy, fit = _create_initial_policy(simulator), ModelLearner(simulator, batch).fit_model
    while True:
        assessment = Assessment(fit(policy), policy)
        errors = bound_advantage_errors(assessment)
        policy = mix_with_greedy(policy, assessment.advantages, beta, errors)
        yield simulator.steps, policy


def run_cpi(
    simulator: Simulator, *, batch: int, beta: float, trace: float, memory: float
) -> Updates:
    """Run conservative policy iteration, with Q^π estimated by λ-returns (λ = `trace`).

    The estimate averages over all batches; each batch multiplies the earlier weights by `memory`.
    """
    policy = _create_initial_policy(simulator)
    totals, weights, action_values = np.zeros((3, *simulator.shape))
    sample = simulator.sample_steps(policy, batch)
    action_values += negate_values(sample.rewards).mean() / (1 - simulator.discount)
    while True:
        values = np.where(simulator.terminal, 0, np.einsum("sa,sa->s", policy, action_values))
        next_values = simulator.discount * values[sample.next_states]
        errors = negate_values(sample.rewards) + next_values - values[sample.states]
        # Restarts already discount the later errors by γ.
        targets = values[sample.states] + _compute_episode_returns(sample, errors, trace)
        totals = memory * totals + _sum_by_state_action(simulator, sample, targets)
        weights = memory * weights + _sum_by_state_action(simulator, sample, np.ones(batch))
        np.divide(totals, weights, out=action_values, where=weights > 1e-100)
        policy = mix_with_greedy(policy, action_values, beta)
        yield simulator.steps, policy
        sample = simulator.sample_steps(policy, batch)


def run_tabular_reinforce(
    simulator: Simulator, *, batch: int, step_size: float, trace: float, memory: float
) -> Updates:
    """Run the REINFORCE of `gradients` on a tabular softmax, with a baseline for each state.

    Restarts already discount the returns by γ; a `trace` below 1 trades bias for less variance.
    A batch holds whole episodes, with `batch` steps on average. A state's baseline is a moving
    average with the decay `memory` per visit.
    """
    episodes = max(round(batch * (1 - simulator.discount)), 1)
    recipe = Recipe(
        episodes=MAX_EPISODES,
        horizon=1000,
        batch=episodes,
        optimizer="sgd",
        step_size=step_size * episodes,  # for the sum over the batch, not its mean
        discount=trace,
        estimator=_compute_undiscounted_weight,
        baseline="state",
        baseline_rate=max(1 - memory, 1e-9),
    )
    warmup = simulator.sample_steps(_create_initial_policy(simulator), WARMUP_STEPS)
    mean_reward = warmup.rewards.mean()
    env = _RandomTermination(
        simulator.sampler.setup.create_environment(), simulator.discount, mean_reward
    )
    trainer = Trainer(env, Softmax.tabular(*simulator.shape), recipe, simulator.rng)
    for steps, θ in _run_trainer(trainer):
        yield WARMUP_STEPS + steps, softmax(θ.reshape(simulator.shape), axis=1)


@compile_struct
class _RandomTermination(NamedTuple):
    """A wrapper that terminates `env` after each step with probability 1 − γ.

    Its rewards are centred, so that an episode's random length adds no noise.
    """

    env: Environment
    discount: float
    mean_reward: float

    def reset(self, s: np.ndarray, rng: np.random.Generator) -> bool:
        return self.env.reset(s, rng)

    def step(self, s: np.ndarray, a: np.ndarray, t: int, rng: np.random.Generator) -> StepResult:
        reward, terminated, truncated = self.env.step(s, a, t, rng)
        return reward - self.mean_reward, terminated or rng.random() >= self.discount, truncated


@weighted_scores()
def _compute_undiscounted_weight(G: Floats, t: int, γᵗ: float, b: float) -> float:
    """Return wₜ = Gₜ − b, without γᵗ, which is already the probability of reaching step t."""
    return G[t] - b


def _create_initial_policy(simulator: Simulator) -> Floats:
    return np.full(simulator.shape, 1 / simulator.shape[1])


def _sum_by_state_action(simulator: Simulator, sample: Sample, values: Floats) -> Floats:
    states, actions = simulator.shape
    pairs = sample.states * actions + sample.actions
    return np.bincount(pairs, values, states * actions).reshape(states, actions).astype(float)


def _compute_episode_returns(sample: Sample, values: Floats, discount: float) -> Floats:
    """Return the discounted sums of `values`, each cut off at the end of its episode."""
    sums = np.append(_compute_returns(values, discount), 0)
    ends = np.repeat(sample.lengths.cumsum(), sample.lengths)
    return sums[:-1] - discount ** (ends - np.arange(len(values))) * sums[ends]


def run_continuous_dpi(
    task: Task, gain: Floats, rng: np.random.Generator, *, sigma: float, alpha: float, beta: float
) -> Updates:
    stream = generate_updates(task, gain, rng, sigma=sigma, alpha=alpha, beta=beta, episodes=1)
    return ((task.steps, gain) for gain, _ in stream)


def run_continuous_reinforce(
    env: Environment,
    task: Task,
    gain: Floats,
    rng: np.random.Generator,
    *,
    sigma: float,
    episodes: int,
    discount: float,
    step_size: float,
    half_life: float = math.inf,
) -> Updates:
    """Run the REINFORCE of `gradients` with reward-to-go, a fitted baseline and Adam.

    `env` is `task` as a `gradients` environment. The step size halves in `half_life` updates.
    """
    estimate_advantages = AdvantageEstimator(discount, 1, task.horizon)

    def estimate_gradient(batch: list[Episode]) -> Floats:
        weights = estimate_advantages([e.states for e in batch], [e.rewards for e in batch])
        return weights @ np.vstack([e.scores for e in batch]) / len(weights)

    recipe = Recipe(
        episodes=MAX_EPISODES,
        horizon=task.horizon,
        estimator=estimate_gradient,
        group=episodes,
        step_size=step_size,
        half_life=half_life,
    )
    for steps, θ in _run_trainer(Trainer(env, Gaussian(gain, sigma), recipe, rng)):
        yield steps, θ.reshape(gain.shape)


def run_natural_gradient(
    task: Task,
    gain: Floats,
    rng: np.random.Generator,
    *,
    sigma: float,
    episodes: int,
    discount: float,
    trace: float,
    beta: float,
    damping: float,
) -> Updates:
    """Run natural policy gradient with λ-advantages (λ = `trace`). Update n has KL = β/√n."""
    estimate_advantages, fisher = AdvantageEstimator(discount, trace, task.horizon), None
    for n in count(1):
        batch = [task.episode(gain, sigma, rng) for _ in range(episodes)]
        states = np.vstack([e.states for e in batch])
        scores = (np.vstack([e.actions for e in batch]) - states @ gain.T) / sigma**2
        weights = estimate_advantages([e.states for e in batch], [e.costs for e in batch])
        gradient = (scores.T * weights) @ states / len(states)
        batch_fisher = estimate_fisher_matrix(batch, sigma)
        fisher = batch_fisher if fisher is None else DECAY * fisher + (1 - DECAY) * batch_fisher
        damped = fisher + damping * np.diag(fisher.diagonal())
        direction = np.linalg.lstsq(damped, gradient.T)[0].T.astype(float)
        if (kl := compute_expected_kl(direction, damped)) > 0:
            gain = gain - math.sqrt(beta / math.sqrt(n) / kl) * direction
        yield task.steps, gain


class AdvantageEstimator:
    """An estimator of λ-advantages (λ = `trace`). At λ = 1 they are returns minus a baseline.

    The baseline is a regression on products of the state's coordinates and on powers of time.
    """

    def __init__(self, discount: float, trace: float, horizon: int) -> None:
        self.discount, self.trace = discount, trace
        self.time_features = np.vander(np.arange(horizon) / horizon, 4)
        self.gram = self.moments = np.zeros(())

    def __call__(self, states: list[Floats], rewards: list[Floats]) -> Floats:
        """Update the baseline and return the advantages of per-episode `rewards` or costs."""
        x, lengths = np.concatenate(states), [*map(len, states)]
        returns = [_compute_returns(episode, self.discount) for episode in rewards]
        targets = np.concatenate([G[:T] for G, T in zip(returns, lengths, strict=True)])
        products = [x[:, i:] * x[:, i, None] for i in range(x.shape[1])]
        features = np.hstack([*products, np.concatenate([self.time_features[:T] for T in lengths])])
        self.gram = DECAY * self.gram + features.T @ features
        self.moments = DECAY * self.moments + features.T @ targets
        residuals = targets - features @ np.linalg.lstsq(self.gram, self.moments, rcond=1e-8)[0]
        if self.trace == 1:
            return residuals
        episodes = np.split(residuals, np.cumsum(lengths)[:-1])
        return np.concatenate([*map(self._compute_lambda_advantages, episodes)])

    def _compute_lambda_advantages(self, residuals: Floats) -> Floats:
        """Return Σₖ (γλ)ᵏ δₜ₊ₖ, with the temporal difference δₜ = residualₜ − γ residualₜ₊₁."""
        differences = residuals.copy()
        differences[:-1] -= self.discount * residuals[1:]
        return _compute_returns(differences, self.discount * self.trace)
