"""Trajectory enumeration, custom MDPs, the listing, error messages and the audit command."""

import json
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from pg_lecture import corridor, gradients, mdp
from pg_lecture.cli import main
from pg_lecture.gradients import Softmax, Trajectories
from pg_lecture.project import SHIPPED_DIRECTORY

EXAMPLE_PATH = str(SHIPPED_DIRECTORY / "examples/estimator.py")


def estimate_without_discount_factor(episode):
    powers = episode.discount ** np.arange(len(episode))
    return (np.cumsum((powers * episode.rewards)[::-1])[::-1] / powers) @ episode.scores


def build_random_problem(seed):
    """Return a problem with sparse transitions and two terminal states that can be initial."""
    rng = np.random.default_rng(seed)
    transitions = rng.random((5, 2, 5)) * (rng.random((5, 2, 5)) < 0.6) + np.eye(5)[seed % 5]
    transitions /= transitions.sum(axis=2, keepdims=True)
    initial, discount = rng.dirichlet(np.ones(5)), (0, 0.6, 1)[seed % 3]
    model = mdp.MDP(transitions, rng.normal(size=(5, 2)), initial, discount, terminal=[1, 4])
    return model, Softmax(rng.normal(size=(5, 2, 3)), rng.normal(size=3)), 3


@pytest.mark.parametrize("seed", range(6))
def test_trajectories_on_random_mdp_match_brute_force(seed):
    model, policy, horizon = build_random_problem(seed)
    expected = {}
    for steps in product(product(range(5), range(2)), repeat=horizon):
        probability, state_distribution = 1, model.initial
        for step in steps:
            probability *= state_distribution[step[0]] * policy.probabilities()[step]
            state_distribution = model.dense()[step]
        nonterminal_steps = tuple(step for step in steps if not model.terminal[step[0]])
        if probability and nonterminal_steps:
            expected[nonterminal_steps] = expected.get(nonterminal_steps, 0) + probability

    trajectories = Trajectories(model, policy, horizon)
    keys = [tuple(zip(episode.states, episode.actions, strict=True)) for episode in trajectories]
    assert keys == sorted(expected)
    assert trajectories.probabilities == pytest.approx([expected[key] for key in keys])
    assert gradients.audit(gradients.with_baseline(), model, policy, horizon).unbiased


def test_audit_with_terminal_initial_state_matches_closed_form():
    # Half of the episodes start in the terminal state. The others give 0 or 4 · ½.
    model = mdp.MDP(np.eye(2)[[[1, 1], [1, 1]]], [[0, 4], [0, 0]], [0.5, 0.5], 1, terminal=[1])
    policy = Softmax([[[0], [1]]] * 2, [0])
    result = gradients.audit(lambda e: -gradients.one_step(e), model, policy)
    assert result.bias["your problem"] == pytest.approx([-1])
    assert result.variance["your problem"] == pytest.approx(0.25 * 2**2 - 0.5**2)
    assert result.mistakes == ("flipped-sign",)
    assert "downhill" in str(result)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_audit_verdict_is_invariant_to_reward_scale(scale):
    base = corridor.model()
    model = mdp.MDP(base.dense(), scale * base.rewards, base.initial, 0.99, base.terminal)
    problem = model, Softmax(corridor.FEATURES, [0.3, 0]), 6
    assert gradients.audit(gradients.whole_return, *problem).unbiased
    assert gradients.audit(estimate_without_discount_factor, *problem).mistakes == (
        "missing-discount",
    )


@pytest.mark.parametrize("logit", [10, 30, 60, 800])
def test_audit_with_nearly_deterministic_policy_is_unbiased(logit):
    problem = corridor.model(0.9), Softmax(corridor.FEATURES, [0, logit]), 6
    assert gradients.audit(gradients.whole_return, *problem).unbiased


@pytest.mark.parametrize(
    ("discount", "p2", "warning"), [(1, 0.5, "would not show"), (0.5, 1, "says little")]
)
def test_audit_on_uninformative_problem_prints_warning(discount, p2, warning):
    result = gradients.audit(
        estimate_without_discount_factor, corridor.model(discount), corridor.policy(p2), 4
    )
    assert result.unbiased
    assert warning in str(result)


