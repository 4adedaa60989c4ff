"""The corridor's return J(p) from its Bellman equations, and its maximum. Jiang, Example 12.1.

The action taken with probability p moves right in states 1 and 3 and left in state 2. A move
left from state 1 stays there, every step pays −1, and the goal lies right of state 3.
"""

from sympy import Derivative, Eq, Function, Symbol, sqrt, symbols

from pg_lecture.proofs import Derivation, Plus, Times, main

p = Symbol("p", positive=True)
V1, V2, V3 = symbols("V_1 V_2 V_3")
bellman = [
    Eq(V1, Plus(-1, (1 - p) * V1, p * V2)),
    Eq(V2, Plus(-1, p * V1, (1 - p) * V3)),
    Eq(V3, Plus(-1, (1 - p) * V2)),
]
formula = -Times(2, 2 - p) / (p * (1 - p))

value = Derivation(
    "The corridor's return, from the start", V1, given=[*bellman, p < 1], sizes="three states"
)
value.equals(V2 - 1 / p, "the first equation")
value.equals(Plus(V3, -2 / (1 - p), -1 / p), "the second equation, with V₁ = V₂ − 1/p")
value.equals(Plus((1 - p) * V1, -2 / (1 - p), -2), "the third, with V₂ = V₁ + 1/p")
value.equals(formula, "solve for V₁")
value.wrong(-formula, "a flipped sign")
value.wrong(-Plus(2, -p) / (p * (1 - p)), "the factor 2 lost")

J, best = Function("J"), Symbol("p^{*}")
given = [Eq(J(p), formula), Eq(best, 2 - sqrt(2)), p < 1]

slope = Derivation("The return is flat only at p* = 2 − √2", Derivative(J(p), p), given=given)
slope.equals(Times(2, Plus(p**2, -4 * p, 2) / (p**2 * (1 - p) ** 2)), "the quotient rule")
slope.equals(
    Times(2, (best - p) * Plus(2, sqrt(2), -p) / (p**2 * (1 - p) ** 2)), "the roots are 2 ∓ √2"
)
slope.wrong(2 * (1 - 2 * p) / (p**2 * (1 - p) ** 2), "a peak at p = ½")

peak = Derivation("The return is greatest at p*", J(p), given=given)
peak.equals(
    Plus(J(best), -Times(6 + 4 * sqrt(2), (p - best) ** 2 / (p * (1 - p)))), "complete the square"
)
peak.at_most(J(best), "a square is not negative, and 0 < p < 1")
peak.equals(-6 - 4 * sqrt(2), "put p = 2 − √2")
peak.wrong(-12, "the return at p = ½ taken for the maximum")

if __name__ == "__main__":
    main(__file__)
