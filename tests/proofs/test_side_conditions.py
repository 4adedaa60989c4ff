"""The prover applies a rule only if its side conditions hold, and reports the missing ones."""

import pytest
import sympy as sp
from sympy import Derivative, Eq, Integral, Ne, Sum, atan, cos, exp, log, oo

from pg_lecture.proofs import Derivation, ForAll, Indicator, Minimum, Status, Times, check
from pg_lecture.proofs.display.latex import format_latex
from pg_lecture.proofs.display.text import latex_to_unicode
from pg_lecture.proofs.symbolic.prover import Prover

x, a, b = sp.symbols("x a b")
u, w, gamma = sp.symbols("u w gamma", positive=True)
k, m, n = sp.symbols("k m n", integer=True, positive=True)
t = sp.Symbol("t", integer=True, nonnegative=True)
f, V, p = sp.Function("f"), sp.Function("V"), sp.Function("p", positive=True)
k_range, t_range = (k, 1, n), (t, 0, oo)
shaping = Sum(gamma ** (t + 1) * V(t + 1) - gamma**t * V(t), t_range)


def build_antiderivative(angle):
    return 2 / sp.sqrt(3) * atan(sp.tan(angle / 2) / sp.sqrt(3))


# (step, its missing side condition, a hypothesis that implies that condition)
MISSING_CONDITIONS = {
    "a tail": ((shaping, "=", -V(0), gamma <= 1), "γ < 1", gamma < 1),
    "a series": ((Sum(t * gamma**t, t_range), "=", gamma / (1 - gamma) ** 2), "γ < 1", gamma < 1),
    "a ratio": ((Sum(u**t, (t, 0, n - 1)), "=", (1 - u**n) / (1 - u)), "u ≠ 1", Ne(u, 1)),
    "a jump": (
        (Integral(Derivative(build_antiderivative(x), x), (x, 0, u)), "=", build_antiderivative(u)),
        "cos(x/2) ≠ 0 for all 0 < x < u",
        u < 3,
    ),
    "a pole": ((0, "≤", Integral(1 / x**2, (x, a, b)), a < b), "x ≠ 0 for all a < x < b", a > 0),
    "a cancelled divisor": (((x**2 - 1) / (x - 1), "=", x + 1), "x ≠ 1", Ne(x, 1)),
    "a new divisor": ((1, "=", Times(x, 1 / x)), "x ≠ 0", x < 0),
    "an importance weight": (
        (Sum(Times(f(k), p(k) / f(k)), k_range), "=", Sum(p(k), k_range)),
        "f(k) ≠ 0 for all 1 ≤ k ≤ n",
        ForAll(f(k) > 0),
    ),
    "a new logarithm": ((1 / x, "=", Derivative(log(x), x)), "x > 0", x > 0),
    "an argument's sign": ((f(u - w), "=", u - w, Eq(f(u), abs(u))), "u > w", u > w),
    "a variable's sign": ((Integral(abs(u), (u, 0, a)), "=", a**2 / 2), "a ≥ 0", a > 0),
    "an empty minimum": ((x, "=", Minimum(x, (k, m, n))), "n ≥ m", m <= n),
}
# These are false, and random points alone would miss most of them.
UNPROVABLE = {
    "a tail that a definition makes nonzero": (shaping, "=", -V(0), gamma < 1, Eq(V(t), gamma**-t)),
    "a tail that a recursion makes nonzero": (
        shaping,
        "=",
        -V(0),
        gamma < 1,
        Eq(V(n), V(n - 1) / gamma),
    ),
    "no discount": (Sum(V(t + 1) - V(t), t_range), "=", -V(0)),
    "a branch cut": (
        Integral(Derivative(sp.atan2(x, -1), x), (x, -u, u)),
        "=",
        sp.atan2(u, -1) - sp.atan2(-u, -1),
    ),
    "a jump at 0": (Integral(Derivative(atan(1 / x), x), (x, -u, u)), "=", 2 * atan(1 / u)),
    "a principal value": (Integral(x / (1 + x**2), (x, -oo, oo)), "=", 0),
    "a recursion before its start": (V(0), "=", V(-1) + 1, Eq(V(n), V(n - 1) + 1)),
    "a bound outside its domain": (f(-1), "≤", 1, ForAll(f(u) <= 1)),
    "a definition on integers": (f(x), "=", 0, Eq(f(n), sp.sin(sp.pi * n))),
    "an undefined expression": (0, "≤", (-1) ** x * (-1) ** x),
    "a tie that is no kink": (
        Derivative(abs(x), x) + Indicator(a < x) + Indicator(x < a),
        "=",
        sp.sign(x) + 1,
    ),
    "a definition misused in a hypothesis": (w, "≤", u, Eq(f(u), abs(u)), f(u - w) >= 0),
}
PROVISOS = {
    "a ≠ 0; b ≠ 0": (1 / a - 1 / b, "=", (b - a) / (a * b)),
    "f(x) > 0": (Derivative(log(f(x)), x), "=", Derivative(f(x), x) / f(x)),
    "V is bounded": (shaping, "=", -V(0), gamma < 1),
}
UNCONDITIONAL = {
    "a given bound": (shaping, "=", -V(0), gamma < 1, ForAll(abs(V(t)) <= u)),
    "a guarded divisor": (sp.Piecewise((Times(x, 1 / x), Ne(x, 0)), (1, True)), "=", 1),
    "a bounded cosine": (Times(2 + cos(x), 1 / (2 + cos(x))), "=", 1),
    "Poisson's weights": (Sum(u**t / sp.factorial(t), t_range), "=", exp(u)),
    "Laplace's density": (Integral(exp(-abs(x) / u), (x, -oo, oo)), "=", 2 * u),
    "a pole at an endpoint": (Integral(1 / sp.sqrt(x), (x, 0, 1)), "=", 2),
}


