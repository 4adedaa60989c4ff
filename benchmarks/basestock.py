"""The basestock dynamic programme against stockpyl's, on normal demand.

stockpyl works on integers. By default it drops the demand beyond four standard deviations,
which lowers a year's cost by over 0.1%, so it is given five. It is also given a narrow range of
stock, which saves it nearly half its time.
"""

import warnings
from functools import partial
from typing import Any

lazy import numpy as np
lazy from scipy import stats
lazy from stockpyl.finite_horizon import finite_horizon_dp

from benchmarks.case import Case, TimedCall
lazy from pg_lecture import inventory

MEAN, SD = 100, 20
ORDER, HOLDING, BACKLOG = 1, 1, 10


def set_up_pg_lecture(periods: int) -> TimedCall:
    demand = stats.norm(MEAN, SD)

    def solve_problem() -> Any:  # a new problem each time, so that no table is reused
        solution = inventory.solve(inventory.Problem([demand] * periods, ORDER, HOLDING, BACKLOG))
        return {"levels": solution.levels.tolist(), "cost": solution.expected_cost}

    return solve_problem


def set_up_stockpyl(periods: int) -> TimedCall:
    warnings.simplefilter("ignore")  # stockpyl warns about the narrow x_range
    settings = {"d_spread": 5, "x_range": np.arange(-55, 131)}

    def solve_problem() -> Any:
        _, levels, cost, *_ = finite_horizon_dp(
            periods, HOLDING, BACKLOG, 0, 0, ORDER, 0, MEAN, SD, **settings
        )
        return {"levels": [float(level) for level in levels[1:]], "cost": float(cost)}

    return solve_problem


def results_agree(result: Any, peer_result: Any) -> bool:
    """Compare at the peer's accuracy: levels to the nearest integer, and the cost to 0.1%."""
    levels_agree = [round(level) for level in result["levels"]] == peer_result["levels"]
    return levels_agree and abs(result["cost"] / peer_result["cost"] - 1) < 1e-3


CASES = [
    Case(
        name=f"basestock, {periods} periods",
        peer_name="stockpyl",
        setup=partial(set_up_pg_lecture, periods),
        peer_setup=partial(set_up_stockpyl, periods),
        results_agree=results_agree,
    )
    for periods in (10, 52)
]
