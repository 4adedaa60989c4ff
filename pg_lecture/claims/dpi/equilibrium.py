from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.dpi._random import MDP_DESCRIPTION, sample_policy_pairs
from pg_lecture.claims.symbolic import derivation
from pg_lecture.dpi.bounds import BOUND_TOLERANCE
from pg_lecture.dpi.costs import Assessment
from pg_lecture.dpi.steps import search
from pg_lecture.evidence import Evidence, Finding


def get_payoff(reactive: Assessment, expert: Assessment) -> float:
    return float(reactive.visits @ expert.advantage_of(reactive.policy))


def check_deviations() -> Finding:
    gains = []
    for reactive, expert in sample_policy_pairs():
        best = search(reactive, alpha=1)  # an unconstrained η step is the original problem
        value = get_payoff(best, best)
        gains.append(max(value - get_payoff(reactive, best), get_payoff(best, expert) - value))
    return Finding(
        max(gains) < BOUND_TOLERANCE,
        Evidence.NUMERICAL,
        rf"On {len(gains)} {MDP_DESCRIPTION}, neither player gains by leaving $(\pi^*, \pi^*)$ for "
        f"a random policy (tolerance {BOUND_TOLERANCE:g}).",
        {"largest_gain": max(gains)},
    )


CLAIM = Claim(
    id="dpi.equilibrium",
    title="The optimal policy solves the min-max problem",
    place="Jiang, section 12.4.2",
    order=40,
    printed=r"$(\pi^*, \pi^*)$ is the Nash equilibrium of $\min_\pi \max_\eta "
    r"\mathbf{E}_{s \sim d_\pi} \mathbf{E}_{a \sim \pi}[A^\eta(s,a)]$, and maximising over "
    r"$\eta$ is the original problem, $\min_\eta J(\eta)$.",
    assumptions=[r"$0 < \gamma < 1$; with several optimal policies, any pair of them will do"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("min_max")],
    cross_checks=[check_deviations],
    figures=["dpi_alternation"],
)
