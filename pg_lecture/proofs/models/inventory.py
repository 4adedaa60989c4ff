"""One period of the inventory problem of Jiang's section 12.3.

Demand takes any K values Dₖ, with any probabilities pₖ.
"""

import sympy as sp

from pg_lecture.proofs.notation import Indicator, Plus, expectation

c, h, b = sp.symbols("c h b", nonnegative=True)
x, y, r = sp.symbols("x y r_t^{*}")
k, K = sp.symbols("k K", integer=True, positive=True)
p, D = sp.Function("p_{#1}", nonnegative=True)(k), sp.Function("D_{#1}", nonnegative=True)(k)
f, V = sp.Function("f_t(#1)"), sp.Function("V_t^{*}(#1)")
V_next = sp.Function("V_{t+1}^{*}(#1)")

E = expectation(p, (k, 1, K))
probabilities = sp.Eq(sp.Sum(p, (k, 1, K)), 1)


def outcome(level: sp.Expr, later: sp.FunctionClass = V_next, demand: sp.Expr = D) -> sp.Expr:
    """Return the holding, backlog and future costs of ordering up to `level`."""
    return Plus(h * sp.Max(0, level - demand), b * sp.Max(0, demand - level), later(level - demand))


def margin(level: sp.Expr, later: sp.Expr, demand: sp.Expr = D) -> sp.Expr:
    """Return the derivative of `outcome` in `level`, where `later` is that of the future cost."""
    return Plus(h * Indicator(demand < level), -b * Indicator(demand >= level), later)


cost_of_level = sp.Eq(f(y), Plus(c * y, E(outcome(y))))
basestock_value = sp.Eq(V(x), f(sp.Max(x, r)) - c * x)  # by Theorem 12.4
