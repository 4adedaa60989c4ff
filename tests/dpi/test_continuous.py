"""Continuous DPI, against the Riccati equation and Gymnasium's cart-pole."""

import math

import numpy as np
import pytest
from scipy import linalg, optimize, stats

from pg_lecture import dpi
from pg_lecture.control.cartpole import compute_next_state
from pg_lecture.control.lq import LQ
from pg_lecture.dpi import continuous
from pg_lecture.dpi.cartpole import START_SPREAD, CartPoleEnvironment
from pg_lecture.dpi.local_model import LocalFit, LocalModel
from pg_lecture.experiments._learners import AdvantageEstimator
from pg_lecture.gradients import Gaussian, Recipe
from pg_lecture.gradients.trainer import Trainer

SLIDES = LQ.slides()
EXACT_MODEL = LocalModel(
    np.hstack([SLIDES.A, SLIDES.B]), linalg.block_diag(SLIDES.Q, SLIDES.R), 1.0
)
GAIN, FISHER = np.array([[-0.9, -1.7]]), np.array([[2.0, -0.5], [-0.5, 1.0]])


def create_task(**overrides):
    arguments = {"step": lambda x, u, rng: x + u, "start": lambda rng: [1.0], "horizon": 5}
    return dpi.Task(**arguments | {"Q": [[1]], "R": [[1]]} | overrides)


@pytest.mark.parametrize(("states", "inputs"), [(1, 1), (3, 1), (4, 2), (10, 3)])
def test_regulate_noiseless_unstable_system_finds_riccati_gain(states, inputs):
    rng = np.random.default_rng(states)
    A, B = rng.normal(size=(states, states)), rng.normal(size=(states, inputs))
    A *= 1.2 / abs(np.linalg.eigvals(A)).max()
    system = LQ(A, B, np.eye(states), np.diag(np.arange(1.0, inputs + 1)), noise=0)
    result = dpi.regulate(dpi.linear_task(system), sigma=1, iterations=100)
    # The fit is exact. LQR stops at a relative change of 1e-5 and converges quadratically.
    assert result.stable and system.gain_error(result.gain) < 1e-6


def test_regulate_with_noise_is_within_least_squares_error():
    result = dpi.regulate(dpi.linear_task(SLIDES), sigma=1, iterations=100)
    assert result.steps[-1] == 2000
    # Delta method. Each row of the fitted [A B] has covariance noise² E[zzᵀ]⁻¹ / N, for z = (x, u)
    # and the effective sample size N = (Σw)² / Σw² of the weights w = n².
    AB, K = EXACT_MODEL.dynamics, SLIDES.riccati_gain
    lift = np.vstack([np.eye(2), K])
    state_moment, moments = np.outer(SLIDES.start, SLIDES.start), []
    for _ in range(20):
        moments.append(lift @ state_moment @ lift.T + np.diag([0, 0, 1]))
        state_moment = AB @ moments[-1] @ AB.T + SLIDES.noise**2 * np.eye(2)
    weights = np.repeat(np.arange(1.0, 101) ** 2, 20)
    sample_size = weights.sum() ** 2 / (weights @ weights)
    row_covariance = SLIDES.noise**2 * np.linalg.inv(np.mean(moments, axis=0)) / sample_size

    def solve_riccati(entries):
        A, B = np.hsplit(entries.reshape(2, 3), [2])
        P = linalg.solve_discrete_are(A, B, SLIDES.Q, SLIDES.R)
        return -np.linalg.solve(SLIDES.R + B.T @ P @ B, B.T @ P @ A).ravel()

    jacobian = optimize.approx_fprime(AB.ravel(), solve_riccati, 1e-6)
    covariance = jacobian @ np.kron(np.eye(2), row_covariance) @ jacobian.T
    error = (result.gain - K).ravel()
    assert error @ np.linalg.solve(covariance, error) < stats.chi2.ppf(0.999, 2)


