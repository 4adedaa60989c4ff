import numpy as np
import pytest
from scipy import sparse

from pg_lecture import corridor, gradients, mdp
from pg_lecture.gradients import Softmax


def create_instance(seed, discount=0.9, states=6, size=4):
    rng = np.random.default_rng(seed)
    model = mdp.garnet(states, 3, 2, discount, rng)
    return model, Softmax(rng.normal(size=(states, 3, size)), rng.normal(size=size))


def differentiate_return(model, policy, direction):
    """Return the directional derivative of J, accurate to about 1e-9."""

    def compute_return(step):
        perturbed = policy.with_parameters(policy.parameters + step * direction)
        return mdp.evaluate(model, perturbed.probabilities()).expected_return

    return (compute_return(1e-5) - compute_return(-1e-5)) / 2e-5


@pytest.mark.parametrize(("discount", "expected"), [(1, 2), (0.9, 0.486229)])
def test_exact_gradient_on_the_corridor_matches_the_known_value(discount, expected):
    actual = gradients.exact_gradient(corridor.model(discount), Softmax(corridor.FEATURES, [0, 0]))
    assert actual == pytest.approx([-expected, expected], abs=1e-6)


@pytest.mark.parametrize("discount", [0, 0.5, 0.95])
def test_exact_gradient_for_any_discount_matches_finite_differences(discount):
    model, policy = create_instance(1, discount)
    expected = [differentiate_return(model, policy, direction) for direction in np.eye(4)]
    assert gradients.exact_gradient(model, policy) == pytest.approx(expected, abs=1e-7)
    assert gradients.exact_gradient(model, policy, horizon=500) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("states", [2000, pytest.param(200_000, marks=pytest.mark.slow)])
def test_exact_gradient_on_a_large_sparse_model_matches_finite_differences(states):
    model, policy = mdp.garnet(states, 3, 3, 0.9, 0), Softmax.tabular(states, 3)
    direction = gradients.natural_gradient(model)
    actual = gradients.exact_gradient(model) @ direction
    assert actual == pytest.approx(differentiate_return(model, policy, direction), rel=1e-5)


@pytest.mark.parametrize("size", [4, 30, None])
def test_natural_gradient_for_any_features_matches_the_fisher_pseudoinverse(size):
    model, policy = create_instance(2, size=size or 1)
    if size is None:
        policy = Softmax.tabular(6, 3).with_parameters(np.sin(np.arange(18)))
    policy = policy.with_parameters(policy.parameters / 4)
    occupancy = mdp.evaluate(model, policy.probabilities()).visits[:, None] * policy.probabilities()
    fisher = np.einsum("sa,sai,saj->ij", occupancy, policy.scores(), policy.scores())
    expected = np.linalg.pinv(fisher, rcond=1e-10) @ gradients.exact_gradient(model, policy)
    assert gradients.natural_gradient(model, policy) == pytest.approx(expected, abs=1e-8)


def test_natural_gradient_with_underflowing_visits_covers_every_reachable_state():
    states = 500
    next_states = np.minimum(np.arange(states) + 1, states - 1).repeat(2)
    transitions = sparse.eye_array(states, format="csr")[next_states]
    model = mdp.MDP(transitions, np.tile([0, 1], (states, 1)), np.eye(states)[1], 0.1)
    actual = gradients.natural_gradient(model).reshape(states, 2)
    assert not actual[0].any()  # never visited
    assert actual[1:] == pytest.approx(np.tile([-0.5, 0.5], (states - 1, 1)))


def test_exact_gradient_with_an_unreachable_infinite_cost_is_finite():
    # Action 2 leads to an absorbing state with reward −1. State 2 absorbs, but is not terminal.
    rewards = [[1, 3, 0], [-1, -1, -1], [0, 0, 0]]
    model = mdp.MDP(np.eye(3)[[[2, 2, 1], [1, 1, 1], [2, 2, 2]]], rewards, [1, 0, 0], 1)
    actual = gradients.exact_gradient(model, np.tile([0.5, 0.5, 0], (3, 1)))
    assert actual == pytest.approx([-0.5, 0.5, 0, 0, 0, 0, 0, 0, 0])
    with pytest.raises(ValueError, match="return is unbounded"):
        gradients.exact_gradient(model)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("corridor",), "must be an mdp.MDP"),
        ((corridor.model(), Softmax.tabular(3, 2)), "policy has 3 states"),
        ((corridor.model(), np.ones((4, 2))), "must sum to 1"),
        ((corridor.model(), None, 0), "horizon must be at least 1"),
        ((corridor.model(), None, 10**9), "the limit"),
    ],
)
def test_exact_gradient_with_invalid_input_names_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        gradients.exact_gradient(*arguments)
