"""One training run: builds the arguments of `reinforce` from a recipe, and collects the result."""

import numpy as np
from numpy.random import Generator

from pg_lecture.gradients._compiled.buffers import EPISODES, Trajectory, create_log
from pg_lecture.gradients._compiled.optimizer import create_optimizer
from pg_lecture.gradients._compiled.protocols import Environment
from pg_lecture.gradients._compiled.weighted import WeightedScores, create_baseline
from pg_lecture.gradients._python_estimator import Critic, FittedCritic, PythonEstimator
from pg_lecture.gradients.policies import Policy
from pg_lecture.gradients.recipe import Recipe
from pg_lecture.gradients.reinforce import reinforce
from pg_lecture.gradients.runs import Run
from pg_lecture.gradients.softmax import Softmax
from pg_lecture.validation import Floats


class Trainer:
    """A training run that can be advanced a few episodes at a time.

    Compiled code does not check bounds, so `policy` must match the dimensions of `env`. `critic`
    supplies `episode.values` to a custom estimator.
    """

    def __init__(
        self,
        env: Environment,
        policy: Policy,
        recipe: Recipe,
        rng: Generator,
        critic: Critic | None = None,
    ) -> None:
        self.env, self.initial_policy, self.recipe, self.rng = env, policy, recipe, rng
        rewards, returns, weights = np.empty((3, recipe.horizon))
        γ = float(recipe.discount)
        self.τ = Trajectory(*policy._allocate_buffers(recipe.horizon), rewards, returns, γ)
        self.agent = policy._allocate_agent(recipe.horizon)
        self.optimizer = create_optimizer(policy.parameters, recipe)
        self.log = create_log(policy.parameters, recipe.episodes, recipe.updates, γ)
        self.estimator: WeightedScores | PythonEstimator
        if recipe.formula is None:
            critic = critic or FittedCritic(policy)
            self.estimator = PythonEstimator(recipe, self.get_policy, critic)
        else:
            if recipe.baseline == "state" and not isinstance(policy, Softmax):
                raise ValueError('baseline="state" needs a Softmax; use "time" or "constant"')
            n_states = getattr(policy, "n_states", 0)
            baseline = create_baseline(recipe.baseline, recipe.baseline_rate, self.τ, n_states)
            self.estimator = WeightedScores(recipe.formula, baseline, weights)

    @property
    def episodes(self) -> int:
        """The number of completed episodes."""
        return int(self.log.counts[EPISODES])

    @property
    def parameters(self) -> Floats:
        """A copy of the current θ."""
        return self.optimizer.θ.copy()

    def get_policy(self) -> Policy:
        return self.initial_policy.with_parameters(self.optimizer.θ)

    def run_episodes(self, episodes: int) -> None:
        """Run up to `episodes` more episodes. Raise `DivergenceError` after an overflow."""
        stop = min(self.episodes + episodes, int(self.recipe.episodes))
        components = self.env, self.agent, self.τ, self.estimator, self.optimizer, self.log
        reinforce(*components, self.episodes, stop, self.rng)

    def create_run(self, diverged: bool = False) -> Run:
        log, episode_count, policy = self.log, self.episodes, self.get_policy()
        checkpoints = np.arange(0, episode_count, log.stride * self.recipe.episodes_per_update)
        return Run(
            policy,
            log.returns[:episode_count],
            log.discounted_returns[:episode_count],
            log.lengths[:episode_count],
            log.truncated[:episode_count],
            np.concatenate([log.history[: len(checkpoints)], policy.parameters[None]]),
            np.concatenate([checkpoints, [episode_count]]),
            self.recipe,
            diverged,
        )