@pytest.mark.parametrize("limits", [math.inf, 3])
def test_linear_task_batched_noise_matches_stepwise_simulation(limits):
    batched, stepwise = (
        dpi.linear_task(SLIDES, limits=limits, action_limits=action_limit).episode(
            [[0, 0]], 1, np.random.default_rng(0)
        )
        for action_limit in (math.inf, 1e9)
    )
    assert batched.successors == pytest.approx(stepwise.successors)
    assert (len(batched.states) < 20) == (limits == 3)


def test_local_fit_matches_weighted_least_squares():
    rng, fit, system = np.random.default_rng(0), LocalFit(), dpi.linear_task(SLIDES)
    episodes = [system.episode(GAIN, 1, rng) for _ in range(3)]
    fitted = [fit.add_batch([episode]) for episode in episodes][-1]
    inputs = np.vstack([np.hstack([e.states, e.actions]) for e in episodes])
    weighted = inputs.T * np.repeat([1, 4, 9], 20)
    outputs = np.vstack([e.successors for e in episodes])
    assert pytest.approx(np.linalg.solve(weighted @ inputs, weighted @ outputs)) == fitted.T


@pytest.mark.parametrize("radius", [1e-4, 0.01])
def test_gain_steps_small_radius_reach_boundary_and_lower_cost(radius):
    expert = continuous.search_gain(EXACT_MODEL, GAIN, FISHER, radius)
    updated = continuous.imitate_gain(EXACT_MODEL.compute_q_matrix(expert), GAIN, FISHER, radius)
    # The search brackets log μ within 0.02, and the KL falls no faster than μ⁻².
    assert (
        math.exp(-2 * 0.02) * radius
        <= continuous.compute_expected_kl(expert - GAIN, FISHER)
        <= radius
    )
    assert continuous.compute_expected_kl(updated - GAIN, FISHER) == pytest.approx(radius)
    assert max(map(SLIDES.average_cost, (expert, updated))) < SLIDES.average_cost(GAIN)


def test_search_gain_large_radius_returns_riccati_gain():
    assert continuous.search_gain(EXACT_MODEL, GAIN, FISHER, 100) == pytest.approx(
        SLIDES.riccati_gain
    )


def test_advantage_estimator_gradient_matches_exact_gradient():
    rng, system = np.random.default_rng(0), dpi.linear_task(SLIDES, 5)
    advantages, estimates = AdvantageEstimator(1, 1, 5), []
    for _ in range(25):
        batch = [system.episode(GAIN, 0.5, rng) for _ in range(200)]
        scores = np.vstack([(e.actions - e.states @ GAIN.T) * e.states / 0.25 for e in batch])
        weights = advantages([e.states for e in batch], [e.costs for e in batch])
        estimates.append(weights @ scores / 200)
    errors = abs(np.mean(estimates, axis=0) - SLIDES.cost_gradient(GAIN, 5, 0.5))
    # 4 standard errors of 25 batches: Student's t exceeds that with probability 0.0005 per entry.
    assert (errors < 4 * np.std(estimates, axis=0, ddof=1) / 5).all()


@pytest.mark.parametrize("gain", [[[0.0, 0, 0, 0]], [[2.0, 4, 50, 10]]])
def test_cartpole_environment_same_seed_matches_task_cost(gain):
    """With the same seed both draw the same initial state, and the noise is negligible."""
    cartpole, rng = dpi.ContinuousCartPole(), np.random.default_rng(0)
    recipe = Recipe(episodes=1, horizon=cartpole.horizon, step_size=1)
    trainer = Trainer(CartPoleEnvironment(cartpole.horizon), Gaussian(gain, 1e-9), recipe, rng)
    trainer.run_episodes(1)
    start = START_SPREAD * np.random.default_rng(0).uniform(-1, 1, (1, 4))
    assert -trainer.create_run().returns[0] == pytest.approx(
        cartpole.total_cost(np.array(gain), start)
    )


