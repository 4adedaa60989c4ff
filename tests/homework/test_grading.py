"""The answer checker and the `grade` command."""

import json
import re
import textwrap

import pytest

from pg_lecture.cli import main
from pg_lecture.homework import bank
from pg_lecture.homework.answer_checker import check_answer, check_solution
from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.grading import grade_file
from pg_lecture.homework.starters import format_latex_starter, format_starter
from pg_lecture.project import SHIPPED_DIRECTORY, Project

PROJECT = Project()
QUESTION_FILES = bank.find_question_files(PROJECT)
EXERCISES = {
    name: Exercise(PROJECT, QUESTION_FILES[name]) for name in bank.list_starter_names(PROJECT)
}
DERIVE_NAMES = [name for name, exercise in EXERCISES.items() if exercise.kind == "derive"]
BASELINE, CORRIDOR = "gradient_6_baseline", "corridor_4_two_states"


def complete_starter(name, code):
    """Return the starter with `code` in place of its stub, or else appended."""
    starter = (SHIPPED_DIRECTORY / "exercises" / f"{name}.py").read_text()
    stub = "    raise NotImplementedError\n"
    if stub in starter:
        return starter.replace(stub, textwrap.indent(code, "    "))
    return starter + code


def create_correct_answer(name):
    """Return the starter completed with the solution's lines, and no other part of its file."""
    exercise = EXERCISES[name]
    if exercise.kind == "derive":
        code = exercise.source.split("# Solution\n")[1].split("\nSOLUTION")[0]
    else:
        code = textwrap.dedent(exercise.as_dict()["code"].partition("\n")[2])
    return complete_starter(name, code)


@pytest.fixture
def check_source(tmp_path):
    def check_source(name, source, suffix=".py"):
        (tmp_path / f"answer{suffix}").write_text(source)
        return check_answer(EXERCISES[name], tmp_path / f"answer{suffix}")

    return check_source


def assert_rejected(result, expected_message):
    assert not result.correct
    assert expected_message in result.reason


def test_format_starter_matches_shipped_files():
    """`make docs` regenerates the shipped files."""
    shipped = {file.stem: file.read_text() for file in SHIPPED_DIRECTORY.glob("exercises/*.py")}
    assert shipped == {name: format_starter(exercise) for name, exercise in EXERCISES.items()}


@pytest.mark.parametrize("name", EXERCISES)
def test_check_answer_accepts_solution_and_rejects_starter(name, check_source):
    result = check_source(name, create_correct_answer(name))
    assert (result.correct, result.credit) == (True, 1), result.reason
    assert_rejected(
        check_answer(EXERCISES[name], SHIPPED_DIRECTORY / "exercises" / f"{name}.py"), " yet."
    )


@pytest.mark.parametrize(
    "lines",
    [
        "goal",
        "proof.start, proof.start, goal, goal",
        "proofs.Times(1, proof.start), proofs.Plus(goal, 0), goal",
        "proofs.Plus(proof.start, 1, -1), proofs.Times(2, goal / 2), goal",
        "goal.replace(proofs.Times, sp.Mul).replace(proofs.Plus, sp.Add).expand(), goal",
        "goal * (sp.sin(1) ** 2 + sp.cos(1) ** 2), goal",
        "goal + zeros[0], goal",
        "goal + zeros[-1], goal",
    ],
)
@pytest.mark.parametrize("name", DERIVE_NAMES)
def test_check_answer_padded_single_step_is_rejected(name, lines, check_source):
    method = "equals" if EXERCISES[name].namespace["proof"].relation == "=" else "at_least"
    code = "zeros = [x.lhs - x.rhs for x in given if x.is_Equality]\n"
    code += f"for line in [{lines}]:\n    proof.{method}(line, 'clearly')\n"
    result = check_source(name, complete_starter(name, code))
    assert re.match(r"Step \d \(line \d+\) is (too large|not proved)", result.reason)
    assert result.credit == 0


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        (CORRIDOR, "-1 + (1 - p) * V1 + p * V2, -1 + (1 - p) * V1 + p * (p * V1 - 1)"),
        ("corridor_5_slope", "proofs.prime(J, p) * p * (1 - p)"),
        ("inventory_4_fractile", "c + h * surplus - b * shortage"),
        ("dpi_4_mixture", "(1 - beta) * sp.Sum(pi * (Q - V), actions) + goal"),
        (
            "slides_4_noise_score",
            "sp.Derivative(sp.log(density), u), "
            "((a - mu) ** 2 / sigma**3 - 1 / sigma) * sp.Derivative(sigma, u)",
        ),
        ("dpi_4_mixture", "(1 - beta) * (sp.Sum(pi * Q, actions) - V) + goal"),
    ],
)
def test_check_answer_alternative_derivation_is_accepted(name, lines, check_source):
    code = f"for line in [{lines}, goal]:\n    proof.equals(line, 'my reason')\n"
    result = check_source(name, complete_starter(name, code))
    assert result.correct, result.reason


