import numpy as np

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.symbolic import derivation
from pg_lecture.dpi.regions import compute_kl_divergence
from pg_lecture.evidence import Evidence, Finding

MODEL_COUNT, PAIR_COUNT, OUTCOME_COUNT, TOLERANCE = 200, 6, 3, 1e-12


def check_constant_difference() -> Finding:
    rng = np.random.default_rng(0)
    visits = rng.dirichlet(np.ones(PAIR_COUNT))
    true_model, *candidates = rng.dirichlet(np.ones(OUTCOME_COUNT), (1 + MODEL_COUNT, PAIR_COUNT))
    differences = [
        visits
        @ ((true_model * -np.log(model)).sum(axis=1) - compute_kl_divergence(true_model, model))
        for model in candidates
    ]
    spread = float(np.ptp(differences))
    return Finding(
        spread < TOLERANCE,
        Evidence.NUMERICAL,
        f"For {MODEL_COUNT} random models of {PAIR_COUNT} state-action pairs with {OUTCOME_COUNT} "
        "successors, the two objectives differ by the same constant, the entropy "
        f"{differences[0]:.4f} (tolerance {TOLERANCE:g}).",
        {"entropy": differences[0], "spread": spread},
    )


CLAIM = Claim(
    id="dpi.maximum-likelihood",
    title="Least KL divergence is maximum likelihood",
    place="Jiang, section 12.4.2",
    order=60,
    printed=r"The $\hat{P}$ that minimises $\mathbf{E}_{s,a} D_{KL}(P_{s,a}, \hat{P}_{s,a})$ also "
    r"minimises $\mathbf{E}_{s,a,s' \sim P_{s,a}}[-\log \hat{P}_{s,a}(s')]$.",
    assumptions=["finitely many next states, each with positive probability in both models"],
    expected=Verdict.HOLDS,
    as_printed=[derivation("maximum_likelihood")],
    cross_checks=[check_constant_difference],
    figures=["dpi_improvement"],
)
