"""Sheets, keys and an instructor's own exercises, with the examples of the guide."""

import ast
import json
import re
import shutil
import subprocess
import sys

import pytest

from pg_lecture import project
from pg_lecture.homework import bank
from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.starters import format_starter
from pg_lecture.project import Project
from pg_lecture.workflow.course import create_course
from pg_lecture.workflow.jobs import exercises

GUIDE = (project.SHIPPED_DIRECTORY / "docs/guide/homework.md").read_text()
GUIDE_QUESTIONS = dict(
    re.findall(r"`(questions/\w+\.py)`:\n\n```python\n(.*?)```", GUIDE, re.DOTALL)
)


@pytest.fixture
def course(tmp_path):
    create_course(tmp_path)
    (tmp_path / "questions").mkdir()
    for name, code in GUIDE_QUESTIONS.items():
        (tmp_path / name).write_text(code)
    return tmp_path


def run_python(course, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=course, capture_output=True, text=True)


def extract_text(pdf):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    return " ".join(subprocess.check_output(["pdftotext", pdf, "-"], text=True).split())


def test_generate_exercises_numbers_course_exercises_after_built_in(course):
    assert len(GUIDE_QUESTIONS) == 3
    exercises_json, *starters = exercises.generate_exercises(Project(course))
    assert len(starters) == len(bank.list_starter_names(Project(course)))
    assert len(starters) == len(list(course.glob("exercises/*"))) + 2
    labels = [(entry["number"], entry["kind"]) for entry in json.loads(exercises_json)["gradient"]]
    assert labels[-3:] == [("2.8", "compute"), ("2.9", "derive"), ("2.10", "implement")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SOLUTION", "ANSWER", "needs a string SOLUTION"),
        ("def numbers", "def draw", "needs a function `numbers`"),
        ("@total", "@sum", "needs a value for @sum"),
        ('r"""A', '"""\\frac A', "needs the prefix r"),
        ("Find $G_0$", "Find $G_0", r"has \$ outside a formula"),
        ("Find", r"\emph{Find}", r"has \\emph outside a formula"),
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_exercise_invalid_file_raises(old, new, message, tmp_path):
    (tmp_path / "mine.py").write_text(next(iter(GUIDE_QUESTIONS.values())).replace(old, new))
    with pytest.raises(ValueError, match=message):
        Exercise(Project(), tmp_path / "mine.py").as_dict()


PRIVATE_CODE = {
    "constant": 'SOLUTION = "LEAK"',
    "annotated": '# LEAK in a comment\nSOLUTION: str = (\n    "LEAK"\n)\nSOLUTION += "LEAK"',
    "helper": 'TEXT = "LEAK"\nSOLUTION = TEXT\nassert SOLUTION != "LEAK!"',
    "function": 'SOLUTION = ""\n@np.vectorize\ndef compute_reference(x):\n    return "LEAK"',
    "lambda": 'SOLUTION = ""\nreference = lambda x: "LEAK"\nMODEL_ANSWER = "LEAK"',
}
QUESTION = r'''r"""The slope $\xi$.

It costs \$5 to find $\binom{n}{2}$ with `scale`, as in `"$a$"`.

```python
if x:
    y = 1
```
"""
import numpy as np
RATE = 2
PRIVATE_CODE
def cases(rng):
    return [("LEAK",)]
def scale(x):
    return RATE * x
def solve(x):
    # Solution
    return "LEAK"
'''


@pytest.mark.parametrize("kind", PRIVATE_CODE)
def test_format_starter_omits_private_code_and_keeps_the_text(kind, tmp_path):
    (tmp_path / "mine.py").write_text(QUESTION.replace("PRIVATE_CODE", PRIVATE_CODE[kind]))
    starter = format_starter(Exercise(Project(), tmp_path / "mine.py"))
    assert "LEAK" not in starter
    assert "SOLUTION" not in starter
    exec(starter, namespace := {})
    assert namespace["scale"](3) == 6
    title, text, code, *_ = ast.get_docstring(ast.parse(starter)).split("\n\n")
    assert (title, code) == ("The slope ξ.", "`if x:\n    y = 1`")
    assert text == r"""It costs $5 to find $\binom{n}{2}$ with `scale`, as in `"$a$"`."""


def test_find_question_files_unknown_chapter_raises(course):
    (course / "questions/mine.py").touch()
    with pytest.raises(ValueError, match="must begin with one of corridor_"):
        bank.find_question_files(Project(course))


@pytest.mark.slow
def test_course_builds_sheets_and_grades_its_exercises(course):
    names = ["Zoë O'Neil", "J. #panic() $x$ *b* {c} @d"]
    sheets = [f"results/homework/{name}{key}.pdf" for name in names for key in ("", ".key")]
    build = run_python(course, "-m", "snakemake", "--cores", "1", "results/exercises.json", *sheets)
    assert build.returncode == 0, build.stderr

    command = ["-c", "import sys; from pg_lecture.cli import main; sys.exit(main())", "grade"]
    files = [*list(GUIDE_QUESTIONS)[1:], "results/exercises/gradient_10_whole_return.py"]
    grades = json.loads(run_python(course, *command, "--json", *files).stdout)
    assert [grade["correct"] for grade in grades] == [True, True, False]

    sheet, key, other_sheet, _ = (extract_text(course / path) for path in sheets)
    assert f"Homework for {names[0]}" in sheet
    assert f"Homework for {names[1]}" in other_sheet
    assert sheet.partition("DIR/exercises")[2] != other_sheet.partition("DIR/exercises")[2]
    assert "A discounted return" in sheet
    for answer in ("Call the three means", "the chain rule", "np.linalg.solve"):
        assert answer in key
        assert answer not in sheet
