"""Losses under the conditions of training: each bug beside correct variants of the same code."""

import json
import sys
from itertools import count, product

import numpy as np
import pytest
lazy import jax
lazy import jax.numpy as jnp
lazy import torch
lazy from torch.distributions import Categorical, Normal
lazy from torch.nn import functional

from pg_lecture import gradients, mdp
from pg_lecture.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("frameworks")]

GROUP = {"group": 3, "discount": 1}


def compute_weights(rewards, gamma):
    """Return γᵗ Gₜ."""
    return (gamma ** torch.arange(rewards.shape[-1]) * rewards).flip(-1).cumsum(-1).flip(-1)


def reinforce(logp, rewards, gamma):
    return -(logp * compute_weights(rewards, gamma)).sum()


def subtract_leave_one_out(returns):
    return returns - (returns.sum() - returns) / (len(returns) - 1)


def assert_outcome(result, finding):
    """Require exactly `finding`, or a clean result if it is None."""
    assert result.findings == ((finding,) if finding else ()), result
    assert result.verdict == ("faulty" if finding else "unbiased"), result


def clip_objective(ρ, A, low=0.8, high=1.2):
    return torch.minimum(ρ * A, ρ.clamp(low, high) * A)


def audit_surrogate(objective):
    def loss(logp, old_logp, rewards, gamma):
        return -objective((logp - old_logp).exp(), compute_weights(rewards, gamma), logp).sum()

    return gradients.audit_loss(loss)


@pytest.mark.parametrize(
    ("objective", "description"),
    [
        (lambda ρ, A, _: ρ * A, "plain importance sampling, with one ratio for each step"),
        (lambda ρ, A, logp: ρ.detach() * A * logp, "plain importance sampling"),
        (lambda ρ, A, _: ρ.log().clamp(-2, 2).exp() * A, "dropped outside [0.13534, 7.3891]"),
        (lambda ρ, A, _: ρ * A - 0.3 * (ρ - 1 - ρ.log()), "plain importance sampling"),
        (lambda ρ, A, _: ρ * A + 0.3 * ρ.log(), "plain importance sampling"),
        (lambda ρ, A, _: clip_objective(ρ, A - 3), "PPO's clip to [0.8, 1.2]"),
        (lambda ρ, A, _: clip_objective(ρ, A), "PPO's clip to [0.8, 1.2], with one"),
        (lambda ρ, A, _: clip_objective(ρ, A, 0.9, 1.28), "PPO's clip to [0.9, 1.28]"),
        (lambda ρ, A, _: torch.minimum(ρ * A, A + 0.2 * A.abs()), "PPO's clip to [0.8, 1.2]"),
        (lambda ρ, A, _: ρ * A * (A.sign() * (ρ - 1) < 0.2), "PPO's clip to [0.8, 1.2]"),
        (lambda ρ, A, _: clip_objective(ρ.bfloat16(), A.bfloat16()), "PPO's clip to [0.8"),
        (
            lambda ρ, A, _: torch.where(
                A < 0, clip_objective(ρ, A).maximum(3 * A), clip_objective(ρ, A)
            ),
            "[0.8, 1.2] and a dual clip at 3,",
        ),
        (lambda ρ, A, logp: ρ.clamp(max=1).detach() * A * logp, "truncated to [0, 1]"),
        (lambda ρ, A, logp: ρ.clamp(0.5, 2).detach() * A * logp, "truncated to [0.5, 2]"),
        (
            lambda ρ, A, logp: torch.where(A > 0, 1, ρ.clamp(max=1)).detach() * A * logp,
            "truncated to [0, 1]",
        ),
        (lambda ρ, A, _: ρ * A * ((ρ > 0.5) & (ρ < 2)), "dropped outside [0.5, 2]"),
        (lambda ρ, A, _: 4 * (ρ - 1).sigmoid() * A, "smoothly damped"),
        (lambda ρ, A, logp: ρ.prod().detach() * A * logp, "sequence ratio (a product)"),
    ],
)
def test_audit_loss_with_known_surrogate_names_it(objective, description):
    result = audit_surrogate(objective)
    assert_outcome(result, None)
    assert description in result.surrogate


