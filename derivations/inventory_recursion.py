"""The corrected recursion is unbiased once the later levels are optimal. Jiang, section 12.3.

This is the induction step, backwards in time from ξ = 0 after the last period. The later demands
take any N joint values, numbered by ω and independent of this period's demand. The hypothesis is
that the next period's ξ has the next value function's derivative as its mean.
"""

from sympy import Eq, Function, Ge, Lt, Piecewise, Sum, symbols

from pg_lecture.proofs import Derivation, Indicator, Plus, expectation, main, prime
from pg_lecture.proofs.models.inventory import (
    D,
    E,
    V,
    V_next,
    b,
    basestock_value,
    c,
    cost_of_level,
    f,
    h,
    k,
    margin,
    probabilities,
    r,
    x,
    y,
)

omega, N = symbols("omega N", integer=True, positive=True)
q = Function("q_{#1}", nonnegative=True)(omega)
E_later = expectation(q, (omega, 1, N))
noise, xi_next = Function("e"), Function(r"\xi_{t+1}(#1, #2)")
s, xi = Function("s_t(#1, #2, #3)")(x, k, omega), Function(r"\xi_t(#1, #2, #3)")(x, k, omega)
given = [
    probabilities,
    Eq(Sum(q, (omega, 1, N)), 1),
    cost_of_level,
    # Any unbiased estimate: the true derivative, plus arbitrary noise minus the noise's mean.
    Eq(xi_next(y, omega), Plus(prime(V_next, y), noise(y, omega), -E_later(noise(y, omega)))),
    Eq(s, Plus(c, margin(x, xi_next(x - D, omega)))),
]

step = Derivation("The step s is an unbiased gradient of f", E(E_later(s)), given=given)
step.equals(
    Plus(c, E(margin(x, E_later(xi_next(x - D, omega))))), "only ξ depends on the later demands"
)
step.equals(Plus(c, E(margin(x, prime(V_next, x - D)))), "the induction hypothesis")
step.equals(prime(f, x), "the derivative of f")
step.wrong(
    Plus(c, E(Plus(h * Indicator(Lt(D, r)), -b * Indicator(Ge(D, r)), prime(V_next, x - D)))),
    "as printed, with the level in the indicators",
)

slope = Derivation(
    "So ξ is an unbiased derivative of V",
    E(E_later(xi)),
    given=[*given, basestock_value, Eq(xi, Piecewise((s - c, x >= r), (-c, True)))],
)
slope.equals(Piecewise((prime(f, x) - c, x >= r), (-c, True)), "s is unbiased, as above")
slope.equals(prime(V, x), "the derivative of V, when the level is the optimal one")
mixed = Plus(h * Indicator(Lt(D, x)), -b * Indicator(Ge(D, r)), prime(V_next, x - D))
slope.wrong(
    Piecewise((E(mixed), x >= r), (-c, True)), "as printed, with the level in the second indicator"
)

if __name__ == "__main__":
    main(__file__)
