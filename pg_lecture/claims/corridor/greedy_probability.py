from fractions import Fraction
from itertools import product

import numpy as np

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import LOCATION
from pg_lecture.corridor import FEATURES, GOAL, epsilon_greedy
from pg_lecture.evidence import Evidence, Finding


def check_state_independence() -> Finding:
    return Finding(
        all(np.array_equal(FEATURES[state], np.eye(2)) for state in range(GOAL)),
        Evidence.EXACT,
        "In each of the three states, $Q_w(s, a_1) = w_1$ and $Q_w(s, a_2) = w_2$.",
    )


def check_greedy_probability() -> Finding:
    epsilons = [Fraction(k, 8) for k in range(9)]  # exact in floating point too
    return Finding(
        all(
            epsilon_greedy([w1, w2], float(epsilon))
            == (1 - epsilon / 2 if w1 < w2 else epsilon / 2)
            for w1, w2, epsilon in product((-1, 0, 1), (-1, 0, 1), epsilons)
        ),
        Evidence.EXACT,
        r"The greedy action is taken on purpose with probability $1 - \epsilon$ and by chance with "
        r"probability $\epsilon/2$. The sum is linear in $\epsilon$, and equals $1 - \epsilon/2$ "
        r"at nine values from 0 to 1, for each order of $w_1$ and $w_2$, ties included.",
        {"greedy_probability": epsilon_greedy([0, 1], 0.1)},
    )


CLAIM = Claim(
    id="corridor.greedy-probability",
    title="The ε-greedy policy when features ignore the state",
    place=LOCATION,
    order=10,
    printed=r"With these features $Q_w(s, a)$ is $w_1$ or $w_2$, whatever the state. If "
    r"$w_1 < w_2$, the $\epsilon$-greedy policy takes $a_2$ with probability $1 - \epsilon/2$.",
    assumptions=["an exploring step picks either action with equal probability"],
    expected=Verdict.HOLDS,
    as_printed=[check_state_independence, check_greedy_probability],
    figures=["corridor_greedy_jump"],
)
