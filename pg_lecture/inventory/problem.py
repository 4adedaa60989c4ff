"""The inventory problem of section 12.3.

In period t the stock x is raised to y ≥ x at a cost c(y − x). Then the demand D arrives, what is
left costs h(y − D)⁺, what is missing costs b(D − y)⁺, and y − D is the next period's stock.
"""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.inventory._numerics.demand import (
    MAX_MAGNITUDE,
    Demand,
    make_discrete_demand,
    tabulate_distribution,
)
from pg_lecture.validation import Floats, validate_array, validate_float, validate_integer

MAX_PERIODS = 20_000
MAX_OBSERVATIONS = 10**8  # in one period


class Problem:
    """T periods of independent demand, and their costs.

    Orders arrive at once, and demand that is not met waits as a backlog. Each of c, h and b is
    one number or one per period, shape (T,), and is not negative.

    Args:
        demands: One entry per period: a SciPy distribution of either style (`norm(5, 1)`,
            `Normal(mu=5, sigma=1)`, or a subclass), a number, or a flat array of equally likely
            observations, of which masked ones are left out. A flat list of numbers is that many
            periods of constant demand. Demand may be negative.
        order_cost: c, per unit ordered.
        holding_cost: h, per unit left at the end of a period.
        backlog_cost: b, per unit missing at the end of a period.
        discount: γ, the weight of the next period, in [0, 1].
        terminal_holding_cost: Per unit left after the last period, discounted as a further
            period. A negative one is a salvage value.
        terminal_backlog_cost: The same, per unit missing.
        initial_stock: In units of demand; negative for a backlog. Levels do not depend on it.
        repeating: Whether the periods are a season that repeats forever. Costs are then the
            long-run average per period, or the discounted total if `discount` is below 1.

    Attributes:
        periods: T. The arguments are attributes too, with c, h and b as arrays of shape (T,).

    Raises:
        ValueError: when an argument is invalid, a demand has no finite mean, the salvage value
            makes the cost non-convex, or a repeating season has terminal costs or no positive mean
            demand.

    Examples:
        >>> from scipy import stats
        >>> from pg_lecture import inventory
        >>> demands = [stats.poisson(20), [3.5, 7.25, 4.0], 12]
        >>> inventory.Problem(demands, order_cost=[1, 3, 3], holding_cost=0.5, backlog_cost=6)
        <Problem: 3 periods>
    """

    def __init__(
        self,
        demands: Iterable[object],
        order_cost: ArrayLike,
        holding_cost: ArrayLike,
        backlog_cost: ArrayLike,
        discount: float = 1,
        terminal_holding_cost: float = 0,
        terminal_backlog_cost: float = 0,
        initial_stock: float = 0,
        repeating: bool = False,
    ) -> None:
        self.demands = _parse_demands(demands)
        self.periods = len(self.demands)
        self.order_cost = _validate_costs("order_cost", order_cost, self.periods)
        self.holding_cost = _validate_costs("holding_cost", holding_cost, self.periods)
        self.backlog_cost = _validate_costs("backlog_cost", backlog_cost, self.periods)
        self.discount = validate_float("discount", discount, minimum=0, maximum=1)
        self.terminal_holding_cost = _validate_range("terminal_holding_cost", terminal_holding_cost)
        self.terminal_backlog_cost = _validate_range(
            "terminal_backlog_cost", terminal_backlog_cost, 0
        )
        self.initial_stock = _validate_range("initial_stock", initial_stock)
        if not isinstance(repeating, bool | np.bool_):
            raise ValueError(f"repeating must be True or False, not {repeating!r}")
        self.repeating = bool(repeating)
        if np.add(*self.end_costs())[-1] < 0:
            raise ValueError(
                "the salvage value (−terminal_holding_cost) exceeds the last period's holding and "
                "backlog costs together, so the cost is unbounded or not convex"
            )
        if repeating and (terminal_holding_cost or terminal_backlog_cost):
            raise ValueError("terminal costs must be 0, as a repeating season has no last period")
        if repeating and sum(demand.mean - 1e-9 * demand.spread for demand in self.demands) <= 0:
            raise ValueError(
                "a repeating season needs a positive mean demand, or the stock diverges"
            )

    def __repr__(self) -> str:
        return f"<Problem: {self.periods} periods{', repeating' if self.repeating else ''}>"

    def end_costs(self) -> tuple[Floats, Floats]:
        """Return the end-of-period costs, with the discounted terminal costs added to the last.

        Returns:
            h and b, each of shape (T,).

        Examples:
            >>> Problem([5, 3], 1, 1, 4, terminal_backlog_cost=2).end_costs()
            (array([1., 1.]), array([4., 6.]))
        """
        holding, backlog = self.holding_cost.copy(), self.backlog_cost.copy()
        holding[-1] += self.discount * self.terminal_holding_cost
        backlog[-1] += self.discount * self.terminal_backlog_cost
        return holding, backlog


