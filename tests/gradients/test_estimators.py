import numpy as np
import pytest

from pg_lecture import gradients
from pg_lecture.experiments import _gradient
from pg_lecture.gradients import Episode
from pg_lecture.gradients.exact import compute_horizon_values


def create_episode(**overrides):
    fields = {"states": [0, 1, 0], "actions": [1, 0, 0], "rewards": [1, 2, 4], "discount": 0.5}
    optional_fields = {"scores": np.eye(3), "values": [1, 1, 2], "action_values": [5, 6, 8]}
    return Episode(**fields | optional_fields | overrides)


@pytest.mark.parametrize(
    ("estimator", "weights"),
    [
        (gradients.whole_return, [3, 3, 3]),
        (gradients.reward_to_go, [3, 2, 1]),
        (gradients.exact_q, [5, 3, 2]),
        (gradients.with_baseline(), [2, 1.5, 0.5]),
        (gradients.with_baseline(4), [-1, 0, 0]),
        (gradients.with_baseline([4, 2]), [-1, 1, 0]),
    ],
)
def test_estimator_on_a_fixed_episode_gives_the_expected_weights(estimator, weights):
    assert estimator(create_episode()).tolist() == weights


def test_one_step_with_horizon_one_is_unbiased():
    assert gradients.audit(gradients.one_step, *_gradient.build_problem(), horizon=1).unbiased


@pytest.mark.parametrize("name", _gradient.ESTIMATORS)
@pytest.mark.parametrize("discount", [1, 0.6])
def test_exact_variance_for_each_estimator_matches_enumeration(name, discount):
    result = gradients.audit(
        _gradient.ESTIMATORS[name], *_gradient.build_problem(discount), horizon=3
    )
    exact = _gradient.compute_exact_variance(name, discount, 3)
    assert result.variance["your problem"] == pytest.approx(exact)


def evaluate_cubic(theta, _):
    return theta[0] ** 3 + 2 * theta[1] ** 2


def test_finite_differences_on_a_cubic_have_the_closed_form_bias():
    forward = gradients.forward_difference(evaluate_cubic, [1, 3], 0.5, seed=0)
    central = gradients.central_difference(evaluate_cubic, [1, 3], 0.5, seed=0)
    assert forward == pytest.approx([3 + 3 * 0.5 + 0.5**2, 12 + 2 * 0.5])
    assert central == pytest.approx([3 + 0.5**2, 12])


def test_central_difference_with_additive_noise_cancels_it():
    def evaluate_with_noise(theta, rng):
        return evaluate_cubic(theta, rng) + rng.normal()

    assert gradients.central_difference(evaluate_with_noise, [1, 3], 1e-4, seed=0) == pytest.approx(
        [3, 12]
    )
    # Independent noise has the sd √2/ε = 14,000, so both entries are below 100 with p = 3e-5.
    assert abs(gradients.forward_difference(evaluate_with_noise, [1, 3], 1e-4, seed=0)).max() > 100


def test_random_search_on_a_cubic_estimates_the_smoothed_gradient():
    rng, samples = np.random.default_rng(0), 4000
    actual = np.array(
        [
            gradients.random_search(evaluate_cubic, [1, 0], 0.8, baseline=4, seed=rng)
            for _ in range(samples)
        ]
    )
    errors = actual.mean(axis=0) - [3 + 3 * 0.8**2, 0]
    assert (abs(errors) < 4 * actual.std(axis=0) / np.sqrt(samples)).all()


def test_forward_difference_with_a_mutating_objective_is_unaffected():
    def square_in_place(theta, _):
        theta **= 2
        return theta.sum()

    assert gradients.forward_difference(square_in_place, [2, 3], 1, seed=0).tolist() == [5, 7]


def test_central_difference_of_the_exact_return_matches_exact_gradient():
    model, policy = _gradient.build_problem()

    def compute_return(theta, _):
        return (
            model.initial
            @ compute_horizon_values(model, policy.with_parameters(theta).probabilities(), 5)[0]
        )

    actual = gradients.central_difference(compute_return, policy.parameters, 1e-5, seed=0)
    assert actual == pytest.approx(gradients.exact_gradient(model, policy, 5), abs=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: create_episode(rewards=[1, np.nan, 2]), "rewards must be finite"),
        (lambda: create_episode(rewards=[]), "rewards must have shape"),
        (lambda: create_episode(scores=np.eye(2)), "scores must have shape"),
        (lambda: create_episode(states=[0]), "must have the length of rewards"),
        (lambda: create_episode(discount=1.1), "discount must lie in"),
        (lambda: gradients.one_step(create_episode()), "1 step, not 3"),
        (
            lambda: gradients.exact_q(create_episode(action_values=None)),
            "needs episode.action_values",
        ),
        (lambda: gradients.with_baseline(np.eye(2)), "a scalar or have shape"),
        (lambda: gradients.with_baseline([1])(create_episode()), "covers the states 0 to 0"),
        (
            lambda: gradients.forward_difference(evaluate_cubic, [1, 2], 0, seed=0),
            "must be positive",
        ),
        (lambda: gradients.central_difference(evaluate_cubic, [1, 2], 1e-20, seed=0), "too small"),
        (
            lambda: gradients.random_search(evaluate_cubic, [1, 2], -1, seed=0),
            "sigma must be positive",
        ),
        (
            lambda: gradients.random_search(evaluate_cubic, [1, 2], 1, seed=-1),
            "seed must be at least",
        ),
        (lambda: gradients.random_search(lambda *_: np.nan, [1], 1, seed=0), "objective's value"),
    ],
)
def test_estimators_with_invalid_input_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
