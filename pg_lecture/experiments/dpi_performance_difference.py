"""Both sides of Lemma 12.5 on random MDPs, per state, with each policy's state distribution."""

import numpy as np
import pandas as pd

from pg_lecture.dpi.costs import Assessment
from pg_lecture.dpi.instances import sample_distributions, sample_problem
from pg_lecture.experiments import Setting, Settings

SHARED = ["dpi"]
SETTINGS = {
    "instances": Setting(150, "Random MDPs", within=(1, 100_000)),
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rng, discount, rows = np.random.default_rng(seed), settings["discount"], []
    for instance in range(settings["instances"]):
        first = sample_problem(rng, discount)
        second = Assessment(first.model, sample_distributions(rng, *first.policy.shape))
        terms = second.advantage_of(first.policy) / (1 - discount)
        rows += [
            (instance, s, first.cost, second.cost, first.visits[s] * term, second.visits[s] * term)
            for s, term in enumerate(terms)
        ]
    return pd.DataFrame(
        rows, columns=["instance", "state", "cost", "other_cost", "term", "term_with_other_visits"]
    )


def summary(table: pd.DataFrame) -> dict[str, float]:
    instances = table.groupby("instance")
    difference = instances.cost.first() - instances.other_cost.first()
    mismatched_sum = instances.term_with_other_visits.sum()
    return {
        "instances": len(difference),
        "largest_error": (instances.term.sum() - difference).abs().max(),
        "largest_error_with_other_visits": (mismatched_sum - difference).abs().max(),
    }
