"""Descent on a weighted cross-entropy is ascent along the policy gradient. Yaghmaie.

Each step of a trajectory is a sample: its state is the image, its action the label, and the total
reward R its weight. The slides' loss is a mean over the T samples, so it carries a factor 1/T.
"""

from sympy import Derivative, Eq, Function, KroneckerDelta, Sum, Symbol, log, symbols

from pg_lecture.proofs import Derivation, ForAll, Times, main

theta, R = symbols("theta R")
t, T, c, C = symbols("t T c C", integer=True, positive=True)
samples, classes = (t, 1, T), (c, 1, C)
a = Function("a_{#1}", integer=True, positive=True)(t)
h = Function("h_{#1}(s_{#2}, #3)", positive=True)
y = Function("y_{#1}^{#2}")(t, c)
loss = Symbol(r"J_{\mathrm{wcec}}")
scores = Derivative(Sum(log(h(theta, t, a)), samples), theta)

descent = Derivation(
    "The cross-entropy's gradient is the policy gradient",
    Times(-T, Derivative(loss, theta)),
    given=[
        Eq(loss, -Sum(Times(R, y, log(h(theta, t, c))), classes, samples) / T),
        Eq(y, KroneckerDelta(a, c)),
        ForAll(a <= C),
    ],
)
descent.equals(
    Derivative(Sum(Times(R, y, log(h(theta, t, c))), classes, samples), theta),
    "the factor −T turns the mean loss into a sum to be maximised",
)
descent.equals(
    Derivative(Sum(R * log(h(theta, t, a)), samples), theta), "the label picks the action taken"
)
descent.equals(Times(scores, R), "the weight is data: this is the estimate of equation (2)")
descent.wrong(Times(scores, R) / T, "the mean over samples kept")
descent.wrong(-Times(scores, R), "ascent on the loss")

if __name__ == "__main__":
    main(__file__)
