"""Grade answers to the exercises, or a class's submissions for an assignment.

examples:
  pg-lecture grade exercises/gradient_6_baseline.py
  pg-lecture grade submissions --assignment assignments/week9.yaml --csv grades.csv

Each file is a completed starter with any name, or a notebook, or a derivation in LaTeX. An
instructor's own exercises are found when the command runs in their course directory. The exit
status is 0 if every answer is right, 1 if not, and 2 for invalid arguments.

With --assignment, PATH has a directory for each id, and the exit status is 0 whatever the marks.
"""

import argparse
import json
import os
import sys
import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
lazy from dataclasses import asdict
lazy from unicodedata import normalize

lazy from pg_lecture.homework.grading import grade_file
lazy from pg_lecture.project import find_project
lazy from pg_lecture.workflow import gradebook
lazy from pg_lecture.workflow.assignment import Assignment, list_changed_starters, read_assignment
lazy from pg_lecture.workflow.course import open_course
lazy from pg_lecture.workflow.files import format_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--seconds", type=float, default=60, help="CPU time per file; default: 60")
    parser.add_argument("--json", action="store_true", help="print a JSON list, an object per file")
    group = parser.add_argument_group("grading an assignment")
    group.add_argument("--assignment", type=Path, metavar="FILE", help="as given to `assign`")
    group.add_argument("--csv", type=Path, metavar="FILE", help="default: beside the feedback")
    group.add_argument("--student", metavar="ID", help="PATH is this one student's directory")
    group.add_argument("--gradescope", action="store_true", help="write each results.json too")


def run_command(arguments: argparse.Namespace) -> int:
    if not 0 < arguments.seconds <= 86_400:
        raise ValueError(f"--seconds must be above 0 and at most 86400, not {arguments.seconds:g}")
    if arguments.assignment:
        return _grade_assignment(arguments)
    if arguments.csv or arguments.student or arguments.gradescope or arguments.files[0].is_dir():
        raise ValueError("a directory, --csv, --student and --gradescope need --assignment")
    for file in arguments.files:
        file.open("rb").close()  # reports an unreadable file before any is graded
    grader, grades = partial(grade_file, find_project(), timeout=arguments.seconds), []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        results = pool.map(grader, arguments.files)
        for file, (exercise, result) in zip(arguments.files, results, strict=True):
            identity = {"file": str(file), "exercise": exercise, "correct": result.correct}
            grades.append(identity | asdict(result))
            if not arguments.json:
                verdict = "right" if result.correct else "not right"
                verdict = "timeout" if result.status == "timeout" else verdict
                print(f"{file}: {verdict}\n{textwrap.indent(result.reason, '  ')}", flush=True)
    correct_count = sum(bool(grade["correct"]) for grade in grades)
    if arguments.json:
        print(json.dumps(grades, indent=2))
    else:
        print(f"\n{correct_count} of {len(grades)} right.")
    return int(correct_count < len(grades))


def _grade_assignment(arguments: argparse.Namespace) -> int:
    if len(arguments.files) > 1 or not arguments.files[0].is_dir() or arguments.json:
        raise ValueError("--assignment takes one existing directory as PATH, and no --json")
    assignment = read_assignment(open_course(arguments.assignment), arguments.assignment)
    directories = _find_directories(assignment, arguments.files[0], arguments.student)
    prefix = f"feedback/{arguments.student}/" if arguments.student else "feedback/"
    csv_path = f"{prefix}grades.csv" if arguments.student else "grades.csv"
    if arguments.csv:
        csv_path = gradebook.check_gradebook_path(
            assignment, arguments.csv, bool(arguments.student)
        )
    grades = gradebook.grade_submissions(assignment, directories, arguments.seconds)
    files: dict[str, str | bytes] = {csv_path: gradebook.format_gradebook(assignment, grades)}
    for student_id, results in grades.items():
        feedback = gradebook.format_feedback(assignment, student_id, results)
        files[f"feedback/{student_id}/feedback.txt"] = feedback
        if arguments.gradescope:
            report = gradebook.format_gradescope_results(assignment, results)
            files[f"feedback/{student_id}/results.json"] = format_json(report)
        for exercise, result in results.items():
            if result.status in ("error", "timeout"):
                print(f"{student_id}, {exercise.name}: {result.status}. {result.reason}")
        if (path := directories[student_id]) and (
            note := gradebook.describe_unused_files(assignment, path)
        ):
            print(f"{student_id}: {note}")
    if names := ", ".join(list_changed_starters(assignment)):
        print(f"Changed since `assign`: {names}. The answers were graded by the new version.")
    assignment.write_outputs(files, (prefix,))
    directory = Path(os.path.relpath(assignment.output_directory))
    counts = Counter(result.status for results in grades.values() for result in results.values())
    print("Answers: " + ", ".join(f"{count} {status}" for status, count in counts.most_common()))
    print(f"Wrote {arguments.csv or directory / csv_path} and {directory / 'feedback'}.")
    return 0


def _find_directories(
    assignment: Assignment, submissions: Path, student_id: str | None
) -> dict[str, Path | None]:
    """Return each student's directory, or None. An id's case does not matter."""
    if student_id:
        if student_id not in assignment.students:
            raise ValueError(f"--student {student_id} is not an id in the roster")
        return {student_id: submissions}
    paths: dict[str, Path] = {}
    for path in filter(Path.is_dir, sorted(submissions.glob("[!.]*"))):
        if (other := paths.setdefault(normalize("NFC", path.name).casefold(), path)) != path:
            raise ValueError(f"{other} and {path} have the same id; keep one")
    directories = {key: paths.pop(key.casefold(), None) for key in assignment.students}
    if not any(directories.values()):
        raise ValueError(f"{submissions} has no directory that is named after an id in the roster")
    for path in paths.values():
        print(f"Skipped {path}: its name is not an id in the roster.", file=sys.stderr)
    return directories
