"""Theorems 12.6 and 12.7, against values that were computed independently."""

from sympy import Rational

from pg_lecture.claims.dpi.improvement_bound import COUNTEREXAMPLES
from pg_lecture.experiments import dpi_bounds


def test_counterexamples_are_exact_and_each_fails_one_hypothesis():
    sign, model_error, constant = (example.iteration for example in COUNTEREXAMPLES)
    assert (sign.change, sign.printed_bound) == (Rational("-0.1"), Rational("-9.41"))
    assert (model_error.change, model_error.printed_bound) == (
        Rational("-0.09"),
        Rational("-0.252"),
    )
    assert constant.change.is_Rational
    assert round(float(constant.change), 4) == -0.7596
    assert round(float(constant.printed_bound), 4) == -0.8117
    assert [iteration.failed_hypotheses for iteration in (sign, model_error, constant)] == [
        ["sign"],
        ["model_error"],
        ["constant"],
    ]


def test_dpi_bounds_are_violated_only_outside_their_hypotheses():
    # The rarest event required below occurs in 3.9% of 10,000 instances at the default seed, so
    # 1,000 instances miss it with a probability of 0.961^1000 < 1e-17.
    table = dpi_bounds.run({"instances": 1000}, seed=1)
    summary = dpi_bounds.summary(table)
    for name in ("model_bound", "simulation", "corrected", "span"):
        assert summary[f"{name}_violations"] == 0
    assert (
        summary["printed_violations_under_hypotheses"] == 0 < summary["printed_violations_outside"]
    )
    assert summary["without_alpha_violations"]
    assert table.hypotheses_hold[(table.beta >= table.alpha) & (table.error == 0)].all()
    # By Lemma 12.5, Δ ≤ cα/(1 − γ)², so a bound of at least −Δ + 4cγα/(1 − γ)² is negative only
    # if γ < 1/4.
    assert 0 < summary["largest_promising_discount"] < 1 / 4
