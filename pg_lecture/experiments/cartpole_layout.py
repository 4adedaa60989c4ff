"""CartPole's limits and one state, for its diagram."""

from math import radians

from pandas import DataFrame

from pg_lecture.control.cartpole import ANGLE_LIMIT, POSITION_LIMIT, CartPole
from pg_lecture.experiments import Setting, Settings

SETTINGS = {
    "angle": Setting(8.0, "The pole's angle in the diagram, in degrees", within=(-12, 12)),
}

POSITION = 1.0  # of the cart in the diagram, in metres


def run(settings: Settings, seed: int) -> DataFrame:
    state = {"position": POSITION, "angle": radians(settings["angle"])}
    limits = {"position_limit": POSITION_LIMIT, "angle_limit": ANGLE_LIMIT}
    return DataFrame([state | limits | {"horizon": CartPole().horizon}])


def summary(table: DataFrame) -> dict[str, float]:
    task = table.iloc[0]
    return {
        "position_limit": task.position_limit,
        "angle_limit_degrees": task.angle_limit / radians(1),
        "horizon": task.horizon,
    }
