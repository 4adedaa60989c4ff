from itertools import product

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.inventory._exact import FALLING
from pg_lecture.evidence import Evidence, Finding


def check_grid_search() -> Finding:
    grid = product(range(-1, 8), range(-1, 4), range(-1, 3))
    costs = [FALLING.compute_total_cost(levels) for levels in grid]
    min_cost, optimum = min(costs), FALLING.V(0, 0)
    at_minimisers = FALLING.compute_total_cost(FALLING.optimal_levels)
    detail = (
        f"With {FALLING.text}, the least total cost among {len(costs)} vectors of levels is "
        f"{min_cost}, and the minimisers of $f_t$ cost {at_minimisers}. The optimum over all "
        f"policies is {optimum}."
    )
    values = {"least_cost": float(min_cost), "optimal_cost": float(optimum)}
    return Finding(min_cost == at_minimisers == optimum, Evidence.EXACT, detail, values)


CLAIM = Claim(
    id="inventory.policy-search",
    title="The problem reduces to a search over levels",
    place="Jiang, section 12.3, after Theorem 12.4",
    order=40,
    printed=(
        r"It suffices to minimise the expected total cost over $(r_1, \dots, r_T)$, and the levels "
        r"to seek are the minimisers $r_t^*$ of $f_t$."
    ),
    expected=Verdict.HOLDS,
    as_printed=[check_grid_search],
    figures=["inventory_landscape"],
)
