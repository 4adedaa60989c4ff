"""The error of finite differences against ε, when J is known exactly and when it is sampled."""

from functools import partial

import numpy as np
import pandas as pd

from pg_lecture.experiments import Setting, Settings, _gradient
from pg_lecture.gradients.exact import compute_horizon_values, exact_gradient
from pg_lecture.gradients.finite_differences import central_difference, forward_difference
from pg_lecture.validation import Floats

SHARED = ["gradient"]
SETTINGS = {
    "horizon": Setting(10, "Steps in an episode", within=(1, 100)),
    "episodes": Setting(100, "Episodes in one evaluation of J", within=(1, 10_000)),
    "repeats": Setting(40, "Independent estimates at each ε", within=(2, 1000), quick=4),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng, horizon = np.random.default_rng(seed), settings["horizon"]
    model, policy = _gradient.build_problem(settings["discount"])
    gradient, theta = exact_gradient(model, policy, horizon), policy.parameters
    sample_return = _gradient.build_objective(model.discount, horizon, settings["episodes"])

    def compute_return(point: Floats, _: np.random.Generator) -> float:
        probabilities = policy.with_parameters(point).probabilities()
        return model.initial @ compute_horizon_values(model, probabilities, horizon)[0]

    methods = {
        "forward": partial(forward_difference, sample_return),
        "central": partial(central_difference, lambda point, _: sample_return(point, rng)),
        "central, common random numbers": partial(central_difference, sample_return),
    }
    rows = []
    for name, difference in (("forward", forward_difference), ("central", central_difference)):
        for epsilon in np.logspace(-13, 1, 43):
            error = np.linalg.norm(difference(compute_return, theta, epsilon, seed=rng) - gradient)
            rows.append({"objective": "exact", "method": name, "epsilon": epsilon, "error": error})
    for name, method in methods.items():
        for epsilon in np.logspace(-2, 1, 10):
            estimates = [method(theta, epsilon, seed=rng) for _ in range(settings["repeats"])]
            errors = _gradient.compute_rms_error(np.array(estimates) - gradient)
            rows.append({"objective": "sampled", "method": name, "epsilon": epsilon} | errors)
    return pd.DataFrame(rows).assign(gradient_norm=np.linalg.norm(gradient))


def summary(table: pd.DataFrame) -> dict[str, float]:
    """Return the order in ε of each bias, and the minimum relative errors when J is sampled."""
    exact = table[(table.objective == "exact") & table.epsilon.between(1e-3, 1e-1)]
    orders = {
        f"{name}_order": np.polyfit(np.log(rows.epsilon), np.log(rows.error), 1)[0]
        for name, rows in exact.groupby("method")
    }
    sampled = table[table.objective == "sampled"]
    min_errors = (sampled.error / sampled.gradient_norm).groupby(sampled.method).min()
    return orders | {
        "least_error_forward": min_errors["forward"],
        "least_error_central": min_errors["central"],
        "least_error_common": min_errors["central, common random numbers"],
    }
