from sympy import Rational

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.dpi._exact import ExactMDP
from pg_lecture.evidence import Evidence, Finding

# Leaving s₀ lowers the cost only if the policy also changes in s₁, which a greedy step misses.
DETOUR = ExactMDP([(0, 1), (1, 1)], [(1, 1), (2, 0)], initial=[Rational(9, 10), Rational(1, 10)])
START, RADIUS = (0, 0), Rational(1, 2)


def check_one_step_gains() -> Finding:
    initial_cost = DETOUR.compute_cost(START)
    searched = DETOUR.imitate_expert(START, DETOUR.search_expert(START, RADIUS), RADIUS)
    unsearched = DETOUR.imitate_expert(START, START, RADIUS)
    greedy = DETOUR.imitate_expert(START, START, 1)
    mixture = tuple(p + RADIUS * (q - p) for p, q in zip(START, greedy, strict=True))
    policies = searched, unsearched, mixture
    dpi, region, conservative = (initial_cost - DETOUR.compute_cost(policy) for policy in policies)
    return Finding(
        bool(dpi > max(region, conservative)),
        Evidence.EXACT,
        r"In $s_0$ both actions cost 1, and the second moves to $s_1$, which absorbs with costs 2 "
        r"and 0. With $\rho_0 = (0.9, 0.1)$, $\gamma = 0.9$, $\alpha = \beta = 1/2$ and $\pi_n$ "
        f"playing the first action, one step of DPI gains {float(dpi):.4g}. A conservative step "
        f"gains {float(conservative):.4g}, and the same trust-region step without the search "
        f"{float(region):.4g}. This shows that it can happen, not that it always does.",
        {
            "dpi_gain": float(dpi),
            "conservative_gain": float(conservative),
            "gain_without_search": float(region),
        },
    )


CLAIM = Claim(
    id="dpi.larger-step",
    title="Search and imitation can improve more per step",
    place="Jiang, section 12.4",
    order=10,
    printed="Adding model-based search and imitation to policy improvement can give a larger "
    "improvement at each step.",
    assumptions=[r"the comparison is with conservative policy iteration at the same $\beta$"],
    expected=Verdict.HOLDS,
    as_printed=[check_one_step_gains],
    figures=["dpi_one_step", "dpi_sample_efficiency"],
)
