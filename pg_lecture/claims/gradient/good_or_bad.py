import math

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.evidence import Evidence, Finding

REWARDS, STEP_SIZE, EPISODE_COUNT = (1, 2), 4.0, 1000


def check_both_outcomes() -> Finding:
    def repeat_action(action: int) -> tuple[float, float]:
        """Return the probability that every episode takes `action`, and the final π(`action`)."""
        logit, probability = 0.0, 1.0
        for _ in range(EPISODE_COUNT):
            p = 1 / (1 + math.exp(-logit))
            probability *= p
            logit += STEP_SIZE * REWARDS[action] * (1 - p)
        return probability, 1 / (1 + math.exp(-logit))

    (p_bad, bad_limit), (p_good, good_limit) = repeat_action(0), repeat_action(1)
    return Finding(
        min(p_bad, p_good) > 0.05 and min(bad_limit, good_limit) > 0.999,
        Evidence.NUMERICAL,
        f"Two actions pay {REWARDS[0]} and {REWARDS[1]}. REINFORCE starts from an even sigmoid, "
        rf"with $\alpha = {STEP_SIZE:g}$. With probability {p_good:.3f} all of its "
        f"{EPISODE_COUNT:,} episodes take the better action, which ends with the probability "
        f"{good_limit:.4f}. With probability {p_bad:.3f} they all take the worse one, which ends "
        f"with {bad_limit:.4f}.",
        {"chance_of_best": p_good, "chance_of_worst": p_bad},
    )


CLAIM = Claim(
    id="gradient.good-or-bad",
    title="Policy gradient can be extremely good or bad",
    place="Yaghmaie, summary",
    order=160,
    printed="Policy gradient can be extremely good or bad.",
    assumptions=[
        "it claims that both can happen: with the same settings, more than 5% of the runs end "
        "within 0.001 of the best policy, and more than 5% as near to the worst"
    ],
    expected=Verdict.HOLDS,
    as_printed=[check_both_outcomes],
    figures=["cartpole_learning", "corridor_reinforce"],
)
