"""The audit accepts every unbiased estimator, and names each mistake in every implementation."""

from pathlib import Path

import numpy as np
import pytest

from pg_lecture import corridor, gradients
from pg_lecture.audit.mistakes import ADVICE
from pg_lecture.gradients import Mistake, Softmax

CORRIDOR_PROBLEM = corridor.model(0.9), Softmax(corridor.FEATURES, [0.3, 0]), 5


def compute_returns(rewards, discount):
    returns, running_return = [], 0.0
    for reward in reversed(rewards):
        running_return = reward + discount * running_return
        returns.insert(0, running_return)
    return np.array(returns)


def G(episode):
    return compute_returns(episode.rewards, episode.discount)


def get_discounts(episode):
    return episode.discount ** np.arange(len(episode.rewards))


def standardise_array(x, epsilon=1e-8, ddof=0):
    return (x - x.mean()) / (x.std(ddof=ddof) + epsilon)


def build_estimator(weights):
    return lambda e: weights(e) @ e.scores


def estimate_in_place(episode):
    episode.rewards *= get_discounts(episode)
    for t in reversed(range(len(episode) - 1)):
        episode.rewards[t] += episode.rewards[t + 1]
    episode.scores *= episode.rewards[:, None]
    episode.states[:] = episode.actions[:] = -1
    return episode.scores.sum(axis=0)


def compute_td_errors(episode, rewards=None, values=None, last_value=0):
    rewards, values = (
        episode.rewards if rewards is None else rewards,
        episode.values if values is None else values,
    )
    return rewards + episode.discount * np.append(values[1:], last_value) - values


def compute_gae(episode, lam, **overrides):
    return compute_returns(compute_td_errors(episode, **overrides), lam * episode.discount)


def get_inexact_values(episode):
    return np.array([-2.2, 0.4, 1.6])[episode.states]


def compute_window_returns(episode, size):
    return np.array(
        [
            compute_returns(episode.rewards[t : t + size], episode.discount)[0]
            for t in range(len(episode))
        ]
    )


UNBIASED = {
    "whole return": gradients.whole_return,
    "exact Q": gradients.exact_q,
    "exact V": gradients.with_baseline(),
    "huge baseline": gradients.with_baseline(1e8),
    "state baseline": gradients.with_baseline([3, -7, 0.5]),
    "undiscounted baseline": build_estimator(
        lambda e: get_discounts(e) * G(e) - np.sin(e.states) - get_discounts(e)
    ),
    "earlier action as baseline": build_estimator(
        lambda e: get_discounts(e) * G(e) - np.append(0, e.actions[:-1])
    ),
    "eligibility trace": lambda e: list((get_discounts(e) * e.rewards) @ e.scores.cumsum(axis=0)),
    "GAE": build_estimator(
        lambda e: get_discounts(e) * compute_returns(compute_td_errors(e), 0.6 * e.discount)
    ),
    "in place": estimate_in_place,
    "single precision": lambda e: np.float32(get_discounts(e) * G(e) - 500) @ np.float32(e.scores),
    "single-precision weights": build_estimator(lambda e: np.float32(get_discounts(e) * G(e))),
}

