"""Grading an assignment's submissions, and the gradebook and feedback files."""

import csv
import io
import os
import re
import textwrap
from codecs import BOM_UTF8
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.grading import run_checker
from pg_lecture.homework.numeric_answers import ANSWERS_NAME, check_numbers, list_expected_answers
from pg_lecture.homework.result import Result, Status
from pg_lecture.homework.starters import format_plain_text
from pg_lecture.workflow.assignment import Assignment
from pg_lecture.workflow.manifest import hash_content

type Results = dict[Exercise, Result]  # one student's

MAX_FILE_COUNT = 20  # of one student, for one exercise
_SUFFIXES = {
    "compute": {".txt"},
    "derive": {".py", ".ipynb", ".tex", ".md"},
    "implement": {".py", ".ipynb"},
}


def grade_submissions(
    assignment: Assignment, directories: Mapping[str, Path | None], timeout: float
) -> dict[str, Results]:
    """Grade each student's directory in parallel. The best derivation or function counts."""
    starter_tokens = [starter.split() for starter in assignment.starter_files.values()]
    seeds = {student_id: assignment.derive_seed(student_id) for student_id in directories}
    for exercise in assignment.points:  # reports a faulty question before any grading
        if exercise.kind == "compute":
            list_expected_answers(exercise, "")

    def grade_answer(exercise: Exercise, file: Path) -> Result:
        if file.read_text("utf-8-sig", errors="replace").split() in starter_tokens:
            return Result(Status.MISSING, 0, f"{file.name} is the unchanged starter.")
        return run_checker(assignment.project, exercise.file, file, timeout)

    def grade_files(exercise: Exercise, files: list[Path], student_id: str) -> Result:
        if not files:
            name = ANSWERS_NAME if exercise.kind == "compute" else f"{exercise.name}.py"
            return Result(Status.MISSING, 0, f"There is no file {name}.")
        if len(files) > MAX_FILE_COUNT:
            reason = f"{len(files)} files answer this exercise; the limit is {MAX_FILE_COUNT}."
            return Result(Status.ERROR, 0, reason)
        if exercise.kind == "compute":
            handout = assignment.output_directory / "students" / student_id / ANSWERS_NAME
            return check_numbers(exercise, files, seeds[student_id], handout)
        return max(
            (grade_answer(exercise, file) for file in files),
            key=lambda result: (result.credit, result.status != Status.MISSING),
        )

    def grade_exercise(task: tuple[str, Exercise]) -> Result:
        student_id, exercise = task
        if (directory := directories[student_id]) is None:
            return Result(Status.MISSING, 0, "Nothing was submitted.")
        files = [x for x in _list_files(directory) if exercise in _match_exercises(assignment, x)]
        try:
            result = grade_files(exercise, files, student_id)
        except OSError as error:
            return Result(
                Status.ERROR,
                0,
                f"{Path(error.filename or directory).name} cannot be read: {error.strerror}.",
            )
        if result.status == Status.MISSING and (
            note := describe_unused_files(assignment, directory)
        ):
            return Result(Status.MISSING, 0, f"{result.reason} {note}")
        return result

    tasks = [(student_id, exercise) for student_id in directories for exercise in assignment.points]
    grades: dict[str, Results] = {student_id: {} for student_id in directories}
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, 8)) as pool:
        results = tqdm(pool.map(grade_exercise, tasks), "Grading", len(tasks), disable=None)
        for (student_id, exercise), result in zip(tasks, results, strict=True):
            grades[student_id][exercise] = result
    return grades


def _match_exercises(assignment: Assignment, file: Path) -> list[Exercise]:
    """Return the exercises that `file` answers, as in `ada_NAME (1).py`. The longest name wins."""
    file_words, keys = _normalise_words(file.stem), {}
    for exercise in assignment.points:
        key = _normalise_words("answers" if exercise.kind == "compute" else exercise.name)
        if key in file_words and file.suffix.lower() in _SUFFIXES[exercise.kind]:
            keys[exercise] = key
    return [x for x, key in keys.items() if not any(key in y for y in keys.values() if y != key)]


