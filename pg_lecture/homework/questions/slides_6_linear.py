r"""The update for continuous actions.

Write the slides' estimate $\hat{g}$ for a Gaussian policy with the mean $\theta s$, from a batch of
trajectories of equal length. The state and the action may have any number of coordinates.
"""

import numpy as np


def gradient(
    states: np.ndarray, actions: np.ndarray, rewards: np.ndarray, theta: np.ndarray, sigma: float
) -> np.ndarray:
    """The estimate of ∇J, which has the shape of `theta`: (m, n).

    For N trajectories of T steps, `states` has the shape (N, T, n), `actions` has (N, T, m), and
    `rewards` has (N, T).
    """
    # Solution
    estimate = np.zeros(theta.shape)
    for s, a, r in zip(states, actions, rewards, strict=True):
        noise = a - s @ theta.T
        estimate += r.sum() * noise.T @ s
    return estimate / (sigma**2 * len(states))


def cases(rng: np.random.Generator) -> list[tuple]:
    def draw_case(N: int, T: int, n: int, m: int, sigma: float) -> tuple:
        shapes = (N, T, n), (N, T, m), (N, T), (m, n)
        return *(rng.normal(size=shape).round(1) for shape in shapes), sigma

    return [draw_case(1, 2, 1, 1, 0.5), draw_case(3, 4, 2, 2, 0.1), draw_case(8, 10, 5, 3, 2.0)]


SOLUTION = r"""
With one row for each step, the sum of the outer products $(a_t - \theta s_t) s_t^\top$ is a single
product of matrices. We sum over the steps, but average over the trajectories.
"""
