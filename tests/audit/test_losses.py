"""PyTorch and JAX losses. The imports are lazy, since only the slow tests need the frameworks."""

import json
import re
import runpy
import sys

import numpy as np
import pytest
lazy import torch
lazy from torch.distributions import Categorical, Normal

from pg_lecture import gradients
from pg_lecture.cli import main
from pg_lecture.project import SHIPPED_DIRECTORY

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("frameworks")]


def compute_weights(rewards, gamma):
    """Return γᵗ Gₜ, in either framework."""
    terms = [gamma**t * r for t, r in enumerate(rewards)]
    return [sum(terms[t:]) for t in range(len(terms))]


def reinforce_loss(logp, rewards, gamma):
    return -sum(x * w for x, w in zip(logp, compute_weights(rewards, gamma), strict=True))


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_audit_loss_matches_audit_of_equivalent_estimator(framework):
    def loss(log_probs, rewards, values, discount):
        return -(log_probs * (rewards - values * discount) ** 2).mean()

    def estimator(episode):
        return (
            (episode.rewards - episode.values * episode.discount) ** 2
            @ episode.scores
            / len(episode)
        )

    actual, expected = gradients.audit_loss(loss, framework), gradients.audit(estimator)
    assert actual.variance == pytest.approx(expected.variance, rel=1e-4)
    for name, bias in expected.bias.items():
        assert actual.bias[name] == pytest.approx(bias, abs=1e-4 * abs(bias).max())
    assert gradients.audit_loss(reinforce_loss, framework)


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_audit_loss_with_blocked_gradient_names_mistake(framework):
    module = __import__(framework)
    detach = module.detach if framework == "torch" else module.lax.stop_gradient

    def find_mistakes(surrogate):
        def loss(logp, old_logp, rewards, gamma):
            return reinforce_loss(surrogate(logp, old_logp), rewards, gamma)

        return gradients.audit_loss(loss, framework).mistakes

    assert find_mistakes(lambda new, old: np.e ** (new - old)) == ()
    assert find_mistakes(lambda new, old: np.e ** (new - new)) == ("undetached-ratio",)
    assert find_mistakes(lambda new, old: np.e ** (new - old) * new) == ("undetached-ratio",)
    assert find_mistakes(lambda new, old: detach(new)) == ("no-gradient",)
    assert find_mistakes(lambda new, old: old) == ("no-gradient",)


def test_audit_loss_reports_undetached_ratio_only_when_it_is_the_cause():
    def logits_loss(logits, actions, rewards, gamma):
        logp = Categorical(logits=logits).log_prob(actions)
        return reinforce_loss((logp - logp).exp(), rewards, gamma)

    assert gradients.audit_loss(logits_loss).mistakes == ("undetached-ratio",)
    assert gradients.audit_loss(lambda logp, rewards: logp.sum()).mistakes == ("ignored-rewards",)
    assert gradients.audit_loss(lambda logp, rewards: rewards.sum()).mistakes == ("no-gradient",)


def test_audit_loss_with_large_baseline_tolerates_rounding():
    def loss(logp, rewards, gamma):
        return reinforce_loss(logp, rewards, gamma) + 3000 * logp.sum()

    assert gradients.audit_loss(loss)


def test_audit_loss_applies_chain_rule_to_every_differentiable_field():
    def logits_loss(logits, actions, rewards, gamma):
        return reinforce_loss(Categorical(logits=logits).log_prob(actions), rewards, gamma)

    def regularised_loss(logp, entropy, kl, rewards, gamma):
        bonus = 0.3 * entropy - 0.2 * kl
        return (
            reinforce_loss(logp, rewards + bonus.detach(), gamma) - compute_weights(bonus, gamma)[0]
        )

    def gaussian_loss(mean, std, actions, entropy, kl, rewards, gamma):
        return regularised_loss(Normal(mean, std).log_prob(actions), entropy, kl, rewards, gamma)

    def clipped_loss(mean, log_std, actions, rewards, gamma):
        return reinforce_loss(
            Normal(mean, log_std.exp()).log_prob(actions.clip(-1, 1)), rewards, gamma
        )

    def k3_loss(logp, ref_logp, rewards, gamma):
        log_ratio = ref_logp - logp
        return reinforce_loss(logp, rewards, gamma) + 0.2 * (log_ratio.exp() - 1 - log_ratio).sum()

    assert gradients.audit_loss(logits_loss)
    assert gradients.audit_loss(regularised_loss, entropy_bonus=0.3, kl_penalty=0.2)
    assert gradients.audit_loss(gaussian_loss, entropy_bonus=0.3, kl_penalty=0.2)
    assert gradients.audit_loss(clipped_loss).mistakes == ("clipped-action",)
    assert gradients.audit_loss(k3_loss, kl_penalty=0.2).mistakes == ("forward-kl",)


