from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.dpi._random import MDP_DESCRIPTION, sample_policy_pairs
from pg_lecture.claims.symbolic import derivation
from pg_lecture.dpi.bounds import BOUND_TOLERANCE
from pg_lecture.evidence import Evidence, Finding


def check_random_problems() -> Finding:
    errors = []
    for first, second in sample_policy_pairs():
        advantage = float(first.visits @ second.advantage_of(first.policy))
        errors.append(abs(first.cost - second.cost - advantage / (1 - first.model.discount)))
    return Finding(
        max(errors) < BOUND_TOLERANCE,
        Evidence.NUMERICAL,
        f"On {len(errors)} {MDP_DESCRIPTION}, the two sides differ by more than "
        f"{BOUND_TOLERANCE:g} on {sum(error >= BOUND_TOLERANCE for error in errors)}.",
        {"largest_error": max(errors)},
    )


CLAIM = Claim(
    id="dpi.performance-difference",
    title="The performance-difference lemma",
    place="Jiang, Lemma 12.5",
    order=20,
    printed=r"For any two policies, $J(\pi) - J(\pi') = \frac{1}{1-\gamma} "
    r"\mathbf{E}_{(s,a) \sim d_\pi \pi}[A^{\pi'}(s,a)]$.",
    assumptions=[r"$0 < \gamma < 1$, and finitely many states and actions"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("performance_difference")],
    cross_checks=[check_random_problems],
    figures=["dpi_performance_difference"],
)
