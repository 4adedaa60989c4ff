import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.differentiate import jacobian

from pg_lecture.control import LQ, CartPole
from pg_lecture.gradients import Gaussian, sample
from pg_lecture.gradients._compiled.environments import CartPoleEnvironment

ASYMMETRIC = LQ(
    [[1.1, 0.3, 0], [0, 0.8, 0.5], [-0.2, 0, 0.4]],
    [[1, 0], [0.5, 0], [0, 2]],
    [[2, 1, 0], [1, 2, 0], [0, 0, 0]],
    [[1, 0.3], [0.3, 0.5]],
    noise=0.2,
    start=[1, -1, 2],
)


def test_cartpole_each_step_matches_gymnasium():
    env, compiled_env, rng = (
        gymnasium.make("CartPole-v1"),
        CartPoleEnvironment(),
        np.random.default_rng(0),
    )
    termination_causes = set()
    for seed in range(40):
        env.reset(seed=seed)
        states, actions = np.zeros((501, 4)), np.zeros(500, int)
        states[0] = env.unwrapped.state
        for t in range(500):
            # Odd seeds balance a tilted pole, and so run off the track.
            actions[t] = states[t, 2] + 0.3 * states[t, 3] > 0.08 if seed % 2 else rng.integers(2)
            _, reward, terminated, _, _ = env.step(actions[t])
            assert compiled_env.step(states, actions, t, rng) == (reward, terminated, False)
            assert_allclose(states[t + 1], env.unwrapped.state, rtol=1e-12, atol=1e-15)
            states[t + 1] = env.unwrapped.state  # rounding would grow with the unstable pole
            if terminated:
                termination_causes.add("track" if abs(states[t + 1, 0]) > 2.4 else "pole")
                break
    assert termination_causes == {"track", "pole"}


def test_lq_slides_system_matches_published_values():
    system = LQ.slides()
    assert_allclose(system.riccati_gain, [[-0.42208244, -1.24392885]], atol=1e-8)
    assert system.average_cost() == pytest.approx(0.0756026, abs=1e-7)
    assert_allclose(system.best_gain(10, 0.1), [[-0.4073, -1.2015]], atol=1e-4)
    assert system.gain_error(system.best_gain(20, 0.1)) == pytest.approx(0.020, abs=5e-4)
    assert system.average_cost([0, 0]) == np.inf
    assert system.cost([5, 5], 1000) == np.inf


def test_riccati_gain_scalar_system_is_golden_ratio():
    assert LQ(1, 1, 1, 1).riccati_gain.item() == pytest.approx((1 - 5**0.5) / 2)


@pytest.mark.parametrize("sigma", [0.3, [0.5, 0.1], [[0.5, 0.2], [-0.4, 0.1]]])
def test_lq_cost_any_sigma_matches_simulation_and_average_cost(sigma):
    gain = 0.8 * ASYMMETRIC.riccati_gain
    totals = (
        -sample(ASYMMETRIC, Gaussian(gain, sigma), 50_000, 4).rewards.reshape(-1, 4).sum(axis=1)
    )
    assert (
        abs(totals.mean() - ASYMMETRIC.cost(gain, 4, sigma)) < 4 * totals.std() / len(totals) ** 0.5
    )
    late_step = ASYMMETRIC.cost(gain, 201, sigma) - ASYMMETRIC.cost(gain, 200, sigma)
    assert late_step == pytest.approx(ASYMMETRIC.average_cost(gain, sigma))


def test_cost_gradient_asymmetric_system_matches_finite_differences():
    def compute_costs(gains):
        return np.apply_along_axis(lambda K: ASYMMETRIC.cost(K.reshape(2, 3), 7, 0.3), 0, gains)

    gain = 0.7 * ASYMMETRIC.riccati_gain + 0.05
    numerical = jacobian(compute_costs, gain.ravel(), initial_step=0.01).df
    assert_allclose(ASYMMETRIC.cost_gradient(gain, 7, 0.3).ravel(), numerical, rtol=1e-7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LQ([[2, 0], [0, 1]], [0, 1], np.eye(2), 1), "not stabilisable"),
        (lambda: LQ(1, 0, 1, 1), "not stabilisable"),
        (lambda: LQ(np.nan, 1, 1, 1), "A must be finite"),
        (lambda: LQ(np.eye(3), [0, 1], np.eye(2), 1), "A must have shape"),
        (lambda: LQ(1, 1, -1, 1), "Q must be symmetric and positive semidefinite"),
        (lambda: LQ(1, 1, 1, 0), "R must be symmetric and positive definite"),
        (lambda: LQ(1, 1, 1, 1, noise=-1), "noise"),
        (lambda: LQ.slides().cost([1, 2, 3], 5), "gain must have shape"),
        (lambda: LQ.slides().cost([1, 2], 0), "horizon"),
        (lambda: CartPole(0), "horizon"),
    ],
)
def test_control_invalid_argument_raises_with_its_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
