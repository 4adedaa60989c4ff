"""The gradient of a Gaussian policy with any mean, for actions of any dimension. Yaghmaie."""

from sympy import Derivative, Eq, Function, Sum, Symbol, log, pi

from pg_lecture.proofs import Derivation, Plus, Times, main
from pg_lecture.proofs.models.gaussian import D, action, batch, density, k, n_a, sigma, t, tau

theta = Symbol("theta")
coordinates = (k, 1, n_a)
a, mu = Function("a_{#1}")(k), Function(r"\mu_{#1,#2}(s)")(theta, k)
policy = Function(r"\pi_{#1}(a \mid s)", positive=True)(theta)
slope = Derivative(mu, theta)

score = Derivation(
    "The score of a Gaussian policy",
    Derivative(log(policy), theta),
    given=[Eq(policy, density(a - mu))],
)
constant = -Times(n_a / 2, log(2 * pi * sigma**2))
score.equals(
    Derivative(Plus(constant, -Sum((a - mu) ** 2, coordinates) / (2 * sigma**2)), theta),
    "the logarithm of the density",
)
score.equals(
    -Sum(Derivative((a - mu) ** 2, theta), coordinates) / (2 * sigma**2),
    "the normalising constant does not depend on θ",
)
score.equals(
    Sum((a - mu) * slope, coordinates) / sigma**2,
    "the chain rule; over all coordinates of θ this is (∂μ/∂θ)ᵀ(a − μ)/σ²",
)
score.wrong(Sum((mu - a) * slope, coordinates) / sigma**2, "a flipped sign")
score.wrong(Sum((a - mu) * slope, coordinates) / sigma, "σ in place of σ²")

mean = Function(r"\mu_{#1,#4}(s_{#3}^{#2})")(theta, tau, t, k)
error = action(tau, t, k) - mean
p = Function(r"p(a_{#3}^{#2} \mid #1)", positive=True)(theta, tau, t)
steps = batch(Sum(error * Derivative(mean, theta), coordinates))

estimate = Derivation(
    "The slides' estimate of the gradient, for any mean",
    batch(Derivative(log(p), theta)) / D,
    given=[Eq(p, density(error))],
)
estimate.equals(steps / (sigma**2 * D), "the score of each step, as above")
estimate.wrong(steps / (2 * sigma**2 * D), "the density's factor ½ kept")

if __name__ == "__main__":
    main(__file__)