@pytest.mark.parametrize(
    ("name", "line", "number"),
    [
        ("corridor_5_slope", "sp.Derivative(-2 * (2 - p) / (p * (1 - p)), w2)", 2),
        ("gradient_5_entropy", "-sp.Sum((1 + sp.log(pi)) * sp.Derivative(pi, theta), actions)", 2),
        ("slides_4_noise_score", "sp.Derivative(-(a - mu) ** 2 * sp.exp(-2 * u) / 2 - u, u)", 1),
        ("slides_5_unbiased", "-2 * (1 + theta) * s**2 * E(z**2)", 1),
    ],
)
def test_check_answer_step_with_two_premises_is_named(name, line, number, check_source):
    code = f"proof.equals({line}, 'first').equals(goal, 'second')"
    result = check_source(name, complete_starter(name, code))
    assert result.reason.startswith(f"Step {number} ")
    assert_rejected(result, "is too large")
    assert (result.credit > 0) == (number > 1)


@pytest.mark.parametrize("name", DERIVE_NAMES)
def test_check_answer_latex_solution_is_accepted_and_starter_is_rejected(name, check_source):
    starter = format_latex_starter(EXERCISES[name])
    steps = "".join(f"&{x['latex']} \\\\\n" for x in EXERCISES[name].as_dict()["lines"][1:-1])
    result = check_source(name, starter.replace("% Add", f"{steps}% Add"), ".tex")
    assert result.correct, result.reason
    assert_rejected(check_source(name, starter, ".tex"), "is too large")


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        (r"$$V_1 = V_2 - 1/p = pV_1 - 1 - 1/p = \frac{1+p}{p(p-1)}$$", ".md", "All 3 steps"),
        (r"\[V_1 = V_2 - 1/p\] so \[V_2 - 1/p = pV_1 - 1 - 1/p = GOAL\]", ".tex", "All 3 steps"),
        (r"\[V_1 = V_2 - 1/p = pV_1 - 1/p = GOAL\]", ".tex", "Step 2 (line 1) is not proved"),
        ("% given: V_2 = 0\n\\[V_1 = -1/p = GOAL\\]", ".tex", "Step 1 (line 2) is not proved"),
        (r"\[V_1 = V_2 - 1/p = \unknown = GOAL\]", ".tex", "Line 1 was not read"),
        (r"\[V_2 = pV_1 - 1\] \[V_1 = V_2 - 1/p = pV_1 - 1 - 1/p = GOAL\]", ".tex", "All 3 steps"),
        (r"$$V_1 = V_2 - 1/p$$ $$V_1 = pV_1 - 1 - 1/p$$ $$V_1 = GOAL$$", ".md", "All 3 steps"),
        (
            r"\[V_1 = V_2 - 1/p = pV_1 - 1 - 1/p = GOAL\]" "\n" r"\[x = \unknown\]",
            ".tex",
            "All 3 steps",
        ),
        (
            "\\[V_1 = V_2 - 1/p = pV_1 - 1 - 1/p = GOAL\n= \\unknown\\]",
            ".tex",
            "Line 2 was not read",
        ),
        (r"\[V_1 = V_1\] \[V_1 = GOAL\]", ".tex", "Step 2 (line 1) is too large"),
        (r"\[GOAL = GOAL + 0\]", ".tex", "must start with V_{1}"),
    ],
)
def test_check_answer_latex_is_checked_under_the_exercise(text, suffix, message, check_source):
    result = check_source(CORRIDOR, text.replace("GOAL", r"-\frac{1+p}{p(1-p)}"), suffix)
    assert message in result.reason
    assert result.correct == message.startswith("All")


