"""The gradient of a one-step MDP, for any policy. Jiang, section 12.2."""

from sympy import Derivative, Eq, Function, Sum, Symbol, log, symbols

from pg_lecture.proofs import Derivation, Times, expectation, main

theta = Symbol("theta")
s, a, S, A = symbols(
    r"s a \left|\mathcal{S}\right| \left|\mathcal{A}\right|", integer=True, positive=True
)
states, actions = (s, 1, S), (a, 1, A)
d = Function("d", nonnegative=True)(s)
pi = Function(r"\pi_{#1}(#2, #3)", positive=True)(theta, s, a)
R = Function("R_{#1}^{#2}")(s, a)
J = Function("J")(theta)
slope, score = Derivative(pi, theta), Derivative(log(pi), theta)
E_s, E_a = expectation(d, states), expectation(pi, actions)

gradient = Derivation(
    "The one-step policy gradient",
    Derivative(J, theta),
    given=[Eq(J, Sum(d * Sum(pi * R, actions), states))],
)
gradient.equals(Sum(d * Sum(slope * R, actions), states), "only the policy depends on θ")
gradient.equals(
    Sum(d * Sum(Times(pi, slope / pi, R), actions), states), "multiply and divide by the policy"
)
gradient.equals(Sum(d * Sum(pi * score * R, actions), states), "the log-derivative trick")
gradient.equals(E_s(E_a(score * R)), "a sum weighted by probabilities is an expectation")
gradient.wrong(-E_s(E_a(score * R)), "a flipped sign")
gradient.wrong(E_s(E_a(slope * R)), "the logarithm left out")
gradient.wrong(E_s(Sum(score * R, actions)), "actions not weighted by the policy")

if __name__ == "__main__":
    main(__file__)
