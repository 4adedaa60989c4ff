"""The corridor's Bellman equations, solved in rationals or symbols."""

from collections.abc import Sequence

import sympy as sp

from pg_lecture.corridor import GOAL, NEXT_STATE, REWARD, START

LOCATION = "Jiang, Example 12.1"
GRID_ASSUMPTION = "the grid is Sutton and Barto's short corridor"
EPSILON = sp.Rational(1, 10)


def compute_visits(p2: Sequence[sp.Expr]) -> sp.Matrix:
    """Return the expected visits to each state, if state s takes a₂ with probability `p2[s]`."""
    transitions = sp.zeros(GOAL + 1)
    for state, probability in enumerate(p2):
        transitions[state, NEXT_STATE[state, 0]] += 1 - probability
        transitions[state, NEXT_STATE[state, 1]] += probability
    return (sp.eye(GOAL) - transitions[:GOAL, :GOAL]).inv()[START, :]


def compute_return(p2: sp.Expr) -> sp.Expr:
    """Return J(p₂), if every state takes a₂ with the same probability `p2` in (0, 1)."""
    p = sp.Dummy("p")
    return sp.factor(sp.Rational(REWARD) * sum(compute_visits([p] * GOAL))).subs(p, p2)
