"""An assignment file, and the sheets, starters and keys that it issues."""

import math
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from pg_lecture.dependencies import is_package_module
from pg_lecture.homework import bank, numeric_answers, starters
from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.roster import read_roster
from pg_lecture.homework.secret import derive_seed
from pg_lecture.project import Project
from pg_lecture.workflow.files import format_json, read_json, write_atomically
from pg_lecture.workflow.manifest import hash_content
from pg_lecture.workflow.settings import read_config
lazy from pg_lecture.homework.answer_checker import check_solution
lazy from pg_lecture.supplement.render import render_sheet

_REQUIRED_FIELDS = {"title", "roster", "exercises"}
_HASHES_NAME = ".hashes.json"


@dataclass(frozen=True)
class Assignment:
    """The contents of an assignment file. `students` maps ids to names."""

    project: Project
    name: str
    title: str
    due: str
    students: dict[str, str]
    points: dict[Exercise, float]

    @property
    def output_directory(self) -> Path:
        return self.project.directory / "results/assignments" / self.name

    @cached_property
    def starter_files(self) -> dict[str, str]:
        """The text of each starter, by file name."""
        files = {}
        for exercise in self.points:
            if exercise.kind != "compute":
                files[f"{exercise.name}.py"] = starters.format_starter(exercise)
            if exercise.kind == "derive":
                files[f"{exercise.name}.tex"] = starters.format_latex_starter(exercise)
        return files

    def derive_seed(self, student_id: str) -> str:
        return derive_seed(self.project, f"{self.name}/{student_id}")

    def read_hashes(self) -> dict[str, str]:
        """Return the hash of each output as it was written, by its path in `write_outputs`."""
        file = self.output_directory / _HASHES_NAME
        return read_json(file) if file.exists() else {}

    def write_outputs(self, files: dict[str, str | bytes], prefixes: tuple[str, ...]) -> None:
        """Write `files`, and delete the other recorded outputs that start with one of `prefixes`.

        Paths are relative to the output directory, which git ignores. An edited file is backed up.
        """
        directory = self.output_directory
        with FileLock(directory / ".lock"):  # for concurrent runs with --student
            write_atomically(directory / ".gitignore", "*\n")
            hashes = self.read_hashes()
            stale_paths = [x for x in hashes if x.startswith(prefixes) and x not in files]
            for path in [*stale_paths, *files]:
                file, written_hash = (directory / path).resolve(), hashes.pop(path, None)
                if file.is_file() and hash_content(content := file.read_bytes()) != written_hash:
                    backup = directory / "backups" / hash_content(content) / file.name
                    write_atomically(backup, content)
                    print(f"Moved your edited {file} to {backup}", file=sys.stderr)
                if path in files:
                    write_atomically(file, files[path])
                    hashes[path] = hash_content(file.read_bytes())
                else:
                    (directory / path).unlink(missing_ok=True)
                    with suppress(OSError):  # the directory still has other files
                        (directory / path).parent.rmdir()
            write_atomically(directory / _HASHES_NAME, format_json(hashes))


def read_assignment(project: Project, file: Path) -> Assignment:
    file.open("rb").close()  # `read_config` takes a missing file for an empty one
    fields = read_config(file)
    if unknown := fields.keys() - _REQUIRED_FIELDS - {"due"}:
        raise ValueError(f"{file}: expected title, due, roster or exercises, got {unknown.pop()}")
    if missing := sorted(name for name in _REQUIRED_FIELDS if not fields.get(name)):
        raise ValueError(f"{file} needs `{missing[0]}:`")
    if not isinstance(fields["exercises"], dict):
        raise ValueError(f"{file}: `exercises` must hold lines of the form `name: points`")
    question_files, points = bank.find_question_files(project), {}
    for name, value in fields["exercises"].items():
        if name not in question_files:
            (closest,) = get_close_matches(str(name), question_files, n=1, cutoff=0)
            raise ValueError(f"{file}: there is no exercise {name}; did you mean {closest}?")
        if type(value) not in (int, float) or not 0 <= value < math.inf:
            raise ValueError(f"{file}: the points of {name} must be a number ≥ 0, not {value!r}")
        points[Exercise(project, question_files[name])] = value
    students = read_roster(project.directory / str(fields["roster"]))
    title, due = str(fields["title"]), str(fields.get("due") or "")
    return Assignment(project, file.stem, title, due, students, points)


def list_changed_starters(assignment: Assignment) -> list[str]:
    """Return the names of the starters that differ from those that `assign` wrote."""
    issued = {Path(path).name: digest for path, digest in assignment.read_hashes().items()}
    hashes = {name: hash_content(text.encode()) for name, text in assignment.starter_files.items()}
    return [name for name, digest in hashes.items() if issued.get(name, digest) != digest]


def issue_assignment(assignment: Assignment) -> None:
    """Write students/ID/ and keys/ID.pdf for each student, or nothing if any sheet fails."""
    for exercise in assignment.points:
        if exercise.kind != "compute" and not is_package_module(exercise.file):
            check_solution(exercise)
    computed = [exercise for exercise in assignment.points if exercise.kind == "compute"]
    files: dict[str, str | bytes] = {}
    header = {"title": assignment.title, "due": re.sub(r"(:\d\d):00$", r"\1", assignment.due)}
    sheets = {}  # the arguments of `render_sheet`, by path
    for student_id in assignment.students:
        seed, directory = assignment.derive_seed(student_id), f"students/{student_id}"
        files |= {f"{directory}/{name}": text for name, text in assignment.starter_files.items()}
        if computed:
            answers = numeric_answers.format_answers_file(computed, seed)
            files[f"{directory}/{numeric_answers.ANSWERS_NAME}"] = answers
        exercises = [
            {"number": f"{number}.", "points": points, **exercise.as_dict(seed, directory="")}
            for number, (exercise, points) in enumerate(assignment.points.items(), 1)
        ]
        student = f"{assignment.students[student_id]} ({student_id})"
        for path, is_key in ((f"{directory}/sheet.pdf", False), (f"keys/{student_id}.pdf", True)):
            sheets[path] = {"": exercises}, student, is_key, header
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:  # Typst releases the GIL
        pdfs = pool.map(lambda arguments: render_sheet(*arguments), sheets.values())
        files |= zip(sheets, tqdm(pdfs, "Typesetting", len(sheets), disable=None), strict=True)
    assignment.write_outputs(files, ("students/", "keys/"))
