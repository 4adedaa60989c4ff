"""Issue an assignment: a sheet, starters and an answers file for each student, and the keys.

examples:
  pg-lecture assign assignments/week9.yaml

Run it in a course directory from `init`. The file holds, for example:
  title: Week 9
  due: 2027-02-01
  roster: roster.csv       # with the columns id and name
  exercises:               # with their points
    corridor_1_visits: 2
    gradient_6_baseline: 5
"""

import argparse
import os
from pathlib import Path

lazy from pg_lecture.dependencies import is_package_module
lazy from pg_lecture.homework.private_code import list_omitted_names
lazy from pg_lecture.workflow.assignment import issue_assignment, read_assignment
lazy from pg_lecture.workflow.course import open_course

_SOLUTION_NOTES = {
    True: "These exercises have public solutions in pg_lecture",
    False: "The supplement that this course builds has the solutions of",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="ASSIGNMENT", help="a YAML file")


def run_command(arguments: argparse.Namespace) -> int:
    assignment = read_assignment(open_course(arguments.file), arguments.file)
    issue_assignment(assignment)
    directory = Path(os.path.relpath(assignment.output_directory))
    print(f"Wrote {len(assignment.students)} sheets. Hand out {directory / 'students' / 'ID'}.")
    print(f"Keep {directory / 'keys'} private.")
    for is_shipped, note in _SOLUTION_NOTES.items():
        if names := [x.name for x in assignment.points if is_package_module(x.file) == is_shipped]:
            print(f"{note}: {', '.join(names)}.")
    for exercise in (x for x in assignment.points if x.kind != "compute"):
        if names := list_omitted_names(exercise.list_private_statements(), exercise.marker_line):
            print(
                f"The starter of {exercise.name} omits {', '.join(names)}."
                " To hand one out, name it between backticks in the question."
            )
    return 0
