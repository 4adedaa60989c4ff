from itertools import product

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.inventory._exact import FALLING, compute_mean
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_unbiasedness() -> Finding:
    problem, errors = FALLING, []
    for t, r in product(problem.periods, problem.midpoints):
        demands = problem.demands[t]
        slopes = (problem.compute_marginal_cost(r, d) + problem.dV(t + 1, r - d) for d in demands)
        errors.append(problem.c + compute_mean(slopes) - problem.df(t, r))
    max_error = max(map(abs, errors))
    detail = (
        f"With {problem.text}, its mean differs from the slope of $f_t$ by {max_error} on each of "
        f"{len(errors)} linear pieces."
    )
    return Finding(max_error == 0, Evidence.EXACT, detail, {"largest_gap": float(max_error)})


CLAIM = Claim(
    id="inventory.stochastic-gradient",
    title="One demand gives an unbiased gradient",
    place="Jiang, section 12.3, the stochastic gradient",
    order=60,
    printed=(
        r"$\nabla f_t(r, D) = c + h \mathbf{1}_{\{D < r\}} - b \mathbf{1}_{\{D \ge r\}} "
        r"+ \nabla V_{t+1}^*(r - D)$ is a stochastic gradient of $f_t$."
    ),
    assumptions=[
        "$f_t$ is differentiable at $r$, as it is everywhere for continuous demand.",
        "Demand takes finitely many values, or has a density on a bounded interval.",
    ],
    expected=Verdict.HOLDS,
    as_printed=[derivation("inventory_derivatives")],
    cross_checks=[check_unbiasedness],
    figures=["inventory_rate"],
)
