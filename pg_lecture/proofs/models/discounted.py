"""The discounted MDP of Jiang's section 12.4, of any size, with costs to be minimised.

A policy is named by a symbol such as π or η, so one equation holds for all policies. V is the
solution of its Bellman equation, and the normalised visits d solve their flow equation.
"""

import sympy as sp

from pg_lecture.proofs.notation import Expectation, Plus, Times

gamma = sp.Symbol("gamma", positive=True)
s, a, s_, S, A = sp.symbols(
    r"s a s^{\prime} \left|\mathcal{S}\right| \left|\mathcal{A}\right|", integer=True, positive=True
)
states, actions, successors = (s, 1, S), (a, 1, A), (s_, 1, S)
pi, other, eta = sp.symbols(r"pi \pi^{\prime} eta")

cost, start = sp.Function("c", nonnegative=True), sp.Function(r"\rho_0(#1)", nonnegative=True)
policy = sp.Function(r"#1(#3 \mid #2)", nonnegative=True)
P = sp.Function("P_{#1,#2}(#3)", nonnegative=True)
P_hat = sp.Function(r"\hat{P}_{#1,#2}(#3)", nonnegative=True)
V, V_hat = sp.Function("V^{#1}(#2)"), sp.Function(r"\hat{V}^{#1}(#2)")
J, J_hat = sp.Function("J"), sp.Function(r"\hat{J}(#1)")
advantage, d = sp.Function("A^{#1}(#2, #3)"), sp.Function("d_{#1}(#2)", nonnegative=True)
model_error = sp.Function(r"D_{TV}(\hat{P}_{#1,#2}, P_{#1,#2})")
distance = sp.Function(r"D_{TV}^{#3}(#1, #2)")  # between two policies, in state s


def visited(policy_name: sp.Expr, body: sp.Expr) -> sp.Expr:
    """Return the expectation over the states that a policy visits."""
    return Expectation(body, d(policy_name, s), states)


def chosen(policy_name: sp.Expr, body: sp.Expr) -> sp.Expr:
    """Return the expectation over a policy's actions in state s."""
    return Expectation(body, policy(policy_name, s, a), actions)


def following(policy_name: sp.Expr, body: sp.Expr) -> sp.Expr:
    """Return the expectation over the states and actions of a policy."""
    return visited(policy_name, chosen(policy_name, body))


def after(body: sp.Expr, model: sp.FunctionClass = P) -> sp.Expr:
    """Return the expectation over the next state s′."""
    return Expectation(body, model(s, a, s_), successors)


def shift(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    """Return the L¹ distance between the state distributions of two policies."""
    return sp.Sum(abs(Plus(d(first, s), -d(second, s))), states)


def _build_equations(value: sp.Function, objective: sp.Function, model: sp.Function) -> list[sp.Eq]:
    return [
        sp.Eq(sp.Sum(model(s, a, s_), successors), 1),
        sp.Eq(value(pi, s), chosen(pi, cost(s, a) + gamma * after(value(pi, s_), model))),
        sp.Eq(objective(pi), Expectation(value(pi, s), start(s), states)),
    ]


MDP = [
    gamma < 1,
    sp.Eq(sp.Sum(start(s), states), 1),
    sp.Eq(sp.Sum(policy(pi, s, a), actions), 1),
    *_build_equations(V, J, P),
    sp.Eq(d(pi, s_), Plus(Times(1 - gamma, start(s_)), gamma * following(pi, P(s, a, s_)))),
]
ADVANTAGE = sp.Eq(advantage(pi, s, a), Plus(cost(s, a), gamma * after(V(pi, s_)), -V(pi, s)))
MODEL = [
    *_build_equations(V_hat, J_hat, P_hat),
    sp.Eq(model_error(s, a), sp.Sum(abs(Plus(P_hat(s, a, s_), -P(s, a, s_))), successors) / 2),
]
DISTANCE = sp.Eq(
    distance(pi, other, s), sp.Sum(abs(Plus(policy(pi, s, a), -policy(other, s, a))), actions) / 2
)
