"""The convex fₜ, the value function Vₜ and the order-up-to rule, in the first four periods."""

import numpy as np
import pandas as pd

from pg_lecture.experiments import Setting, Settings
from pg_lecture.experiments._inventory import COST_NAMES, build_problem, get_costs
from pg_lecture.inventory.costing import cost
from pg_lecture.inventory.problem import Problem
from pg_lecture.inventory.recursion import solve

SHARED = ["inventory", "demand"]
SETTINGS = {
    "points": Setting(50, "Stocks at which each function is computed", within=(10, 1000), quick=10),
}

MAX_PERIODS = 4


def run(settings: Settings, seed: int) -> pd.DataFrame:
    cost_args, c = get_costs(settings), settings["order_cost"]
    problem = build_problem(settings["means"], settings)
    optimum = solve(problem)
    grid = np.linspace(-0.1, 1.5, settings["points"]) * optimum.levels[:MAX_PERIODS].max()
    tables = []
    for t, level in enumerate(optimum.levels[:MAX_PERIODS]):
        levels = np.append(-np.inf, optimum.levels[t + 1 :])  # no order in period t
        stocks = np.union1d(grid, [0, level])
        tails = (Problem(problem.demands[t:], **cost_args, initial_stock=y) for y in stocks)
        f = c * stocks + [cost(tail, levels) for tail in tails]
        suffix_min = np.minimum.accumulate(f[::-1])[::-1]
        columns = {"stock": stocks, "f": f, "value": suffix_min - c * stocks}
        after = np.maximum(stocks, level)
        tables.append(pd.DataFrame({"period": t + 1, "level": level, **columns, "after": after}))
    return pd.concat(tables, ignore_index=True).assign(**cost_args, periods=problem.periods)


def summary(table: pd.DataFrame) -> dict[str, float]:
    first = table[(table.period == 1) & (table.stock == 0)]
    levels = table.groupby("period")["level"].first()
    return {
        "optimal_cost": float(first.value.iloc[0]),
        **{f"level_{period}": float(levels[period]) for period in (1, 2)},
        **{name: float(table[name].iloc[0]) for name in (*COST_NAMES, "periods")},
    }