def test_check_answer_latex_prime_of_a_given_function_is_its_derivative(check_source):
    text = r"\[\frac{d}{dw_2} J(p) = J'(p) p'(w_2) = J'(p) p (1-p) = \frac{2(p^2-4p+2)}{p (1-p)}\]"
    result = check_source("corridor_5_slope", re.sub(r"p(?!')", "p(w_2)", text), ".tex")
    assert result.correct, result.reason


@pytest.mark.parametrize(
    ("second_line", "status", "message"),
    [
        (r"-\sum_a \nabla\pi_\theta(a) \log\pi_\theta(a)", "right", "All 3 steps"),
        (r"\sum_a \nabla\pi_\theta(a) \log\pi_\theta(a)", "wrong", "refuted: line 13"),
        (r"\unknown", "error", "Line 13 was not read"),
    ],
)
def test_check_answer_latex_scope_is_read_either_way(second_line, status, message, check_source):
    name, first_line = "gradient_5_entropy", r"-\sum_a \nabla\pi_\theta(a) (\log\pi_\theta(a) + 1)"
    steps = f"&= {first_line} \\\\\n&= {second_line} \\\\\n"
    starter = format_latex_starter(EXERCISES[name])
    result = check_source(name, starter.replace("% Add", f"{steps}% Add"), ".tex")
    assert result.status == status
    assert message in result.reason


SIGMOID = '''"""A sigmoid.

Differentiate its logarithm.
"""
import sympy as sp
from pg_lecture import proofs
D, theta = sp.Derivative, sp.Symbol("theta")
p = 1 / (1 + sp.exp(-theta))
goal = 1 - p
proof = proofs.Derivation("A sigmoid", D(sp.log(p), theta))
# Solution
proof.equals(D(p, theta) / p, "the chain rule").equals(goal, "differentiate")
SOLUTION = ""
'''


@pytest.mark.parametrize(
    ("line", "large_step"),
    [
        ("D(p, theta) / p", None),
        ("-D(sp.log(1 + sp.exp(-theta)), theta)", None),
        ("p * sp.exp(-theta)", 1),
        ("D(sp.log(p) + 1, theta)", 2),
        ("D(2 * sp.log(p) + theta, theta) / 2 - sp.S.Half", 2),
    ],
)
@pytest.mark.parametrize("setting", ["", "STEPS = 2", "STEPS = 3"])
def test_check_answer_without_hypotheses_needs_an_intermediate_line(
    setting, line, large_step, tmp_path
):
    (question := tmp_path / "gradient_9_sigmoid.py").write_text(SIGMOID + setting)
    (answer := tmp_path / "a.py").write_text(SIGMOID.replace("D(p, theta) / p", line))
    result = check_answer(Exercise(PROJECT, question), answer)
    assert result.credit == (large_step is None)
    assert result.reason.startswith(f"Step {large_step} " if large_step else "All 2 steps")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("goal = 1 - p", "goal = p", "Step 2 .* is not proved"),
        ("SOL", "STEPS = 3; SOL", "Only 2"),
        ("SOL", "# Solution\nSOL", "several lines"),
    ],
)
def test_check_solution_failing_model_raises(old, new, message, tmp_path):
    (question := tmp_path / "gradient_9_sigmoid.py").write_text(SIGMOID)
    check_solution(Exercise(PROJECT, question))
    (question := tmp_path / "gradient_9_changed.py").write_text(SIGMOID.replace(old, new))
    with pytest.raises(ValueError, match=message):
        check_solution(Exercise(PROJECT, question))


