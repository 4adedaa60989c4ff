import numpy as np

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.symbolic import derivation
from pg_lecture.dpi.regions import compute_kl_divergence, compute_total_variation
from pg_lecture.evidence import Evidence, Finding

PAIR_COUNT = 1000


def check_sharp_constant() -> Finding:
    rng = np.random.default_rng(0)
    ratios, mean_ratios = [], []
    for outcome_count in (2, 3, 10):
        first, second = rng.dirichlet(np.ones(outcome_count), (2, PAIR_COUNT))
        divergence = compute_kl_divergence(first, second)
        distance = compute_total_variation(first, second)
        ratios.append((divergence / distance**2).min())
        mean_ratios.append(divergence.mean() / distance.mean() ** 2)
    return Finding(
        bool(min(ratios + mean_ratios) >= 2),
        Evidence.NUMERICAL,
        f"On {PAIR_COUNT:,} random pairs each of 2, 3 and 10 outcomes, $D_{{KL}} / D_{{TV}}^2$ is "
        f"at least {min(ratios):.4f}, in keeping with the sharp constant 2. The same holds "
        r"between the two means, as Jensen's inequality says: this carries an expected $D_{KL}$ "
        r"to $\delta$.",
        {"least_ratio": min(ratios), "least_ratio_of_means": min(mean_ratios)},
    )


CLAIM = Claim(
    id="dpi.pinsker",
    title="Pinsker's inequality",
    place="Jiang, section 12.4.2",
    order=50,
    printed=r"$D_{KL}(\hat{P}_{s,a}, P_{s,a}) \ge D_{TV}(\hat{P}_{s,a}, P_{s,a})^2$.",
    assumptions=["finitely many next states, each with positive probability in both models"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("pinsker")],
    cross_checks=[check_sharp_constant],
    figures=["dpi_pinsker"],
)