def test_regulate_cartpole_balances_unseen_initial_states():
    cartpole, rng = dpi.ContinuousCartPole(), np.random.default_rng(1)
    assert len(cartpole.episode(np.zeros((1, 4)), 0, rng).states) < cartpole.horizon
    gain = dpi.regulate(cartpole, sigma=1, iterations=10).gain
    # The gain stabilises the true dynamics, linearised at the origin by finite differences.
    jacobian = optimize.approx_fprime(
        np.zeros(4), lambda x: np.array(compute_next_state(*x, gain[0] @ x)), 1e-6
    )
    assert abs(np.linalg.eigvals(jacobian)).max() < 1
    # A gain that fails from 30% of the initial states passes with probability 0.7²⁰ < 0.001.
    assert all(len(cartpole.episode(gain, 0, rng).states) == cartpole.horizon for _ in range(20))


@pytest.mark.parametrize("gain", [[[0.0, 0, 0, 0]], [[2.0, 4, 50, 10]]])
def test_cartpole_total_cost_matches_episode_costs(gain):
    cartpole, rng = dpi.ContinuousCartPole(), np.random.default_rng(0)
    episodes = [cartpole.episode(gain, 0, rng) for _ in range(3)]
    total = cartpole.total_cost(
        np.array(gain), np.array([episode.states[0] for episode in episodes])
    )
    assert total == pytest.approx(sum(episode.costs.sum() for episode in episodes))


def test_cartpole_transitions_match_gymnasium():
    env = pytest.importorskip("gymnasium").make("CartPole-v1").unwrapped
    cartpole = dpi.ContinuousCartPole()
    episode = cartpole.episode([[0, 1, 5, 0]], 8, np.random.default_rng(0))
    assert (
        abs(episode.actions).max() > 10 and cartpole.steps == len(episode.states) < cartpole.horizon
    )
    assert (episode.inputs == episode.actions.clip(-10, 10)).all()
    assert (episode.costs[cartpole.steps :] == cartpole.failure_cost).all()
    for state, force, updated in zip(
        episode.states, episode.actions, episode.successors, strict=True
    ):
        env.reset()
        env.state, env.force_mag = state, np.clip(force[0], -10, 10)
        env.step(1)
        assert env.state == pytest.approx(updated)


def test_regulate_clipped_actions_finds_riccati_gain():
    result = dpi.regulate(create_task(action_limits=0.2), sigma=1)
    assert result.gain[0, 0] == pytest.approx((1 - math.sqrt(5)) / 2)  # the scalar Riccati gain


def test_regulate_unstabilizable_system_reports_unstable():
    system = create_task(step=lambda x, u, rng: 1.2 * x + rng.normal(0, 1e-3), horizon=20)
    uncontrollable_mode = create_task(
        step=lambda x, u, rng: [1.2 * x[0], x[1] + u[0]], start=lambda rng: [1, 1], Q=np.eye(2)
    )
    assert not dpi.regulate(uncontrollable_mode, sigma=1).stable
    assert not dpi.regulate(system, sigma=1).stable


@pytest.mark.parametrize(
    ("overrides", "options", "message"),
    [
        ({}, {"sigma": 0}, "sigma"),
        ({}, {"alpha": math.nan}, "alpha"),
        ({}, {"episodes": 0}, "episodes"),
        ({}, {"episodes": 10**8}, "limit"),
        ({}, {"iterations": 0}, "iterations"),
        ({}, {"gain": [[1, 2]]}, "shape"),
        ({"R": [[0]]}, {}, "positive definite"),
        ({"Q": [[1, 0]]}, {}, "shape"),
        ({"horizon": 0}, {}, "horizon"),
        ({"limits": -1}, {}, "limits"),
        ({"step": None}, {}, "functions"),
        ({"start": lambda rng: [1, 2]}, {}, "start"),
        ({"step": lambda x, u, rng: [1, 2]}, {}, "step must return"),
        ({"step": lambda x, u, rng: [math.nan]}, {}, "NaN"),
        ({"step": lambda x, u, rng: 1e100 * x}, {}, "overflowed"),
    ],
)
def test_regulate_invalid_argument_raises_with_cause(overrides, options, message):
    with pytest.raises(ValueError, match=message):
        dpi.regulate(create_task(**overrides), **{"sigma": 1} | options)