def build_derivation(left, relation, right, *given):
    derivation = Derivation("A test", left, given=given)
    return {"=": derivation.equals, "≤": derivation.at_most}[relation](right, "a reason")


def prove_step(*statement):
    derivation = build_derivation(*statement)
    return Prover(derivation.hypotheses).prove_step(derivation.steps[0])


def format_statements(statements):
    return sorted(latex_to_unicode(format_latex(statement)) for statement in statements)


@pytest.mark.parametrize("name", MISSING_CONDITIONS)
def test_prove_step_missing_condition_is_reported_and_sufficient(name):
    statement, condition, hypothesis = MISSING_CONDITIONS[name]
    result = prove_step(*statement)
    assert not result.proved
    assert condition in format_statements(result.missing)
    assert prove_step(*statement, hypothesis).proved


@pytest.mark.parametrize("name", UNPROVABLE)
def test_prove_step_violated_condition_is_not_proved(name):
    assert not prove_step(*UNPROVABLE[name]).proved


@pytest.mark.parametrize("expected", PROVISOS)
def test_prove_step_presupposed_condition_is_a_proviso(expected):
    result = prove_step(*PROVISOS[expected])
    assert (result.proved, "; ".join(format_statements(result.provisos))) == (True, expected)


@pytest.mark.parametrize("name", UNCONDITIONAL)
def test_prove_step_implied_condition_gives_no_proviso(name):
    result = prove_step(*UNCONDITIONAL[name])
    assert (result.proved, result.provisos) == (True, ())


def test_check_missing_condition_is_undecided():
    assert (
        check(build_derivation(*MISSING_CONDITIONS["a cancelled divisor"][0])).steps[0].status
        == Status.UNDECIDED
    )


def test_prove_step_unproved_step_returns_advice():
    swapped = Integral(Derivative(f(x, a), a), (x, 0, 1))
    assert "Leibniz" in prove_step(Derivative(Integral(f(x, a), (x, 0, 1)), a), "=", swapped).advice
    assert "declare positive" in prove_step(log(x), "≤", x - 1).advice
    assert "cite the inequality" in prove_step(1 - x**2 / 2, "≤", cos(x)).advice
