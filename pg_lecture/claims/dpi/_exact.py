"""Dual Policy Iteration in rational arithmetic, in the lecture's own trust regions.

Each state has two actions, and a policy lists the probability of the second.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import sympy as sp

type Policy = tuple[sp.Expr, ...]
GAMMA = sp.Rational(9, 10)


@dataclass(frozen=True)
class ExactMDP:
    """A deterministic MDP at γ = 0.9: each state's pair of successors and pair of costs."""

    successors: Sequence[tuple[int, int]]
    costs: Sequence[tuple[sp.Expr, sp.Expr]]
    initial: Sequence[sp.Expr]

    def compute_values(self, policy: Policy) -> sp.Matrix:
        costs = [_mix_pair(p, pair) for p, pair in zip(policy, self.costs, strict=True)]
        return self._build_flow_matrix(policy).LUsolve(sp.Matrix(costs))

    def compute_cost(self, policy: Policy) -> sp.Expr:
        return self.compute_values(policy).dot(self.initial)

    def compute_visits(self, policy: Policy) -> sp.Matrix:
        return (1 - GAMMA) * self._build_flow_matrix(policy).T.LUsolve(sp.Matrix(self.initial))

    def compute_advantages(self, policy: Policy, base: Policy) -> sp.Matrix:
        """Return E_{a∼policy} A^base(s, a) for each state s."""
        difference = self.compute_values(policy) - self.compute_values(base)
        return self._build_flow_matrix(policy) * difference

    def search_expert(self, policy: Policy, alpha: sp.Expr) -> Policy:
        """Return the global optimum of the η step in the trust region of radius `alpha`.

        J is monotone in each state's probability, so its minimum lies on the region's boundary.
        The boundary consists of segments between corners, whose critical points are compared.
        """
        candidates = self._list_corners(policy, alpha)
        t = sp.Dummy()
        for endpoints in list(combinations(candidates, 2)):
            line = [_mix_pair(t, pair) for pair in zip(*endpoints, strict=True)]
            cost = sp.cancel(self.compute_cost(tuple(line)))
            numerator, denominator = (sp.Poly(part, t) for part in cost.as_numer_denom())
            slope = numerator.diff() * denominator - numerator * denominator.diff()
            if not slope.is_zero and slope.count_roots(0, 1):
                roots = [root for root in slope.real_roots() if 0 < root < 1]
                candidates += [tuple(p.subs(t, root) for p in line) for root in roots]
        return min(candidates, key=self.compute_cost)

    def imitate_expert(self, policy: Policy, expert: Policy, beta: sp.Expr) -> Policy:
        """Return the result of the π step. Its objective is linear, so a corner is optimal."""
        visits = self.compute_visits(policy)
        corners = self._list_corners(policy, beta)
        return min(corners, key=lambda corner: visits.dot(self.compute_advantages(corner, expert)))

    def _list_corners(self, policy: Policy, radius: sp.Expr) -> list[Policy]:
        """Return a superset of the region's corners, varying only states whose actions differ."""
        visits = self.compute_visits(policy)
        outcomes = zip(self.successors, self.costs, strict=True)
        free = [s for s, pairs in enumerate(outcomes) if any(x != y for x, y in pairs)]
        if len(free) > 2:
            raise ValueError(f"at most 2 states may have distinct actions, not {len(free)}")
        points: dict[Policy, None] = {}
        for point in product(*([p, 0, 1] if s in free else [p] for s, p in enumerate(policy))):
            distance = sum(d * abs(q - p) for d, q, p in zip(visits, point, policy, strict=True))
            if (slack := radius - distance) >= 0:
                for s, sign in product(free, (-1, 0, 1)):
                    shifted = min(max(point[s] + sign * slack / visits[s], 0), 1)
                    points[tuple(map(sp.sympify, (*point[:s], shifted, *point[s + 1 :])))] = None
        return list(points)

    def _build_flow_matrix(self, policy: Policy) -> sp.Matrix:
        """Return I − γP_π."""
        matrix = sp.eye(len(policy))
        for state, (p, (first, second)) in enumerate(zip(policy, self.successors, strict=True)):
            matrix[state, first] -= GAMMA * (1 - p)
            matrix[state, second] -= GAMMA * p
        return matrix


def _mix_pair(weight: sp.Expr, pair: Sequence[sp.Expr]) -> sp.Expr:
    return (1 - weight) * pair[0] + weight * pair[1]
