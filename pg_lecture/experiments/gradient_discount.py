"""The effect of the factor γᵗ, in two steps with r₀ = 2a₀ and r₁ = −3a₁ under a sigmoid policy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pg_lecture.audit.problems import enumerate_two_step_problem
from pg_lecture.experiments import Setting, Settings
from pg_lecture.gradients.episode import Episode, Estimator, compute_returns
from pg_lecture.gradients.estimators import reward_to_go
from pg_lecture.gradients.exact import compute_horizon_values
from pg_lecture.gradients.sampling import Sampler, sample
from pg_lecture.validation import Floats

SETTINGS = {
    "discount": Setting(
        0.5, "The discount γ under which the estimates are followed", within=(0, 1)
    ),
    "episodes": Setting(1000, "Episodes at each discount", within=(10, 100_000), quick=100),
    "ascents": Setting(10, "Independent runs of each update", within=(1, 100), quick=3),
    "updates": Setting(80, "Updates in a run", within=(1, 1000), quick=20),
    "batch": Setting(4, "Episodes in an update", within=(1, 100)),
    "step_size": Setting(0.5, "The step size α", within=(0, 10), positive=True),
}

type Row = dict[str, object]


def estimate_without_factor(episode: Episode) -> Floats:
    return compute_returns(episode.rewards, episode.discount) @ episode.scores


ESTIMATORS: dict[str, Estimator] = {"with": reward_to_go, "without": estimate_without_factor}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    return pd.DataFrame([*_sample_gradients(settings, rng), *_run_ascents(settings, rng)])


def summary(table: pd.DataFrame) -> dict[str, float]:
    """Return the mean estimates at the configured γ, and the median final J of each ascent."""
    discount = table.discount[table.part == "ascent"].iloc[0]
    means = table[(table.part == "gradient") & (table.discount == discount)].set_index("factor")
    final = table[table.step == table.step.max()].groupby("factor").value.median()
    return {
        "discount": discount,
        "gradient": means.gradient["with"],
        "mean_without_factor": means.expected["without"],
        "final_with_factor": final["with"],
        "final_without_factor": final["without"],
        "optimum": table.optimum.max(),
    }


def _sample_gradients(settings: Settings, rng: np.random.Generator) -> Iterator[Row]:
    for discount in np.union1d(np.arange(11) / 10, settings["discount"]):
        problem = enumerate_two_step_problem(discount)
        episodes = list(sample(problem.model, problem.policy, settings["episodes"], 2, rng))
        for name, estimator in ESTIMATORS.items():
            estimates = np.ravel([estimator(episode) for episode in episodes])
            yield {
                "part": "gradient",
                "factor": name,
                "discount": discount,
                "gradient": problem.gradient[0],
                "expected": problem.probabilities @ np.ravel([estimator(e) for e in problem]),
                "value": estimates.mean(),
                "half_width": 1.96 * estimates.std(ddof=1) / np.sqrt(len(estimates)),
            }


def _run_ascents(settings: Settings, rng: np.random.Generator) -> Iterator[Row]:
    problem = enumerate_two_step_problem(settings["discount"])
    model, sampler = problem.model, Sampler(problem.model, horizon=2)

    def compute_return(probabilities: Floats) -> float:
        return model.initial @ compute_horizon_values(model, probabilities, 2)[0]

    optimum = max(compute_return(np.tile(one_hot, (model.n_states, 1))) for one_hot in np.eye(2))
    for name, estimator in ESTIMATORS.items():
        for run_index in range(settings["ascents"]):
            policy = problem.policy
            labels = {"part": "ascent", "factor": name, "run": run_index}
            labels |= {"discount": model.discount, "optimum": optimum}
            for step in range(settings["updates"] + 1):
                yield labels | {"step": step, "value": compute_return(policy.probabilities())}
                batch = sampler.sample_episodes(policy, settings["batch"], rng)
                mean = np.mean([estimator(episode) for episode in batch], axis=0)
                policy = policy.with_parameters(policy.parameters + settings["step_size"] * mean)
