"""The policy gradient theorem, for any finite MDP and any positive policy. Jiang, Theorem 12.2.

d is the discounted number of visits, Σₜ γᵗ P(Sₜ = s), which solves the flow equation below. It
sums to 1/(1 − γ), so the theorem's expectation is not over a probability distribution.
"""

from sympy import Derivative, Eq, Function, Sum, Symbol, log

from pg_lecture.proofs import Derivation, Plus, Times, expectation, main
from pg_lecture.proofs.models.discounted import (
    P,
    a,
    actions,
    after,
    gamma,
    s,
    s_,
    start,
    states,
    successors,
)

theta = Symbol("theta")
pi = Function(r"\pi_{#1}(#2, #3)", positive=True)(theta, s, a)
R, J = Function("R_{#1}^{#2}")(s, a), Function("J")(theta)
V, Q = Function(r"V^{\pi_{#1}}(#2)"), Function(r"Q^{\pi_{#1}}(#2, #3)")(theta, s, a)
d = Function("d_{#1}(#2)", nonnegative=True)
E_a = expectation(pi, actions)
visits, slope = d(theta, s), Derivative(V(theta, s), theta)
next_slope = Derivative(V(theta, s_), theta)

theorem = Derivation(
    "The policy gradient theorem",
    Derivative(J, theta),
    given=[
        gamma < 1,
        Eq(Sum(pi, actions), 1),
        Eq(Sum(P(s, a, s_), successors), 1),
        Eq(Q, R + gamma * after(V(theta, s_))),
        Eq(V(theta, s), E_a(Q)),
        Eq(J, Sum(start(s) * V(theta, s), states)),
        Eq(d(theta, s_), start(s_) + gamma * Sum(visits * E_a(P(s, a, s_)), states)),
    ],
)
theorem.equals(Sum(start(s) * slope, states), "the first state does not depend on θ")
theorem.equals(
    Sum(visits * Plus(slope, -gamma * E_a(after(next_slope))), states),
    "the flow equation gives ρ₀ in terms of the visits",
)
theorem.equals(
    Sum(visits * Plus(Derivative(E_a(Q), theta), -E_a(Derivative(Q, theta))), states),
    "Bellman's equation for V; the reward and the dynamics in Q do not depend on θ",
)
theorem.equals(Sum(visits * Sum(Derivative(pi, theta) * Q, actions), states), "the product rule")
expected = Sum(visits * E_a(Derivative(log(pi), theta) * Q), states)
theorem.equals(expected, "the log-derivative trick")
theorem.wrong(Times(1 - gamma, expected), "visits normalised to a distribution")
theorem.wrong(Sum(visits * E_a(Derivative(log(pi), theta) * R), states), "the reward in place of Q")

if __name__ == "__main__":
    main(__file__)