@pytest.mark.parametrize(
    ("objective", "finding"),
    [
        (lambda ρ, A, _: torch.maximum(ρ * A, ρ.clamp(0.8, 1.2) * A), "wrong-clip"),
        (lambda ρ, A, _: torch.minimum(ρ, ρ.clamp(0.8, 1.2)) * A, "wrong-clip"),
        (lambda ρ, A, _: ρ.clamp(0.8, 1.2) * A, "wrong-clip"),
        (lambda ρ, A, _: ρ.clamp(0.97, 1.03) * A, "wrong-clip"),
        (lambda ρ, A, _: clip_objective(ρ, A, -1.2, 1.2), "wrong-clip"),
        (lambda ρ, A, _: ρ * A * (A.sign() * (1 - ρ) < 0.2), "wrong-clip"),
        (lambda ρ, A, logp: ρ.clamp(min=1).detach() * A * logp, "wrong-clip"),
        (lambda ρ, A, _: ρ * A + 0.3 * (ρ - 1 - ρ.log()), "wrong-clip"),
        (lambda ρ, A, _: ρ * A - 0.3 * ρ.log(), "wrong-clip"),
        (lambda ρ, A, logp: clip_objective(ρ, A) - 0.01 * logp, "wrong-clip"),
        (lambda ρ, A, logp: (logp - logp.detach()).exp() * A, "ignored-ratio"),
        (lambda ρ, A, _: clip_objective(1 + ρ.log(), A), "ignored-ratio"),
        (lambda ρ, A, logp: torch.cat([ρ[:1], logp[1:]]) * A, "ignored-ratio"),
        (lambda ρ, A, logp: A * logp / ρ.detach(), "inverted-ratio"),
        (lambda ρ, A, logp: (1 / ρ).clamp(max=2).detach() * A * logp, "inverted-ratio"),
        (lambda ρ, A, _: ρ.detach() * ρ * A, "squared-ratio"),
    ],
)
def test_audit_loss_with_wrong_surrogate_reports_finding(objective, finding):
    assert_outcome(audit_surrogate(objective), finding)


def test_audit_loss_with_unknown_surrogate_is_inconclusive():
    result = audit_surrogate(lambda ρ, A, logp: (1 + (3 * ρ.log()).sin()).detach() * A * logp)
    assert (result.verdict, result.findings, result.surrogate) == ("inconclusive", (), None)
    assert "no known surrogate" in str(result)


def test_audit_loss_with_stale_samples_reports_bias_of_independent_sum():
    rewards, π = np.array([[1.0, 2.0], [-1.0, 3.0]]), np.array([[0.5, 0.5], [0.25, 0.75]])
    model = mdp.MDP(np.eye(2)[[[0, 1], [0, 1]]], rewards, [1, 0], 1)  # the action is the next state
    behaviour = π * np.exp([[0.5, -0.5], [-0.5, 0.5]])
    behaviour /= behaviour.sum(axis=1, keepdims=True)
    stale, fresh = np.zeros((2, 2, 2))
    for a, b in product((0, 1), repeat=2):
        for s, action, G in (0, a, rewards[0, a] + rewards[a, b]), (a, b, rewards[a, b]):
            term = G * (np.eye(2)[action] - π[s])
            fresh[s] += π[0, a] * π[a, b] * term
            stale[s] += behaviour[0, a] * behaviour[a, b] * (π / behaviour)[s, action] * term

    def audit_ratio(reduce):
        def loss(logp, old_logp, rewards):
            return reinforce(reduce((logp - old_logp).exp().detach()) * logp, rewards, 1)

        return " ".join(gradients.audit_loss(loss, model=model, policy=π, horizon=2).notes)

    expected = np.linalg.norm(stale - fresh) / np.linalg.norm(fresh)
    assert f"moves by {expected:.1%} of" in audit_ratio(torch.positive)
    assert "the mean stays as it is" in audit_ratio(torch.prod)


