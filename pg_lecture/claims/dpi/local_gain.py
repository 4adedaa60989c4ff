import numpy as np

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.dpi._random import MDP_DESCRIPTION, sample_policy_pairs
from pg_lecture.dpi.bounds import BOUND_TOLERANCE
from pg_lecture.dpi.steps import search
from pg_lecture.evidence import Evidence, Finding

RADII = (0, 0.01, 0.1, 1)


def check_monotonic_gains() -> Finding:
    starts = [start for start, _ in sample_policy_pairs()]
    gains = np.array([[x.cost - search(x, alpha).cost for alpha in RADII] for x in starts])
    minimum = min(gains.min(), np.diff(gains).min())
    return Finding(
        minimum > -BOUND_TOLERANCE,
        Evidence.NUMERICAL,
        rf"On {len(gains)} {MDP_DESCRIPTION}, the gain in the per-state region is never negative "
        rf"and never falls as $\alpha$ goes from 0 to 1 (tolerance {BOUND_TOLERANCE:g}). "
        r"The lecture's region contains this one, and both contain $\pi_n$ itself, which is why no "
        "gain is negative.",
        {"least_gain": gains.min(), "mean_gain_at_full_radius": gains[:, -1].mean()},
    )


CLAIM = Claim(
    id="dpi.local-gain",
    title="Local search cannot lose",
    place="Jiang, section 12.4.2",
    order=70,
    printed=r"The best policy $\eta_n^*$ of the trust region has "
    r"$J(\pi_n) - J(\eta_n^*) \ge \Delta_n(\alpha) \ge 0$.",
    assumptions=[r"$\eta_n^*$ is optimal on the true dynamics"],
    expected=Verdict.HOLDS,
    as_printed=[check_monotonic_gains],
    figures=["dpi_effects"],
)