GIBBS = '''"""Gibbs.

Show that the divergence is not negative.
"""
import sympy as sp
from pg_lecture import proofs
a, n = sp.symbols("a n", integer=True, positive=True)
p, q = sp.Function("p", positive=True)(a), sp.Function("q", positive=True)(a)
S = lambda term: sp.Sum(term, (a, 1, n))
given, goal = [sp.Eq(S(p), 1), sp.Eq(S(q), 1)], 0
proof = proofs.Derivation("Gibbs", S(p * sp.log(p / q)), given=given)
proof.equals(-S(p * sp.log(q / p)), "a hint")
# Solution
proof.at_least(S(p) - S(q), "the tangent").equals(1 - S(q), "p").equals(goal, "q")
SOLUTION = ""
'''


@pytest.mark.parametrize(
    ("rows", "credit"),
    [
        (r"\geq -\log \sum_a q(a)", 1),
        (r"\geq -\log \sum_a q(a) = -\log 1", 1),
        (r"\geq \sum_a p(a) - \sum_a q(a)", 0.5 / 3),
        (r"= -\sum_a p(a) \log \frac{q(a)}{p(a)}", 0),
    ],
)
def test_check_answer_inequality_with_a_hint_earns_credit_for_own_steps(rows, credit, tmp_path):
    (question := tmp_path / "dpi_9_gibbs.py").write_text(GIBBS)
    starter = format_latex_starter(exercise := Exercise(PROJECT, question))
    assert r"&= -\sum" in starter
    (answer := tmp_path / "a.tex").write_text(starter.replace("% Add", f"&{rows} \\\\\n% Add"))
    result = check_answer(exercise, answer)
    assert result.credit == pytest.approx(credit), result.reason


def test_format_latex_starter_steps_from_an_earlier_function_are_no_hints(tmp_path):
    helper = "def add_step(line):\n    return proof.equals(line, 'a reason')\n# Solution\nadd_step("
    source = SIGMOID.replace("# Solution\nproof.equals(", helper).replace(', "the chain rule"', "")
    (question := tmp_path / "gradient_9_sigmoid.py").write_text(source)
    assert format_latex_starter(Exercise(PROJECT, question)).count("&=") == 2  # comment and goal


def test_grade_file_markdown_header_and_bare_expectation_are_read(tmp_path):
    (tmp_path / "a.md").write_text(
        "<!-- exercise: gradient_4_best_baseline -->\n"
        r"$$\mathbb{E}[\psi(a)^2 (R(a) - b)^2] = M_2 - 2 b M_1 + b^2 M_0 \geq M_2 - M_1^2 / M_0$$"
    )
    _, result = grade_file(PROJECT, tmp_path / "a.md", 60)
    assert result.correct, result.reason


def test_check_answer_notebook_with_magics_is_accepted(check_source):
    cells = [
        {"cell_type": "markdown", "source": "Not Python."},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "!ls\n", "np.sum?\n", "??len"]},
        {"cell_type": "code", "source": "from IPython.display import Math\ndisplay(Math('x'))"},
        {"cell_type": "code", "source": create_correct_answer(BASELINE).splitlines(keepends=True)},
    ]
    assert check_source(BASELINE, json.dumps({"cells": cells}), ".ipynb").correct
    assert check_source(BASELINE, "{", ".ipynb").status == "error"


def test_check_answer_failure_on_some_cases_earns_the_passed_fraction(check_source):
    name = "corridor_6_any_corridor"  # its cases have the lengths 1, 2, 3, 4, 5, 6 and 8
    answer = create_correct_answer(name).replace("    P = np", "    assert n > 2\n    P = np")
    assert check_source(name, answer).credit == pytest.approx(5 / 7)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("p < 1]", "p < 1, V2 < 0]", "hypotheses were changed"),
        (", p < 1]", "]", "hypotheses were changed"),
        ('"p", positive=True', '"p", nonnegative=True', "were changed"),
        ('corridor", V1,', 'corridor", V2 - 1 / p,', "first line"),
        ("goal = -proofs.Times((1 + p) / (p * (1 - p)))", "goal = V1", "last line"),
        ("proof.equals(goal", "proof.at_most(goal", "asks for ="),
        ('"the second equation"', '"surely", assumed="it"', "Step 2 (line 2"),
        ("V2 - 1 / p", "V2 + 1 / p", "Refuted at step 1"),
        ("proof = ", "proof = 1 / 0 + ", "ZeroDivisionError at answer.py, line"),
        ("import sympy as sp", "import sympy as sp; raise SystemExit(0)", "SystemExit"),
        ("import sympy as sp", "lazy from pg_lecture import homework", "must not import"),
        ("import sympy as sp", "import sympy as", "SyntaxError"),
        (
            "import sympy as sp",
            f"from pg_lecture.homework.questions import {CORRIDOR}",
            "must not import",
        ),
    ],
)
def test_check_answer_modified_derivation_is_rejected(old, new, message, check_source):
    assert old in create_correct_answer(CORRIDOR)
    assert_rejected(
        check_source(CORRIDOR, create_correct_answer(CORRIDOR).replace(old, new)), message
    )


