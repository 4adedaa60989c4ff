import sympy as sp

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import EPSILON, GRID_ASSUMPTION, LOCATION, compute_return
from pg_lecture.evidence import Evidence, Finding


def check_uniform_policy() -> Finding:
    uniform, p = compute_return(sp.Rational(1, 2)), sp.Symbol("p")
    greedy = max(compute_return(EPSILON / 2), compute_return(1 - EPSILON / 2))
    limits = [sp.limit(compute_return(p), p, 0, "+"), sp.limit(compute_return(p), p, 1, "-")]
    return Finding(
        bool(uniform > greedy) and limits == [-sp.oo, -sp.oo],
        Evidence.EXACT,
        rf"Even a fair coin earns ${uniform}$, against ${float(greedy):.2f}$ for the better "
        r"$\epsilon$-greedy policy at $\epsilon = 0.1$. The return tends to $-\infty$ as the "
        "policy becomes deterministic, with either action.",
        {"fair_coin_return": float(uniform), "gain_over_epsilon_greedy": float(uniform - greedy)},
    )


CLAIM = Claim(
    id="corridor.stochastic-policy",
    title="A stochastic policy does better without seeing the state",
    place=LOCATION,
    order=50,
    printed="A deterministic policy can be bad here. A stochastic one, which takes $a_2$ with "
    "probability $p_2$ and still ignores the state, is more flexible.",
    assumptions=[GRID_ASSUMPTION],
    expected=Verdict.HOLDS,
    as_printed=[check_uniform_policy],
    figures=["corridor_policy", "corridor_return"],
)
