"""examples/reinforce.py shares no code with the compiled trainer, so it is the trainer's oracle.

Both draw one uniform number for each action, and the corridor is deterministic. With the same seed
they therefore sample the same episodes, which the tests confirm through the episodes' lengths.
"""

import json
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pg_lecture import corridor, gradients
from pg_lecture.project import SHIPPED_DIRECTORY

EXAMPLE = SHIPPED_DIRECTORY / "examples/reinforce.py"


def create_settings(episodes=200, step_size=2**-9, baseline_rate=2**-6):
    fixed = {"batch": 1, "optimizer": "sgd", "baseline": "constant", "horizon": 1000}
    return fixed | {"episodes": episodes, "step_size": step_size, "baseline_rate": baseline_rate}


def run_example(θ, seed, settings):
    """Return the example's final θ, and the lengths of its episodes."""
    reinforce = runpy.run_path(str(EXAMPLE))["reinforce"]
    sample_episode, lengths = reinforce.__globals__["sample_episode"], []

    def record_episode(π, rng):
        actions, rewards = sample_episode(π, rng)
        lengths.append(len(actions))
        return actions, rewards

    reinforce.__globals__["sample_episode"] = record_episode
    rates = settings["step_size"], settings["baseline_rate"]
    return reinforce(θ, settings["episodes"], np.random.default_rng(seed), *rates), lengths


def compute_tolerance(θ, seed, settings):
    """Bound the effect of rounding, since the two programs add in different orders.

    Each of at most 200 updates adds a rounding error near 10⁻¹⁵, so their sum is below 10⁻¹².
    Later updates may amplify it, which the example's response to a perturbation of θ measures.
    """
    final, perturbed = (run_example(np.add(θ, [δ, -δ]), seed, settings)[0] for δ in (0, 1e-12))
    return 1e-12 + abs(perturbed - final).max()


def test_example_without_the_package_runs_as_copied(tmp_path):
    blocked = "import sys; sys.modules.update(pg_lecture=None, numba=None)\n"
    command = [sys.executable, "-I", "-X", "utf8", "-c", blocked + EXAMPLE.read_text()]
    output = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    assert re.fullmatch(r"p₂ = 0\.\d\d; the optimum is 0\.59\n", output)


@pytest.mark.parametrize(
    ("p2", "seed", "settings"),
    [
        (0.05, 0, create_settings()),
        # At this rate b stays near −2. Each update then multiplies an error in θ by about
        # 1 + α T²/4, so α must be small for the comparison to be well conditioned.
        (0.5, 1, create_settings(step_size=2**-13, baseline_rate=0.5)),
        (0.9, 2, create_settings(step_size=2**-12, baseline_rate=1e-4)),
        (0.001, 3, create_settings(episodes=10, step_size=2**-16)),  # with truncated episodes
    ],
)
def test_train_on_the_same_episodes_matches_the_example(p2, seed, settings):
    θ = np.log([1 - p2, p2])
    expected, lengths = run_example(θ, seed, settings)
    run = gradients.train(
        corridor.model(), gradients.Softmax(corridor.FEATURES, θ), seed=seed, **settings
    )
    assert run.lengths.tolist() == lengths
    assert run.truncated.any() or p2 > 0.001
    tolerance = compute_tolerance(θ, seed, settings)
    assert_allclose(run.policy.parameters, expected, rtol=0, atol=tolerance)
    assert tolerance < 1e-4 * abs(expected - θ).max()  # the comparison is well conditioned


def test_train_with_the_example_settings_runs_the_compiled_loop():
    arguments = corridor.model(), gradients.Softmax(corridor.FEATURES, [0, 0])
    python_calls = set()
    sys.setprofile(lambda frame, event, _: python_calls.add(frame.f_code.co_name))
    try:
        gradients.train(*arguments, **create_settings())
    finally:
        sys.setprofile(None)
    assert "run_episodes" in python_calls
    assert not python_calls & {"reinforce", "rollout", "ascend", "reward_to_go"}


TRAIN_SCRIPT = """
import json, sys
from pg_lecture import corridor, gradients
policy = gradients.Softmax(corridor.FEATURES, [0, 0])
run = gradients.train(corridor.model(), policy, seed=0, **json.loads(sys.argv[1]))
print(run.policy.parameters.tolist())
"""
MUTATIONS = {
    "none": ("reinforce.py", "ĝ[k] = 0", "ĝ[k] = 0"),
    "estimate not reset": ("reinforce.py", "ĝ[k] = 0", "pass"),
    "whole return": ("estimators.py", "γᵗ * (G[t] - b)", "γᵗ * (G[0] - b)"),
    "score not centred": ("_compiled/agents.py", "- weight_sum *", "- 0 * weight_sum *"),
    "baseline rate": ("_compiled/weighted.py", "rate / (1 + rate)", "rate / 2"),
}


@pytest.mark.slow
@pytest.mark.parametrize("mutation", MUTATIONS)
def test_train_with_a_mutated_source_differs_from_the_example(mutation, checkout):
    name, original, replacement = MUTATIONS[mutation]
    file, settings = checkout.directory / "pg_lecture/gradients" / name, create_settings()
    assert file.read_text().count(original) == 1
    file.write_text(file.read_text().replace(original, replacement))
    command = [sys.executable, "-W", "ignore", "-c", TRAIN_SCRIPT, json.dumps(settings)]
    actual = json.loads(subprocess.check_output(command, cwd=checkout.directory))
    expected, _ = run_example(np.zeros(2), 0, settings)
    matches = abs(actual - expected).max() <= compute_tolerance(np.zeros(2), 0, settings)
    assert matches == (mutation == "none")
