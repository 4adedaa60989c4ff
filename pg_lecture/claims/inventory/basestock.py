from fractions import Fraction
from itertools import product

from pg_lecture.claims.claim import Claim, Verdict, summarise_cases
from pg_lecture.claims.inventory._exact import FALLING, ExactProblem, compute_mean
from pg_lecture.evidence import Evidence, Finding


def check_all_policies() -> Finding:
    """Enumerate every policy: a first order, and a second for each possible first demand."""
    problem = ExactProblem([[0, 2, 4], [0, 1, 2]], c=1, h=1, b=4)
    first, second = problem.demands
    orders = range(problem.max_demand + 1)

    def compute_remaining_cost(y: int, observed: int, order: int) -> Fraction:
        costs = (problem.compute_period_cost(y - observed + order, d) for d in second)
        return problem.compute_period_cost(y, observed) + problem.c * order + compute_mean(costs)

    table = {key: compute_remaining_cost(*key) for key in product(orders, first, orders)}
    costs = [
        problem.c * y + compute_mean(table[y, *pair] for pair in zip(first, rule, strict=True))
        for y, *rule in product(orders, repeat=1 + len(first))
    ]
    basestock = problem.compute_total_cost(problem.optimal_levels)
    detail = (
        r"With demands uniform on $\{0, 2, 4\}$ and $\{0, 1, 2\}$, $c = h = 1$, $b = 4$ and no "
        f"stock, the best of all {len(costs):,} policies with orders of 0 to "
        f"{problem.max_demand} units costs {min(costs)}. The basestock policy costs {basestock}."
    )
    values = {"policies": len(costs), "best_cost": float(min(costs))}
    return Finding(min(costs) == basestock, Evidence.EXACT, detail, values)


def check_all_states() -> Finding:
    outcomes = (
        FALLING.f(t, max(x, level)) == FALLING.minimise_f(t, x)
        for t, level in enumerate(FALLING.optimal_levels)
        for x in FALLING.test_stocks
    )
    return summarise_cases(
        f"With {FALLING.text}, a period's best order from a given stock is "
        r"$y = \max(x, r_t^*)$ in",
        outcomes,
    )


CLAIM = Claim(
    id="inventory.basestock",
    title="A basestock policy is optimal",
    place="Jiang, Theorem 12.4",
    order=30,
    printed="It is optimal to raise a stock $x < r_t^*$ to $r_t^*$, and else to order nothing.",
    assumptions=["Each $f_t$ has a minimiser $r_t^*$, as in Proposition 12.3."],
    expected=Verdict.HOLDS,
    as_printed=[check_all_policies, check_all_states],
    figures=["inventory_value"],
)
