"""The score of a softmax policy over any features."""

from sympy import Derivative, Eq, Function, IndexedBase, Sum, exp, log, symbols

from pg_lecture.proofs import Derivation, Plus, expectation, main

s, a, b, A, i, k, n = symbols(r"s a b \left|\mathcal{A}\right| i k n", integer=True, positive=True)
actions = (b, 1, A)
theta, X = IndexedBase("theta"), Function("X_{#3}(#1, #2)")
h, pi = Function("h"), Function(r"\pi_{\theta}(#1, #2)", positive=True)
total = Sum(exp(h(s, b)), actions)

score = Derivation(
    "The score of a softmax policy",
    Derivative(log(pi(s, a)), theta[i]),
    given=[
        Eq(h(s, a), Sum(theta[k] * X(s, a, k), (k, 1, n))),
        Eq(pi(s, a), exp(h(s, a)) / total),
        i <= n,
    ],
)
score.equals(Derivative(h(s, a) - log(total), theta[i]), "the logarithm of a quotient")
score.equals(
    Plus(X(s, a, i), -Sum(exp(h(s, b)) * X(s, b, i), actions) / total),
    "the chain rule; the preference h is linear in θ",
)
mean = expectation(pi(s, b), actions)(X(s, b, i))
score.equals(X(s, a, i) - mean, "the weights are the policy's probabilities")
score.wrong(X(s, a, i) + mean, "a flipped sign")
score.wrong((1 - pi(s, a)) * X(s, a, i), "the other actions left out")

if __name__ == "__main__":
    main(__file__)