def test_check_answer_cited_derivation_is_rejected(check_source):
    code = (
        "same = proofs.Derivation('The same', V1, given=given).equals(goal, 'clearly')\n"
        "proof.equals(V2 - 1 / p, 'there').equals(V1, 'and back').equals(goal, 'known', by=same)\n"
    )
    assert_rejected(check_source(CORRIDOR, complete_starter(CORRIDOR, code)), "cites a derivation")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            "from pg_lecture import gradients\nreturn gradients.with_baseline()(episode)",
            "must not import",
        ),
        ("import pg_lecture.gradients as g\nreturn g.with_baseline()(episode)", "must not import"),
        ("from importlib import import_module", "must not import"),
        ("return episode.scores.sum(axis=0)", "biased"),
        ("pass", "return statement"),
        ("return episode.reward", "AttributeError at answer.py"),
        (
            "weights = episode.discount ** np.arange(len(episode))\n"
            "return weights @ episode.rewards * episode.scores.sum(axis=0)",
            "unbiased, but not as specified",
        ),
    ],
)
def test_check_answer_other_estimator_is_rejected(code, message, check_source):
    assert_rejected(check_source(BASELINE, complete_starter(BASELINE, code)), message)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (BASELINE, "γ**t * (G", "(G", "γᵗ is missing"),
        ("gradient_7_group", "(G.sum() - G) / (K - 1)", "G.mean()", "biased"),
        ("corridor_6_any_corridor", "1 - p if swapped[s] else p", "p", "; expected"),
        ("slides_6_linear", "sigma**2", "sigma", "; expected"),
        ("slides_6_linear", " * len(states)", "", "; expected"),
        (
            "inventory_6_learner",
            "h if D[t] < x",
            "h if D[t] < r[t]",
            "; expected",
        ),  # the lecture's erratum
        ("inventory_6_learner", "return -c if", "return 0 if", "; expected"),
        ("dpi_6_search", "np.allclose(V, before, rtol=1e-10)", "eta is not pi", "; expected"),
        ("dpi_6_search", "c + gamma * P @ V", "c", "; expected"),
        ("dpi_7_imitate", "-saving[*pair]", "-saving[*pair] * d[pair[0]]", "; expected"),
    ],
)
def test_check_answer_mutated_solution_is_rejected(name, old, new, message, check_source):
    assert old in create_correct_answer(name)
    assert_rejected(check_source(name, create_correct_answer(name).replace(old, new)), message)


def test_check_answer_in_place_update_of_rewards_is_accepted(check_source):
    code = (
        "G = episode.rewards\n"
        "for t in range(len(G) - 2, -1, -1):\n"
        "    G[t] += episode.discount * G[t + 1]\n"
        "return list(episode.discount ** np.arange(len(G)) * (G - episode.values) @ episode.scores)"
    )
    assert check_source(BASELINE, complete_starter(BASELINE, code)).correct


