import math

import sympy as sp

from pg_lecture import corridor
from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import EPSILON, GRID_ASSUMPTION, LOCATION, compute_return
from pg_lecture.evidence import Evidence, Finding

PRINTED, LAST_DIGIT_UNIT = -40, 10


def compute_case_returns() -> list[sp.Rational]:
    """Return J for Case 1, which favours a₂, and for Case 2."""
    return [compute_return(1 - EPSILON / 2), compute_return(EPSILON / 2)]


def check_exact_return() -> Finding:
    first, second = compute_case_returns()
    return Finding(
        max(first, second) == PRINTED,
        Evidence.EXACT,
        rf"Case 1 has the return ${first} \approx {float(first):.2f}$, and Case 2 has "
        rf"${second} \approx {float(second):.2f}$.",
        {"printed_return": PRINTED, "better_return": float(first), "worse_return": float(second)},
    )


def check_rounded_return() -> Finding:
    error = abs(max(compute_case_returns()) - PRINTED)
    return Finding(
        bool(error <= LAST_DIGIT_UNIT),
        Evidence.EXACT,
        f"The better return is {float(error):.2f} from ${PRINTED}$, which is right to its one "
        "significant digit.",
    )


def check_numerical_returns() -> Finding:
    probabilities = [corridor.epsilon_greedy(w, float(EPSILON)) for w in ((0, 1), (1, 0))]
    return Finding(
        all(
            math.isclose(corridor.expected_return(p2), exact, rel_tol=1e-12)
            for p2, exact in zip(probabilities, compute_case_returns(), strict=True)
        ),
        Evidence.NUMERICAL,
        "Numerical policy evaluation gives both returns to 12 digits.",
    )


CLAIM = Claim(
    id="corridor.epsilon-greedy",
    title="The better ε-greedy policy earns about −40",
    place=LOCATION,
    order=40,
    printed=r"At $\epsilon = 0.1$, the best policy that $Q_w$ can express has a return of $-40$.",
    assumptions=[GRID_ASSUMPTION],
    amendment=r"The return is $-840/19 \approx -44.21$.",
    expected=Verdict.APPROXIMATE,
    as_printed=[check_exact_return],
    rounded=[check_rounded_return],
    cross_checks=[check_numerical_returns],
    figures=["corridor_return"],
)
