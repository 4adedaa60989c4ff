r"""The imitation.

Implement the imitation step of DPI. Given $\pi$, its visits $d$ and the expert's action values
$Q^\eta$, find the best policy within a total variation $\beta$ of $\pi$, on average over $d$. Every
state has $d(s) > 0$. Why do the visits not affect the order in which the pairs are served?
"""

import numpy as np


def imitate(pi: np.ndarray, d: np.ndarray, Q: np.ndarray, beta: float) -> np.ndarray:
    """The new policy's table, from the tables pi[s, a] and Q[s, a], and the visits d[s] > 0."""
    # Solution
    new, budget = pi.copy(), beta
    saving = Q - Q.min(axis=1, keepdims=True)
    pairs = np.argwhere(saving > 0).tolist()
    for s, a in sorted(pairs, key=lambda pair: -saving[*pair]):
        whole = d[s] * pi[s, a] <= budget
        moved = pi[s, a] if whole else budget / d[s]
        new[s, a] -= moved
        new[s, Q[s].argmin()] += moved
        if not whole:
            break
        budget -= d[s] * moved
    return new


def cases(rng: np.random.Generator) -> list[tuple]:
    return [
        (rng.dirichlet(np.ones(A), S), rng.dirichlet(np.ones(S)), rng.random((S, A)), beta)
        for S, A, beta in [(1, 2, 0.1), (2, 2, 0.2), (3, 3, 1.0), (6, 3, 0.15), (20, 4, 0.4)]
    ]


SOLUTION = """
Moving a probability $q$ in state $s$ uses $d(s) q$ of the budget, and gains $d(s) q$ times the
saving. The visits cancel from the gain for each unit of budget, so we sort by the saving alone.
"""
