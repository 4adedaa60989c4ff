from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.inventory._exact import FALLING
from pg_lecture.evidence import Evidence, Finding


def check_both_cases() -> Finding:
    errors = [
        abs(FALLING.V(t, x) - (FALLING.f(t, x if x >= level else level) - FALLING.c * x))
        for t, level in enumerate(FALLING.optimal_levels)
        for x in FALLING.test_stocks
    ]
    detail = (
        f"With {FALLING.text}, the two cases differ from the minimum over all orders by "
        f"{max(errors)} at {len(errors)} states."
    )
    return Finding(max(errors) == 0, Evidence.EXACT, detail, {"largest_gap": float(max(errors))})


CLAIM = Claim(
    id="inventory.value-cases",
    title="The value function is linear below the level",
    place="Jiang, section 12.3, the value function by cases",
    order=70,
    printed=r"$V_{t+1}^*(x) = f_t(x) - cx$ if $x \ge r_t^*$, and $f_t(r_t^*) - cx$ if $x < r_t^*$.",
    assumptions=["The index on the left is $t$, as in the Bellman equation."],
    expected=Verdict.HOLDS,
    as_printed=[check_both_cases],
    figures=["inventory_value"],
)