def test_audit_loss_with_regularised_standardised_ppo_identifies_clip():
    def build_loss(select):
        def loss(logits, actions, old_logp, advantages, returns, values):
            policy = Categorical(logits=logits)
            A = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
            ρ = (policy.log_prob(actions) - old_logp).exp()
            objective = select(ρ * A, ρ.clamp(0.8, 1.2) * A) + 0.1 * policy.entropy()
            return functional.mse_loss(values, returns) - objective.mean()

        return loss

    correct = gradients.audit_loss(build_loss(torch.minimum))
    assert correct.findings == () and "PPO's clip to [0.8, 1.2]" in correct.surrogate
    assert gradients.audit_loss(build_loss(torch.maximum)).findings == ("wrong-clip",)


@pytest.mark.parametrize("masks_ratio", [True, False])
def test_audit_loss_with_sequence_ratio_requires_its_mask(masks_ratio):
    def loss(per_token_logps, old_per_token_logps, advantages, completion_mask):
        log_ratios, lengths = per_token_logps - old_per_token_logps, completion_mask.sum(1)
        ρ = ((log_ratios * (completion_mask if masks_ratio else 1)).sum(1) / lengths).exp()
        return -(lengths * clip_objective(ρ, advantages, 0.9997, 1.0004)).mean()

    result = gradients.audit_loss(loss, group=3)
    assert_outcome(result, None if masks_ratio else "unmasked-padding")
    assert "[0.9997, 1.0004], with a sequence ratio (a geometric mean)" in result.surrogate


def build_actor_critic(policy_error, value_loss):
    def loss(logp, rewards, values, next_values, terminated, gamma):
        targets = rewards + gamma * (1 - terminated) * next_values
        weights = gamma ** torch.arange(len(rewards)) * policy_error(targets, values)
        return value_loss(targets, values) - logp @ weights

    return loss


def detach_error(y, v):
    return (y - v).detach()


@pytest.mark.parametrize(
    ("policy_error", "value_loss", "finding"),
    [
        (detach_error, lambda y, v: 0, None),
        (detach_error, lambda y, v: functional.mse_loss(v, y.detach()), None),
        (detach_error, lambda y, v: functional.huber_loss(v, y.detach()), None),
        (detach_error, lambda y, v: ((y.detach() - v).square().mean() + 1e-8).sqrt(), None),
        (detach_error, lambda y, v: -(detach_error(y, v) * v).sum(), None),
        (detach_error, lambda y, v: functional.mse_loss(v, y), "undetached-target"),
        (detach_error, lambda y, v: functional.l1_loss(v, y), "undetached-target"),
        (detach_error, lambda y, v: detach_error(y, v).square().sum(), "detached-value-loss"),
        (
            detach_error,
            lambda y, v: functional.mse_loss(v, detach_error(y, v) + v),
            "detached-value-loss",
        ),
        (detach_error, lambda y, v: -functional.mse_loss(v, y.detach()), "wrong-value-loss"),
        (detach_error, lambda y, v: (y.detach()[:, None] - v).square().mean(), "wrong-value-loss"),
        (detach_error, lambda y, v: functional.l1_loss(v, y.detach() / 2), "wrong-value-loss"),
        (detach_error, lambda y, v: functional.l1_loss(v, y.detach()), None),
        (lambda y, v: y.detach() - v, lambda y, v: 0, "undetached-baseline"),
        (lambda y, v: y - v.detach(), lambda y, v: (v**2).sum(), "undetached-baseline"),
    ],
)
def test_audit_loss_with_critic_finds_only_faulty_gradients(policy_error, value_loss, finding):
    assert_outcome(gradients.audit_loss(build_actor_critic(policy_error, value_loss)), finding)


def test_audit_loss_with_target_from_shifted_values_reports_finding():
    def loss(logp, rewards, values, gamma):
        targets = rewards + gamma * functional.pad(values[1:], (0, 1))
        return reinforce(logp, rewards, gamma) + functional.mse_loss(values, targets)

    assert_outcome(gradients.audit_loss(loss), "undetached-target")


def test_audit_loss_with_stored_values_or_soft_target_has_no_finding():
    def loss_with_stored_values(logp, rewards, old_values, gamma):
        return reinforce(logp, rewards, gamma) + logp @ old_values

    def loss_with_soft_values(logp, rewards, values, gamma):
        targets = accumulate_returns(rewards - logp.detach(), gamma * torch.ones(len(rewards)))
        return reinforce(logp, rewards, gamma) + ((targets - values) ** 2).sum()

    assert_outcome(gradients.audit_loss(loss_with_stored_values), None)
    assert_outcome(gradients.audit_loss(loss_with_soft_values), None)
    assert_outcome(
        gradients.audit_loss(loss_with_stored_values, names={"old_values": "values"}),
        "undetached-baseline",
    )


