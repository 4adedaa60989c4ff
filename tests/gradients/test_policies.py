from collections import namedtuple

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from pg_lecture.gradients import Categorical, Gaussian, Network, Softmax

FLOAT32_TOLERANCE = 1e-5  # about a hundred roundings in single precision


def evaluate_network(network, parameters, states):
    """Evaluate the network in plain NumPy, also for complex parameters."""
    x, start = (states - network.centre) / network.scale, 0
    for layer in network.layers:
        x = np.where(x.real > 0, x, 0) if start else x
        matrix = parameters[start : start + layer.size].reshape(layer.shape)
        x, start = x @ matrix[:-1] + matrix[-1], start + layer.size
    return x


def differentiate_complex_step(function, parameters):
    """Return the complex-step gradient, which is independent of backpropagation."""
    return (
        np.array([function(parameters + 1e-30j * e).imag for e in np.eye(len(parameters))]) * 1e30
    )


def create_random_network(sizes, rng):
    inputs, *hidden, outputs = sizes
    network = Network(inputs, outputs, hidden, centre=0.3, scale=rng.uniform(1, 2, inputs))
    return network.with_parameters(rng.normal(0, 0.3, len(network.parameters)))


@pytest.mark.parametrize("sizes", [(4, 30, 30, 2), (3, 5), (1, 32, 33, 3), (40, 7, 3, 2, 35)])
def test_categorical_gradient_with_a_network_matches_the_complex_step(sizes):
    rng = np.random.default_rng(0)
    network = create_random_network(sizes, rng)
    states, weights = rng.normal(size=(11, sizes[0])), rng.normal(size=11)
    actions, policy = rng.integers(sizes[-1], size=11), Categorical(network)

    def compute_loss(parameters):
        odds = np.exp(evaluate_network(network, parameters, states))
        return -weights @ np.log(odds[range(11), actions] / odds.sum(axis=1))

    expected = -differentiate_complex_step(compute_loss, network.parameters)
    gradient = policy.gradient(states, actions, weights)
    assert_allclose(gradient, expected, atol=FLOAT32_TOLERANCE * abs(expected).max())
    entropy = policy.cross_entropy(states, actions, weights)
    assert entropy == pytest.approx(compute_loss(network.parameters), abs=10 * FLOAT32_TOLERANCE)
    logits = evaluate_network(network, network.parameters, states)
    assert_allclose(
        policy.probabilities(states), special.softmax(logits, axis=1), atol=FLOAT32_TOLERANCE
    )


def test_gaussian_score_with_a_network_mean_matches_the_complex_step():
    rng = np.random.default_rng(1)
    network, sigma = create_random_network((3, 6, 4, 2), rng), np.array([0.5, 2])
    state, action = rng.normal(size=3), rng.normal(size=2)
    expected = differentiate_complex_step(
        lambda theta: (
            -np.sum(((action - evaluate_network(network, theta, state)) / sigma) ** 2) / 2
        ),
        network.parameters,
    )
    score = Gaussian(network, sigma).score(state, action)
    assert_allclose(score, expected, atol=FLOAT32_TOLERANCE * abs(expected).max())


def test_gaussian_score_with_a_linear_mean_matches_the_slides_formula():
    theta, state, action = np.array([[1.0, 2, 3], [-1, 0, 4]]), [0.1, -0.2, 0.3], [1, -1]
    policy = Gaussian(theta, 0.5)
    expected = np.outer(action - theta @ state, state) / 0.25
    assert_allclose(policy.score(state, action), expected.ravel())
    density = stats.multivariate_normal(theta @ state, 0.25)
    assert policy.log_density(state, action) == pytest.approx(density.logpdf(action))


def test_softmax_scores_with_dense_features_match_the_complex_step():
    rng = np.random.default_rng(2)
    features, theta = rng.normal(size=(3, 4, 5)), rng.normal(size=5)

    def compute_log_probs(parameters):
        odds = np.exp(features @ parameters)
        return np.log(odds / odds.sum(axis=1, keepdims=True))

    expected = np.moveaxis(differentiate_complex_step(compute_log_probs, theta), 0, -1)
    assert_allclose(Softmax(features, theta).scores(), expected, atol=1e-14)


