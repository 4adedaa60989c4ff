"""Minimising the expected KL divergence is maximum likelihood. Jiang, section 12.4.2.

x numbers the pairs of a state and an action, which have any weights d, and y the next states.
"""

from sympy import Eq, Function, Sum, Symbol, log, symbols

from pg_lecture.proofs import Derivation, Plus, expectation, main

x, y, X, Y = symbols("x y X Y", integer=True, positive=True)
P = Function("P_{#1}(#2)", positive=True)(x, y)
model = Function(r"\hat{P}_{#1}(#2)", positive=True)(x, y)
E_x = expectation(Function("d", nonnegative=True)(x), (x, 1, X))
E_y = expectation(P, (y, 1, Y))
KL, H = Function(r"D_{KL}(P_{#1}, \hat{P}_{#1})")(x), Symbol("H")

fit = Derivation(
    "The expected KL divergence is the negative log-likelihood, less a constant",
    E_x(KL),
    given=[Eq(KL, Sum(P * log(P / model), (y, 1, Y))), Eq(H, -E_x(E_y(log(P))))],
)
fit.equals(E_x(E_y(Plus(log(P), -log(model)))), "the logarithm of a quotient")
fit.equals(
    Plus(E_x(E_y(-log(model))), -H),
    "the entropy H does not depend on the model, so the two have the same minimisers",
)
fit.wrong(Plus(E_x(E_y(log(model))), -H), "a flipped sign")
fit.wrong(E_x(Sum(model * log(model / P), (y, 1, Y))), "the arguments of the divergence exchanged")

if __name__ == "__main__":
    main(__file__)
