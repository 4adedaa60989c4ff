"""The conversion of formulas and listings for the supplement, and the explorers' tables."""

import inspect
import re
from html import unescape

import numpy as np
import pytest
from scipy import stats

from pg_lecture.experiments import explore_basestock, explore_discount, explore_dpi
from pg_lecture.inventory import learner
from pg_lecture.project import Project
from pg_lecture.supplement import facts, sources
from pg_lecture.supplement.formula_diff import highlight_changes
from pg_lecture.supplement.render import compile_typst
from pg_lecture.supplement.wrapping import wrap_formula


def compile_mathml(code):
    page = compile_typst("a.typ", {"a.typ": f"$ {code} $".encode()}, "html").decode()
    return re.search(r"(?s)<math\b.*</math>", page)[0]


def strip_tags(markup):
    return unescape(re.sub(r"<[^>]*>", "", markup))


def test_compile_typst_dropped_symbol_raises():
    with pytest.raises(ValueError, match="overline"):
        compile_mathml("overline(A)")


@pytest.mark.parametrize(
    ("latex", "accent"), [(r"\bar{A}", "¯"), (r"\overline{A}", "¯"), (r"\hat{J}", "ˆ")]
)
def test_wrap_formula_accent_becomes_spacing_character(latex, accent):
    assert accent in wrap_formula(compile_mathml(facts.convert_math(latex)))


@pytest.mark.parametrize(
    "code",
    [
        "f(y) = c y + E[h (y - D)^+ + b (D - y)^+ + V(y - D)] - c x",
        "abs(sum_s (d(s) - e(s)) (f(s, a) - F / 2)) <= -(-a b c d e f g h + i j k l m n o)",
        "a b c d e f g h &= i j k l + m n o p \\ &= q r s t u v w x y z - 1",
    ],
)
def test_wrap_formula_preserves_symbol_order(code):
    mathml = compile_mathml(code)
    assert wrap_formula(mathml).count("<math") > 2
    assert strip_tags(wrap_formula(mathml)) == strip_tags(mathml)


def test_wrap_formula_breaks_at_operators_outside_arguments():
    html = wrap_formula(compile_mathml("V(x + y, z) = -a b c d e f g h + i j k l m n o p"))
    segments = html.split("<math")[1:]
    assert [strip_tags("<" + segment)[0] for segment in segments] == ["𝑉", "=", "+"]


@pytest.mark.parametrize("subscript", ["T", "{t+1}", r"\theta"])
def test_convert_math_prime_after_subscript_attaches_to_base(subscript):
    assert facts.convert_math(f"f_{subscript}'(x)") == facts.convert_math(f"f'_{subscript}(x)")
    assert "<msubsup>" in compile_mathml(facts.convert_math(f"f_{subscript}'(x)"))


def test_highlight_changes_wraps_only_differing_symbols():
    printed, corrected = highlight_changes(
        ["", "V_(t)(x) = c + h upright(P) (r >= D) + b", " if ", "x > 0", ""],
        ["Take ", "b", ": ", "V_(t)(x) = c + h upright(P) (r_(t)^(*) >= D) - b", ""],
    )
    assert printed[1:4:2] == [
        "V_(t) ( x ) = c + h upright(P) ( changed(r) >= D ) changed(+) b",
        "x > 0",
    ]
    assert corrected[1] == "b"
    assert re.findall(r"changed\(\S+\)", corrected[3]) == ["changed(r_(t)^(*))", "changed(-)"]


def test_read_listings_returns_source_with_truncated_docstring():
    listings = sources.read_listings(
        Project(), '#listing(\n  "inventory.learner", "update", "learn",\n  id: "a")'
    )
    assert listings["inventory.learner:update"] == inspect.getsource(learner.update).rstrip()
    assert "Args:" not in listings["inventory.learner:learn"]
    assert listings["inventory.learner:learn"].endswith(inspect.getsource(learner.learn)[-200:-1])
    with pytest.raises(ValueError, match="function absent"):
        sources.read_listings(Project(), '#listing("inventory.learner", "absent", id: "a")')


def test_explore_discount_matches_closed_forms():
    table = explore_discount.run({}, 0)
    p, γ = 1 / (1 + np.exp(-table.theta)), table.discount
    # J = (2 − 3γ) p. Without the factor, the second step loses its weight γ.
    assert np.allclose(table.gradient, (2 - 3 * γ) * p * (1 - p))
    weight = np.where(table.factor == "with", γ, 1)
    assert np.allclose(table.mean_estimate, (2 - 3 * weight) * p * (1 - p))


def test_explore_dpi_is_constant_at_zero_beta_and_optimal_at_unit_radii():
    table = explore_dpi.run({}, 0)
    assert np.allclose(table[table.beta == 0].reactive, 1)
    assert np.allclose(table.query("alpha == 1 and beta == 1 and iteration > 0").reactive, 0)


@pytest.mark.slow
def test_explore_basestock_last_level_is_newsvendor_quantile():
    last_period = explore_basestock.run({}, 0).query("period == 6")
    fractile = (last_period.ratio - 0.5) / (last_period.ratio + 1)
    assert np.allclose(last_period.optimal, stats.gamma(4, scale=3).ppf(fractile), rtol=1e-3)
