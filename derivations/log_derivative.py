"""The log-derivative trick, for any positive function. Yaghmaie, equation (1).

Here and in the other derivations θ is any one coordinate of the parameter, with the rest held
fixed, so that each identity holds for the whole gradient.
"""

from sympy import Derivative, Function, Symbol, log

from pg_lecture.proofs import Derivation, Times, main

theta = Symbol("theta")
p = Function("p", positive=True)(theta)

trick = Derivation("The log-derivative trick", p * Derivative(log(p), theta))
trick.equals(Times(p, Derivative(log(p), p), Derivative(p, theta)), "the chain rule")
trick.equals(Times(p, 1 / p, Derivative(p, theta)), "the derivative of the logarithm")
trick.equals(Derivative(p, theta), "p is positive, so it cancels")
trick.wrong(-Derivative(p, theta), "a flipped sign")
trick.wrong(Derivative(log(p), theta), "the factor p left out")

if __name__ == "__main__":
    main(__file__)
