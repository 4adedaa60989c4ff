"""Jiang's Theorem 12.6, for costs between 0 and c_max, with 4 c_max as the constant in its O(·).

η is best in the model and η* is best in truth, both within the trust region around π. Up to γ = ½
the bound comes from the simulation lemma. Beyond, it needs no model at all: no policy of the region
is far from π in cost.
"""

from sympy import Eq, Expr, Function, Rational, Sum, Symbol, symbols

from pg_lecture.proofs import Derivation, ForAll, Plus, Times, facts, lemma, main
from pg_lecture.proofs.models.discounted import (
    DISTANCE,
    MDP,
    MODEL,
    J,
    J_hat,
    P,
    P_hat,
    a,
    cost,
    distance,
    eta,
    following,
    gamma,
    model_error,
    pi,
    s,
    s_,
    successors,
    visited,
)

simulation, similar = lemma("simulation_lemma", "bound"), lemma("nearby_policies", "similar")

best, c_max = Symbol(r"\eta^{*}"), Symbol(r"c_{\max}", positive=True)
alpha, delta, gain = symbols("alpha delta Delta", nonnegative=True)
e, m = Function("e"), Function("m")  # the model's expected error; the expected distance
horizon = 1 / (1 - gamma)
setting = [
    *MDP,
    *MODEL,
    DISTANCE,
    ForAll(cost(s, a) <= c_max),
    Eq(e(pi), following(pi, model_error(s, a))),
    Eq(m(eta, pi), visited(pi, distance(eta, pi, s))),
]
region = [
    *setting,
    gain <= J(pi) - J(best),
    delta >= e(pi),
    alpha >= m(eta, pi),
    alpha >= m(best, pi),
]
promised = Plus(J(pi), -gain)


def error_term(error: Expr, radius: Expr) -> Plus:
    return Plus(gamma * error * horizon, gamma * radius * horizon**2)


def mean_gap(function: Expr) -> Expr:
    return abs(Plus(following(eta, function), -following(pi, function)))


unit = Derivation("A total variation is at most 1", model_error(s, a), given=setting)
unit.at_most(Sum(Plus(P_hat(s, a, s_), P(s, a, s_)), successors) / 2, "|u − v| is at most u + v")
unit.equals(1, "probabilities sum to 1")
unit.wrong(Rational(1, 10), "a bound that is too small")

misjudged = Derivation(
    "The model misjudges η by its error under π, and by how far η strays",
    abs(Plus(J_hat(eta), -J(eta))),
    given=setting,
)
scale = gamma * c_max * horizon**2
misjudged.at_most(scale * e(eta), "the simulation lemma", by=simulation)
misjudged.at_most(
    scale * Plus(e(pi), mean_gap(model_error(s, a))),
    "add and subtract the error under π",
    by=facts.below_size,
)
misjudged.at_most(
    Times(c_max * horizon, error_term(e(pi), m(eta, pi))),
    "the errors lie between 0 and 1",
    by=similar.where(f=model_error, F=1).since(unit),
)
misjudged.wrong(-scale * e(pi), "a flipped sign")

small = Derivation(
    "Theorem 12.6, for γ ≤ ½",
    J(eta),
    given=[*region, J_hat(eta) <= J_hat(best), gamma <= Rational(1, 2)],
)
known = Plus(J(best), J_hat(eta), -J_hat(best))
small.at_most(
    Plus(known, misjudged.start, misjudged.start.subs(eta, best)),
    "add and subtract the model's costs",
    by=[facts.negative_below_size, facts.below_size],
)
small.at_most(
    Plus(known, Times(c_max * horizon, error_term(2 * e(pi), Plus(m(eta, pi), m(best, pi))))),
    "bound the model's misjudgement of each policy",
    by=[misjudged, misjudged],
)
small.at_most(
    Plus(known, Times(2 * c_max * horizon, error_term(delta, alpha))),
    "the error is at most δ, and both policies are in the region",
)
small.at_most(Plus(known, Times(4 * c_max, error_term(delta, alpha))), "1/(1 − γ) is at most 2")
small.at_most(
    Plus(promised, Times(4 * c_max, error_term(delta, alpha))),
    "η is best in the model, and η* gains at least Δ",
)
small.wrong(Plus(promised, -Times(4 * c_max, error_term(delta, alpha))), "a flipped sign")

close = Derivation("Nearby policies have nearby costs", abs(Plus(J(eta), -J(pi))), given=setting)
close.equals(horizon * mean_gap(cost(s, a)), "weight each Bellman equation by its policy's visits")
close.at_most(
    c_max * m(eta, pi) * horizon**2,
    "the costs lie between 0 and the greatest",
    by=similar.where(f=cost, F=c_max),
)
close.wrong(c_max * m(eta, pi) / 4, "the horizon left out")

large = Derivation("Theorem 12.6, for γ ≥ ½", J(eta), given=[*region, gamma >= Rational(1, 2)])
large.at_most(
    Plus(J(best), close.start, close.start.subs(eta, best)),
    "add and subtract the cost of π",
    by=[facts.below_size, facts.negative_below_size],
)
large.at_most(
    Plus(J(best), c_max * Plus(m(eta, pi), m(best, pi)) * horizon**2),
    "neither policy is far from π in cost",
    by=[close, close],
)
large.at_most(Plus(J(best), 2 * c_max * alpha * horizon**2), "both policies are in the region")
large.at_most(Plus(J(best), 4 * c_max * gamma * alpha * horizon**2), "2γ is at least 1")
large.at_most(Plus(J(best), Times(4 * c_max, error_term(delta, alpha))), "δ is not negative")
large.at_most(Plus(promised, Times(4 * c_max, error_term(delta, alpha))), "η* gains at least Δ")
large.wrong(promised, "no error term")

if __name__ == "__main__":
    main(__file__)
