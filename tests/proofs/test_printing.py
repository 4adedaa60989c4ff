"""Formulas that differ are printed differently."""

from itertools import product

import sympy as sp

from pg_lecture.proofs import Maximum, Times, expectation
from pg_lecture.proofs.display.latex import format_latex
from pg_lecture.proofs.display.text import latex_to_unicode

theta, theta_0 = sp.symbols("theta theta_0")
a, m, n = sp.symbols("a m n", integer=True, positive=True)
p, q, R = sp.Function("p", positive=True), sp.Function("q", positive=True), sp.Function("R")
UNARY_OPERATORS = [
    *(sp.log, sp.exp, sp.sqrt, sp.sin, sp.Abs),
    lambda f: -f,
    lambda f: f**2,
    lambda f: sp.Max(0, f),
    lambda f: sp.Sum(f, (a, 1, n)),
    lambda f: sp.Product(f, (a, 1, n)),
    lambda f: sp.Integral(f, (theta, 0, 1)),
    lambda f: sp.Derivative(f, theta),
    lambda f: Maximum(f, (a, 1, n)),
]
BINARY_OPERATORS = [sp.Add, sp.Mul, sp.Pow, lambda f, g: f / g, lambda f, g: f - g]


def assert_distinct(formulas):
    for printer in (format_latex, lambda formula: latex_to_unicode(format_latex(formula))):
        formulas_by_text = {}
        for formula in formulas:
            assert formulas_by_text.setdefault(printer(formula), formula) == formula


def test_printers_operator_scopes_are_distinct():
    first, formulas = p(theta, a), set()
    for unary, binary, second in product(
        UNARY_OPERATORS, BINARY_OPERATORS, (q(theta, a), R(theta, a), theta_0)
    ):
        for f, g in ((first, second), (second, first)):
            formulas |= {unary(binary(f, g)), binary(unary(f), g), binary(f, unary(g))}
            formulas |= {binary(unary(f), unary(g)), unary(binary(f, unary(g)))}
    assert_distinct(formulas)


def test_printers_nested_operations_are_distinct():
    f, g, h = sp.symbols("f g h")
    pairs = list(product(BINARY_OPERATORS, BINARY_OPERATORS))
    assert_distinct({u(v(f, g), h) for u, v in pairs} | {u(f, v(g, h)) for u, v in pairs})
    assert_distinct({u(v(p(theta, a))) for u, v in product(UNARY_OPERATORS, UNARY_OPERATORS)})


def test_format_latex_different_distributions_are_distinct():
    pi = sp.Function(r"\pi(#2 \mid #1)")
    weights = (p(theta, a), p(theta_0, a), pi(theta, a), pi(theta_0, a))
    means = [expectation(f, (a, 1, size))(R(a)) for f, size in product(weights, (m, n))]
    assert len({format_latex(mean, among=means) for mean in means}) == len(means)
    assert latex_to_unicode(format_latex(means[-1])) == "E_{a ∼ π}[R(a)]"


def test_sympy_latex_custom_notation_matches_format_latex():
    assert sp.latex(Times(theta_0, theta)) == format_latex(Times(theta_0, theta))
