from itertools import product

from pg_lecture.claims.claim import Claim, Verdict, summarise_cases
from pg_lecture.claims.inventory._exact import FALLING, ExactProblem
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_cheap_backlog() -> Finding:
    problem = ExactProblem([[1]], c=2, h=1, b=1)
    below, above = problem.df(0, 0), problem.df(0, 1)  # the only kink is at 1
    detail = (
        f"With one period, $D = 1$, $c = 2$ and $h = b = 1$, $f$ has slope {below} below 1 and "
        f"{above} above it. It is convex, but falls without end as $y$ falls: ordering never pays."
    )
    return Finding(below <= 0 <= above, Evidence.EXACT, detail, {"slope_far_below": float(below)})


def check_increasing_slopes() -> Finding:
    costs = [(c, h, b) for c, h, b in product(range(4), repeat=3) if b > c and h + c > 0]
    problems = [ExactProblem(FALLING.demands, *triple) for triple in costs]
    slopes = [[p.df(t, y) for y in p.midpoints] for p in problems for t in p.periods]
    outcomes = (row == sorted(row) and row[0] < 0 < row[-1] for row in slopes)
    return summarise_cases(
        "On three periods of discrete demand, with all whole costs up to 3 that have $b > c$ and "
        "$h + c > 0$, the slope of $f_t$ rises from below 0 to above 0, so that a minimiser lies "
        "between, in",
        outcomes,
    )


CLAIM = Claim(
    id="inventory.convexity",
    title="Each period's cost is convex, with a finite minimiser",
    place="Jiang, Proposition 12.3",
    order=20,
    printed="For every $t$, $f_t(y)$ is convex and has a finite minimiser.",
    assumptions=[
        "The costs $c$, $h$ and $b$ are not negative, and demand takes finitely many values."
    ],
    amendment=(
        "Convexity always holds. A finite minimiser needs more: $b > c$ and $h + c > 0$ suffice. "
        r"If $b < c$ the last period has none, and its level is $-\infty$: it never orders."
    ),
    expected=Verdict.CONDITIONAL,
    as_printed=[check_cheap_backlog],
    with_assumption=[derivation("inventory_convexity"), check_increasing_slopes],
    figures=["inventory_value"],
)
