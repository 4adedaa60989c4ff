"""One CartPole episode of a partly trained policy, with the probability of each action taken."""

import numpy as np
from pandas import DataFrame

from pg_lecture.control.cartpole import ANGLE_LIMIT, POSITION_LIMIT, CartPole
from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._training import train_cartpole_policy
from pg_lecture.gradients.sampling import sample

SETTINGS = {
    "episodes": Setting(
        70, "Episodes of training before the trajectory is sampled", within=(1, 10_000)
    ),
}


def run(settings: Settings, seed: int) -> DataFrame:
    """Tabulate one episode. The last row is the final state, which has no action."""
    policy = train_cartpole_policy(settings["episodes"], seed)
    episode = sample(CartPole(), policy, seed=[seed, 1])
    columns = ["position", "velocity", "angle", "rate"]
    states = DataFrame([*episode.states, episode.next_states[-1]], columns=columns)
    actions, right = episode.actions, policy.probabilities(episode.states)[:, 1]
    steps = {
        "action": actions,
        "reward": episode.rewards,
        "right_probability": right,
        "probability": np.where(actions == 1, right, 1 - right),
    }
    table = states.join(DataFrame(steps))
    table = table.assign(angle_limit=ANGLE_LIMIT, position_limit=POSITION_LIMIT)
    table.insert(0, "t", np.arange(1, len(table) + 1))
    return table.round(6)


def summary(table: DataFrame) -> dict[str, float]:
    return {
        "steps": float(table.action.count()),
        "total_reward": float(table.reward.sum()),
        "log_probability": float(np.log(table.probability).sum()),
    }
