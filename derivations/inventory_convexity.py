"""The induction step of Jiang's Proposition 12.3: Vₜ₊₁ convex ⇒ fₜ convex ⇒ Vₜ convex.

The induction starts from the last value function, which is 0. The second half needs fₜ to have a
finite minimiser, for which b > c and h + c > 0 suffice. The minimiser r* is given by f′(r*) = 0.
Where f has a kink, read f′ as the slope of a tangent there: the steps use nothing more.
"""

from sympy import Eq, Expr, Function, Max, Symbol

from pg_lecture.proofs import Derivation, Plus, Times, facts, main, prime
from pg_lecture.proofs.models.inventory import (
    D,
    E,
    V,
    b,
    c,
    f,
    h,
    k,
    outcome,
    probabilities,
    r,
    x,
    y,
)

weight, z, u = Symbol("lambda", positive=True), Symbol("z"), Symbol("u")
V_next = Function("V_{t+1}^{*}(#1)", convex=True)


def interpolate_values(first: Expr, second: Expr) -> Plus:
    return Plus(Times(weight, first), Times(1 - weight, second))


between = [weight < 1, Eq(z, interpolate_values(x, y))]
L, g = Function("L_{#2}(#1)"), Function("g")

first = Derivation(
    "If the next value function is convex, so is f",
    f(z),
    given=[
        *between,
        probabilities,
        Eq(L(u, k), Plus(h * Max(0, u - D), b * Max(0, D - u))),
        Eq(g(u), Plus(c * u, E(L(u, k)))),
        Eq(f(u), Plus(c * u, E(outcome(u, V_next)))),
    ],
)
first.equals(Plus(c * z, E(L(z, k)), E(V_next(z - D))), "the definition of f")
first.at_most(
    Plus(c * z, E(interpolate_values(L(x, k), L(y, k))), E(V_next(z - D))),
    "the holding and backlog costs are convex, case by case",
)
now = interpolate_values(g(x), g(y))
first.equals(Plus(now, E(V_next(z - D))), "collect this period's costs")
first.at_most(
    Plus(now, E(interpolate_values(V_next(x - D), V_next(y - D)))),
    "the induction hypothesis, for each demand",
    by=facts.chord,
)
first.equals(interpolate_values(f(x), f(y)), "collect the terms in x and in y")
first.wrong(Plus(Times(1 - weight, f(x)), Times(weight, f(y))), "the weights exchanged")

f = Function("f_t(#1)", convex=True)
ordered = interpolate_values(Max(x, r), Max(y, r))

least = Derivation(
    "A convex function is least where its slope is 0", f(u), given=[Eq(prime(f, r), 0)]
)
least.at_least(
    Plus(f(r), Times(prime(f, r), u - r)), "the tangent at that point", by=facts.tangent.where(u=r)
)
least.equals(f(r), "the tangent is flat")
least.wrong(f(0), "the value at 0 in place of the least")

second = Derivation(
    "If f is convex and has a minimiser, the value function is convex",
    V(z),
    given=[*between, *least.given, Eq(V(u), f(Max(u, r)) - c * u)],
)
second.equals(f(Max(z, r)) - c * z, "order up to the minimiser, or not at all")
second.at_most(
    f(ordered) - c * z,
    "the mixture of the two best levels is at least z and at least the minimiser",
    by=facts.greatest_at_an_end.where(u=r, v=ordered).since(least),
)
second.equals(Plus(f(ordered), -interpolate_values(c * x, c * y)), "the definition of z")
second.at_most(
    Plus(interpolate_values(f(Max(x, r)), f(Max(y, r))), -interpolate_values(c * x, c * y)),
    "f is convex",
    by=facts.chord,
)
second.equals(interpolate_values(V(x), V(y)), "collect the terms in x and in y")
second.wrong(interpolate_values(V(x), V(y)) - c * z, "the ordering cost credited twice")

if __name__ == "__main__":
    main(__file__)
