from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.gradient._paths import compute_mean_estimate, enumerate_paths
from pg_lecture.claims.symbolic import derivation
from pg_lecture.evidence import Evidence, Finding


def check_by_enumeration() -> Finding:
    paths = enumerate_paths(3)
    whole = compute_mean_estimate(paths, lambda path: [sum(path.rewards)] * 3)
    to_go = compute_mean_estimate(paths, lambda path: [sum(path.rewards[t:]) for t in range(3)])
    centred = compute_mean_estimate(
        paths, lambda path: [sum(path.rewards[t:]) - 7 * s for t, (s, _) in enumerate(path.steps)]
    )
    return Finding(
        whole == to_go == centred,
        Evidence.EXACT,
        f"With 2 states, 2 actions and 3 steps, the mean estimate is {whole} with the weight "
        f"$R(T)$, {to_go} with the reward-to-go, and {centred} with a baseline $b(s) = 7s$ too.",
        {"whole_return": float(whole), "reward_to_go": float(to_go), "baseline": float(centred)},
    )


CLAIM = Claim(
    id="gradient.whole-return",
    title="The two lectures' weights give the same gradient",
    place="Yaghmaie, after equation (2)",
    order=100,
    printed=r"Every step's score has the weight $R(T)$, the total reward, where Jiang's REINFORCE "
    r"has a sample of $Q^{\pi_\theta}(S_t, A_t)$.",
    assumptions=[
        r"both have the same objective, so that $\gamma = 1$ or $R(T)$ is discounted",
        "the rewards before a step act as a baseline, which is fixed before its action is drawn",
    ],
    expected=Verdict.HOLDS,
    as_printed=[derivation("score_baseline"), derivation("reward_to_go")],
    cross_checks=[check_by_enumeration],
    figures=["gradient_variance", "gradient_audit"],
)
