import sympy as sp

from pg_lecture import corridor
from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import EPSILON, GRID_ASSUMPTION, compute_return
from pg_lecture.evidence import Evidence, Finding

GAP = sp.Symbol("gap", real=True)  # w₂ − w₁


def compute_jump(p2: sp.Expr) -> sp.Expr:
    """Return the jump in J as w₂ − w₁ passes through 0."""
    h = sp.Symbol("h", positive=True)
    below, above = (sp.limit(compute_return(p2.subs(GAP, gap)), h, 0) for gap in (-h, h))
    return above - below


def check_discontinuity() -> Finding:
    greedy = compute_jump(sp.Piecewise((1 - EPSILON / 2, GAP > 0), (EPSILON / 2, True)))
    softmax = compute_jump(1 / (1 + sp.exp(-GAP)))
    return Finding(
        greedy != 0 and softmax == 0,
        Evidence.EXACT,
        r"As $w_2 - w_1$ passes through 0, the return of the $\epsilon$-greedy policy, at "
        rf"$\epsilon = 0.1$, jumps by ${greedy} \approx {float(greedy):.2f}$. The two one-sided "
        f"limits for a softmax policy differ by ${softmax}$.",
        {"greedy_jump": float(greedy), "softmax_jump": float(softmax)},
    )


def check_small_perturbation() -> Finding:
    before, after = (corridor.epsilon_greedy([0, w2], float(EPSILON)) for w2 in (0, 1e-12))
    return Finding(
        after - before > 1 / 2,
        Evidence.NUMERICAL,
        f"Raising $w_2$ by $10^{{-12}}$ from a tie takes $p_2$ from {before:g} to {after:g}.",
        {"p2_jump": after - before},
    )


CLAIM = Claim(
    id="corridor.greedy-jump",
    title="A small change in Q can change the policy a lot",
    place="Jiang, section 12.1",
    order=70,
    printed="With value-based methods, a small change in $Q$ can bring a large change in the "
    "policy.",
    assumptions=[GRID_ASSUMPTION],
    expected=Verdict.HOLDS,
    as_printed=[check_discontinuity],
    cross_checks=[check_small_perturbation],
    figures=["corridor_greedy_jump"],
)
