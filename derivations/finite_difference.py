"""The bias of a finite difference: of order ε forwards, and ε² if central. Jiang, section 12.2."""

from sympy import Derivative, Eq, Function, Integral, Symbol, symbols

from pg_lecture.proofs import Derivation, Plus, Times, main, prime

theta, u = symbols("theta u")
epsilon, J = Symbol("epsilon", positive=True), Function("J")
unit, ahead = (u, 0, 1), theta + u * epsilon
primitive = Plus(J(ahead) / epsilon, Times(1 - u, prime(J, ahead)))

forward = Derivation(
    "The bias of the forward difference",
    Plus((J(theta + epsilon) - J(theta)) / epsilon, -prime(J, theta)),
)
forward.equals(Integral(Derivative(primitive, u), unit), "the fundamental theorem of calculus")
remainder = Integral(Times(1 - u, prime(J, ahead, 2)), unit)
forward.equals(epsilon * remainder, "the product rule; the integral tends to J″(θ)/2 as ε → 0")
forward.wrong(0, "no bias")
forward.wrong(epsilon**2 * remainder, "a bias of order ε²")

g, v = Function("g"), Symbol("v")
odd = Eq(g(v), Plus(J(theta + v), -J(theta - v)) / 2)
primitive = Plus(
    g(u * epsilon) / epsilon,
    Times(1 - u, prime(g, u * epsilon)),
    Times(epsilon / 2, (1 - u) ** 2, prime(g, u * epsilon, 2)),
)

central = Derivation(
    "The bias of the central difference", Plus(g(epsilon) / epsilon, -prime(J, theta)), given=[odd]
)
central.equals(
    Integral(Derivative(primitive, u), unit), "the same theorem; g is odd, so g(0) = g″(0) = 0"
)
remainder = Integral(Times((1 - u) ** 2, prime(g, u * epsilon, 3)), unit)
central.equals(
    epsilon**2 * remainder / 2, "the product rule; the integral tends to J‴(θ)/3 as ε → 0"
)
central.wrong(epsilon * remainder / 2, "a bias of order ε")

if __name__ == "__main__":
    main(__file__)
