from pg_lecture.claims.claim import Claim, Verdict, summarise_cases
from pg_lecture.claims.inventory._exact import FALLING, HALF, UNIT_DEMAND, compute_mean
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_printed_formula() -> Finding:
    problem, (level,) = UNIT_DEMAND, UNIT_DEMAND.optimal_levels
    p_covered = compute_mean(level >= d for d in problem.demands[0])
    # In the last period, both branches reduce to this.
    printed = problem.c + problem.h * p_covered + problem.b * p_covered - problem.c
    below, above = problem.dV(0, level - HALF), problem.dV(0, level + HALF)
    detail = (
        f"With {problem.text}, the level is {level} and both branches give {printed}"
        f". The slope of $V$ is ${below}$ below the level and {above} above it."
    )
    slopes = {"printed_slope": printed, "slope_below": below, "slope_above": above}
    values = {name: float(slope) for name, slope in slopes.items()}
    return Finding(printed == below == above, Evidence.EXACT, detail, values)


def check_corrected_formula() -> Finding:
    outcomes = (
        FALLING.dV(t, x) == (FALLING.df(t, x) if x >= level else 0) - FALLING.c
        for t, level in enumerate(FALLING.optimal_levels)
        for x in FALLING.midpoints
    )
    return summarise_cases(
        f"With {FALLING.text}, the corrected form is the slope of a linear piece of $V_t$ in",
        outcomes,
    )


CLAIM = Claim(
    id="inventory.value-derivative",
    title="The derivative of the value function",
    place="Jiang, section 12.3, the gradient of the value function",
    order=90,
    printed=(
        r"$\nabla V_{t+1}^*(x) = c + h \mathbf{P}(r_t \ge D) + b \mathbf{P}(r_t \ge D) - c "
        r"+ \mathbf{E} \nabla V_{t+1}^*(x - D)$ if $x \ge r_t^*$, and the same with $r_t^*$ for "
        r"$x$ if $x < r_t^*$."
    ),
    assumptions=["The index on the left is $t$, and demand takes finitely many values."],
    amendment=(
        r"The backlog term takes a minus sign and the opposite event: $\nabla V_t^*(x) = "
        r"c + h \mathbf{P}(D < x) - b \mathbf{P}(D \ge x) - c "
        r"+ \mathbf{E} \nabla V_{t+1}^*(x - D)$ if $x \ge r_t^*$, which is $\nabla f_t(x) - c$. "
        r"Below the level it is $-c$."
    ),
    expected=Verdict.ERRATUM,
    as_printed=[check_printed_formula],
    corrected=[derivation("inventory_derivatives")],
    cross_checks=[check_corrected_formula],
    figures=["inventory_value"],
)