@pytest.mark.parametrize(
    ("detaches", "select", "findings"),
    [(True, "minimum", ()), (False, "maximum", ("wrong-clip", "undetached-baseline"))],
)
def test_audit_loss_in_jax_checks_clip_and_critic(detaches, select, findings):
    def loss(logp, old_logp, returns, values):
        A = returns - (jax.lax.stop_gradient(values) if detaches else values)
        ρ = jnp.exp(logp - old_logp)
        objective = getattr(jnp, select)(ρ * A, ρ.clip(0.8, 1.2) * A)
        return ((returns - values) ** 2 - objective).sum()

    result = gradients.audit_loss(loss, "jax")
    assert (result.findings, result.unbiased) == (findings, not findings)


@pytest.mark.parametrize(
    ("sum_steps", "finding"),
    [
        (lambda x, mask: (x * mask).sum(1), None),
        (lambda x, mask: x.masked_fill(~mask, 0).sum(1), None),
        (lambda x, mask: x.sum(1), "unmasked-padding"),
        (
            lambda x, mask: (x * functional.pad(mask[:, :-1], (1, 0), value=1)).sum(1),
            "unmasked-padding",
        ),
    ],
)
def test_audit_loss_with_padding_requires_aligned_mask(sum_steps, finding):
    def loss(logp, rewards, mask):
        return -(sum_steps(logp, mask) * subtract_leave_one_out(rewards.sum(1))).mean()

    assert_outcome(gradients.audit_loss(loss, **GROUP), finding)


def test_audit_loss_without_mask_passes_if_padding_has_no_weight():
    assert_outcome(gradients.audit_loss(lambda logp, r: reinforce(logp, r, 1) / 3, **GROUP), None)


@pytest.mark.parametrize("finding", [None, "unmasked-padding"])
def test_audit_loss_with_kl_reward_requires_mask_in_it(finding):
    def loss(logp, ref_logp, rewards, mask):
        penalties = 0.1 * (logp - ref_logp).detach() * (1 if finding else mask)
        return reinforce(logp * mask, rewards - penalties, 1) / 3

    assert_outcome(gradients.audit_loss(loss, kl_penalty=0.1, **GROUP), finding)


def accumulate_returns(rewards, factors, last_value=0.0):
    returns = [last_value]
    for reward, factor in zip(rewards.flip(0), factors.flip(0), strict=True):
        returns.append(reward + factor * returns[-1])
    return torch.stack(returns[:0:-1])


def count_steps(dones):
    """Return each step's index within its episode."""
    indices = torch.arange(len(dones))
    return indices - (functional.pad(dones[:-1], (1, 0)) * indices).cummax(0).values


@pytest.mark.parametrize(
    ("get_cuts", "get_steps", "finding"),
    [
        (lambda dones: dones, count_steps, None),
        (lambda dones: 0 * dones, count_steps, "crossed-episodes"),
        (
            lambda dones: functional.pad(dones[:-1], (1, 0)) * dones,
            count_steps,
            "crossed-episodes",
        ),
        (lambda dones: dones, lambda dones: torch.arange(len(dones)), "crossed-episodes"),
    ],
)
def test_audit_loss_with_buffer_requires_reset_at_dones(get_cuts, get_steps, finding):
    def loss(logp, rewards, dones, gamma):
        returns = accumulate_returns(rewards, gamma * (1 - get_cuts(dones)))
        return -logp @ (gamma ** get_steps(dones) * returns)

    assert_outcome(gradients.audit_loss(loss), finding)


@pytest.mark.parametrize("finding", [None, "crossed-episodes"])
def test_audit_loss_with_gae_buffer_requires_reset_at_time_limit(finding):
    def loss(logp, rewards, old_values, old_next_values, terminated, truncated):
        errors = rewards + (1 - terminated) * old_next_values - old_values
        cuts = terminated if finding else terminated + truncated
        return -logp @ accumulate_returns(errors, 0.9 * (1 - cuts))

    assert_outcome(gradients.audit_loss(loss, discount=1), finding)


