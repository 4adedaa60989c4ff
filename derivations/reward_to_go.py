"""A sampled reward-to-go can stand for the whole return, and for Q. Jiang, section 12.2.

At step t a trajectory splits into its history h (up to the state), its action a and its future u.
Rewards before step t depend on h alone, and G is the discounted reward from step t on. The whole
return, seen from step t, is thus the earlier rewards B plus γᵗG.
"""

from sympy import Derivative, Eq, Function, Sum, Symbol, log, symbols

from pg_lecture.proofs import Derivation, Plus, Times, expectation, main

theta, gamma = Symbol("theta"), Symbol("gamma", positive=True)
h, a, u, T, H, A, U = symbols("h a u T H A U", integer=True, positive=True)
t, k = symbols("t k", integer=True)
steps = (t, 0, T - 1)
history = Function(r"P_{#1,#2}(#3)", nonnegative=True)(theta, t, h)
pi = Function(r"\pi_{#1}(#4 \mid #3_{#2})", positive=True)(theta, t, h, a)
future = Function(r"F_{#1,#2}(#5 \mid #3, #4)", nonnegative=True)(theta, t, h, a, u)
reward, earlier = Function("r_{#1}(#3_{#2})")(k, t, h), Function("B_{#1}(#2)")(t, h)
G = Function("G_{#1}(#2, #3, #4)")(t, h, a, u)
Q = Function("Q_{#1,#2}(#3, #4)")(theta, t, h, a)
E_h, E_a = expectation(history, (h, 1, H)), expectation(pi, (a, 1, A))
E_u = expectation(future, (u, 1, U))
score = Derivative(log(pi), theta)

gradient = Derivation(
    "From the whole return to the reward-to-go, and to Q",
    Sum(E_h(E_a(E_u(Times(score, Plus(earlier, gamma**t * G))))), steps),
    given=[
        Eq(Sum(pi, (a, 1, A)), 1),
        Eq(Sum(future, (u, 1, U)), 1),
        Eq(earlier, Sum(gamma**k * reward, (k, 0, t - 1))),
        Eq(Q, E_u(G)),
    ],
)
gradient.equals(
    Sum(E_h(Plus(Times(E_a(score), earlier), gamma**t * E_a(E_u(score * G)))), steps),
    "earlier rewards depend on neither the action nor the future",
)
gradient.equals(Sum(gamma**t * E_h(E_a(E_u(score * G))), steps), "the score has mean zero")
gradient.equals(
    Sum(gamma**t * E_h(E_a(score * Q)), steps), "Q is the mean of the sampled reward-to-go"
)
gradient.wrong(Sum(E_h(E_a(score * Q)), steps), "γᵗ left out")
gradient.wrong(Sum(gamma ** (2 * t) * E_h(E_a(score * Q)), steps), "discounting twice")

if __name__ == "__main__":
    main(__file__)
