"""Tune every learner of the sample-efficiency comparison with the same budget.

    python -m benchmarks.tune_dpi [TASK or TASK.METHOD ...]

prints the best settings of dpi_sample_efficiency for all learners, for those of a task such as
`lq`, or for one such as `garnet.dpi`. Half the trials are drawn from wide ranges, and half near the
best so far. A trial's score is the mean logarithm of its steps to the target, on run indices that
no experiment can use. A trial gets further runs while it leads, which limits selection bias.
"""

import math
import sys
from collections.abc import Iterator

import numpy as np

from pg_lecture.experiments._dpi_comparison import (
    LEARNERS,
    Problem,
    create_problem,
    find_steps_to_target,
    generate_learning_curve,
)

FIRST_RUN, GARNET_STATES = 10**6, 1000
TRIALS = {"garnet": 40, "lq": 80, "cartpole": 80}
RUNS, STAGES = {"garnet": 2, "lq": 8, "cartpole": 8}, 4  # the runs of one stage
STEPS = {"garnet": 400_000, "lq": 6_000, "cartpole": 40_000}

# Ranges are searched on a log scale, except those in LINEAR_SCALE.
LINEAR_SCALE, INTEGERS = ("trace", "memory", "discount"), ("batch", "episodes")
_BATCH, _RADIUS, _UNIT = (1000, 30_000), (0.02, 1), (0, 1)
_LQ = {"sigma": (0.03, 10), "episodes": (1, 30), "discount": (0.3, 1)}
_CARTPOLE = {"sigma": (0.3, 20), "episodes": (1, 30), "discount": (0.9, 1)}
_NATURAL = {"trace": _UNIT, "beta": (1e-4, 10), "damping": (1e-4, 3)}
_KL = {"alpha": (0.1, 1000), "beta": (0.1, 1000)}
RANGES: dict[tuple[str, str], dict[str, tuple[float, float]]] = {
    ("garnet", "dpi"): {"batch": _BATCH, "alpha": _RADIUS, "beta": _RADIUS},
    ("garnet", "model_cpi"): {"batch": _BATCH, "beta": _RADIUS},
    ("garnet", "cpi"): {"batch": _BATCH, "beta": _RADIUS, "trace": _UNIT, "memory": _UNIT},
    ("garnet", "reinforce"): {
        "batch": _BATCH,
        "step_size": (0.1, 10),
        "trace": _UNIT,
        "memory": _UNIT,
    },
    ("lq", "dpi"): {"sigma": _LQ["sigma"], **_KL},
    ("lq", "natural"): {**_LQ, **_NATURAL},
    ("lq", "reinforce"): {**_LQ, "step_size": (0.003, 0.5), "half_life": (1, 1000)},
    ("cartpole", "dpi"): {"sigma": _CARTPOLE["sigma"], **_KL},
    ("cartpole", "natural"): {**_CARTPOLE, **_NATURAL},
    ("cartpole", "reinforce"): {**_CARTPOLE, "step_size": (0.1, 10)},
}


def tune_learner(task: str, method: str) -> tuple[float, dict[str, float]]:
    """Return the best score and its options."""
    ranges, rng = RANGES[task, method], np.random.default_rng(0)
    runs = range(FIRST_RUN, FIRST_RUN + STAGES * RUNS[task])
    problems = [
        create_problem(task, GARNET_STATES, np.random.default_rng([0, run])) for run in runs
    ]
    best, centre = (math.inf, dict[str, float]()), np.zeros(len(ranges))
    for trial in range(TRIALS[task]):
        point = rng.random(len(ranges))
        if trial >= TRIALS[task] // 2:
            point = np.clip(rng.normal(centre, 0.12), 0, 1)
        options = {
            name: _interpolate_option(name, *ranges[name], fraction)
            for name, fraction in zip(ranges, point, strict=True)
        }
        scores = []
        for run, problem in zip(runs, problems, strict=True):
            scores.append(_run_trial(task, method, options, problem, run))
            if len(scores) % RUNS[task] == 0 and np.mean(scores) >= best[0]:
                break
        else:
            best, centre = (float(np.mean(scores)), options), point
    return best


def _interpolate_option(name: str, low: float, high: float, t: float) -> float:
    value = low + (high - low) * t if name in LINEAR_SCALE else low * (high / low) ** t
    value = float(f"{value:.3g}")
    return round(value) if name in INTEGERS else value


def _run_trial(
    task: str, method: str, options: dict[str, float], problem: Problem, run: int
) -> float:
    """Return log(steps to the target) plus the last gap, which ranks ties and missed targets."""
    gaps = []

    def record_gaps() -> Iterator[tuple[int, float]]:
        rng = np.random.default_rng([1, run])
        learner = LEARNERS[task][method]
        for steps, gap in generate_learning_curve(problem, learner, options, STEPS[task], rng):
            gaps.append(gap)
            yield steps, gap

    steps = find_steps_to_target(record_gaps())
    return math.log(STEPS[task] if math.isnan(steps) else steps) + min(gaps[-1], 2)


if __name__ == "__main__":
    for name in sys.argv[1:] or LEARNERS:
        task, _, selected = name.partition(".")
        for method in [selected] if selected else LEARNERS[task]:
            score, options = tune_learner(task, method)
            print(f"  # {task}, {method}: score {score:.2f}")
            for option, value in options.items():
                print(f"  {task}_{method}_{option}: {value}", flush=True)
