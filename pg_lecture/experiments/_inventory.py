"""Settings and helpers shared by the inventory experiments."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pg_lecture.experiments import Setting, Settings
from pg_lecture.inventory.problem import Problem
from pg_lecture.validation import Floats, Integers

SETTINGS = {
    "order_cost": Setting(1.0, "Cost c of ordering a unit", within=(0, 1000)),
    "holding_cost": Setting(0.25, "Cost h of a unit left over in a period", within=(0.001, 1000)),
    "backlog_cost": Setting(
        4.0, "Cost b of a unit missing in a period; it must exceed c", within=(0.001, 10_000)
    ),
    "discount": Setting(1.0, "Discount γ of the next period's cost", within=(0, 1)),
    "demand_shape": Setting(
        4.0, "Shape k of the gamma demand, whose standard deviation is mean/√k", within=(1, 100)
    ),
}
COST_NAMES = ("order_cost", "holding_cost", "backlog_cost", "discount")


def get_costs(settings: Settings) -> dict[str, Any]:
    """Return the arguments c, h, b and γ of a `Problem` whose optimal levels are all finite."""
    c, b = settings["order_cost"], settings["backlog_cost"]
    if b <= c:
        raise ValueError(
            f"backlog_cost ({b:g}) must exceed order_cost ({c:g}). Otherwise ordering in the "
            "last period is never optimal, so that period has no finite order-up-to level."
        )
    return {name: settings[name] for name in COST_NAMES}


def build_problem(means: Iterable[float], settings: Settings, **cost_overrides: Any) -> Problem:
    """Return a problem with the costs in `settings`, and a gamma demand for each of `means`."""
    shape = settings["demand_shape"]
    demands = [stats.gamma(shape, scale=mean / shape) for mean in means]
    return Problem(demands, **get_costs(settings) | cost_overrides)


def tabulate_periods(iterations: Integers, **columns: Floats | str | float) -> pd.DataFrame:
    """Return one row per iteration and period. `columns` broadcast to (iterations, periods)."""
    shape = np.broadcast_shapes(*map(np.shape, columns.values()))
    arrays = {"iteration": iterations[:, None], "period": np.arange(1, shape[1] + 1)} | columns
    return pd.DataFrame({name: np.broadcast_to(arrays[name], shape).ravel() for name in arrays})


def subsample_indices(count: int, max_count: int) -> Integers:
    """Return at most `max_count` evenly spaced indices from 1 to `count - 1`."""
    return np.unique(np.linspace(1, count - 1, max_count).round().astype(np.int64))