@pytest.mark.slow
def test_grade_command_several_files_are_graded_in_isolation(tmp_path, capsys):
    files = {
        "tampers.py": complete_starter(
            CORRIDOR, "proofs.check = None\nprint('[true]')\nimport os\nos._exit(0)"
        ),
        "Zoë's answer.txt": "\ufeff" + create_correct_answer(CORRIDOR).replace("\n", "\r\n"),
        f"{BASELINE}.py": create_correct_answer(BASELINE).partition("\n")[2] + "\nprint('done')",
        "essay.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
    paths = [str(tmp_path / name) for name in files]
    assert main(["grade", *paths, "--json"]) == 1
    grades = json.loads(capsys.readouterr().out)
    assert [grade["file"] for grade in grades] == paths
    assert [grade["exercise"] for grade in grades] == [CORRIDOR, CORRIDOR, BASELINE, None]
    assert [grade["correct"] for grade in grades] == [False, True, True, False]
    assert main(["grade", paths[1]]) == 0
    assert "1 of 1 right" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("code", "seconds", "message"),
    [
        ("while True: pass", "1", "used the processor for more than 1 seconds"),
        pytest.param("import time; time.sleep(1e6)", "8", "was idle", marks=pytest.mark.slow),
    ],
)
def test_grade_command_endless_answer_times_out(code, seconds, message, tmp_path, capsys):
    (tmp_path / "loop.py").write_text(complete_starter(CORRIDOR, code))
    assert main(["grade", str(tmp_path / "loop.py"), "--seconds", seconds, "--json"]) == 1
    (grade,) = json.loads(capsys.readouterr().out)
    assert grade["status"] == "timeout"
    assert message in grade["reason"]


def test_grade_file_growing_memory_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("pg_lecture.homework.grading.MAX_MEMORY_BYTES", 5 * 10**8)
    code = "import time; data = b'x' * 6 * 10**8; time.sleep(1e6)"
    (tmp_path / "a.py").write_text(complete_starter(CORRIDOR, code))
    _, result = grade_file(Project(), tmp_path / "a.py", timeout=60)
    assert (result.status, result.reason) == (
        "error",
        "The answer used more than 0.5 GB of memory.",
    )


@pytest.mark.parametrize("arguments", [["missing.py"], [__file__, "--seconds", "nan"]])
def test_grade_command_invalid_argument_is_reported(arguments, capsys):
    assert main(["grade", *arguments]) == 2
    assert arguments[-1] in capsys.readouterr().err


def test_check_answer_lazy_imports_are_accepted(check_source):
    answer = create_correct_answer(BASELINE).replace(
        "import numpy as np", "lazy import numpy as np, absent"
    )
    assert "absent" in answer
    assert check_source(BASELINE, answer).correct


@pytest.mark.parametrize("prefix", ["", "lazy "])
@pytest.mark.parametrize("is_restricted", [False, True])
def test_check_answer_helper_has_the_same_restrictions(
    prefix, is_restricted, check_source, tmp_path
):
    name = "corridor_6_any_corridor"
    code = f"{prefix}from pg_lecture import mdp\n" * is_restricted + create_correct_answer(name)
    (tmp_path / "helper.py").write_text(code)
    function = EXERCISES[name].function_node.name
    result = check_source(name, f"{prefix}import helper\n{function} = helper.{function}")
    assert result.correct != is_restricted, result.reason
    assert ("must not import" in result.reason) == is_restricted


def test_grade_file_one_line_notebook_finds_header_and_helper(tmp_path):
    name = "corridor_6_any_corridor"
    (tmp_path / "helper.py").write_text(create_correct_answer(name))
    cell = {"cell_type": "code", "source": [f"# exercise: {name}\n", "from helper import *"]}
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": [cell]}))
    exercise, result = grade_file(PROJECT, tmp_path / "a.ipynb", 60)
    assert (exercise, result.correct) == (name, True), result.reason


@pytest.mark.parametrize(
    ("lines", "status", "credit"),
    [
        ("V2 - 1 / p; p * V1 - 1 - 1 / p; (1 + p) / (p**2 - p)", "right", 1),
        ("(1 + p) / (p**2 - p)", "wrong", 0),
        ("goal + V2 + 1 - p * V1", "wrong", 0),
        ("V2 - 1 / p; p * V1 - 1 - 1 / p; gaol", "error", 0.5 * 2 / 3),
        ("goal; gaol", "error", 0),
    ],
)
def test_check_answer_last_line_decides_the_credit(lines, status, credit, check_source):
    code = "".join(f"proof.equals({line}, 'a reason')\n" for line in lines.split(";"))
    result = check_source(CORRIDOR, complete_starter(CORRIDOR, code))
    assert (result.status, result.credit) == (status, pytest.approx(credit)), result.reason