def _normalise_words(name: str) -> str:
    """Return `name` in lower case, with one space before and after each word."""
    return re.sub(r"[\W_]+", " ", f" {name} ").casefold()


def _list_files(directory: Path) -> list[Path]:
    """Return the files under `directory`, except hidden ones and caches."""
    return [
        file
        for file in sorted(filter(Path.is_file, directory.rglob("*")))
        if not re.search(r"(^|/)(\.|__\w+__/)", file.relative_to(directory).as_posix())
    ]


def describe_unused_files(assignment: Assignment, directory: Path) -> str:
    """Return a sentence that lists the files that answer no exercise, or "" if there are none."""
    names = [
        file.relative_to(directory).as_posix().encode(errors="replace").decode()
        for file in _list_files(directory)
        if not _match_exercises(assignment, file) and file.name != "sheet.pdf"
    ]
    return f"Not graded, for its name or file type: {', '.join(names)}." if names else ""


def check_gradebook_path(assignment: Assignment, file: Path, is_one_student: bool) -> str:
    """Return the path of `file` for `write_outputs`, unless it holds anything but the gradebook."""
    target, directory = file.resolve(), assignment.output_directory.resolve()
    path = (
        target.relative_to(directory, walk_up=True) if target.drive == directory.drive else target
    )
    if file.exists():
        content, written_hash = file.read_bytes(), assignment.read_hashes().get(path.as_posix())
        header, _, rows = content.removeprefix(BOM_UTF8).partition(b"\n")
        is_unedited = hash_content(content) == written_hash and header.startswith(b"id,name,")
        is_edited = written_hash and header.startswith(format_gradebook(assignment, {}).strip())
        if not (is_unedited or is_edited) or (is_one_student and len(rows.splitlines()) > 1):
            owner = f"{assignment.name}{' for one student' if is_one_student else ''}"
            raise ValueError(f"--csv {file} exists and is not the gradebook of {owner}")
    return path.as_posix()


def _compute_scores(assignment: Assignment, results: Results) -> list[float]:
    """Return each exercise's score to two decimal places, and then their total."""
    scores = [round(points * results[x].credit, 2) for x, points in assignment.points.items()]
    return [*scores, round(sum(scores), 2)]


def format_gradebook(assignment: Assignment, grades: Mapping[str, Results]) -> bytes:
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(["id", "name", *(exercise.name for exercise in assignment.points), "total"])
    for student_id, results in grades.items():
        name = re.sub(r"^(?=[-+=@])", "'", assignment.students[student_id])  # not a formula
        scores = (f"{score:g}" for score in _compute_scores(assignment, results))
        writer.writerow([student_id, name, *scores])
    text = stream.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the BOM


def format_feedback(assignment: Assignment, student_id: str, results: Results) -> str:
    *scores, total = _compute_scores(assignment, results)
    student = f"{assignment.students[student_id]} ({student_id})"
    max_score = sum(assignment.points.values())
    paragraphs = [f"{format_plain_text(assignment.title)}: {student}\n{total:g} of {max_score:g}"]
    for (exercise, points), score in zip(assignment.points.items(), scores, strict=True):
        status, reason = results[exercise].status, textwrap.indent(results[exercise].reason, "  ")
        label = "partly right" if status == Status.WRONG and score else status
        paragraphs.append(f"{exercise.name}: {score:g} of {points:g}, {label}\n{reason}")
    return "\n\n".join(paragraphs) + "\n"


def format_gradescope_results(assignment: Assignment, results: Results) -> dict[str, Any]:
    """Return the contents of results.json, as in Gradescope's Autograder Specifications."""
    *scores, total = _compute_scores(assignment, results)
    tests = [
        {"name": x.name, "score": score, "max_score": points, "output": results[x].reason}
        for (x, points), score in zip(assignment.points.items(), scores, strict=True)
    ]
    return {"score": total, "tests": tests}