def test_audit_loss_accepts_torch_module_with_mixed_dtypes_under_no_grad():
    class Loss(torch.nn.Module):
        def forward(self, logp, /, rewards, *, terminated, mask, unused=3, gamma=0.99):
            logp *= mask.sum() / len(logp) * (1 - (1 - mask)) * (terminated | ~terminated)
            return -torch.dot(logp, torch.tensor(compute_weights(rewards.tolist(), gamma))).reshape(
                1
            )

    with torch.no_grad():
        assert gradients.audit_loss(Loss()).mistakes == ("time-limit",)


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_audit_loss_does_not_evaluate_annotations(framework):
    def loss(logp: Absent, rewards: Absent.Array, gamma: float) -> Absent:  # noqa: F821
        return reinforce_loss(logp, rewards, gamma)

    assert gradients.audit_loss(loss, framework)


def test_audit_command_detects_a_lazily_imported_framework(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "mine.py").write_text(
        "lazy import absent\n"
        "lazy import jax.numpy as jnp\n"
        "def loss(logp, rewards, gamma):\n"
        "    return -jnp.sum(logp) * (gamma ** jnp.arange(len(rewards)) @ rewards)\n"
    )
    assert main(["audit", str(tmp_path / "mine.py")]) == 0


def test_audit_loss_with_uncompilable_jax_loss_runs_eagerly():
    def loss(logp, rewards, gamma):
        return -logp @ np.array(compute_weights(np.asarray(rewards), gamma))

    assert gradients.audit_loss(loss, "jax", discount=0.5)


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_audit_loss_with_group_passes_padded_arrays_and_mask(framework):
    def loss(logp, rewards, mask):
        assert logp.shape == rewards.shape == mask.shape and len(mask) == 3
        returns = rewards.sum(1)[:, None]
        return -(logp * mask * (returns - returns.mean())).sum() / mask.sum()

    result = gradients.audit_loss(loss, framework, group=3, discount=1)
    assert result.mistakes == ("group-mean", "group-tokens")


@pytest.mark.parametrize("framework", ["torch", "jax"])
@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda logp: logp, r"returned shape \(2,\); sum it to a scalar"),
        (lambda logp: None, "return statement"),
        (lambda logp: (logp.sum(), {}), "returned tuple"),
        (lambda logp: logp.sum() * np.nan, "NaN"),
        (lambda logp: logp.no_such_thing, r"AttributeError at test_losses.py, line \d+"),
        (lambda logp, mask: logp.sum(1), "pass K as `group`"),
        (lambda logits, mean: mean.sum(), "logits, which a Gaussian action does not have"),
    ],
)
def test_audit_loss_with_invalid_loss_raises_estimator_error(framework, loss, message):
    with pytest.raises(gradients.EstimatorError, match=message):
        gradients.audit_loss(loss, framework)


@pytest.mark.parametrize("imports", ["from torch import sum", "from jax.numpy import sum"])
def test_audit_command_detects_loss_and_framework(imports, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    code = "\ndef total(x): return sum(x)\ndef loss(logp, r): return -total(logp) * total(r)"
    (file := tmp_path / "loss.py").write_text(imports + code)
    assert main(["audit", str(file), "--discount", "1", "--json", "--list"]) == 0
    listing = json.loads(capsys.readouterr().out)["listing"]
    assert listing["expected"] == pytest.approx([(2 - 3) / 4])


def test_guide_estimator_table_matches_audit_results():
    losses = runpy.run_path(str(SHIPPED_DIRECTORY / "examples/losses.py"))
    guide = (SHIPPED_DIRECTORY / "docs/guide/estimators.md").read_text()
    table = guide.partition("## Well-known estimators")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| .*?\| `(\w+)`(.*?)\| (.*) \|$", table, re.MULTILINE)
    assert len(rows) == 8
    for name, options, cells in rows:
        result = gradients.audit_loss(
            losses[name],
            group=4 if "K = 4" in options else None,
            discount=1 if "γ = 1" in options else None,
        )
        factors = (f"{bound(result.factor.values()):.2f}" for bound in (min, max))
        assert cells.split(" | ") == [
            "rescaled" if result.rescaled else result.verdict,
            " to ".join(dict.fromkeys(factors)).replace("-", "−"),
            f"{max(result.angle.values()):.0f}°",
            result.critic or "none",
            ", ".join(f"`{mistake}`" for mistake in result.mistakes) or "none",
        ]