@pytest.mark.parametrize("finding", [None, "crossed-episodes"])
def test_audit_loss_with_episode_starts_requires_reset_before_them(finding):
    def loss(logp, rewards, episode_starts):
        ends = episode_starts.roll(-1)
        returns = accumulate_returns(rewards, 1 - (ends.roll(1) * ends if finding else ends))
        return -logp @ returns

    assert_outcome(gradients.audit_loss(loss, discount=1), finding)


def test_audit_loss_with_stateful_clip_is_inconclusive():
    calls = count()

    def loss(logp, old_logp, advantages):
        return -clip_objective((logp - old_logp).exp(), advantages + next(calls) % 2 / 100).sum()

    model = mdp.MDP(np.ones((1, 2, 1)), [[1, -2]], [1], 1)
    result = gradients.audit_loss(loss, model=model, horizon=1)
    assert result.verdict == "inconclusive" and "stateful" in result.undecided[0]


def test_audit_loss_with_ambiguous_names_needs_and_follows_mapping():
    def loss(logp, rewards, masks, next_value):
        return -logp @ accumulate_returns(rewards, masks, next_value)

    names = {"masks": "not_dones", "next_value": "last_value"}
    for name in names:
        with pytest.raises(ValueError, match=f"{name!r} may mean"):
            gradients.audit_loss(loss, names={k: v for k, v in names.items() if k != name})
    result = gradients.audit_loss(loss, names=names, discount=1)
    assert_outcome(result, None)
    assert "time limit" in result.problems


@pytest.mark.parametrize(
    ("loss", "names", "message"),
    [
        (lambda logp, action_mask: 0, None, "'action_mask' may mean"),
        (lambda new_logprobs, logprobs: 0, None, "both mean 'log_probs'"),
        (lambda logp, temperature: 0, None, "temperature requires logits"),
        (lambda logp: 0, {"absent": "rewards"}, "not 'absent' to 'rewards'"),
        (lambda logp, x: 0, {"x": "absent"}, "not 'x' to 'absent'"),
        (lambda newlogprob, x, y: 0, None, "unknown parameters 'x', 'y'. Give each"),
        (lambda logp: 0, "logp", "names must be a dict"),
    ],
)
def test_audit_loss_with_unclear_parameter_raises_value_error(loss, names, message):
    with pytest.raises(ValueError, match=message):
        gradients.audit_loss(loss, names=names)


@pytest.mark.parametrize(
    ("broadcast", "is_per_sequence"), [(lambda A: A, False), (lambda A: A.unsqueeze(1), True)]
)
@pytest.mark.parametrize("size", [2, 3])
def test_audit_loss_infers_shape_of_advantages(broadcast, is_per_sequence, size):
    def loss(log_prob, advantages, response_mask):
        return -(log_prob * broadcast(advantages) * response_mask).sum(-1).mean()

    result = gradients.audit_loss(loss, group=size)
    assert_outcome(result, None)
    assert ("shape (K,)" in " ".join(result.notes)) == is_per_sequence


@pytest.mark.parametrize(
    ("get_logits", "finding"),
    [
        (lambda x, τ, mask: (x / τ).masked_fill(~mask, -1e9), None),
        (lambda x, τ, mask: x / τ + mask.log(), None),
        (lambda x, τ, mask: x.masked_fill(~mask, -1e9), "wrong-temperature"),
        (lambda x, τ, mask: (x / τ / τ).masked_fill(~mask, -1e9), "wrong-temperature"),
        (lambda x, τ, mask: x / τ, "unmasked-actions"),
        (lambda x, τ, mask: x / τ * mask, "unmasked-actions"),
    ],
)
def test_audit_loss_requires_scoring_by_sampling_policy(get_logits, finding):
    def loss(logits, action_mask, actions, rewards, gamma, temperature=1.0):
        policy = Categorical(logits=get_logits(logits, temperature, action_mask))
        return reinforce(policy.log_prob(actions), rewards, gamma)

    assert_outcome(gradients.audit_loss(loss), finding)


