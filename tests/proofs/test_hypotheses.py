"""The classification of hypotheses: their order, quantifiers, consistency and size constraints."""

from itertools import permutations

import pytest
import sympy as sp
from sympy import Eq, Sum

from pg_lecture.proofs import Derivation, ForAll, Status, check
from pg_lecture.proofs.display.latex import format_latex
from pg_lecture.proofs.display.text import latex_to_unicode
from pg_lecture.proofs.hypotheses import Hypotheses
from pg_lecture.proofs.symbolic.prover import Prover

x, y, theta, theta_0 = sp.symbols("x y theta theta_0")
gamma = sp.Symbol("gamma", positive=True)
s, j, m, n = sp.symbols("s j m n", integer=True, positive=True)
f, g = sp.Function("f"), sp.Function("g")
P, mu = sp.Function("P", positive=True), sp.Function("mu", positive=True)
STATIONARY = [
    Eq(Sum(P(theta, s, j), (j, 1, n)), 1),
    Eq(Sum(mu(theta, s), (s, 1, n)), 1),
    Eq(mu(theta, j), Sum(mu(theta, s) * P(theta, s, j), (s, 1, n))),
]


@pytest.mark.parametrize("given", list(permutations(STATIONARY)))
def test_check_stationary_distribution_in_any_order_is_proved(given):
    next_mean = Sum(mu(theta, s) * P(theta, s, j) * f(j), (j, 1, n), (s, 1, n))
    derivation = Derivation("One step changes no mean", next_mean, given=given)
    derivation.equals(Sum(mu(theta, j) * f(j), (j, 1, n)), "stationarity")
    derivation.wrong(Sum(f(j), (j, 1, n)) / n, "a uniform distribution")
    report = check(derivation)
    assert report.proved
    values = report.variants[0].counterexample.values
    size, theta_value = values[n, ()], values[theta, ()]
    for state in range(1, size + 1):
        flow = sum(
            values[mu, (theta_value, k)] * values[P, (theta_value, k, state)]
            for k in range(1, size + 1)
        )
        assert float(flow) == pytest.approx(float(values[mu, (theta_value, state)]))


@pytest.mark.parametrize("given", list(permutations([Eq(f(x), x**2 - 2), Eq(f(y), 0), y > 0])))
def test_check_second_equation_without_its_argument_constrains_one_point(given):
    derivation = Derivation("A root", y**2, given=given).equals(2, "y is a root")
    assert check(derivation).steps[0].status == Status.PROVED


def test_check_with_point_constraint_is_proved():
    given = [Eq(sp.Subs(f(x), x, n), 0)]
    derivation = Derivation("A terminal value", Sum(f(j + 1) - f(j), (j, 1, n - 1)), given=given)
    assert check(
        derivation.equals(-f(1), "the sum telescopes").wrong(f(1), "a flipped sign")
    ).proved


@pytest.mark.parametrize(
    ("given", "expected_suffixes"),
    [
        ([Eq(f(theta_0), g(theta_0))], ["f(θ₀) = g(θ₀) for all θ₀"]),
        ([f(x) <= 1], ["f(x) ≤ 1"]),
        ([ForAll(abs(f(x)) <= y)], ["|f(x)| ≤ y for all x"]),
        ([Eq(Sum(f(x, j), (j, 1, n)), 1)], ["for all x", "f(x, j) ≥ 0 for all x, j"]),
        ([Eq(Sum(f(j), (j, 1, n)), 0)], ["f(j) = 0"]),
    ],
)
def test_quantified_statements_show_each_quantifier(given, expected_suffixes):
    for statement, suffix in zip(
        Hypotheses(given).quantified_statements, expected_suffixes, strict=True
    ):
        assert latex_to_unicode(format_latex(statement)).endswith(suffix)


@pytest.mark.parametrize(
    "given",
    [
        [gamma < 1, gamma > 1],
        [x < y, y < theta, theta < x],
        [Eq(gamma, -y), y > 0],
        [Eq(x, 1), Eq(x, 2)],
        [n > 1, n < 2],
        [ForAll(f(x) <= 0), ForAll(f(y) >= 1)],
        [Eq(f(x), x), Eq(f(y), y + 1)],
    ],
    ids=str,
)
def test_prover_contradictory_hypotheses_returns_minimal_subset(given):
    assert Prover(Hypotheses([theta_0 < 5, *given])).find_contradiction() == tuple(given)


def test_prover_consistent_hypotheses_returns_no_contradiction():
    assert not Prover(Hypotheses([*STATIONARY, x <= y, y <= x, gamma < 1])).find_contradiction()


@pytest.mark.parametrize(
    ("given", "is_fixed"),
    [
        ([Eq(n, 1)], True),
        ([n <= 3], True),
        ([n <= m, m < 4], True),
        ([n + m <= 5], True),
        ([Eq(n**2, 4)], True),
        ([n >= 2], False),
        ([j <= n], False),
        ([n <= m], False),
        ([Eq(n, 2 * m)], False),
        ([n * gamma < 1], False),
        (STATIONARY, False),
    ],
    ids=str,
)
def test_find_size_constraints_detects_fixed_or_capped_sizes(given, is_fixed):
    assert bool(Hypotheses(given).find_size_constraints(Sum(f(s), (s, 1, n)))) == is_fixed