BIASED = {
    "missing-discount": [
        G,
        lambda e: G(e) - 2.5 * e.states - 1,
        lambda e: e.action_values - e.values,
        lambda e: compute_gae(e, 0.83),
    ],
    "double-discount": [
        lambda e: get_discounts(e) * np.cumsum((get_discounts(e) * e.rewards)[::-1])[::-1],
        lambda e: compute_returns(get_discounts(e) * e.rewards, e.discount),
        lambda e: get_discounts(e) * compute_returns(get_discounts(e) * e.rewards, e.discount),
        lambda e: get_discounts(e) * G(e)[0],
        lambda e: get_discounts(e) * compute_returns(e.rewards, e.discount**2),
        lambda e: get_discounts(e) * compute_returns(G(e), e.discount),
        lambda e: get_discounts(e) * (compute_returns(G(e), e.discount) - e.values),
    ],
    "ignored-discount": [
        lambda e: np.full(len(e), e.rewards.sum()),
        lambda e: compute_returns(e.rewards, 1),
    ],
    "fixed-discount": [lambda e: 0.99 ** np.arange(len(e)) * compute_returns(e.rewards, 0.99)],
    "late-discount": [lambda e: e.discount * get_discounts(e) * G(e)],
    "averaged-steps": [
        lambda e: get_discounts(e) * G(e) / len(e),
        lambda e: np.full(len(e), G(e)[0] / len(e)),
        lambda e: get_discounts(e) * (G(e) - 3) / len(e),
    ],
    "standardised-returns": [
        lambda e: get_discounts(e) * standardise_array(G(e)),
        lambda e: get_discounts(e) * standardise_array(G(e), epsilon=0),
        lambda e: standardise_array(get_discounts(e) * G(e), epsilon=1e-5, ddof=1),
        lambda e: get_discounts(e) * (standardise_array(G(e)) if len(e) > 1 else G(e)),
        lambda e: get_discounts(e) * compute_returns(standardise_array(e.rewards), e.discount),
        lambda e: get_discounts(e) * G(e) / abs(G(e)).max(),
        lambda e: get_discounts(e) * standardise_array(G(e) - e.values),
        lambda e: get_discounts(e) * standardise_array(compute_gae(e, 0.7)),
        lambda e: get_discounts(e) * standardise_array(G(e) - 0.3 * e.states),
    ],
    "episode-baseline": [
        lambda e: get_discounts(e) * (G(e) - G(e).mean()),
        lambda e: get_discounts(e) * (G(e) - e.rewards.mean()),
    ],
    "action-baseline": [
        lambda e: get_discounts(e) * (G(e) - e.actions),
        lambda e: get_discounts(e) * G(e) - 0.01 * (e.actions == 0),
        lambda e: get_discounts(e) * (G(e) - e.action_values),
        lambda e: get_discounts(e) * (G(e) - e.scores[:, 0]),
        lambda e: get_discounts(e) * (G(e) - np.append(e.states[1:], 0)),
        lambda e: get_discounts(e) * (G(e) - e.actions * e.rewards),
        lambda e: get_discounts(e) * (G(e) - 0.5 * e.rewards),
        lambda e: get_discounts(e) * (G(e) - np.append(e.values[1:], 0)),
    ],
    "shifted-rewards": [
        lambda e: get_discounts(e) * compute_returns(np.append(e.rewards[1:], 0), e.discount),
        lambda e: get_discounts(e) * compute_returns(np.append(0, e.rewards[:-1]), e.discount),
        lambda e: get_discounts(e) * compute_returns(np.roll(e.rewards, 1), e.discount),
        lambda e: np.full(len(e), get_discounts(e) @ np.roll(e.rewards, -1)),
        lambda e: get_discounts(e) * (G(e) - e.rewards),
        lambda e: np.append((get_discounts(e) * G(e))[1:], 0),
        lambda e: get_discounts(e) * np.append(0, G(e)[:-1]),
        lambda e: get_discounts(e) * compute_gae(e, 0.64, rewards=np.append(0, e.rewards[:-1])),
        lambda e: get_discounts(e) * compute_gae(e, 0.9, rewards=np.append(e.rewards[1:], 0)),
        lambda e: get_discounts(e) * compute_gae(e, 0, rewards=np.roll(e.rewards, 1)),
    ],
    "immediate-reward": [
        lambda e: get_discounts(e) * e.rewards,
        lambda e: get_discounts(e) * (e.rewards - e.values),
        lambda e: get_discounts(e) * (e.rewards - get_inexact_values(e)),
    ],
    "backward-returns": [lambda e: get_discounts(e) * G(e)[::-1]],
    "skipped-steps": [
        lambda e: np.append((get_discounts(e) * G(e))[:-1], 0),
        lambda e: G(e)[0] * np.eye(len(e))[0],
        lambda e: (get_discounts(e) * G(e))[-1] * np.eye(len(e))[-1],
    ],
    "broadcast-returns": [
        lambda e: ((get_discounts(e) * G(e))[:, None] * np.ones(len(e))).sum(axis=0),
        lambda e: (
            get_discounts(e)
            * [np.outer(e.rewards[t:], get_discounts(e)[: len(e) - t]).sum() for t in range(len(e))]
        ),
    ],
    "clipped-rewards": [
        lambda e: get_discounts(e) * compute_returns(e.rewards.clip(-1, 1), e.discount)
    ],
    "missing-log": [lambda e: get_discounts(e) * G(e) * e.probabilities],
    "ignored-rewards": [lambda e: np.zeros(len(e)), lambda e: np.ones(len(e))],
    "flipped-sign": [
        lambda e: -get_discounts(e) * G(e),
        lambda e: get_discounts(e) * (e.values - G(e)),
    ],
    "constant-factor": [
        lambda e: 0.01 * get_discounts(e) * G(e),
        lambda e: 1.0001 * get_discounts(e) * G(e),
    ],
    "decayed-outcome": [
        lambda e: compute_returns(np.eye(len(e))[-1] * e.rewards.sum(), e.discount)
    ],
    "cut-returns": [
        lambda e: get_discounts(e) * compute_window_returns(e, 3),
        lambda e: get_discounts(e) * (compute_window_returns(e, 2) - e.values),
    ],
    "clipped-returns": [
        lambda e: get_discounts(e) * G(e).clip(-200, 200),
        lambda e: get_discounts(e) * compute_gae(e, 0.9).clip(-5, 5),
        lambda e: get_discounts(e) * compute_returns(e.rewards.clip(-10, 10), e.discount),
    ],
    "inexact-critic": [
        lambda e: get_discounts(e) * compute_td_errors(e, values=get_inexact_values(e)),
        lambda e: get_discounts(e) * compute_gae(e, 0.77, values=get_inexact_values(e)),
        lambda e: get_discounts(e) * compute_gae(e, 0.5, values=1.2 * e.values + 1),
    ],
    "bootstrap-past-end": [
        lambda e: get_discounts(e) * compute_gae(e, 0.88, last_value=e.values[-1]),
        lambda e: get_discounts(e) * compute_td_errors(e, last_value=e.values[0]),
    ],
    "wrong-td-error": [
        lambda e: get_discounts(e) * (e.rewards + np.append(e.values[1:], 0) - e.values),
        lambda e: get_discounts(e) * compute_gae(e, 0.8, values=-e.values),
        lambda e: (
            get_discounts(e) * (e.rewards + e.discount * np.append(e.values[2:], [0, 0])[: len(e)])
        ),
    ],
    "undeclared-regulariser": [
        lambda e: (
            get_discounts(e)
            * compute_returns(e.rewards - 0.2 * np.log(e.probabilities), e.discount)
        ),
        lambda e: get_discounts(e) * G(e) - 0.05 * np.log(e.probabilities),
    ],
    "missing-discount clipped-returns": [lambda e: G(e).clip(-20, 20)],
    "missing-discount inexact-critic": [
        lambda e: compute_td_errors(e, values=get_inexact_values(e))
    ],
    "missing-discount bootstrap-past-end": [
        lambda e: compute_gae(e, 0.97, last_value=e.values[-1])
    ],
    "missing-discount standardised-returns": [
        lambda e: standardise_array(G(e)),
        lambda e: standardise_array(compute_gae(e, 0.9)),
    ],
    "missing-discount action-baseline": [lambda e: G(e) - e.actions],
    "missing-discount fixed-discount": [lambda e: compute_returns(e.rewards, 0.99)],
    "missing-discount averaged-steps flipped-sign": [lambda e: -G(e) / len(e)],
    "missing-discount standardised-returns averaged-steps flipped-sign": [
        lambda e: -standardise_array(G(e), ddof=1) / len(e)
    ],
}


