"""The slides' Gaussian policy, and their estimate of the gradient from a batch of trajectories."""

import sympy as sp

from pg_lecture.proofs.notation import Times

t, T, tau, D = sp.symbols(r"t T tau \left|\mathcal{D}\right|", integer=True, positive=True)
i, k, n_a = sp.symbols("i k n_a", integer=True, positive=True)
sigma = sp.Symbol("sigma", positive=True)
action = sp.Function("a_{#2,#3}^{#1}")  # coordinate k of the action at step t of trajectory τ
R = sp.Function("R^{#1}")(tau)  # the total reward of trajectory τ


def density(error: sp.Expr) -> sp.Expr:
    """Return an action's density, where `error` is coordinate k of the action minus its mean."""
    exponent = -sp.Sum(error**2, (k, 1, n_a)) / (2 * sigma**2)
    return (2 * sp.pi * sigma**2) ** (-n_a / 2) * sp.exp(exponent)


def batch(term: sp.Expr) -> sp.Expr:
    """Return the sum of `term` over a batch's steps and trajectories, weighted by the returns."""
    return sp.Sum(Times(term, R), (t, 1, T), (tau, 1, D))
