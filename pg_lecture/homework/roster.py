"""Reading a class roster: a CSV file or a workbook with the columns `id` and `name`."""

import re
import unicodedata
from pathlib import Path

lazy from pg_lecture.sales.files import read_tables

MAX_STUDENT_COUNT = 5000
_ID = re.compile(r"\w([\w.@+-]{0,98}\w)?")  # a directory name on every system
# The column titles in course platforms' exports, in order of preference.
_ID_TITLES = ("id", "student id", "sid", "id number")
_NAME_TITLES = (
    ("name",),
    ("full name",),
    ("student name",),
    ("student",),
    ("first name", "last name"),
)


def read_roster(path: Path) -> dict[str, str]:
    """Return the students' names by id. Other columns, and rows above the header, are ignored."""
    errors = []
    for separator in ",;\t":
        try:
            tables = read_tables(path, separator, None, None, None)[0]
        except ValueError as error:  # quotes can be malformed under the wrong separator
            errors.append(f" ({error})")
            continue
        rosters = []
        for table in tables.values():
            rows = {index: list(map(_normalise_cell, row)) for index, *row in table.itertuples()}
            for index, row in rows.items():
                if titles := _select_titles(header := [cell.lower() for cell in row]):
                    rosters.append((header, titles, {n: rows[n] for n in rows if n > index}))
                    break
        if len(rosters) > 1:
            raise ValueError(f"{path} has {len(rosters)} sheets with a roster; keep one")
        if rosters:
            return _collect_students(path, *rosters[0])
    raise ValueError(f"{path} needs a header row with the columns id and name{''.join(errors[:1])}")


def _select_titles(header: list[str]) -> tuple[str, ...]:
    """Return the title of the id's column, then those of the name's, or () if either is absent."""
    candidates = ((id_title, *titles) for id_title in _ID_TITLES for titles in _NAME_TITLES)
    return next((titles for titles in candidates if set(titles) <= set(header)), ())


def _collect_students(
    path: Path, header: list[str], titles: tuple[str, ...], rows: dict[int, list[str]]
) -> dict[str, str]:
    if any(header.count(title) > 1 for title in titles):
        raise ValueError(f"{path} has the column id or name twice")
    students, row_by_id = {}, dict[str, int]()
    for index, row in rows.items():
        if not any(row) or [cell.lower() for cell in row] == header:
            continue
        student_id, *name_parts = (row[header.index(title)] for title in titles)
        name, location = " ".join(name_parts).strip(), f"{path}, row {index}"
        if not student_id and name in ("", "Points Possible") and "sis user id" in header:
            continue  # Canvas describes its score columns below the header
        if not _ID.fullmatch(student_id) or re.fullmatch(r"[\d.]+E\+\d+", student_id):
            raise ValueError(
                f"{location}: expected an id of letters and digits, got {student_id!r}"
            )
        if not name:
            raise ValueError(f"{location}: the id {student_id} has no name")
        if any(cell for cell, title in zip(row, header, strict=True) if not title):
            raise ValueError(f"{location} has a cell with no header; quote a name that has a comma")
        if (other := row_by_id.setdefault(student_id.casefold(), index)) != index:
            raise ValueError(f"{location}: the id {student_id} is also in row {other}")
        students[student_id] = name
    if not 0 < len(students) <= MAX_STUDENT_COUNT:
        raise ValueError(f"{path} has {len(students)} students; expected 1 to {MAX_STUDENT_COUNT}")
    return students


def _normalise_cell(cell: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(cell)).split())
