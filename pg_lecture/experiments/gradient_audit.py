"""The exact bias of each common estimator mistake on each of the audit's problems."""

import numpy as np
import pandas as pd

from pg_lecture.audit.config import AuditConfig
from pg_lecture.audit.formulas import Formulas
from pg_lecture.audit.mistakes import Mistake
from pg_lecture.experiments import Setting, Settings

SETTINGS = {
    "digits": Setting(6, "Decimal places kept of each relative bias", within=(3, 12)),
}

LABELS = {
    Mistake.MISSING_DISCOUNT: "missing discount factor",
    Mistake.DOUBLE_DISCOUNT: "discounting twice",
    Mistake.IGNORED_DISCOUNT: "no discount at all",
    Mistake.AVERAGED_STEPS: "mean over steps",
    Mistake.STANDARDISED: "standardised returns",
    Mistake.EPISODE_BASELINE: "episode's mean as baseline",
    Mistake.SHIFTED_REWARDS: "returns shifted a step",
    Mistake.IMMEDIATE_REWARD: "immediate reward only",
}


def run(settings: Settings, seed: int) -> pd.DataFrame:
    rows, problems = [], AuditConfig().build_episodic_batches()
    del problems["large rewards"]  # it detects clipping, which is not in LABELS
    formulas = Formulas(problems["one step"])
    for mistake, label in LABELS.items():
        formula = formulas.find_formula(mistake)
        for name, problem in problems.items():
            mean = formulas.compute_means([formula], problem)[0]
            bias = np.linalg.norm(mean - problem.gradient) / np.linalg.norm(problem.gradient)
            rows.append(
                {
                    "mistake": label,
                    "problem": name,
                    "discount": problem.discount,
                    "bias": round(bias, settings["digits"]),
                    "downhill": mean @ problem.gradient < -1e-12,
                }
            )
    return pd.DataFrame(rows)


def summary(table: pd.DataFrame) -> dict[str, float]:
    """Count the mistakes that some problem detects, misses, or turns into a descent direction."""
    by_mistake = table.groupby("mistake")
    return {
        "mistakes": len(by_mistake),
        "exposed": (by_mistake.bias.max() > 0).sum(),
        "hidden_somewhere": (by_mistake.bias.min() == 0).sum(),
        "downhill_somewhere": by_mistake.downhill.any().sum(),
    }
