r"""The search.

Implement the search of DPI. Given a model and the policy $\pi$, find the policy $\eta$ of least
cost that is within a total variation $\alpha$ of $\pi$ in every state. It will be tested where that
policy is unique. Why is each new $\eta$ built from $\pi$?
"""

import numpy as np


def search(P: np.ndarray, c: np.ndarray, gamma: float, pi: np.ndarray, alpha: float) -> np.ndarray:
    """The table η[s, a], from the transitions P[s, a, s′], the costs c[s, a] and pi[s, a]."""
    # Solution
    eta, before = pi, np.full(len(pi), np.inf)
    while True:
        moves = np.einsum("sa,sat->st", eta, P)
        V = np.linalg.solve(np.eye(len(pi)) - gamma * moves, (eta * c).sum(axis=1))
        if np.allclose(V, before, rtol=1e-10):
            return eta
        Q = c + gamma * P @ V
        eta, before = pi.copy(), V
        for s in range(len(pi)):
            best, *others = np.argsort(Q[s])
            budget = alpha
            for a in reversed(others):
                moved = min(budget, pi[s, a])
                eta[s, a] -= moved
                eta[s, best] += moved
                budget -= moved


def cases(rng: np.random.Generator) -> list[tuple]:
    def draw_case(S: int, A: int, alpha: float) -> tuple:
        P, pi = rng.dirichlet(np.full(S, 0.1), (S, A)), rng.dirichlet(np.ones(A), S)
        return P, rng.random((S, A)), 0.9, pi, alpha

    parameters = [(1, 2, 0.1), (2, 3, 0.5), (4, 3, 1.0), (12, 4, 0.3), (30, 5, 0.6)]
    return [draw_case(S, A, alpha) for S, A, alpha in parameters]


SOLUTION = r"""
This is policy iteration. Each new $\eta$ is built from $\pi$ and not from the last $\eta$, since it
would otherwise drift out of the trust region. We stop when the values settle, since actions that
tie could change places for ever.
"""