def test_policy_sample_for_each_class_follows_its_distribution():
    rng, probabilities = np.random.default_rng(3), np.array([0.2, 0.5, 0.3])
    tabular = Softmax.tabular(2, 3).with_parameters(np.log([1, 1, 1, *probabilities]))
    for policy, state in ((tabular, 1), (Categorical(np.log(probabilities)[:, None]), [1])):
        counts = np.bincount([policy.sample(state, rng) for _ in range(1000)])
        assert stats.chisquare(counts, 1000 * probabilities).pvalue > 1e-4
    draws = [Gaussian([2], 0.5).sample([1], rng).item() for _ in range(1000)]
    assert stats.kstest(draws, stats.norm(2, 0.5).cdf).pvalue > 1e-4


def test_gaussian_mean_for_many_states_matches_the_matrix_product():
    states = np.random.default_rng(4).normal(size=(2500, 2))
    assert_allclose(Gaussian([1, -2], 1).mean(states)[:, 0], states @ [1, -2])


def test_compile_struct_with_a_same_named_field_leaves_other_tuples_unchanged():
    pair = namedtuple("Pair", "step sample_action")(1, 2)
    assert numba.njit(lambda pair: pair.step + pair.sample_action)(pair) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gaussian([1], 0), "sigma must be positive"),
        (lambda: Gaussian([np.nan], 1), "gain must be finite"),
        (lambda: Gaussian([1, 2], 1).score([1], 0), "states must have shape"),
        (lambda: Gaussian([1, 2], 1).score([1, 2], [0, 0]), "actions must have shape"),
        (lambda: Categorical(Network(1, 2)).score([1], 2), "actions must be integers from 0 to 1"),
        (lambda: Network(4, 2, (30, 0)), "at least 1"),
        (lambda: Network(4, 2, (10**5, 10**5)), "exceeds the limit"),
        (lambda: Network(4, 2).with_parameters([1]), "parameters must have shape"),
        (lambda: Softmax(np.ones((2, 2, 3)), [1]), "parameters must have shape"),
        (lambda: Softmax.tabular(10**5, 2).scores(), "exceeds the limit"),
    ],
)
def test_policy_with_invalid_input_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("policy", "states"),
    [
        (Softmax(np.random.default_rng(5).normal(size=(3, 2, 4)), [1, 0, -1, 2]), [2, 0, 2]),
        (Categorical([[1, 0], [-1, 2], [0, 1]]), [[1, 2], [0, -1], [3, 1]]),
        (Gaussian([[1, 0], [-1, 2]], [[1, 0.5], [-2, 1]]), [[1, 2], [0, -1], [3, 1]]),
    ],
)
def test_policy_methods_for_each_class_are_consistent(policy, states):
    rng = np.random.default_rng(0)
    actions = [policy.sample(state, rng) for state in states]

    def compute_log_probs(theta):
        return policy.with_parameters(theta).log_probability(states, actions)

    steps = 1e-6 * np.eye(len(policy.parameters))
    expected = [
        (compute_log_probs(policy.parameters + h) - compute_log_probs(policy.parameters - h)) / 2e-6
        for h in steps
    ]
    assert_allclose(policy.scores(states, actions).T, expected, atol=1e-7)
    assert_allclose(
        policy.gradient(states, actions, [1, 2, 3]), np.dot(expected, [1, 2, 3]), 0, 1e-6
    )
    assert_allclose(policy.score(states[1], actions[1]), np.transpose(expected)[1], atol=1e-7)
    probability = np.exp(policy.log_probability(states[1], actions[1]))
    if isinstance(policy, Gaussian):
        normal = stats.multivariate_normal(policy.mean(states[1]), policy.sigma @ policy.sigma.T)
        assert probability == pytest.approx(normal.pdf(actions[1]))
    else:
        assert probability == pytest.approx(policy.probabilities(states[1])[actions[1]])
