"""Small inventory problems in exact arithmetic, computed directly from the lecture's definitions.

Demands are integers, so every function here is linear between integer stocks. Periods count from
0. Nothing assumes convexity or a basestock form, and nothing is shared with the solver.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from math import ceil, floor

type Number = Fraction | int
HALF = Fraction(1, 2)


def compute_mean(values: Iterable[Number]) -> Fraction:
    numbers = list(values)
    return Fraction(sum(numbers), len(numbers))


class ExactProblem:
    """A problem whose demand in period t is uniform on `demands[t]`. `text` describes it."""

    def __init__(self, demands: list[list[int]], c: int, h: int, b: int, text: str = "") -> None:
        self.demands, self.c, self.h, self.b, self.text = demands, c, h, b, text
        self.periods = range(len(demands))
        self.max_demand = sum(map(max, demands))  # stock above this is never sold
        self.stocks = range(-2, self.max_demand + 2)
        self.midpoints = [x + HALF for x in self.stocks]  # where V and f are differentiable
        self.test_stocks: list[Number] = [*self.stocks, *self.midpoints]
        self.V = cache(self._compute_value)
        self.f = cache(lambda t, y: c * y + self._compute_cost_to_go(t, y))

    def compute_period_cost(self, y: Number, demand: int) -> Number:
        return self.h * max(y - demand, 0) + self.b * max(demand - y, 0)

    def compute_marginal_cost(self, y: Number, demand: int) -> int:
        """Return h 1{D < y} − b 1{D ≥ y}."""
        return self.h if demand < y else -self.b

    def minimise_f(self, t: int, x: Number) -> Fraction:
        """Return the minimum of fₜ(y) over y ≥ `x`."""
        return min(self.f(t, y) for y in self._list_levels(x))

    def _list_levels(self, x: Number) -> list[Number]:
        """Return stocks y ≥ `x` that include an optimal one."""
        return [x, *range(ceil(x), self.max_demand + 1)]

    def _compute_cost_to_go(self, t: int, y: Number) -> Fraction:
        costs = (self.compute_period_cost(y, d) + self.V(t + 1, y - d) for d in self.demands[t])
        return compute_mean(costs)

    def _compute_value(self, t: int, x: Number) -> Number:
        """Return V*ₜ(x), by the first form of the Bellman equation."""
        if t not in self.periods:
            return 0
        return min(self.c * (y - x) + self._compute_cost_to_go(t, y) for y in self._list_levels(x))

    def df(self, t: int, y: Number) -> Number:
        """Return f′ₜ(y), which is the right derivative at an integer `y`."""
        return self.f(t, floor(y) + 1) - self.f(t, floor(y))

    def dV(self, t: int, x: Number) -> Number:
        return self.V(t, floor(x) + 1) - self.V(t, floor(x))

    @property
    def optimal_levels(self) -> list[int]:
        """The smallest minimiser of each fₜ."""
        return [min((self.f(t, y), y) for y in self.stocks)[1] for t in self.periods]

    def list_demand_paths(self, t: int = 0) -> list[tuple[int, ...]]:
        """Return the equally likely sequences of demand from period t on."""
        return list(product(*self.demands[t:]))

    def compute_total_cost(self, levels: Sequence[Number], x: Number = 0) -> Fraction:
        """Return the expected total cost of ordering up to `levels`, from stock `x`."""

        def compute_path_cost(path: Sequence[int], x: Number) -> Number:
            total: Number = 0
            for level, demand in zip(levels, path, strict=True):
                y = max(x, level)
                total += self.c * (y - x) + self.compute_period_cost(y, demand)
                x = y - demand
            return total

        return compute_mean(compute_path_cost(path, x) for path in self.list_demand_paths())

    def xi(self, x: Number, levels: Sequence[Number], path: Sequence[int]) -> int:
        """Return the corrected ξ, where `levels` and `path` cover the remaining periods."""
        if not path:
            return 0
        if x < levels[0]:
            return -self.c
        return self.compute_marginal_cost(x, path[0]) + self.xi(x - path[0], levels[1:], path[1:])

    def printed_xi(self, x: Number, levels: Sequence[Number], path: Sequence[int]) -> int:
        """Return ξ as printed, whose shortage indicator and lower branch use the level."""
        if not path:
            return 0
        y, demand = max(x, levels[0]), path[0]
        marginal_cost = self.h * (demand < y) - self.b * (demand >= levels[0])
        return marginal_cost + self.printed_xi(y - demand, levels[1:], path[1:])


# One period with a demand of exactly 1: the smallest problem that exposes the errata.
UNIT_DEMAND = ExactProblem([[1]], 1, 1, 3, text="one period, $D = 1$, $c = h = 1$ and $b = 3$")

# Demand falls, so stock is carried over and the later periods matter.
FALLING = ExactProblem([[0, 3, 6], [0, 1, 2], [0, 1]], c=1, h=1, b=5)
FALLING.text = (
    r"three periods with demands uniform on $\{0, 3, 6\}$, $\{0, 1, 2\}$ and $\{0, 1\}$, "
    "$c = h = 1$ and $b = 5$"
)
