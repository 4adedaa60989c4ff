from fractions import Fraction

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.inventory._exact import Number
from pg_lecture.claims.inventory._uniform import integrate_uniform
from pg_lecture.evidence import Evidence, Finding

H, B = 1, 3


def compute_total_cost(first: Number, second: Number) -> Fraction:
    """Return the cost of levels `first` ≥ 0 and `second`, for D ~ U(0, 1), c = 0 and no stock."""

    def compute_period_cost(y: Number) -> Fraction:
        return integrate_uniform(lambda d: (H if d < y else -B) * (y - d), 1, [y])

    breakpoints = [first - second, first - 1, first]
    later = integrate_uniform(lambda d: compute_period_cost(max(first - d, second)), 1, breakpoints)
    return compute_period_cost(first) + later


def check_midpoint_convexity() -> Finding:
    low, middle, high = (compute_total_cost(1, Fraction(k, 4)) for k in (-3, 0, 3))
    detail = (
        "With two periods of demand uniform on $(0, 1)$, $c = 0$, $h = 1$, $b = 3$ and no stock, "
        f"the levels $(1, -3/4)$, $(1, 0)$ and $(1, 3/4)$ cost {low}, {middle} and {high}. The "
        f"middle one exceeds the mean of the others by {middle - (low + high) / 2}."
    )
    values = {"cost_low": float(low), "cost_middle": float(middle), "cost_high": float(high)}
    return Finding(2 * middle > low + high, Evidence.EXACT, detail, values)


CLAIM = Claim(
    id="inventory.nonconvex-search",
    title="The total cost need not be convex in the levels",
    place="Jiang, section 12.3, after Theorem 12.4",
    order=50,
    printed=r"The expected total cost is not necessarily convex in $(r_1, \dots, r_T)$.",
    expected=Verdict.HOLDS,
    as_printed=[check_midpoint_convexity],
    figures=["inventory_landscape"],
)
