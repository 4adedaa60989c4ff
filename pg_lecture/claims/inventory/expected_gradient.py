from pg_lecture.claims.claim import Claim, Verdict, summarise_cases
from pg_lecture.claims.inventory._exact import FALLING, HALF, UNIT_DEMAND, compute_mean
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_printed_formula() -> Finding:
    problem, r = UNIT_DEMAND, HALF
    p_covered = compute_mean(r >= d for d in problem.demands[0])
    printed, slope = problem.c + problem.h * p_covered - problem.b * p_covered, problem.df(0, r)
    detail = f"With {problem.text}, at $r = 1/2$ the formula gives {printed}. The slope is {slope}."
    values = {"printed_slope": float(printed), "true_slope": float(slope)}
    return Finding(printed == slope, Evidence.EXACT, detail, values)


def check_corrected_formula() -> Finding:
    outcomes = (
        FALLING.df(t, x)
        == FALLING.c
        + FALLING.h * compute_mean(d < x for d in demands)
        - FALLING.b * compute_mean(d >= x for d in demands)
        + compute_mean(FALLING.dV(t + 1, x - d) for d in demands)
        for t, demands in enumerate(FALLING.demands)
        for x in FALLING.midpoints
    )
    return summarise_cases(
        f"With {FALLING.text}, the corrected form is the slope of a linear piece of $f_t$ in",
        outcomes,
    )


CLAIM = Claim(
    id="inventory.expected-gradient",
    title="The derivative of a period's cost",
    place="Jiang, section 12.3, the expected gradient",
    order=80,
    printed=(
        r"$\nabla f_t(x) = c + h \mathbf{P}(r \ge D) - b \mathbf{P}(r \ge D) "
        r"+ \mathbf{E} \nabla V_{t+1}^*(r - D)$."
    ),
    assumptions=[
        "$r$ and $x$ are the same point, at which $f_t$ is differentiable.",
        "Demand takes finitely many values, or has a density on a bounded interval.",
    ],
    amendment=(
        r"The backlog cost goes with the opposite event: $\nabla f_t(x) = c + h \mathbf{P}(D < x) "
        r"- b \mathbf{P}(D \ge x) + \mathbf{E} \nabla V_{t+1}^*(x - D)$."
    ),
    expected=Verdict.ERRATUM,
    as_printed=[check_printed_formula],
    corrected=[derivation("inventory_derivatives")],
    cross_checks=[check_corrected_formula],
    figures=["inventory_value"],
)
