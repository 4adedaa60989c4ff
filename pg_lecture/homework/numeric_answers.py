"""The answers file of the compute exercises: `[exercise]`, then a line `name = value` for each."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np
lazy from bs4.dammit import UnicodeDammit

from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.result import Result, Status
from pg_lecture.homework.starters import format_plain_text

ANSWERS_NAME = "answers.txt"
DEFAULT_TOLERANCE = 0.01  # relative; rounding to three significant digits takes up to half of it
MAX_BYTES = 1_000_000
_HEADER = "# Write each answer after its = sign, as in -1.25, -1,25, -5/4 or 1.25e-3."


def format_answers_file(exercises: Iterable[Exercise], seed: str) -> str:
    lines = [_HEADER]
    for exercise in exercises:
        lines += ["", f"[{exercise.name}]  # sheet: {_get_sheet_code(exercise, seed)}"]
        for name, (description, _) in list_expected_answers(exercise, seed).items():
            lines += [f"# {line}" for line in format_plain_text(description).splitlines()]
            lines.append(f"{name} = ")
    return "\n".join([*lines, ""])


def list_expected_answers(exercise: Exercise, seed: str) -> dict[str, tuple[str, float]]:
    """Return each answer's description and value. A vector `g` has the entries g.1, g.2, ..."""
    numbers, answers = exercise.draw_numbers(seed), {}
    for name, description in exercise.describe_answers(numbers).items():
        for index, value in np.ndenumerate(numbers[name]):
            key = ".".join([name, *(str(position + 1) for position in index)])
            answers[key] = ("" if any(index) else description, float(value))
    return answers


def check_numbers(
    exercise: Exercise, files: Sequence[Path], seed: str, handout: Path | None = None
) -> Result:
    """Grade the section for `exercise`. The reason reveals no expected value.

    `files` are read as one, so that a second guess earns nothing. If they have lost their sheet
    code, it is read from `handout`, the file that was issued.
    """
    names = ", ".join(file.name for file in files)
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        return Result(Status.ERROR, 0, f"The size of {names} exceeds {MAX_BYTES:,} bytes.")
    text = "\n[]\n".join(UnicodeDammit(x.read_bytes()).unicode_markup or "" for x in files)
    entries = _read_section(text, exercise.name)
    expected, failures = list_expected_answers(exercise, seed), []
    if not entries.keys() & expected.keys():
        return Result(Status.MISSING, 0, f"There is no answer under [{exercise.name}] in {names}.")
    tolerance = exercise.namespace.get("TOLERANCE", DEFAULT_TOLERANCE)
    for name, (_, value) in expected.items():
        if len(written := entries.get(name, set())) != 1:
            failures.append(
                f"{name} has several values." if written else f"`{name} =` has no value."
            )
        elif not (readings := _parse_number(answer := min(written))):
            failures.append(f"{name} = {answer} is not a number or a fraction.")
        elif not any(abs(x - value) <= tolerance * abs(value) + 1e-9 for x in readings):
            failures.append(f"{name} = {answer} is wrong.")
    summary = f"{len(expected) - len(failures)} of {len(expected)} answers are right."
    credit = 1 - len(failures) / len(expected)
    issued_text = handout.read_text(errors="replace") if handout and handout.is_file() else ""
    code = re.search(rf"\[{re.escape(exercise.name)}\] *# sheet: (\w+)", f"{text}\n{issued_text}")
    if failures and code and code[1] != _get_sheet_code(exercise, seed):
        reason = (
            f"{names} was issued with other numbers. It is another student's, or the question, the"
            " id, the assignment's file name or the secret has changed since `assign`."
        )
        return Result(Status.ERROR, credit, f"{reason} For the current numbers, {summary}")
    if len(files) > 1 and any(len(entries.get(name, ())) > 1 for name in expected):
        return Result(Status.ERROR, credit, "\n".join([f"Keep one of {names}.", *failures]))
    return Result(
        Status.WRONG if failures else Status.RIGHT, credit, "\n".join([summary, *failures])
    )


def _get_sheet_code(exercise: Exercise, seed: str) -> str:
    return sha256(f"sheet code/{seed}/{exercise.list_inputs(seed)}".encode()).hexdigest()[:8]


def _read_section(text: str, section: str) -> dict[str, set[str]]:
    """Return the non-blank values by name; that of `x = 1/3 ≈ 0.33` is the last term.

    Unlike in configparser, a bad line affects no other.
    """
    entries, current_section = dict[str, set[str]](), ""
    for line in text.splitlines():
        name, *terms = (part.strip() for part in re.split("[=≈]", line.partition("#")[0]))
        if name.startswith("["):
            current_section = name.strip("[] ")
        elif any(terms) and current_section == section:
            entries.setdefault(name, set()).add([*filter(None, terms)][-1])
    return entries


def _parse_number(text: str) -> list[float]:
    """Return the finite readings of `text`: 1,250 is 1.25 or 1250, and 5% is 0.05 or 5."""
    text = re.sub("[−–]", "-", unicodedata.normalize("NFKC", text) if len(text) == 1 else text)
    text = re.sub(r"^([-+]) +", r"\1", text)
    text = re.sub(r"(?<=\d)\s(?=\d{3}(?![\d/]))", "", text)
    text = re.sub(r"(?<=\d) *[x×*·] *10(?:\^|\*\*)[({]?([-+]?\d+)[)}]?$", r"e\1", text)
    if text.endswith("%"):
        return [x * scale for x in _parse_number(text.rstrip("% ")) for scale in (0.01, 1)]
    spellings, readings = [text.replace(",", ".")], []
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text):
        spellings.append(text.replace(",", ""))
    for spelling in spellings:
        numerator, slash, denominator = spelling.replace("⁄", "/").partition("/")
        try:
            readings.append(float(numerator) / float(denominator if slash else 1))
        except ValueError, ZeroDivisionError:
            continue
    return list(filter(math.isfinite, readings))
