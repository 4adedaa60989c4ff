from fractions import Fraction

from pg_lecture.claims.claim import Claim, Verdict, summarise_cases
from pg_lecture.claims.inventory._exact import FALLING, UNIT_DEMAND, Number, compute_mean
from pg_lecture.claims.inventory._uniform import integrate_uniform
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding

C, H, B = 1, 1, 3
SECOND_LEVEL = Fraction(2 * (B - C), H + B)  # the newsvendor level for demand uniform on (0, 2)


def check_printed_indicator() -> Finding:
    problem, x = UNIT_DEMAND, Fraction(3, 2)
    printed, slope = problem.printed_xi(x, problem.optimal_levels, path=[1]), problem.dV(0, x)
    detail = (
        rf"With {problem.text}, at $x = 3/2$ and the optimal level the printed $\xi$ is "
        f"${printed}$: it counts a shortage that does not occur. The slope of $V$ is {slope}."
    )
    values = {"printed_xi": float(printed), "true_slope": float(slope)}
    return Finding(printed == slope, Evidence.EXACT, detail, values)


def solve_first_level(printed: bool) -> Fraction:
    """Return the root of E s₁, for demands U(0, 10) and U(0, 2) and an optimal second level."""

    def average_xi(x: Number) -> Number:
        y = max(Fraction(x), SECOND_LEVEL)
        threshold: Number = SECOND_LEVEL if printed else y
        return integrate_uniform(lambda d: H * (d < y) - B * (d >= threshold), 2, [y, threshold])

    def average_s(r: int) -> Fraction:
        kinks: list[Number] = [r, r - SECOND_LEVEL, r - 2]
        return C + integrate_uniform(lambda d: (H if d < r else -B) + average_xi(r - d), 10, kinks)

    low, high = average_s(2), average_s(10)
    return 2 - 8 * low / (high - low)  # E s₁ is linear from 2 to 10


def check_printed_fixed_point() -> Finding:
    printed, optimal = solve_first_level(printed=True), solve_first_level(printed=False)
    detail = (
        "With demands uniform on $(0, 10)$ and $(0, 2)$, $c = h = 1$ and $b = 3$, and $r^*$ read "
        f"as the current iterate, the mean step vanishes at $r_1 = {printed}$. The optimum is "
        f"{optimal}."
    )
    values = {"printed_level": float(printed), "optimal_level": float(optimal)}
    return Finding(printed == optimal, Evidence.EXACT, detail, values)


def check_corrected_recursion() -> Finding:
    problem, levels = FALLING, FALLING.optimal_levels
    outcomes = (
        problem.df(t, x) - problem.c
        == compute_mean(
            problem.compute_marginal_cost(x, d) + problem.xi(x - d, levels[t + 1 :], rest)
            for d, *rest in problem.list_demand_paths(t)
        )
        for t in problem.periods
        for x in problem.midpoints
    )
    return summarise_cases(
        f"With {problem.text}, and optimal later levels, the mean of the corrected $s_t$ over "
        "every path is the slope of a linear piece of $f_t$ in",
        outcomes,
    )


CLAIM = Claim(
    id="inventory.recursion",
    title="The sampled recursion for the gradient",
    place="Jiang, section 12.3, the recursion for ξ and s",
    order=100,
    printed=(
        r"$\xi_t(x) = h \mathbf{1}_{\{D < x\}} - b \mathbf{1}_{\{D \ge r_t^*\}} "
        r"+ \xi_{t+1}(x - D)$ if $x \ge r_t^*$, and the same with $r_t^*$ for $x$ otherwise, "
        r"samples $\nabla V_t^*(x)$. "
        r"Then $s_t(x) = c + h \mathbf{1}_{\{D < r_t^*\}} - b \mathbf{1}_{\{D \ge r_t^*\}} "
        r"+ \xi_{t+1}(x - D)$ approximates $\nabla f_t(x, D)$."
    ),
    assumptions=["Demand takes finitely many values."],
    amendment=(
        r"The indicators compare demand with the stock, and the branches with the current level. "
        r"With $\xi_{T+1} = 0$, $\xi_t(x) = h \mathbf{1}_{\{D < x\}} - b \mathbf{1}_{\{D \ge x\}} "
        r"+ \xi_{t+1}(x - D)$ if $x \ge r_t^n$, and $-c$ otherwise. Then $s_t(x) = c "
        r"+ h \mathbf{1}_{\{D < x\}} - b \mathbf{1}_{\{D \ge x\}} + \xi_{t+1}(x - D)$ is unbiased "
        r"once the later levels are optimal."
    ),
    expected=Verdict.ERRATUM,
    as_printed=[check_printed_indicator, check_printed_fixed_point],
    corrected=[derivation("inventory_recursion")],
    cross_checks=[check_corrected_recursion],
    figures=["inventory_printed"],
)
