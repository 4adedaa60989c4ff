"""The gradient of a Gaussian policy with mean θs, for a matrix θ of any shape. Yaghmaie."""

from sympy import Derivative, Eq, Function, IndexedBase, KroneckerDelta, Sum, log, symbols

from pg_lecture.proofs import Derivation, Times, main
from pg_lecture.proofs.models.gaussian import D, action, batch, density, i, k, n_a, sigma, t, tau

j, m, n_s = symbols("j m n_s", integer=True, positive=True)
theta, a, s = IndexedBase("theta"), IndexedBase("a"), IndexedBase("s")
coordinates, entry = (k, 1, n_a), [i <= n_a, j <= n_s]
mu = Function(r"(\theta s)_{#1}")
policy = symbols(r"\pi_{\theta}", positive=True)
error = a[k] - mu(k)

score = Derivation(
    "The score of a linear Gaussian policy",
    Derivative(log(policy), theta[i, j]),
    given=[Eq(policy, density(error)), Eq(mu(k), Sum(theta[k, m] * s[m], (m, 1, n_s))), *entry],
)
score.equals(
    -Sum(Derivative(error**2, theta[i, j]), coordinates) / (2 * sigma**2),
    "take the logarithm; the normalising constant does not depend on θ",
)
score.equals(Sum(error * Derivative(mu(k), theta[i, j]), coordinates) / sigma**2, "the chain rule")
score.equals(
    Sum(Times(error, KroneckerDelta(i, k), s[j]), coordinates) / sigma**2,
    "entry (i, j) of θ moves only coordinate i of the mean",
)
score.equals((a[i] - mu(i)) * s[j] / sigma**2, "one term is left: entry (i, j) of (a − θs)sᵀ/σ²")
score.wrong((mu(i) - a[i]) * s[j] / sigma**2, "a flipped sign")
score.wrong((a[i] - mu(i)) * s[j] / sigma, "σ in place of σ²")
score.wrong((a[j] - mu(j)) * s[i] / sigma**2, "the transpose")

state, mean = Function("s_{#2,#3}^{#1}"), Function(r"(\theta s_{#2}^{#1})_{#3}")
p = Function(r"p(a_{#2}^{#1} \mid \theta)", positive=True)(tau, t)
miss = action(tau, t, i) - mean(tau, t, i)

estimate = Derivation(
    "The slides' estimate of the gradient, for a linear mean",
    batch(Derivative(log(p), theta[i, j])) / D,
    given=[
        Eq(p, density(action(tau, t, k) - mean(tau, t, k))),
        Eq(mean(tau, t, k), Sum(theta[k, m] * state(tau, t, m), (m, 1, n_s))),
        *entry,
    ],
)
estimate.equals(batch(miss * state(tau, t, j)) / (sigma**2 * D), "the score of each step, as above")
estimate.wrong(batch(miss) / (sigma**2 * D), "the state left out")

if __name__ == "__main__":
    main(__file__)
