import sympy as sp

from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.evidence import Evidence, Finding

STATE_COUNT = 3


def check_total_mass() -> Finding:
    """Sum d = (1 − γ)ρ(I − γP)⁻¹, with the inverse written as adjugate over determinant."""

    def create_distribution(name: str) -> list[sp.Expr]:
        free = sp.symbols(f"{name}:{STATE_COUNT - 1}")
        return [*free, 1 - sum(free)]

    gamma = sp.Symbol("gamma")
    transitions = sp.Matrix([create_distribution(f"p{s}_") for s in range(STATE_COUNT)])
    flow = sp.eye(STATE_COUNT) - gamma * transitions
    mass = (1 - gamma) * sum(sp.Matrix([create_distribution("rho")]) * flow.adjugate())
    return Finding(
        sp.expand(mass - flow.det(method="berkowitz")) == 0,
        Evidence.EXACT,
        rf"With {STATE_COUNT} states and symbols for $\gamma$, $\rho_0$ and every transition "
        r"probability, the entries of $(1-\gamma) \rho_0 (I - \gamma P_\pi)^{-1}$ sum to 1.",
    )


CLAIM = Claim(
    id="dpi.visitation",
    title="The state visitation is a distribution",
    place="Jiang, section 12.4.2",
    order=30,
    printed=r"$d_\pi(s) = (1-\gamma) \sum_{t=0}^{\infty} \gamma^t d_\pi^t(s)$ is a distribution "
    "over the states.",
    assumptions=[r"$0 \le \gamma < 1$"],
    expected=Verdict.HOLDS,
    as_printed=[check_total_mass],
    figures=["dpi_performance_difference"],
)