@pytest.mark.parametrize("name", UNBIASED)
def test_audit_of_unbiased_estimator_is_unbiased_and_exact(name):
    result = gradients.audit(UNBIASED[name])
    assert result.unbiased, result
    assert result.exact
    assert not result.diagnosis


@pytest.mark.parametrize(
    ("mistakes", "weights"),
    [
        pytest.param(mistakes, weights, marks=[pytest.mark.slow] * (k > 0), id=f"{mistakes} {k}")
        for mistakes, variants in BIASED.items()
        for k, weights in enumerate(variants)
    ],
)
def test_audit_of_biased_estimator_names_mistakes(mistakes, weights):
    result = gradients.audit(build_estimator(weights))
    assert not result.unbiased
    assert set(result.mistakes) == set(mistakes.split()), result


def test_mistake_members_all_have_advice_and_a_test():
    tests = "".join(file.read_text() for file in Path(__file__).parent.glob("*.py"))
    assert set(ADVICE) == set(Mistake) == {mistake for mistake in Mistake if mistake in tests}


def test_audit_of_unknown_bias_names_no_mistake():
    assert gradients.audit(build_estimator(lambda e: G(e) ** 3), discount=0).mistakes == ()
    result = gradients.audit(
        build_estimator(lambda e: get_discounts(e) * G(e) * (np.arange(len(e)) < 7))
    )
    assert not result
    assert "no known mistake" in result.diagnosis


