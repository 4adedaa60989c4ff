"""The variance and quantiles of a one-episode estimate, for each estimator and horizon."""

import numpy as np
import pandas as pd

from pg_lecture.experiments import Setting, Settings, _gradient
from pg_lecture.gradients.exact import exact_gradient

SHARED = ["gradient"]
SETTINGS = {
    "doublings": Setting(
        7, "Times that the episode's length doubles, from one step", within=(1, 10), quick=3
    ),
    "episodes": Setting(1000, "Episodes of each length", within=(10, 5000), quick=100),
}

QUANTILES = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng, discount, rows = np.random.default_rng(seed), settings["discount"], []
    for horizon in 2 ** np.arange(settings["doublings"] + 1):
        gradient = exact_gradient(*_gradient.build_problem(discount), horizon)
        estimates = _gradient.sample_estimates(discount, horizon, settings["episodes"], rng)
        for name, samples in estimates.items():
            error, low, high = _gradient.compute_rms_error(samples - gradient).values()
            rows.append(
                {"estimator": name, "horizon": horizon, "first_entry": gradient[0]}
                | {"variance": error**2, "low": low**2, "high": high**2}
                | {"exact": _gradient.compute_exact_variance(name, discount, horizon)}
                | {key: np.quantile(samples[:, 0], level) for key, level in QUANTILES.items()}
            )
    return pd.DataFrame(rows).assign(discount=discount)


def summary(table: pd.DataFrame) -> dict[str, float]:
    """Return each estimator's variance reduction over the whole return, at the longest horizon."""
    exact = table[table.horizon == table.horizon.max()].set_index("estimator").exact
    return {
        "discount": table.discount.iloc[0],
        "horizon": table.horizon.max(),
        "gain_reward_to_go": exact["whole return"] / exact["reward-to-go"],
        "gain_baseline": exact["whole return"] / exact["with baseline V"],
        "gain_exact_q": exact["whole return"] / exact["exact Q"],
    }
