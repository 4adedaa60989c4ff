import sympy as sp

from pg_lecture import corridor
from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import GRID_ASSUMPTION, LOCATION, compute_return
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding

PRINTED_P2, LAST_DIGIT_UNIT = sp.Rational(58, 100), sp.Rational(1, 100)


def find_optimal_p2() -> sp.Expr:
    """Return the only stationary point in (0, 1): the maximum, since J → −∞ at both ends."""
    p = sp.Symbol("p")
    numerator = sp.numer(sp.together(compute_return(p).diff(p)))
    (best,) = (root for root in sp.roots(numerator, p) if 0 < root < 1)
    return best


def check_exact_optimum() -> Finding:
    best = find_optimal_p2()
    value, at_printed = sp.radsimp(compute_return(best)).expand(), compute_return(PRINTED_P2)
    return Finding(
        bool(at_printed >= value),
        Evidence.EXACT,
        rf"The maximum is $J = {sp.latex(value)} \approx {float(value):.4f}$, at "
        rf"$p_2 = {sp.latex(best)} \approx {float(best):.4f}$. At 0.58 the return is "
        f"${float(at_printed):.4f}$.",
        {
            "printed_p2": float(PRINTED_P2),
            "optimal_p2": float(best),
            "optimal_return": float(value),
            "return_at_printed_p2": float(at_printed),
        },
    )


def check_rounded_optimum() -> Finding:
    error = abs(find_optimal_p2() - PRINTED_P2)
    return Finding(
        bool(error <= LAST_DIGIT_UNIT),
        Evidence.EXACT,
        f"The optimum is {float(error):.4f} from 0.58, less than one unit of the last digit.",
    )


def check_grid_search() -> Finding:
    best = max((step / 500 for step in range(501)), key=corridor.expected_return)
    return Finding(
        abs(best - float(find_optimal_p2())) < 1 / 500,
        Evidence.NUMERICAL,
        f"Numerical policy evaluation, on a grid with steps of 0.002, peaks at {best:g}.",
    )


CLAIM = Claim(
    id="corridor.optimal-probability",
    title="The best stochastic policy has p₂ near 0.58",
    place=LOCATION,
    order=60,
    printed="Among stochastic policies that ignore the state, the optimum is $p_2 = 0.58$.",
    assumptions=[GRID_ASSUMPTION, "$a_2$ is the action that moves right at the start"],
    amendment=r"The optimum is $p_2 = 2 - \sqrt{2} \approx 0.5858$, with the return "
    r"$-6 - 4\sqrt{2} \approx -11.657$.",
    expected=Verdict.APPROXIMATE,
    as_printed=[check_exact_optimum],
    rounded=[derivation("corridor_return"), check_rounded_optimum],
    cross_checks=[check_grid_search],
    figures=["corridor_return", "corridor_policy"],
)