def build_random_step_estimator(weights):
    rng = np.random.default_rng(1)
    return lambda e: len(e) * (weights(e)[:, None] * e.scores)[rng.integers(len(e))]


def build_running_baseline_estimator(weights):
    mean = 0.0

    def estimator(episode):
        nonlocal mean
        estimate = (weights(episode) - mean) @ episode.scores
        mean += 0.3 * (G(episode)[0] - mean)
        return estimate

    return estimator


@pytest.mark.parametrize(
    "builder",
    [
        pytest.param(build_random_step_estimator, marks=pytest.mark.slow),
        build_running_baseline_estimator,
    ],
)
def test_audit_of_random_or_stateful_estimator_detects_only_real_bias(builder):
    problem = corridor.model(0.7), Softmax(corridor.FEATURES, [0.3, 0]), 6
    result = gradients.audit(builder(lambda e: get_discounts(e) * G(e)), *problem)
    assert result.unbiased
    assert not result.exact
    assert "sampled" in str(result)
    assert not gradients.audit(builder(lambda e: G(e) + e.actions), *problem).unbiased


@pytest.mark.slow
def test_audit_of_stateful_estimator_names_mistake():
    assert gradients.audit(
        build_running_baseline_estimator(lambda e: get_discounts(e) * G(e))
    ).unbiased
    assert gradients.audit(build_running_baseline_estimator(G)).mistakes == (
        Mistake.MISSING_DISCOUNT,
    )


@pytest.mark.parametrize("scale", [0, 1])
def test_audit_of_noisy_estimator_is_inconclusive(scale):
    rng = np.random.default_rng(0)

    def estimator(episode):
        return scale * (get_discounts(episode) * G(episode)) @ episode.scores + 1000 * rng.normal(
            size=2
        )

    result = gradients.audit(
        estimator, corridor.model(0.7), Softmax(corridor.FEATURES, [0.3, 0]), 4
    )
    assert (result.verdict, bool(result), result.diagnosis) == ("inconclusive", False, "")
    assert "nbiased" not in str(result)


def test_audit_with_large_rounding_error_is_inconclusive():
    result = gradients.audit(
        lambda e: np.float32(G(e) - 1e9) @ np.float32(e.scores), *CORRIDOR_PROBLEM
    )
    assert result.verdict == "inconclusive"


def test_running_baseline_note_appears_only_for_stateful_estimator():
    rng, mean = np.random.default_rng(0), 0.0

    def estimate_after_update(episode):
        nonlocal mean
        mean += 0.8 * (G(episode)[0] - mean)
        return (get_discounts(episode) * G(episode) - 3 * mean) @ episode.scores

    def estimate_with_noise(episode):
        return (G(episode) ** 2 + rng.normal()) @ episode.scores

    estimators = estimate_after_update, estimate_with_noise
    results = [gradients.audit(estimator, *CORRIDOR_PROBLEM) for estimator in estimators]
    assert [result.verdict for result in results] == ["biased"] * 2
    assert ["running baseline" in str(result) for result in results] == [True, False]


@pytest.mark.parametrize(
    ("weights", "role"),
    [
        (lambda e: get_discounts(e) * G(e), None),
        (lambda e: get_discounts(e) * (G(e) - e.values), "baseline"),
        (lambda e: get_discounts(e) * compute_gae(e, 1), "baseline"),
        (lambda e: G(e) - e.values, "baseline"),
        (lambda e: get_discounts(e) * compute_td_errors(e), "bootstrapping"),
        (lambda e: compute_gae(e, 0.9), "bootstrapping"),
        (lambda e: get_discounts(e) * e.action_values, "bootstrapping"),
        (lambda e: get_discounts(e) * compute_td_errors(e, values=0.9 * e.values), "bootstrapping"),
        (lambda e: get_discounts(e) * compute_td_errors(e, last_value=e.values[-1]), "bug"),
    ],
)
def test_audit_classifies_role_of_critic(weights, role):
    assert gradients.audit(build_estimator(weights)).critic == role


def test_audit_with_integer_buffer_reports_finding_without_bias():
    def estimator(episode, dtype=None):
        returns = np.zeros_like(episode.rewards, dtype)
        returns[:] = G(episode)
        return (get_discounts(episode) * returns) @ episode.scores

    result = gradients.audit(estimator)
    assert (result.unbiased, result.mistakes, result.findings) == (True, (), ("integer-rewards",))
    assert "Taxi" in str(result)
    assert not gradients.audit(lambda e: estimator(e, float)).findings