@pytest.mark.parametrize("group", [None, 2])
@pytest.mark.parametrize(
    ("reduce", "finding"),
    [
        (lambda x: x.sum(-1), None),
        (lambda x: x, None),
        (lambda x: x.mean(-1), "unsummed-coordinates"),
        (lambda x: x[..., 0], "unsummed-coordinates"),
    ],
)
def test_audit_loss_with_gaussian_coordinates_requires_their_sum(reduce, finding, group):
    def loss(mean, log_std, actions, rewards, gamma):
        logp = reduce(Normal(mean, log_std.exp()).log_prob(actions))
        return reinforce(logp, rewards, gamma) / (group or 1)

    assert_outcome(gradients.audit_loss(loss, group=group), finding)


def sum_windows(rewards, gamma, size):
    delays = torch.arange(len(rewards)) - torch.arange(len(rewards))[:, None]
    return ((delays >= 0) & (delays < size)).float() @ (
        gamma ** torch.arange(len(rewards)) * rewards
    )


@pytest.mark.parametrize(
    ("loss", "finding"),
    [
        (
            lambda logp, r, γ: reinforce(logp.exp().clamp(0.01, 0.99).log(), r, γ),
            "clamped-probabilities",
        ),
        (lambda logp, r, γ: reinforce(logp.clamp(min=-5), r, γ), "clamped-probabilities"),
        (lambda logp, r, γ: reinforce(logp.exp().clamp(min=1e-8).log(), r, γ), None),
        (lambda logp, r, γ: -logp.exp().prod().log() * compute_weights(r, γ)[0], "overflow"),
        (lambda logp, r, γ: -logp @ sum_windows(r, γ, 32), "cut-returns"),
        (lambda logp, r, γ: reinforce(logp[:512], r[:512], γ), "cut-returns"),
        (lambda logp, r, γ: -logp @ sum_windows(r, γ, len(r)), None),
    ],
)
def test_audit_loss_at_extreme_ranges_reports_finding(loss, finding):
    assert_outcome(gradients.audit_loss(loss), finding)


@pytest.mark.parametrize(
    "loss",
    [
        lambda logp, r, γ: reinforce((logp.exp() + 1e-6).log(), r, γ),
        lambda logp, r, γ: reinforce(logp.bfloat16(), r, γ),
        lambda logp, r, γ: reinforce(logp, r.bfloat16(), γ),
        lambda logp, r, γ: -(logp.half() * compute_weights(r, γ).half()).sum(),
        lambda logits, actions, r, γ: reinforce(
            logits.bfloat16().log_softmax(1).gather(1, actions[:, None])[:, 0], r, γ
        ),
    ],
)
def test_audit_loss_with_rounding_error_reports_its_size(loss):
    result = gradients.audit_loss(loss)
    assert_outcome(result, None)
    assert "rounding size" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("loss", "mistake"),
    [
        (lambda logp, r, γ: 0.999 * reinforce(logp, r, γ), "constant-factor"),
        (lambda logp, r, γ: 0.95 * reinforce(logp.bfloat16(), r, γ), "constant-factor"),
        (lambda logp, r, γ: reinforce((logp.exp() + 1e-6).log(), r, 1), "ignored-discount"),
        (
            lambda logp, entropy, r, γ: reinforce(logp, r, γ) - entropy.sum() / 100,
            "undeclared-regulariser",
        ),
    ],
)
def test_audit_loss_with_small_bias_does_not_call_it_rounding(loss, mistake):
    assert gradients.audit_loss(loss).mistakes == (mistake,)


def test_audit_loss_under_inference_mode_or_compilation_is_unbiased():
    class Loss(torch.nn.Module):
        def forward(self, logp, rewards, values, gamma):
            return reinforce(logp, rewards, gamma) + logp @ values.detach()

    with torch.inference_mode():
        assert_outcome(gradients.audit_loss(Loss()), None)
    for compiled in torch.compile(Loss()), torch.compile(Loss().forward), torch.compile(reinforce):
        result = gradients.audit_loss(compiled)
        assert_outcome(result, None)
        assert not result.notes