def test_audit_factor_and_angle_distinguish_scaling_from_rotation():
    model = mdp.MDP(np.ones((1, 3, 1)), [[0, 3, 1]], [1], 0.5)
    problem = model, Softmax([[[0, 0], [1, 0], [0, 1]]], [0.2, 0.4]), 1
    rotation = np.array([[np.sqrt(3), -1], [1, np.sqrt(3)]])  # by 30°, and twice as long
    rotated = gradients.audit(lambda e: rotation @ gradients.one_step(e), *problem)
    assert rotated.angle["your problem"] == pytest.approx(30)
    assert rotated.factor["your problem"] == pytest.approx(np.sqrt(3))
    scaled = gradients.audit(lambda e: 3 * gradients.one_step(e), *problem)
    assert (scaled.rescaled, rotated.rescaled) == (True, False)
    assert ["direction is right" in str(result) for result in (scaled, rotated)] == [True, False]
    zero_report = gradients.audit(lambda e: [0, 0], *problem).as_dict()
    assert json.loads(json.dumps(zero_report, allow_nan=False))["problems"][0]["angle"] is None


def test_list_trajectories_on_default_problem_matches_closed_form():
    listing = gradients.list_trajectories()
    assert listing.probabilities.tolist() == [0.25] * 4
    assert [row["return"] for row in listing.as_dict()["trajectories"]] == [0, -1.5, 2, 0.5]
    assert listing.expected == listing.gradient == 1 / 8
    assert "estimate = -0.25" in str(gradients.list_trajectories(estimate_without_discount_factor))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gradients.audit(3), "must be a function"),
        (lambda: gradients.audit(len, horizon=3), "requires model"),
        (lambda: gradients.audit(len, reference=[[1]]), "requires model"),
        (lambda: gradients.audit(len, group=0), "group must be at least 1"),
        (lambda: gradients.audit(len, group=10**9), "the limit"),
        (lambda: gradients.audit(len, group=40), "smaller group"),
        (lambda: gradients.audit(len, corridor.model(), horizon=9, group=4), "smaller group"),
        (lambda: gradients.audit(len, truncation="yes"), "True or False"),
        (lambda: gradients.audit(len, discount=2), "discount must lie"),
        (lambda: gradients.audit(len, kl_penalty=-1), "kl_penalty must lie"),
        (
            lambda: gradients.audit(
                len, mdp.MDP(np.ones((1, 2, 1)), [[0, -np.inf]], [1], 0.5), horizon=2
            ),
            "forbid",
        ),
        (lambda: gradients.audit(lambda episodes: episodes[0]), "give their number as `group`"),
        (lambda: gradients.audit(lambda e: e.scores[0], group=2), "gets a list"),
        (lambda: gradients.audit(lambda logp, rewards: 0), "use audit_loss"),
        (lambda: gradients.audit_loss(lambda logp: 0, "numpy"), "'torch' or 'jax'"),
        (lambda: gradients.audit_loss(lambda rewards: 0), "has no gradient"),
        (lambda: gradients.audit_loss(lambda logp, rewrds: 0), "mean 'rewards'.*next_values"),
        (lambda: gradients.audit(len, corridor.model(), horizon=0), "at least 1"),
        (lambda: gradients.audit(len, corridor.model()), "give a horizon of at most"),
        (lambda: gradients.audit(len, corridor.model(), corridor.policy(1)), "outlast"),
        (lambda: gradients.audit(len, mdp.garnet(2000, 3, 3, 0.9, 0), horizon=2), "× parameters"),
        (lambda: gradients.list_trajectories(model=corridor.model(), horizon=14), "to list"),
    ],
)
def test_audit_with_invalid_or_oversized_arguments_raises_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (lambda e: e.reward, r"raised AttributeError at test_audit.py, line \d+"),
        (lambda e: sys.exit(0), "raised SystemExit"),
        (lambda e: None, "return statement"),
        (lambda e: "12", "not an array"),
        (lambda e: [1, [2]], "not an array"),
        (lambda e: 1j * e.scores[0], "real numbers"),
        (lambda e: e.rewards.sum(), r"shape \(\), not \(2,\).*not a loss"),
        (lambda e: e.scores, "sum over the steps"),
        (lambda e: e.rewards, "shape"),
        (lambda e: 0 * e.scores[0] / 0, "NaN"),
        (lambda e: e.scores[0] / 0, "infinite"),
        (lambda e: gradients.reward_to_go(e) + 0 * e.scores[1], "one step.*IndexError"),
    ],
)
def test_audit_with_invalid_estimator_raises_estimator_error(estimator, message):
    with pytest.raises(gradients.EstimatorError, match=message):
        gradients.audit(estimator)