def validate_levels(levels: ArrayLike, periods: int) -> Floats:
    """Return one level per period: a finite number, or −∞ to order nothing."""
    _check_unmasked("levels", levels)
    try:
        never_orders = np.isneginf(np.asarray(levels, float))
    except (TypeError, ValueError) as error:
        raise ValueError(f"levels must be an array of numbers: {error}") from None
    finite = validate_array("levels", np.where(never_orders, 0, levels), (periods,))
    _validate_range("the largest level", float(np.abs(finite).max()))
    return np.where(never_orders, -np.inf, finite)


def format_levels(levels: Floats) -> str:
    """Return `levels` as comma-separated text, with −∞ as "never order"."""
    labels = ["never order" if level == -np.inf else f"{level:.8g}" for level in levels]
    return ", ".join(labels if len(labels) <= 24 else [*labels[:12], "...", *labels[-3:]])


def _parse_demands(demands: Iterable[object]) -> tuple[Demand, ...]:
    # A mapping or a data frame would yield its keys.
    is_keyed = isinstance(demands, Mapping) or hasattr(demands, "columns")
    if not np.iterable(demands) or isinstance(demands, str | bytes) or is_keyed:
        raise ValueError("demands must be a list with one entry per period")
    entries = list(islice(demands, MAX_PERIODS + 1))
    if not 1 <= len(entries) <= MAX_PERIODS:
        raise ValueError(f"demands must hold from 1 to {MAX_PERIODS:,} periods")
    parsed: dict[int, Demand] = {}  # periods that share an object share its table
    for period, entry in enumerate(entries):
        if id(entry) not in parsed:
            parsed[id(entry)] = _parse_demand(f"demands[{period}]", entry)
    return tuple(parsed[id(entry)] for entry in entries)


def _parse_demand(name: str, entry: Any) -> Demand:
    """Convert one entry of `demands`, or raise a ValueError that names it by `name`."""
    if isinstance(entry, Demand):
        return entry
    if hasattr(entry, "cdf"):
        return tabulate_distribution(name, entry)
    if np.ma.isMaskedArray(entry) and entry.ndim <= 1:
        entry = entry.compressed()
    values = np.atleast_1d(validate_array(name, entry))
    if values.ndim != 1 or values.size == 0:
        raise ValueError(
            f"{name} must be a flat array of observations, and not empty or all masked"
        )
    validate_integer(f"the length of {name}", values.size, maximum=MAX_OBSERVATIONS)
    validate_float(f"the size of {name}", float(np.abs(values).max()), maximum=MAX_MAGNITUDE)
    values, counts = np.unique(values, return_counts=True)
    return make_discrete_demand(values, counts.astype(float))


def _check_unmasked(name: str, values: ArrayLike) -> None:
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries, but every period needs a number")


def _validate_costs(name: str, values: ArrayLike, periods: int) -> Floats:
    _check_unmasked(name, values)
    costs = validate_array(name, values)
    if costs.shape not in ((), (periods,)):
        raise ValueError(
            f"{name} must be a number or one per period ({periods}), not {costs.shape}"
        )
    if costs.min() < 0:
        raise ValueError(f"{name} must not be negative, or the cost may be unbounded")
    _validate_range(name, float(costs.max()))
    return np.broadcast_to(costs, periods)


def _validate_range(name: str, value: object, minimum: float = -MAX_MAGNITUDE) -> float:
    return validate_float(name, value, minimum=minimum, maximum=MAX_MAGNITUDE)
