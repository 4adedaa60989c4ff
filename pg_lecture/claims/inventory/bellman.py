from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.inventory._exact import FALLING
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_both_forms() -> Finding:
    errors = [
        abs(FALLING.V(t, x) - (FALLING.minimise_f(t, x) - FALLING.c * x))
        for t in FALLING.periods
        for x in FALLING.test_stocks
    ]
    detail = f"With {FALLING.text}, the two forms differ by {max(errors)} at {len(errors)} states."
    values = {"largest_gap": float(max(errors)), "optimal_cost": float(FALLING.V(0, 0))}
    return Finding(max(errors) == 0, Evidence.EXACT, detail, values)


CLAIM = Claim(
    id="inventory.bellman",
    title="The Bellman equation in terms of one function of the stock after ordering",
    place="Jiang, section 12.3",
    order=10,
    printed=(
        r"$V_t^*(x) = \min_{y \ge x} c(y - x) + \mathbf{E}[h(y - D)^+ + b(D - y)^+ "
        r"+ V_{t+1}^*(y - D)] = \min_{y \ge x} f_t(y) - cx$."
    ),
    assumptions=[
        "Demands are independent across periods, with finitely many values.",
        "The minimum is over a finite set of levels.",
    ],
    expected=Verdict.HOLDS,
    as_printed=[derivation("inventory_bellman")],
    cross_checks=[check_both_forms],
    figures=["inventory_value"],
)
