"""Sampling episodes from a fixed policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from pg_lecture.gradients._compiled.buffers import DivergenceError
from pg_lecture.gradients._compiled.environments import RestartWrapper
from pg_lecture.gradients._compiled.jit import compile_if_possible
from pg_lecture.gradients._compiled.protocols import Actor, Agent, Buffer, Environment
from pg_lecture.gradients._setups.factory import create_setup
from pg_lecture.gradients._setups.setup import DEFAULT_HORIZON, PolicySpec
from pg_lecture.gradients.episode import Episode, create_done_flags
from pg_lecture.gradients.policies import Policy, compute_scores
from pg_lecture.gradients.recipe import MAX_EPISODES, MAX_HORIZON
from pg_lecture.gradients.reinforce import rollout
from pg_lecture.mdp.model import MDP, Mask
from pg_lecture.validation import Floats, Integers, validate_integer

MAX_ENTRIES = 2 * 10**8  # in a sample's states and actions
_BLOCK_SIZE = 2**18  # entries for each compiled call, so that KeyboardInterrupt is handled


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Sequence[Episode]):
    """The result of `sample`: a sequence of `Episode`s, and their N steps concatenated.

    An episode that begins in a terminal state has no step. It counts in `lengths` and `truncated`,
    but it is not in the sequence. Rewards are the environment's own, without a tail return.

    Attributes:
        states: sₜ. Shape (N,), or (N, n) for vectors.
        actions: aₜ. Shape (N,), or (N, m) for vectors.
        rewards: rₜ. Shape (N,).
        next_states: sₜ₊₁, with the shape of `states`.
        lengths: The number of steps in each episode. Shape (episodes,).
        truncated: Whether a time limit ended each episode. Shape (episodes,).
        policy: The policy that was sampled.
        discount: γ: the model's for an MDP, and otherwise 1.

    Examples:
        >>> from pg_lecture import corridor
        >>> episodes = sample(corridor.model(), [[0, 1], [1, 0], [0, 1], [0, 1]], episodes=2)
        >>> episodes.lengths, episodes[-1].states
        (array([3, 3]), array([0, 1, 2]))
    """

    states: Buffer
    actions: Buffer
    rewards: Floats
    next_states: Buffer
    lengths: Integers
    truncated: Mask
    policy: Policy
    discount: float

    def __len__(self) -> int:
        return len(self._episode_index)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        end, T, truncated = self._episode_index[index]
        s, a, r = (steps[end - T : end] for steps in (self.states, self.actions, self.rewards))
        scores = compute_scores(self._scoring_agent, len(self.policy.parameters), s, a)
        episode = Episode(s, a, r, scores, self.discount)
        episode.terminated, episode.truncated = create_done_flags(T, bool(truncated))
        return episode

    def __repr__(self) -> str:
        return f"Sample({len(self.lengths):,} episodes, {len(self.rewards):,} steps)"

    @cached_property
    def _episode_index(self) -> Integers:
        table = np.column_stack([self.lengths.cumsum(), self.lengths, self.truncated])
        return table[self.lengths > 0]

    @cached_property
    def _scoring_agent(self) -> Agent:
        return self.policy._create_agent()


def sample(
    env: object,
    policy: PolicySpec = None,
    episodes: int = 1,
    horizon: int | None = None,
    seed: int | Sequence[int] | Generator = 0,
) -> Sample:
    """Sample episodes from a policy, without learning.

    Args:
        env: An MDP, a CartPole, an LQ system or a Gymnasium environment, as for `train`.
        policy: Any initial policy that `train` accepts, such as `run.policy`. By default it is
            the default initial policy of `train`.
        episodes: The number of episodes.
        horizon: The number of steps after which an episode is truncated. By default it is the
            environment's time limit, or 1,000 if there is none.
        seed: An integer, a sequence of integers, or a NumPy Generator.

    Returns:
        A `Sample`: a sequence of episodes, which can be passed to an estimator.

    Raises:
        ValueError: when `policy` does not match `env`, a Gymnasium episode has a non-finite
            observation or action, or the states and actions exceed 2 × 10⁸ entries.

    Examples:
        >>> from pg_lecture import control
        >>> episodes = sample(control.LQ.slides(), episodes=3, horizon=10)
        >>> len(episodes), episodes[0].states.shape, episodes[0].scores.shape
        (3, (10, 2), (10, 2))
    """
    validate_integer("episodes", episodes, maximum=MAX_EPISODES)
    return Sampler(env, horizon).sample_episodes(policy, episodes, np.random.default_rng(seed))


class Sampler:
    """An environment that is prepared once, and then sampled under many policies."""

    def __init__(self, env: object, horizon: int | None = None) -> None:
        self.setup = create_setup(env, horizon)
        self.horizon = int(horizon or self.setup.time_limit or DEFAULT_HORIZON)
        self.discount = env.discount if isinstance(env, MDP) else 1.0

    def sample_episodes(self, policy: PolicySpec, count: int, rng: Generator) -> Sample:
        env = self.setup.create_environment()
        return self._collect_sample(env, policy, self.horizon, count, MAX_ENTRIES, rng)

    def sample_steps(self, policy: PolicySpec, count: int, rng: Generator) -> Sample:
        """Sample `count` steps of an MDP, each of which ends its episode with probability 1 − γ."""
        env = RestartWrapper(self.setup.create_environment(), self.discount)
        return self._collect_sample(env, policy, min(count, MAX_HORIZON), MAX_EPISODES, count, rng)

    def _collect_sample(
        self,
        env: Environment,
        spec: PolicySpec,
        horizon: int,
        episodes: int,
        steps: int,
        rng: Generator,
    ) -> Sample:
        """Run episodes until the limit `episodes` or the limit `steps` is reached."""
        policy = self.setup.resolve_policy(spec, rng)
        agent, blocks, size = policy._create_agent(horizon), [], 0
        width = sum(buffer[0].size for buffer in policy._allocate_buffers(1))
        rows = min(_BLOCK_SIZE // width, 2 * steps) + horizon + 1
        while episodes and steps:
            (s, a), r = policy._allocate_buffers(rows), np.empty(rows)
            lengths, truncated = np.empty(min(rows, episodes), int), np.empty(rows, bool)
            try:
                count = _fill_buffers(env, agent, s, a, r, lengths, truncated, horizon, steps, rng)
            except DivergenceError:
                raise ValueError("an observation or an action is NaN or infinite") from None
            lengths, truncated = lengths[:count], truncated[:count]
            # An episode of T steps takes T + 1 rows, since it has one more state.
            index = np.arange(lengths.sum()) + np.repeat(np.arange(count), lengths)
            blocks.append((s[index], a[index], r[index], s[index + 1], lengths, truncated))
            episodes, steps, size = episodes - count, steps - len(index), size + len(index) * width
            validate_integer("the size of the sample", size, minimum=0, maximum=MAX_ENTRIES)
        arrays = [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
        signed: Any = [x.astype(int) if x.dtype.kind == "u" else x for x in arrays]
        return Sample(*signed, policy=policy, discount=self.discount)  # type: ignore[misc]


@compile_if_possible
def _fill_buffers(
    env: Environment,
    agent: Actor,
    s: Buffer,
    a: Buffer,
    r: Floats,
    lengths: Integers,
    truncated: Mask,
    horizon: int,
    steps: int,
    rng: Generator,
) -> int:
    """Run episodes while the buffers can hold `horizon` more steps. Return their number."""
    count = row = 0
    while count < len(lengths) and steps > 0 and row + horizon < len(r):
        limit = horizon if horizon < steps else steps
        T, truncated[count] = rollout(env, agent, s[row:], a[row:], r[row : row + limit], rng)
        lengths[count] = T
        count, row, steps = count + 1, row + T + 1, steps - T
    return count
