"""The notebook's policy gradient on the slides' LQ system, against a per-step NumPy loop."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.case import Case, TimedCall, curves_agree
lazy from pg_lecture.control import LQ
lazy from pg_lecture.gradients import Gaussian, train_many

ITERATIONS, BATCH, HORIZON, SIGMA, STEP_SIZE, RATE = 500, 8, 10, 0.1, 0.1, 0.1
INITIAL_GAIN = [[-0.6158, -1.6139]]


def summarise_gains(gains: Any) -> Any:
    """Return each run's median gain in each half of `gains`, of shape (runs, iterations, 2)."""
    halves = np.reshape(gains, (len(gains), 2, -1, 2))
    return np.median(halves, axis=2).reshape(len(gains), 4).tolist()


def set_up_pg_lecture(runs: int) -> TimedCall:
    learn = partial(
        train_many,
        LQ.slides(),
        Gaussian(INITIAL_GAIN, SIGMA),
        seeds=range(runs),
        episodes=ITERATIONS * BATCH,
        horizon=HORIZON,
        batch=BATCH,
        estimator="whole_return",
        baseline="constant",
        baseline_rate=RATE / HORIZON,
        step_size=STEP_SIZE,
        memory=1000,
        half_life=np.inf,
        anneal=False,
        progress=False,
    )
    return lambda: summarise_gains([run.history[1:] for run in learn()])


def set_up_numpy_loop(runs: int) -> TimedCall:
    A, B = np.array([[1.0, 1], [0, 1]]), np.array([[0.0], [1]])
    Q, R, start = np.eye(2), np.eye(1), np.array([-1.0, 0])

    def train_seed(seed: int) -> Any:
        rng, K, gains = np.random.default_rng(seed), np.array(INITIAL_GAIN), []
        mean, square = np.zeros((2, 1, 2))
        states, baseline, episode_count = np.empty((HORIZON, 2)), 0.0, 0
        for k in range(1, ITERATIONS + 1):
            gradient = np.zeros((1, 2))
            for _ in range(BATCH):
                exploration = SIGMA * rng.standard_normal((HORIZON, 1))
                x, total = start, 0.0
                for t, noise in enumerate(0.1 * rng.standard_normal((HORIZON, 2))):
                    states[t], u = x, K.dot(x) + exploration[t]
                    total -= x.dot(Q).dot(x) + u.dot(R).dot(u)
                    x = A.dot(x) + B.dot(u) + noise
                gradient += (total - baseline) / (SIGMA**2 * BATCH) * exploration.T.dot(states)
                episode_count += 1
                baseline += max(1 / episode_count, RATE) * (total - baseline)
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            K = K + STEP_SIZE * mean / (1 - 0.9**k) / np.sqrt(square / (1 - 0.999**k))
            gains.append(K[0])
        return gains

    return lambda: summarise_gains([train_seed(seed) for seed in range(runs)])


CASES = [
    Case(
        name=f"LQ policy gradient, {runs} runs × {ITERATIONS} iterations",
        peer_name="a per-step NumPy loop",
        setup=partial(set_up_pg_lecture, runs),
        peer_setup=partial(set_up_numpy_loop, runs),
        results_agree=partial(curves_agree, blocks=4),
    )
    for runs in (10, 50)
]
