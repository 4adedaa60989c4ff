"""The score has mean zero, so a baseline that ignores the action adds no bias."""

from sympy import Derivative, Eq, Function, Sum, Symbol, log, symbols

from pg_lecture.proofs import Derivation, Plus, Times, expectation, main

theta = Symbol("theta")
s, a, A = symbols(r"s a \left|\mathcal{A}\right|", integer=True, positive=True)
actions = (a, 1, A)
pi = Function(r"\pi_{#1}(#2, #3)", positive=True)(theta, s, a)
Q, b = Function("Q")(s, a), Function("b")(s)
score, E = Derivative(log(pi), theta), expectation(pi, actions)
given = [Eq(Sum(pi, actions), 1)]

mean = Derivation("The score has mean zero", E(score), given=given)
mean.equals(Sum(Derivative(pi, theta), actions), "the log-derivative trick")
mean.equals(Derivative(Sum(pi, actions), theta), "a finite sum commutes with the gradient")
mean.equals(0, "the probabilities sum to 1 for every θ")
mean.wrong(Sum(score, actions), "actions not weighted by the policy")

baseline = Derivation("A baseline adds no bias", E(Times(score, Q - b)), given=given)
baseline.equals(Plus(E(score * Q), -b * E(score)), "the baseline does not depend on the action")
baseline.equals(E(score * Q), "the score has mean zero")
baseline.wrong(E(Times(score, Q - Function("B")(s, a))), "a baseline that depends on the action")

if __name__ == "__main__":
    main(__file__)