def test_audit_with_edge_case_error_keeps_verdict():
    result = gradients.audit(lambda e: np.exp(e.rewards) @ e.scores)
    assert result.verdict == "biased" and "large rewards" in result.failures[0]

    def assert_exact_critic(episode):
        assert len(episode) > 1 or episode.action_values[0] == pytest.approx(episode.rewards[0])
        return gradients.exact_q(episode)

    result = gradients.audit(assert_exact_critic)
    assert result.unbiased and result.critic is None and "wrong critic" in result.failures[0]


@pytest.fixture
def run_command(tmp_path, capsys, monkeypatch):
    def audit_source(code, *options):
        monkeypatch.setattr(sys, "path", sys.path.copy())
        (file := tmp_path / "my file.py").write_text(code)
        return main(["audit", str(file), *options]), *capsys.readouterr()

    return audit_source


def test_audit_command_on_example_reports_missing_discount(capsys):
    assert main(["audit", EXAMPLE_PATH, "--list"]) == 1
    output = capsys.readouterr().out
    assert "γᵗ is missing" in output
    assert "probability" in output


def test_audit_command_with_custom_model_and_prints_outputs_valid_json(run_command):
    code = """
from pg_lecture import corridor, gradients
model, horizon = corridor.model(0.9), 4
def mine(episode):
    print("called")
    return gradients.whole_return(episode)
if __name__ == "__main__":
    raise RuntimeError
"""
    status, output, _ = run_command(code, "--json", "--list")
    report = json.loads(output)
    assert (status, report["unbiased"], report["mistakes"]) == (0, True, [])
    assert report["problems"][0]["trajectories"] == len(report["listing"]["trajectories"]) == 15


def test_audit_command_with_episodes_parameter_passes_groups(run_command):
    code = """
def estimator(episodes):
    returns = [episode.rewards.sum() for episode in episodes]
    mean = sum(returns) / len(returns)
    return sum((r - mean) * e.scores.sum(0) for r, e in zip(returns, episodes)) / len(returns)
"""
    for options, factor in ([], 3 / 4), (["--group", "2"], 1 / 2):
        status, output, _ = run_command(code, "--json", "--discount", "1", *options)
        assert (status, json.loads(output)["problems"][0]["factor"]) == (1, pytest.approx(factor))


def test_audit_command_with_estimator_imports_no_framework():
    code = f"""
import sys
from pg_lecture.cli import main
main(["audit", {EXAMPLE_PATH!r}])
assert not {{"torch", "jax"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_audit_loss_without_framework_suggests_installation(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(ValueError, match="pip install jax"):
        gradients.audit_loss(lambda logp: logp.sum(), "jax")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("", "defines no function estimator"),
        ("def a(e): ...\ndef b(e): ...", "chooses among a, b"),
        ("def estimator(:", "SyntaxError"),
        ("\nimport no_such_module", "ModuleNotFoundError at my file.py, line 2"),
        ("def estimator(e):\n    return 1 / 0", "ZeroDivisionError at my file.py, line 2"),
    ],
)
def test_audit_command_with_invalid_file_prints_one_error_line(run_command, code, message):
    status, output, error = run_command(code)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert message in error


def test_audit_command_does_not_evaluate_annotations(run_command):
    status, _, error = run_command(
        "from typing import TYPE_CHECKING\n"
        "from pg_lecture.gradients import reward_to_go\n"
        "if TYPE_CHECKING:\n"
        "    from absent import Array, Episode\n"
        "def estimator(episode: Episode) -> Array['parameters']:\n"
        "    return reward_to_go(episode)\n"
    )
    assert (status, error) == (0, "")


def test_audit_command_resolves_only_the_lazy_imports_that_it_uses(run_command):
    code = "lazy from pg_lecture.gradients import reward_to_go as estimator\n"
    assert run_command(code + "lazy import absent")[0] == 0
    status, _, error = run_command(code + "lazy from absent import model")
    assert status == 2
    assert "importing model raised ModuleNotFoundError" in error