def test_audit_command_with_finding_prints_it_first_and_exits_1(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (file := tmp_path / "loss.py").write_text("def loss(a, b, returns): return -a @ (returns - b)")
    command = ["audit", str(file), "--name", "a=log_probs", "--name"]
    assert main([*command, "b=values"]) == 1
    report = capsys.readouterr().out
    assert report.startswith("Finding (undetached-baseline)") and "Unbiased" not in report
    assert main([*command, "b=old_values", "--json"]) == 0
    assert "stale samples" in json.loads(capsys.readouterr().out)["untested"]


@pytest.mark.parametrize(
    ("get_targets", "finding"),
    [
        (compute_weights, None),
        (lambda r, γ: compute_weights(r, γ)[0], None),
        (lambda r, γ: r, "wrong-value-loss"),
        (lambda r, γ: compute_weights(r, 1), "wrong-value-loss"),
    ],
)
def test_audit_loss_with_baseline_requires_return_as_value_target(get_targets, finding):
    def loss(logp, r, values, γ):
        value_loss = (get_targets(r, γ) - values).square().sum()
        return reinforce(logp, r, γ) + logp @ values.detach() + value_loss

    assert_outcome(gradients.audit_loss(loss), finding)


def compute_clipped_squares(V, old, G):
    return torch.stack([V - G, old + (V - old).clamp(-0.2, 0.2) - G]).square()


@pytest.mark.parametrize(
    ("compute_value_loss", "finding"),
    [
        (lambda *x: compute_clipped_squares(*x).amax(0), None),
        (lambda *x: compute_clipped_squares(*x)[1], None),
        (lambda V, old, G: (V - G).square() + (V - old).square(), None),
        (lambda *x: compute_clipped_squares(*x).amin(0), "wrong-value-loss"),
        (lambda V, old, _: (V - old).square(), "wrong-value-loss"),
        (lambda V, old, G: (V - (G - old + V.detach())).square(), "wrong-value-loss"),
        (lambda V, _, G: (V - G).mean().square(), "wrong-value-loss"),
        (lambda V, _, G: (V - G).square().clamp(max=10), None),
        (lambda V, _, G: (V - G).square() * torch.where(V > G, 0.3, 0.7), None),
        (
            lambda V, _, G: (V - G).square() * ((V - G).abs() < 1) + (G - V).relu(),
            "wrong-value-loss",
        ),
    ],
)
def test_audit_loss_with_stale_critic_checks_value_loss(compute_value_loss, finding):
    def loss(logp, advantages, returns, values, old_values):
        return -logp @ advantages + compute_value_loss(values, old_values, returns).sum()

    assert_outcome(gradients.audit_loss(loss), finding)


@pytest.mark.parametrize(
    ("get_tail", "finding"),
    [
        (lambda V, next_V, terminated, dones: (1 - terminated) * next_V, None),
        (lambda V, next_V, terminated, dones: (1 - dones) * next_V, "wrong-value-loss"),
        (lambda V, next_V, *_: torch.cat([V[1:], next_V[-1:]]), "crossed-episodes"),
    ],
)
def test_audit_loss_with_right_policy_term_checks_value_target_at_episode_end(get_tail, finding):
    def loss(logp, rewards, values, next_values, terminated, dones):
        errors = rewards + (1 - terminated) * next_values - values
        targets = rewards + get_tail(values, next_values, terminated, dones).detach()
        return -logp @ errors.detach() + (targets - values).square().mean()

    assert_outcome(gradients.audit_loss(loss, discount=1), finding)


def test_audit_loss_with_half_precision_value_loss_at_time_limit_is_unbiased():
    def loss(logp, rewards, values, next_values, terminated, γ):
        targets = (rewards + γ * (1 - terminated) * next_values).detach()
        weights = γ ** torch.arange(len(logp)) * (targets - values.detach())
        return -logp @ weights + (targets.bfloat16() - values.bfloat16()).square().mean()

    assert_outcome(gradients.audit_loss(loss, discount=0.99), None)


@pytest.mark.parametrize("unmasked", [None, "old_values", "values"])
def test_audit_loss_with_padded_values_requires_their_mask(unmasked):
    def loss(logp, rewards, returns, values, old_values, mask):
        stored = old_values * (1 if unmasked == "old_values" else mask)
        errors = mask * (rewards + functional.pad(stored[:, 1:], (0, 1)) - stored)
        value_losses = (returns - values).square() * (1 if unmasked == "values" else mask)
        return reinforce(logp * mask, errors, 1) / 3 + value_losses.mean()

    assert_outcome(gradients.audit_loss(loss, **GROUP), unmasked and "unmasked-padding")


@pytest.mark.parametrize("is_per_sequence", [False, True])
def test_audit_loss_with_minimum_of_sums_reports_wrong_clip(is_per_sequence):
    def loss(logp, old_logp, advantages, sequence_advantages, mask):
        log_ratios, A = (logp - old_logp) * mask, advantages * mask
        if is_per_sequence:
            log_ratios, A = log_ratios.sum(1), sequence_advantages
        ρ = log_ratios.exp()
        return -torch.minimum((ρ * A).sum(), (ρ.clamp(0.8, 1.2) * A).sum()) / 3

    assert_outcome(gradients.audit_loss(loss, **GROUP), "wrong-clip")


def test_audit_loss_with_clipped_cumulative_ratio_has_no_finding():
    assert_outcome(audit_surrogate(lambda ρ, A, _: cumulate_ratio(ρ, A)), None)


def cumulate_ratio(ρ, A):
    earlier = functional.pad(ρ.detach().cumprod(0)[:-1], (1, 0), value=1)
    return clip_objective(earlier * ρ, A)


@pytest.mark.parametrize("finding", [None, "unsummed-coordinates"])
def test_audit_loss_with_gaussian_ratio_requires_joint_density(finding):
    def loss(mean, std, actions, old_logp, rewards):
        logp = Normal(mean, std).log_prob(actions)
        joint = logp.sum(-1, keepdim=True)
        A = compute_weights(rewards - 0.2 * joint.detach()[:, 0], 1)
        ρ = ((logp if finding else joint) - old_logp[:, None]).exp()
        return -clip_objective(ρ, A[:, None]).sum()

    assert_outcome(gradients.audit_loss(loss, discount=1, entropy_bonus=0.2), finding)


@pytest.mark.parametrize(
    ("penalty", "is_missing"),
    [
        (lambda logp, ref, logits, entropy: logp - ref, True),
        (lambda logp, ref, logits, entropy: -entropy.detach(), True),
        (lambda logp, ref, logits, entropy: -Categorical(logits=logits).entropy().detach(), True),
        (lambda logp, ref, logits, entropy: (logp - ref).abs(), False),
        (lambda logp, ref, logits, entropy: (0.01 - entropy).relu(), False),
        (lambda logp, ref, logits, entropy: 0 * entropy, False),
    ],
)
def test_audit_loss_with_regulariser_requires_its_gradient(penalty, is_missing):
    def loss(logp, ref_logp, logits, entropy, advantages):
        return 0.01 * penalty(logp, ref_logp, logits, entropy).sum() - logp @ advantages

    assert gradients.audit_loss(loss).findings == ("missing-regulariser",) * is_missing


def test_audit_loss_with_subtracted_entropy_bonus_names_flipped_regulariser():
    result = gradients.audit_loss(
        lambda logp, entropy, adv: 0.05 * entropy.sum() - logp @ adv, entropy_bonus=0.05
    )
    assert result.mistakes == ("flipped-regulariser", "myopic-regulariser")


def test_audit_loss_with_double_softmax_names_only_that_mistake():
    def loss(logits, actions, r, γ):
        return reinforce(Categorical(logits=logits.softmax(-1)).log_prob(actions), r, γ)

    result = gradients.audit_loss(loss)
    assert (result.mistakes, result.findings) == (("double-softmax",), ())


def test_audit_loss_with_broadcast_ratio_does_not_attribute_shift_to_design():
    result = audit_surrogate(lambda ρ, A, _: clip_objective(ρ, A[:, None]))
    assert result.mistakes == ("broadcast-returns",) and "by design" not in " ".join(result.notes)


def test_audit_loss_with_reversed_gae_reports_wrong_trace():
    def loss(logp, rewards, old_values, old_next_values, terminated):
        errors = rewards + (1 - terminated) * old_next_values - old_values
        return -logp @ accumulate_returns(errors.flip(0), torch.full_like(errors, 0.9)).flip(0)

    assert_outcome(gradients.audit_loss(loss, discount=1), "wrong-trace")
