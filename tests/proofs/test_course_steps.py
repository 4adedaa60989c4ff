"""Typical coursework steps are proved as a student would write them, but not with a sign error."""

import pytest
import sympy as sp
from sympy import Derivative, Determinant, Eq, Integral, Sum, exp, log, oo, tanh

from pg_lecture.proofs import Derivation, check

x, y, theta, mu = sp.symbols("x y theta mu")
u, gamma, lam = sp.symbols("u gamma lambda", positive=True)
beta = sp.Symbol("beta", nonnegative=True)
i, j, k, m, n = sp.symbols("i j k m n", integer=True, positive=True)
t, h = sp.symbols("t h", integer=True, nonnegative=True)
r, V, g = sp.Function("r"), sp.Function("V"), sp.Function("g")
p, q, pi = (sp.Function(name, positive=True) for name in ("p", "q", "pi"))
S, z = sp.MatrixSymbol("S", n, n), sp.MatrixSymbol("z", n, 1)
k_range = (k, 1, n)
P, Q, POLICY = (Eq(Sum(weight, k_range), 1) for weight in (p(k), q(k), pi(theta, k)))
log_density = -sp.Trace(z.T * S.inv() * z) / 2 - log(Determinant(S)) / 2


def δ(t):  # the TD error
    return r(t) + gamma * V(t + 1) - V(t)


def G(t):  # the discounted return
    return Sum(beta**h * r(t + h + 1), (h, 0, oo))


def A(t):  # the generalised advantage estimate
    return Sum((gamma * lam) ** h * δ(t + h), (h, 0, n - t - 1))


def F(theta):  # the Fisher information
    return Sum(pi(theta, k) * Derivative(log(pi(theta, k)), theta) ** 2, k_range)


def φ(x):  # the density of N(μ, 1)
    return exp(-((x - mu) ** 2) / 2) / sp.sqrt(2 * sp.pi)


divergence = Sum(pi(y, k) * log(pi(y, k) / pi(theta, k)), k_range)
STEPS = {
    "the return's recursion": (G(t), "=", r(t + 1) + beta * G(t + 1), beta < 1),
    "GAE's recursion": (A(t), "=", δ(t) + gamma * lam * A(t + 1), t < n),
    "a telescoping sum with an offset": (
        Sum(gamma**h * δ(t + h), (h, 0, m - 1)),
        "=",
        Sum(gamma**h * r(t + h), (h, 0, m - 1)) + gamma**m * V(t + m) - V(t),
    ),
    "the Fisher information": (
        F(theta),
        "=",
        -Sum(pi(theta, k) * Derivative(log(pi(theta, k)), theta, 2), k_range),
        POLICY,
    ),
    "the KL's Hessian": (
        sp.Subs(Derivative(divergence, theta, 2), theta, y),
        "=",
        F(y),
        POLICY,
    ),
    "a Gram matrix": (0, "≤", Sum(r(i) * g(k, i) * g(k, j) * r(j), (i, 1, m), (j, 1, m), k_range)),
    "a tangent": (log(u), "≤", u - 1),
    "Gibbs' inequality": (0, "≤", Sum(p(k) * log(p(k) / q(k)), k_range), P, Q),
    "the maximum entropy": (-Sum(p(k) * log(p(k)), k_range), "≤", log(n), P),
    "a stable Jacobian": (log(1 - tanh(x) ** 2), "=", 2 * (log(2) - x - log(1 + exp(-2 * x)))),
    "a squashed density": (Integral(φ(sp.atanh(x)) / (1 - x**2), (x, -1, 1)), "=", 1),
    "a Gaussian's entropy": (
        -Integral(φ(x) * log(φ(x)), (x, -oo, oo)),
        "=",
        (1 + log(2 * sp.pi)) / 2,
    ),
    "a box": (Integral(sp.Heaviside(u - abs(x - mu)), (x, -oo, oo)), "=", 2 * u),
    "the mean's score": (Derivative(log_density, z), "=", -S.inv() * z, Eq(S, S.T)),
    "the covariance's score": (
        Derivative(log_density, S),
        "=",
        (S.inv() * z * z.T * S.inv() - S.inv()) / 2,
        Eq(S, S.T),
    ),
}


@pytest.mark.parametrize("name", STEPS)
def test_check_course_step_is_proved_unless_sign_flipped(name):
    left, relation, right, *given = STEPS[name]
    for line, expected in ((right, True), (-right, False)):
        derivation = Derivation(name, left, given=given)
        {"=": derivation.equals, "≤": derivation.at_most}[relation](line, "a reason")
        assert check(derivation).proved == expected


def test_check_average_reward_theorem_is_proved():
    policy, transition, stationary = pi(theta, i, k), p(i, k, j), q(theta, i)
    state_actions, next_states = (k_range, (i, 1, m)), (j, 1, m)
    J, Q = sp.Function("J")(theta), g(theta, i, k)
    given = [
        Eq(Sum(policy, k_range), 1),
        Eq(Sum(transition, next_states), 1),
        Eq(Sum(stationary, (i, 1, m)), 1),
        Eq(q(theta, j), Sum(stationary * policy * transition, *state_actions)),
        Eq(J, Sum(stationary * policy * r(i, k), *state_actions)),
        Eq(Q, r(i, k) - J + Sum(transition * V(theta, j), next_states)),
        Eq(V(theta, i), Sum(policy * Q, k_range)),
    ]
    gradient = Sum(stationary * Derivative(policy, theta) * Q, *state_actions)
    next_value_gradient = Sum(
        stationary * policy * transition * Derivative(V(theta, j), theta),
        next_states,
        *state_actions,
    )
    derivation = Derivation("The average reward's gradient", Derivative(J, theta), given=given)
    derivation.equals(
        gradient
        + next_value_gradient
        - Sum(stationary * Derivative(V(theta, i), theta), (i, 1, m)),
        "Bellman",
    )
    derivation.equals(gradient, "stationarity").wrong(next_value_gradient, "the wrong term kept")
    assert check(derivation).proved
