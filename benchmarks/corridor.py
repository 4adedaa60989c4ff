"""REINFORCE on the corridor, against NumPy vectorised over runs. Speeds are compared per step."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.case import Case, TimedCall, curves_agree
lazy from pg_lecture import corridor
lazy from pg_lecture.gradients import Softmax, train_many

EPISODES, HORIZON, STEP_SIZE, INITIAL_P2 = 1000, 1000, 2.0**-13, 0.05
NEXT_STATE = np.array([0, 1, 2, 0, 1, 3, 3, 3])  # at 2·state + action


def summarise_lengths(lengths: Any) -> dict[str, Any]:
    blocks = lengths.reshape(len(lengths), 5, -1)
    return {"steps": int(lengths.sum()), "curves": blocks.mean(axis=2).tolist()}


def set_up_pg_lecture(runs: int) -> TimedCall:
    model = corridor.model()
    policy = Softmax(corridor.FEATURES, np.log([1 - INITIAL_P2, INITIAL_P2]))
    sgd: dict[str, Any] = {"optimizer": "sgd", "step_size": STEP_SIZE, "batch": 1, "baseline": None}
    learn = partial(
        train_many, model, policy, episodes=EPISODES, horizon=HORIZON, progress=False, **sgd
    )
    return lambda: summarise_lengths(-learn(seeds=range(runs)).returns)


def set_up_lockstep(runs: int) -> TimedCall:
    """Simulate the n-th episode of all runs together.

    With rewards of −1, Σₜ Gₜ·scoreₜ is minus the sum of the running score, so nothing is stored.
    The two parameters move oppositely, so only their difference, the logit, is kept.
    """

    def train_runs() -> Any:
        rng, lengths = np.random.default_rng(0), np.zeros((EPISODES, runs))
        logit = np.full(runs, np.log(INITIAL_P2 / (1 - INITIAL_P2)))
        for length in lengths:
            p2, state = 1 / (1 + np.exp(-logit)), np.zeros(runs, int)
            score, gradient = np.zeros((2, runs))
            for _ in range(HORIZON):
                if not (active := state < 3).any():
                    break
                action = rng.random(runs) < p2
                state = NEXT_STATE[2 * state + action]
                score += action - p2
                gradient -= score * active
                length += active
            logit += 2 * STEP_SIZE * gradient
        return summarise_lengths(lengths.T)

    return train_runs


def set_up_asynchronous(runs: int) -> TimedCall:
    """Train as in `set_up_lockstep`, but start each run's next episode as soon as one ends."""

    def train_runs() -> Any:
        rng, lengths = np.random.default_rng(0), np.zeros((runs, EPISODES + 1))
        logit = np.full(runs, np.log(INITIAL_P2 / (1 - INITIAL_P2)))
        p2, (score, gradient) = np.full(runs, INITIAL_P2), np.zeros((2, runs))
        state, length, episode = np.zeros((3, runs), int)
        while episode.min() < EPISODES:
            for uniform in rng.random((64, runs)):
                action = uniform < p2
                state = NEXT_STATE[2 * state + action]
                score += action - p2
                gradient -= score
                length += 1
                (ended,) = ((state == 3) | (length == HORIZON)).nonzero()
                lengths[ended, episode[ended]] = length[ended]
                episode[ended] = np.minimum(episode[ended] + 1, EPISODES)
                logit[ended] += 2 * STEP_SIZE * gradient[ended]
                p2[ended] = 1 / (1 + np.exp(-logit[ended]))
                state[ended] = length[ended] = score[ended] = gradient[ended] = 0
        return summarise_lengths(lengths[:, :EPISODES])

    return train_runs


CASES = [
    Case(
        name=f"corridor REINFORCE, {runs:,} runs × {EPISODES:,} episodes",
        peer_name=peer_name,
        setup=partial(set_up_pg_lecture, runs),
        peer_setup=partial(peer, runs),
        results_agree=lambda result, peer: curves_agree(result["curves"], peer["curves"]),
        count_work=lambda result: result["steps"],
    )
    for runs in (100, 1000)
    for peer_name, peer in [
        ("NumPy, runs in lockstep", set_up_lockstep),
        ("NumPy, no run waits", set_up_asynchronous),
    ]
]
