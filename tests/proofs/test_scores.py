"""The policies' numerical scores agree with the last lines of their derivations."""

import numpy as np
import pytest

from pg_lecture import gradients, project, proofs
from pg_lecture.proofs.numeric.evaluation import evaluate_expression
from pg_lecture.proofs.numeric.methods import get_methods
from pg_lecture.proofs.numeric.point import Point
from pg_lecture.proofs.numeric.sampling import SamplingConfig


class ExplicitPoint(Point):
    """A point with fixed values, keyed by name. Array indices start at 1."""

    def __init__(self, derivation, values):
        config = SamplingConfig(constants=(), max_size=0, is_expensive=True)
        super().__init__(derivation.hypotheses, seed=0, methods=get_methods(30), config=config)
        self.values = values

    def get_value(self, name, at=()):
        if name in self.hypotheses.definitions:
            return super().get_value(name, at)
        value = self.values[name.name]
        return value(*at) if callable(value) else np.array(value)[tuple(k - 1 for k in at)].item()


def load_score(name):
    """Return a function that evaluates the last line of derivation `name` at given values."""
    derivation = proofs.load(project.SHIPPED_DIRECTORY / "derivations" / f"{name}.py")[0]
    return lambda values: float(
        evaluate_expression(derivation.lines[-1], ExplicitPoint(derivation, values), {})
    )


def test_softmax_scores_match_derivation():
    rng, score = np.random.default_rng(0), load_score("softmax_score")
    features, theta = rng.normal(size=(2, 3, 4)), rng.normal(size=4)
    values = {"X_{#3}(#1, #2)": features, "theta": theta, r"\left|\mathcal{A}\right|": 3, "n": 4}
    for (s, a, i), actual in np.ndenumerate(gradients.Softmax(features, theta).scores()):
        assert actual == pytest.approx(score(values | {"s": s + 1, "a": a + 1, "i": i + 1}))


def test_gaussian_score_linear_mean_matches_derivation():
    rng, score = np.random.default_rng(1), load_score("gaussian_linear")
    theta, state, action = rng.normal(size=(2, 3)), rng.normal(size=3), rng.normal(size=2)
    values = {"theta": theta, "s": state, "a": action, "sigma": 0.7, "n_s": 3}
    scores = gradients.Gaussian(theta, 0.7).score(state, action).reshape(2, 3)
    for (i, j), actual in np.ndenumerate(scores):
        assert actual == pytest.approx(score(values | {"i": i + 1, "j": j + 1}))


def test_gaussian_score_network_mean_matches_derivation():
    rng, score = np.random.default_rng(2), load_score("gaussian_mean")
    policy = gradients.Gaussian(gradients.Network(3, 2, hidden=(4,)), 0.7)
    policy = policy.with_parameters(rng.normal(size=len(policy.parameters)))
    state, action = rng.normal(size=3), rng.normal(size=2)
    values = {"theta": 0, "a_{#1}": action, "sigma": 0.7, "n_a": 2}

    def compute_mean(parameters):
        W1, W2 = parameters[:16].reshape(4, 4), parameters[16:].reshape(5, 2)
        return np.append(np.maximum(np.append(state, 1) @ W1, 0), 1) @ W2

    step, mean = 1e-6, compute_mean(policy.parameters)
    assert policy.mean(state) == pytest.approx(mean, abs=1e-5)  # the network works in float32
    for index, actual in enumerate(policy.score(state, action)):
        slope = (compute_mean(policy.parameters + step * (np.arange(26) == index)) - mean) / step

        def mu(theta, k, slope=slope):  # between kinks, the network is linear in one weight
            return theta * float(slope[k - 1]) + float(mean[k - 1])

        expected = score(values | {r"\mu_{#1,#2}(s)": mu})
        assert actual == pytest.approx(expected, rel=1e-5, abs=1e-5)
