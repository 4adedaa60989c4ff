"""Invalid input raises a ValueError that names its cause."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pg_lecture.inventory import Problem, cost, learn, solve

VALID = {"demands": [stats.norm(10, 2)] * 2, "order_cost": 1, "holding_cost": 1, "backlog_cost": 4}


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"demands": []}, "from 1 to"),
        ({"demands": [1] * 20_001}, "20,000 periods"),
        ({"demands": stats.norm()}, "one entry per period"),
        ({"demands": pd.DataFrame(np.ones((2, 2)))}, "one entry per period"),
        ({"demands": [1, []]}, r"demands\[1\].*not empty"),
        ({"demands": [[1, np.nan]]}, "NaN"),
        ({"demands": [[[1, 2]]]}, "flat"),
        ({"demands": ["many"]}, "numbers"),
        ({"demands": [stats.norm(1, 0)]}, "invalid parameters"),
        ({"demands": [stats.poisson(-1)]}, "invalid parameters"),
        ({"demands": [stats.gamma]}, "with its parameters"),
        ({"demands": [stats.norm([1, 2])]}, "one per period"),
        ({"demands": [stats.pareto(1)]}, "no finite mean"),
        ({"demands": [stats.cauchy()]}, "no finite mean"),
        ({"demands": [stats.zipf(2)]}, "no finite mean"),
        ({"demands": [stats.invweibull(0.8)]}, "no finite mean"),  # SciPy gives a negative one
        ({"demands": [stats.invweibull(0.4)]}, "no finite mean"),  # and here a positive one
        ({"demands": [stats.levy_l()]}, "no finite mean"),
        ({"demands": [stats.yulesimon(0.9)]}, "no finite mean"),
        ({"demands": [np.ma.masked_all(3)]}, "all masked"),
        ({"demands": np.ma.masked_equal([5, 9999], 9999)}, r"demands\[1\].*masked"),
        ({"order_cost": np.ma.masked_equal([1, 9999], 9999)}, "order_cost has masked"),
        ({"order_cost": [1, 2, 3]}, "one per period"),
        ({"holding_cost": -1}, "negative"),
        ({"backlog_cost": np.inf}, "finite"),
        ({"discount": 1.1}, "discount"),
        ({"initial_stock": np.nan}, "initial_stock"),
        ({"terminal_backlog_cost": -1}, "terminal_backlog_cost"),
        ({"terminal_holding_cost": -9}, "salvage"),
        ({"repeating": "yes"}, "True or False"),
        ({"repeating": True, "terminal_holding_cost": 1}, "no last period"),
        ({"repeating": True, "demands": [0]}, "positive mean"),
        ({"repeating": True, "demands": [stats.norm(0, 3)]}, "positive mean"),
    ],
)
def test_problem_invalid_argument_raises(overrides, cause):
    with pytest.raises(ValueError, match=cause):
        Problem(**VALID | overrides)


@pytest.mark.parametrize("method", [solve, learn])
@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"terminal_holding_cost": -3}, "unbounded: each unit bought in period 2"),
        ({"backlog_cost": 1e13}, "exceeds the limit"),
        ({"order_cost": 0, "holding_cost": 0}, "no optimal level"),
        ({"holding_cost": 0, "repeating": True}, "no optimal level"),
    ],
)
def test_solve_and_learn_without_optimum_raise(method, overrides, cause):
    with pytest.raises(ValueError, match=cause):
        method(Problem(**VALID | overrides))


@pytest.mark.parametrize(
    "levels",
    [[1], [1, np.nan], [1, np.inf], ["a", "b"], 5, [[1, 2]], np.ma.masked_equal([1, 9], 9)],
)
def test_cost_invalid_levels_raises(levels):
    with pytest.raises(ValueError, match="levels"):
        cost(Problem(**VALID), levels)


@pytest.mark.parametrize(
    "overrides",
    [
        {"iterations": 0},
        {"iterations": 1.5},
        {"iterations": 10**12},
        {"seed": -1},
        {"gradient": ""},
    ],
)
def test_learn_invalid_argument_raises(overrides):
    with pytest.raises(ValueError, match=next(iter(overrides))):
        learn(Problem(**VALID), **overrides)
