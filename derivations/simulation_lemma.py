"""The simulation lemma: what a wrong model does to a policy's cost. Behind Jiang's Theorem 12.6."""

from sympy import Expr, Sum, Symbol

from pg_lecture.proofs import (
    Derivation,
    ForAll,
    Maximum,
    Minimum,
    Plus,
    Times,
    facts,
    lemma,
    main,
)
from pg_lecture.proofs.models.discounted import (
    MDP,
    MODEL,
    J,
    J_hat,
    P,
    P_hat,
    V_hat,
    a,
    after,
    chosen,
    cost,
    eta,
    following,
    gamma,
    model_error,
    s,
    s_,
    successors,
)

c_max = Symbol(r"c_{\max}", positive=True)
given = [*MDP, *MODEL, ForAll(cost(s, a) <= c_max)]
later, error = V_hat(eta, s_), following(eta, model_error(s, a))
ahead, miss = gamma / (1 - gamma), Plus(P_hat(s, a, s_), -P(s, a, s_))
misjudged = Sum(Times(miss, later), successors)

identity = Derivation("The simulation lemma", Plus(J_hat(eta), -J(eta)), given=[*MDP, *MODEL])
identity.equals(
    following(eta, Plus(V_hat(eta, s), -cost(s, a), -gamma * after(later))) / (1 - gamma),
    "weight the model's values by the flow equation of the true visits",
)
identity.equals(ahead * following(eta, misjudged), "the model's own Bellman equation")
identity.wrong(following(eta, misjudged) / (1 - gamma), "the factor γ left out")

highest, lowest = Maximum(later, successors), Minimum(later, successors)
span = Plus(highest, -lowest)


def backup(stage_cost: Expr, next_value: Expr) -> Expr:
    return chosen(eta, Plus(stage_cost, gamma * after(next_value, P_hat)))


above = Derivation(
    "No value exceeds one greatest cost and the highest value", V_hat(eta, s), given=given
)
above.equals(backup(cost(s, a), later), "the model's Bellman equation")
above.at_most(backup(c_max, highest), "bound the cost and the next value", by=facts.below_maximum)
above.equals(Plus(c_max, gamma * highest), "probabilities sum to 1")
above.wrong(gamma * highest, "the cost left out")

below = Derivation("Nor is any below the discounted lowest value", V_hat(eta, s), given=given)
below.equals(backup(cost(s, a), later), "the model's Bellman equation")
below.at_least(backup(0, lowest), "bound the cost and the next value", by=facts.above_minimum)
below.equals(gamma * lowest, "probabilities sum to 1")
below.wrong(gamma * highest, "the highest value in place of the lowest")

values = Derivation("So the values span at most the greatest cost over 1 − γ", span, given=given)
values.equals(Plus(highest, -lowest, -gamma * span) / (1 - gamma), "1 − γ over itself")
values.at_most(
    c_max / (1 - gamma),
    "bound the first highest and the first lowest value",
    by=[
        facts.maximum_at_most.where(M=c_max + gamma * highest).since(above),
        facts.minimum_at_least.where(M=gamma * lowest).since(below),
    ],
)
values.wrong(c_max, "the horizon left out")

bound = Derivation(
    "The model misjudges a policy by at most its error along that policy's visits",
    abs(identity.start),
    given=given,
)
bound.equals(ahead * abs(following(eta, misjudged)), "the simulation lemma", by=identity)
bound.at_most(
    ahead * following(eta, abs(misjudged)),
    "move the absolute value inside both means",
    by=[facts.triangle, facts.triangle],
)
bound.at_most(
    Times(ahead, span, error),
    "each pair of means differs by at most the span times the total variation",
    by=lemma("nearby_policies", "means"),
)
bound.at_most(gamma * c_max * error / (1 - gamma) ** 2, "bound the span", by=values)
bound.wrong(gamma * c_max * error / 4, "the horizon left out")

if __name__ == "__main__":
    main(__file__)
