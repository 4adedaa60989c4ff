"""Shared by the estimator experiments: a random MDP, the estimators and their exact variances."""

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.experiments import Setting
from pg_lecture.gradients import estimators
from pg_lecture.gradients.episode import Estimator
from pg_lecture.gradients.exact import compute_action_values, compute_horizon_values
from pg_lecture.gradients.finite_differences import Objective
from pg_lecture.gradients.sampling import Sampler, sample
from pg_lecture.gradients.softmax import Softmax
from pg_lecture.mdp.instances import garnet
from pg_lecture.mdp.model import MDP
from pg_lecture.validation import Floats

SETTINGS = {
    "discount": Setting(1.0, "The random MDP's discount γ", within=(0, 1), positive=True),
}

ESTIMATORS: dict[str, Estimator] = {
    "whole return": estimators.whole_return,
    "reward-to-go": estimators.reward_to_go,
    "with baseline V": estimators.with_baseline(),
    "exact Q": estimators.exact_q,
}


def build_problem(discount: float = 1) -> tuple[MDP, Softmax]:
    """Return a fixed Garnet MDP with 5 states and 2 actions, and a softmax with 2 parameters."""
    rng = np.random.default_rng(0)
    model = garnet(states=5, actions=2, successors=2, discount=discount, rng=rng)
    return model, Softmax(rng.normal(size=(5, 2, 2)), [0.5, -0.5])


def build_objective(discount: float, horizon: int, episodes: int) -> Objective:
    """Return a function that estimates J(θ) by the mean return of `episodes` episodes."""
    model, policy = build_problem(discount)
    sampler, discounts = Sampler(model, horizon), discount ** np.arange(horizon)

    def sample_mean_return(theta: Floats, rng: np.random.Generator) -> float:
        batch = sampler.sample_episodes(policy.with_parameters(theta), episodes, rng)
        return float(batch.rewards.reshape(episodes, horizon).mean(axis=0) @ discounts)

    return sample_mean_return


def sample_estimates(
    discount: float, horizon: int, episodes: int, rng: np.random.Generator
) -> dict[str, Floats]:
    """Return each estimator's estimates on the same episodes, with shape (episodes, 2)."""
    model, policy = build_problem(discount)
    values, action_values = _compute_values(model, policy, horizon)
    steps, rows = np.arange(horizon), []
    for episode in sample(model, policy, episodes, horizon, rng):
        episode.values = values[steps, episode.states]
        episode.action_values = action_values[steps, episode.states, episode.actions]
        rows.append([estimator(episode) for estimator in ESTIMATORS.values()])
    return dict(zip(ESTIMATORS, np.array(rows).swapaxes(0, 1), strict=True))


def compute_exact_variance(name: str, discount: float, horizon: int) -> float:
    """Return E‖ĝ − ∇J‖² for the estimator `name`, without sampling.

    For each parameter, a step maps x = (1, cumulative score, cumulative return, partial ĝ)
    linearly, so the second moments E[x xᵀ; sₜ = s] follow a forward recursion.
    """
    model, policy = build_problem(discount)
    probabilities, scores = policy.probabilities(), policy.scores()
    values, action_values = _compute_values(model, policy, horizon)
    moments = np.zeros((model.n_states, scores.shape[2], 4, 4))
    moments[..., 0, 0] = model.initial[:, None]
    for t in range(horizon):
        γᵗ = discount**t
        rewards = γᵗ * model.rewards[..., None]
        step = np.tile(np.eye(4), (*scores.shape, 1, 1))
        step[..., 1, 0], step[..., 2, 0] = scores, rewards
        coefficients: dict[str, tuple[ArrayLike, ...]] = {
            "whole return": (scores * rewards, rewards, scores),
            "reward-to-go": (scores * rewards, rewards, 0),
            "with baseline V": (scores * (rewards - γᵗ * values[t, :, None, None]), rewards, 0),
            "exact Q": (scores * γᵗ * action_values[t, ..., None], 0, 0),
        }
        step[..., 3, 0], step[..., 3, 1], step[..., 3, 2] = coefficients[name]
        propagated = step @ moments[:, None] @ step.swapaxes(-1, -2)
        moments = np.einsum("sa,saz,sakij->zkij", probabilities, model.dense(), propagated)
    total = moments.sum(axis=0)
    return float(np.sum(total[:, 3, 3] - total[:, 3, 0] ** 2))


def compute_rms_error(errors: Floats) -> dict[str, float]:
    """Return the RMS norm of the rows, and a 95% interval from the standard error of its log."""
    squares = (errors**2).sum(axis=1)
    mean = squares.mean()
    factor = np.exp(1.96 * squares.std(ddof=1) / np.sqrt(len(squares)) / mean / 2)
    return {"error": mean**0.5, "low": mean**0.5 / factor, "high": mean**0.5 * factor}


def _compute_values(model: MDP, policy: Softmax, horizon: int) -> tuple[Floats, Floats]:
    values = compute_horizon_values(model, policy.probabilities(), horizon)
    action_values = [compute_action_values(model, next_values) for next_values in values[1:]]
    return values, np.array(action_values)
