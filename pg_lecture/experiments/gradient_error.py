"""Each gradient estimator's RMS error against its number of episodes."""

import numpy as np
import pandas as pd

from pg_lecture.experiments import Setting, Settings, _gradient
from pg_lecture.gradients.exact import exact_gradient
from pg_lecture.gradients.finite_differences import central_difference, forward_difference

SHARED = ["gradient"]
SETTINGS = {
    "horizon": Setting(10, "Steps in an episode", within=(1, 100)),
    "sizes": Setting(6, "Batch sizes 1, 4, 16, … to try", within=(2, 7), quick=4),
    "repeats": Setting(16, "Independent batches of the largest size", within=(2, 100), quick=4),
    "epsilon": Setting(0.5, "The finite differences' step ε", within=(0.001, 10)),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng, horizon = np.random.default_rng(seed), settings["horizon"]
    discount = settings["discount"]
    model, policy = _gradient.build_problem(discount)
    gradient = exact_gradient(model, policy, horizon)
    sizes = 4 ** np.arange(settings["sizes"])
    rows = []
    pool = _gradient.sample_estimates(discount, horizon, sizes[-1] * settings["repeats"], rng)
    for name, per_episode in pool.items():
        variance = _gradient.compute_exact_variance(name, discount, horizon)
        for size in sizes:  # disjoint batches from one pool of episodes
            means = per_episode.reshape(-1, size, len(gradient)).mean(axis=1)
            errors = _gradient.compute_rms_error(means - gradient)
            exact = np.sqrt(variance / size)
            rows.append({"estimator": name, "episodes": size, "exact": exact} | errors)
    for name, difference, evaluations in (
        ("forward difference", forward_difference, len(gradient) + 1),
        ("central difference, common random numbers", central_difference, 2 * len(gradient)),
    ):
        for size in sizes[1:] // 4:
            objective = _gradient.build_objective(discount, horizon, size)
            estimates = [
                difference(objective, policy.parameters, settings["epsilon"], seed=rng)
                for _ in range(4 * settings["repeats"])
            ]
            errors = _gradient.compute_rms_error(np.array(estimates) - gradient)
            rows.append({"estimator": name, "episodes": evaluations * size} | errors)
    return pd.DataFrame(rows).assign(gradient_norm=np.linalg.norm(gradient))


def summary(table: pd.DataFrame) -> dict[str, float]:
    """Return the episodes needed for a relative RMS error of 0.1, and the fitted log-log slope."""
    one_episode = table[table.episodes == 1].set_index("estimator")
    episode_counts = (10 * one_episode.exact / one_episode.gradient_norm) ** 2
    sampled = table.dropna(subset="exact")
    relative = sampled.error / sampled.estimator.map(one_episode.exact)
    return {
        "episodes_whole_return": episode_counts["whole return"],
        "episodes_reward_to_go": episode_counts["reward-to-go"],
        "episodes_baseline": episode_counts["with baseline V"],
        "episodes_exact_q": episode_counts["exact Q"],
        "slope": np.polyfit(np.log(sampled.episodes), np.log(relative), 1)[0],
    }
