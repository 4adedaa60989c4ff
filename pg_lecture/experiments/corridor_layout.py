"""The corridor's transitions and a stochastic policy, for its two diagrams."""

from pandas import DataFrame

from pg_lecture import corridor
from pg_lecture.experiments import Setting, Settings
from pg_lecture.mdp.evaluation import evaluate

SETTINGS = {
    "p2": Setting(
        0.58, "Probability of a₂ in the diagram of the stochastic policy", within=(0.01, 0.99)
    ),
}


def run(settings: Settings, seed: int) -> DataFrame:
    model, policy = corridor.model(), corridor.policy(settings["p2"])
    evaluation = evaluate(model, policy)
    return DataFrame(
        {
            "state": state,
            "action": action,
            "next_state": corridor.NEXT_STATE[state, action],
            "reward": model.rewards[state, action],
            "probability": policy[state, action],
            "value": evaluation.values[state],
            "visits": evaluation.visits[state],
        }
        for state in range(corridor.GOAL)
        for action in range(model.n_actions)
    )


def summary(table: DataFrame) -> dict[str, float]:
    start = table.set_index(["state", "action"]).loc[corridor.START, 1]
    return {"p2": float(start["probability"]), "expected_return": float(start["value"])}
