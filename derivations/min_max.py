"""The min-max objective of Dual Policy Iteration, and its equilibrium. Jiang, section 12.4.2."""

from sympy import Eq, Function, Symbol

from pg_lecture.proofs import Derivation, Times, main
from pg_lecture.proofs.models.discounted import (
    ADVANTAGE,
    MDP,
    J,
    a,
    advantage,
    eta,
    following,
    gamma,
    pi,
    s,
)

L, best = Function("L"), Symbol(r"\pi^{*}")
given = [*MDP, ADVANTAGE, Eq(L(pi, eta), following(pi, advantage(eta, s, a)))]

objective = Derivation("The objective is a difference of costs", L(pi, eta), given=given)
objective.equals(
    Times(1 - gamma, J(pi) - J(eta)),
    "Lemma 12.5; so maximising over η is minimising J(η), the original problem",
)
objective.wrong(Times(1 - gamma, J(eta) - J(pi)), "a flipped sign")
objective.wrong(J(pi) - J(eta), "the factor 1 − γ left out")

even = Derivation("A policy has no advantage over itself", L(best, best), given=given)
even.equals(0, "Bellman's equation")
even.wrong(Times(1 - gamma, J(best)), "the value not subtracted in the advantage")

saddle = Derivation(
    "Neither player gains by leaving an optimal policy",
    L(best, eta),
    given=[*given, J(best) <= J(eta), J(best) <= J(pi)],
)
saddle.equals(Times(1 - gamma, J(best) - J(eta)), "the objective is a difference of costs")
saddle.at_most(0, "η costs no less than the optimum")
saddle.at_most(Times(1 - gamma, J(pi) - J(best)), "π costs no less than the optimum")
saddle.equals(L(pi, best), "the objective is a difference of costs")
saddle.wrong(Times(2, L(best, pi)), "twice the objective with the players exchanged")

if __name__ == "__main__":
    main(__file__)
