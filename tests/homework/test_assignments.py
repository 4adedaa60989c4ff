"""From a roster to a gradebook, and the secret that the numbers are drawn from."""

import csv
import json
import re
import shutil
import subprocess
from base64 import urlsafe_b64encode
from fractions import Fraction
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest

from pg_lecture.cli import main
from pg_lecture.homework import bank, secret
from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.numeric_answers import check_numbers, format_answers_file
from pg_lecture.homework.roster import read_roster
from pg_lecture.homework.starters import format_starter
from pg_lecture.project import Project
from pg_lecture.workflow.course import create_course, upgrade_course
from pg_lecture.workflow.files import write_atomically
from pg_lecture.workflow.migrations import format1

ASSIGNMENT = """title: Week 9
due: 2027-02-01
roster: roster.csv
exercises:
  corridor_1_visits: 2
  corridor_4_two_states: 3
"""
ASSIGN = ["assign", "week9.yaml"]
GRADE = ["grade", "submissions", "--assignment", "week9.yaml"]
OUTPUT = Path("results/assignments/week9")
VISITS = Exercise(Project(), bank.find_question_files(Project())["corridor_1_visits"])


@pytest.fixture
def course(tmp_path, monkeypatch):
    create_course(tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("week9.yaml").write_text(ASSIGNMENT)
    Path("roster.csv").write_text("id,name\n007,Zoë\ns2,Zoë\ns3,=1+1\n")
    return tmp_path


def extract_text(pdf):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    return " ".join(subprocess.check_output(["pdftotext", pdf, "-"], text=True).split())


def test_grade_command_issued_assignment_gives_gradebook_and_feedback(course, capsys):
    assert main(ASSIGN) == 0
    assert "public solutions in pg_lecture: corridor_1_visits" in capsys.readouterr().out
    sheet, key = (extract_text(OUTPUT / x) for x in ("students/007/sheet.pdf", "keys/007.pdf"))
    assert "Zoë (007)" in sheet
    assert "Call the three means" in key
    assert "Call the three means" not in sheet
    secret_text = (course / secret.SECRET_PATH).read_bytes().strip()
    assert not any(secret_text in x.read_bytes() for x in OUTPUT.rglob("*.*"))

    for student_id in ("007", "s2"):
        shutil.copytree(OUTPUT / "students" / student_id, f"submissions/{student_id}")
    p = Fraction(re.search(r"= (0\.\d+)", sheet)[1])
    answers = f"[corridor_1_visits]\nn3 = {1 / p}\nn2 = {1 / p / (1 - p)}\nn1 = 0\n"
    Path("submissions/007/answers.txt").write_text(answers)
    Path("submissions/007/corridor_4_two_states.tex").write_text(
        "% exercise: corridor_5_slope\n"
        r"\[ V_1 = V_2 - 1/p = p V_1 - 1 - 1/p = -\frac{1 + p}{p (1 - p)} \]"
    )
    Path("submissions/s2/zoe_corridor_4_two_states (1).py").write_text("import os; os._exit(3)")
    assert main([*GRADE, "--csv", "grades.csv", "--gradescope"]) == 0
    assert list(csv.reader(Path("grades.csv").read_text("utf-8-sig").splitlines())) == [
        ["id", "name", "corridor_1_visits", "corridor_4_two_states", "total"],
        ["007", "Zoë", "1", "3", "4"],
        ["s2", "Zoë", "0", "0", "0"],
        ["s3", "'=1+1", "0", "0", "0"],
    ]
    assert "exited with status 3" in (OUTPUT / "feedback/s2/feedback.txt").read_text()
    assert "Nothing was submitted" in (OUTPUT / "feedback/s3/feedback.txt").read_text()
    results = json.loads((OUTPUT / "feedback/007/results.json").read_text())
    assert results["score"] == 4
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(1, 2), (3, 3)]

    assert main(["grade", "submissions/s2", *GRADE[2:], "--student", "s9"]) == 2
    shutil.rmtree(".secret")
    assert main(GRADE) == 2
    assert "secret" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title", "titel", "got titel"),
        ("roster: roster.csv", "", "needs `roster:`"),
        ("roster.csv", "absent.csv", "absent.csv"),
        ("1_visits", "1_visit", "did you mean corridor_1_visits"),
        (": 2\n", ": -2\n", "points of corridor_1_visits"),
        ("corridor_4_two_states", "corridor_1_visits", "line 5 and line 6"),
        ("Week 9", r"$\foo$", r"\foo is not supported"),
    ],
)
def test_assign_command_invalid_file_writes_nothing(old, new, message, course, capsys):
    Path("week9.yaml").write_text(ASSIGNMENT.replace(old, new))
    assert main(ASSIGN) == 2
    assert message in capsys.readouterr().err
    assert not OUTPUT.exists()


def test_derive_seed_depends_on_the_course_and_survives_init(course):
    create_course(course / "other")
    seed = secret.derive_seed(Project(course), "a")
    assert seed != secret.derive_seed(Project(course), "b")
    assert seed != secret.derive_seed(Project(course / "other"), "a")
    create_course(course)
    assert seed == secret.derive_seed(Project(course), "a")


def test_create_course_private_files_are_ignored_by_git(course):
    for path in ("grades1.csv", "submissions/007/answers.txt", "results/homework/A.key.pdf"):
        write_atomically(path, "private")
    subprocess.check_output(["git", "init", "--quiet"])
    files = subprocess.check_output(["git", "add", "--all", "--dry-run"], text=True)
    assert "Snakefile" in files
    for name in (".secret", "roster", "grades", "submissions", "results"):
        assert name not in files


def test_create_course_existing_gitignore_is_kept(course):
    Path(".gitignore").write_text("mine\n")
    create_course(course)
    assert Path(".gitignore").read_text() == "mine\n"


def test_upgrade_format1_creates_a_secret(tmp_path):
    with ZipFile(format1.ARCHIVE) as archive:
        archive.extractall(tmp_path)
    upgrade_course(tmp_path)
    assert secret.derive_sheet_seed(Project(tmp_path), "Ada") != "Ada"


def test_upgrade_format2_keeps_only_the_issued_sheets_numbers(tmp_path):
    with ZipFile(Path(__file__).parents[1] / "workflow/format2.zip") as archive:
        archive.extractall(tmp_path)
    moved = urlsafe_b64encode(b"results/homework/Alan T.key.pdf").decode()
    for path in ("results/homework/Zoë.pdf", f".snakemake/metadata/{moved}"):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).touch()
    upgrade_course(tmp_path)
    for name in ("Zoë", "Alan T", "Ada"):
        assert (secret.derive_sheet_seed(Project(tmp_path), name) == name) == (name != "Ada")


@pytest.mark.parametrize(
    "content",
    [
        'id,name\n007,"Müller, Zoë"\n12,NA\n'.encode("utf-8-sig"),
        "Class list;;\r\n\r\nName;Mail;ID\r\nMüller, Zoë;;007\r\nNA;;12\r\n;;".encode("cp1252"),
        "id\tname\n007\t Müller,  Zoë\n12\tNA".encode("utf-16"),
        'Student,ID,SIS User ID\n  Points Possible,,\n"Müller, Zoë",007,a\nNA,12,b'.encode(),
        'First name,Last name,ID number\n"Müller,",Zoë,007\n,NA,12'.encode(),
        'Full Name,SID,Role\n"Müller, Zoë",007,Student\nNA,12,Student'.encode(),
        [("id", "name"), ("007", "Müller, Zoë"), (12, "NA")],
    ],
)
def test_read_roster_spreadsheet_export_gives_the_same_students(content, tmp_path):
    if isinstance(content, bytes):
        (file := tmp_path / "roster.csv").write_bytes(content)
    else:
        workbook = openpyxl.Workbook()
        for row in content:
            workbook.active.append(row)
        workbook.save(file := tmp_path / "roster.xlsx")
    assert read_roster(file) == {"007": "Müller, Zoë", "12": "NA"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,name\na,A", "columns id and name"),
        ("id,name\n", "0 students"),
        ("id,name\na,A\nA,B", "row 3: the id A is also in row 2"),
        ("id,name\n../a,A", "row 2: expected an id"),
        ("id,name\n1.2E+11,A", "row 2: expected an id"),
        ("id,name\na,Lovelace, Ada", "quote a name"),
    ],
)
def test_read_roster_invalid_row_raises(text, message, tmp_path):
    (tmp_path / "roster.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize(
    ("answer", "is_right"),
    [
        *((x, True) for x in ["-12", "−12,0", "-36/3", "- 1.2e1", "-12.1", "-12 # steps"]),
        *((x, True) for x in ["-36/3 = -12", "≈ -12", "-6 - 4 - 2 ≈ -12"]),
        *((x, True) for x in ["-1 200 %", "-1,2 × 10^1", "-120*10**(-1)"]),
        *((x, False) for x in ["-12 = 12", "-1 2", "%", "-12 × 10"]),
        *((x, False) for x in ["12", "-12.2", "nan", "-inf", "1/0", "-12 or 0", "-12\nJ = 3", ""]),
    ],
)
def test_check_numbers_accepts_only_one_close_number(answer, is_right, tmp_path, monkeypatch):
    monkeypatch.setattr(VISITS, "draw_numbers", lambda _: {"n1": 6, "n2": 4, "n3": 2, "J": -12})
    (tmp_path / "a.txt").write_text(f"[corridor_1_visits]\nn1=6\nn2=4\nn3=2\nJ = {answer}")
    assert check_numbers(VISITS, [tmp_path / "a.txt"], "").credit == (1 if is_right else 0.75)


def test_check_numbers_file_from_another_seed_is_an_error(tmp_path):
    text = format_answers_file([VISITS], "first").replace("J = ", "J = 1")
    (tmp_path / "a.txt").write_text(text)
    statuses = [check_numbers(VISITS, [tmp_path / "a.txt"], x).status for x in ("first", "second")]
    assert statuses == ["wrong", "error"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_check_numbers_editor_encoding_is_decoded(encoding, tmp_path, monkeypatch):
    numbers = {"p": 0.5, "n1": 6, "n2": 4, "n3": 2, "J": -12}
    monkeypatch.setattr(VISITS, "draw_numbers", lambda _: numbers)
    text = format_answers_file([VISITS], "") + "n1 = 6\nn2 = 4\nn3 = 2\nJ = –12\n"
    (tmp_path / "a.txt").write_text(text, encoding)
    assert check_numbers(VISITS, [tmp_path / "a.txt"], "").correct


QUESTION = r'''r"""A double.

Double $@x$, or ask ta@@uni.edu.
"""
SOLUTION = "It is @y."
ANSWERS = {"y": r"the double $\mu_1$"}
def numbers(rng):
    x = 4
    return {"x": x, "y": 2 * x}
'''


@pytest.fixture
def issued_course(course):
    """A course with one compute exercise, which the student 007 has answered correctly."""
    write_atomically("questions/dpi_9_double.py", QUESTION)
    Path("week9.yaml").write_text("title: T\nroster: roster.csv\nexercises: {dpi_9_double: 1}")
    assert main(ASSIGN) == 0
    handout = (OUTPUT / "students/007/answers.txt").read_text()
    assert "# the double μ₁" in handout
    write_atomically("submissions/007/answers.txt", handout.replace("y = ", "y = 8"))


@pytest.mark.usefixtures("issued_course")
def test_grade_command_csv_of_other_content_is_refused(capsys):
    assert main([*GRADE, "--csv", "grades.csv"]) == 0
    shutil.copy("week9.yaml", "week10.yaml")
    for arguments in (
        [*GRADE, "--csv", "roster.csv"],
        [*GRADE, "--csv", str(OUTPUT / "students/007/answers.txt")],
        [*GRADE[:3], "week10.yaml", "--csv", "grades.csv"],
        [*GRADE, "--student", "007", "--csv", "grades.csv"],
    ):
        content = Path(arguments[-1]).read_bytes()
        assert main(arguments) == 2
        assert "is not the gradebook" in capsys.readouterr().err
        assert Path(arguments[-1]).read_bytes() == content


@pytest.mark.usefixtures("issued_course")
def test_write_outputs_rerun_backs_up_edits_and_deletes_stale_files(capsys):
    assert main([*GRADE, "--gradescope", "--csv", "grades.csv"]) == 0
    assert main([*GRADE, "--student", "007"]) == 0
    assert (OUTPUT / "feedback/s2/results.json").exists()
    assert not (OUTPUT / "backups").exists()
    paths = ["students/007/answers.txt", "feedback/007/feedback.txt", "feedback/s3/feedback.txt"]
    edits = {
        x: x.read_bytes() + b"edit" for x in [Path("grades.csv"), *map(OUTPUT.joinpath, paths)]
    }
    for file, content in edits.items():
        file.write_bytes(content)
    Path("roster.csv").write_text("id,name\n007,Zoë\n")
    (OUTPUT / "students/s2/note.txt").touch()
    assert main(ASSIGN) == main([*GRADE, "--csv", "grades.csv"]) == 0
    assert {x.read_bytes() for x in OUTPUT.glob("backups/*/*")} == set(edits.values())
    assert capsys.readouterr().err.count("Moved your edited") == len(edits)
    assert [x.name for x in OUTPUT.glob("*/s2/*")] == ["note.txt"]
    assert not [*OUTPUT.rglob("s3*"), *OUTPUT.rglob("results.json")]


@pytest.mark.usefixtures("issued_course")
@pytest.mark.parametrize("has_sheet_code", [True, False])
def test_grade_command_changed_numbers_give_an_error(has_sheet_code, capsys):
    if not has_sheet_code:
        Path("submissions/007/answers.txt").write_text("[dpi_9_double]\ny = 8")
    reworded = QUESTION.replace("Double", "Triple").replace("2 * x", "3 * x")
    for source, status in ((reworded, "wrong"), (QUESTION.replace("x = 4", "x = 50"), "error")):
        Path("questions/dpi_9_double.py").write_text(source)
        assert main(GRADE) == 0
        assert f"0 of 1, {status}" in (OUTPUT / "feedback/007/feedback.txt").read_text()
    assert "issued with other numbers" in capsys.readouterr().out


@pytest.mark.usefixtures("issued_course")
def test_grade_command_unused_files_are_listed(capsys):
    for name in ("hw1.py", "old/hw.zip", "sheet.pdf", ".DS_Store", "__pycache__/hw1.pyc"):
        write_atomically(f"submissions/s2/{name}", "")
    assert main(GRADE) == 0
    for text in (capsys.readouterr().out, (OUTPUT / "feedback/s2/feedback.txt").read_text()):
        assert re.findall("file type: (.*)", text) == ["hw1.py, old/hw.zip."]


@pytest.mark.usefixtures("issued_course")
@pytest.mark.parametrize(
    ("values", "outcome"),
    [
        (["", "8"], "1 of 1, right"),
        (["7"], "0 of 1, error\n  Keep one of answers.txt, answers_0.txt"),
        (["8"] * 20, "0 of 1, error\n  21 files"),
    ],
)
def test_grade_command_several_answers_files_are_read_as_one(values, outcome):
    for index, value in enumerate(values):
        Path(f"submissions/007/answers_{index}.txt").write_text(f"[dpi_9_double]\ny = {value}")
    assert main(GRADE) == 0
    assert f"dpi_9_double: {outcome}" in (OUTPUT / "feedback/007/feedback.txt").read_text()


def test_grade_command_file_answers_the_longest_exercise_in_its_name(course):
    source = bank.find_question_files(Project())["corridor_4_two_states"].read_text()
    for name in ("dpi_9_chain", "dpi_9_chain_b"):
        write_atomically(f"questions/{name}.py", source)
    Path("week9.yaml").write_text(
        "title: T\nroster: roster.csv\nexercises: {dpi_9_chain: 1, dpi_9_chain_b: 2}"
    )
    write_atomically("submissions/007/zoe_DPI-9-chain_final (1).PY", source)
    write_atomically("submissions/s2/dpi_9_chain_b_v2.py", source)
    write_atomically("submissions/s3/dpi_9_chains.py", source)
    assert main(GRADE) == 0
    rows = (OUTPUT / "grades.csv").read_text("utf-8-sig").splitlines()
    assert rows[1:] == ["007,Zoë,1,0,1", "s2,Zoë,0,2,2", "s3,'=1+1,0,0,0"]


def test_as_dict_unescaped_at_sign_names_the_escape(tmp_path):
    (file := tmp_path / "dpi_9_double.py").write_text(QUESTION)
    assert "ta@uni.edu" in Exercise(Project(), file).as_dict()["question"][0]
    (file := tmp_path / "dpi_9_other.py").write_text(QUESTION.replace("@@", "@"))
    with pytest.raises(ValueError, match="@@ for a literal @"):
        format_answers_file([Exercise(Project(), file)], "seed")


def test_as_dict_solution_code_has_its_private_helpers(tmp_path):
    (file := tmp_path / "dpi_9_triple.py").write_text(
        '"""Triple.\n\nWrite `triple`."""\ndef _scale(x):\n    return FACTOR * x\n'
        "def triple(x):\n    # Solution\n    return _scale(x)\n"
        "FACTOR = 3\nSOLUTION = 'Multiply.'\ndef cases(rng):\n    return [(1,)]\n"
    )
    exercise, namespace = Exercise(Project(), file), {}
    exec(exercise.as_dict()["code"], namespace)
    assert namespace["triple"](2) == 6
    assert "cases" not in namespace
    assert "_scale" not in format_starter(exercise)


CLIP = '''"""A clip.

Return the reference value, with the given constant.
"""
LIMIT = 2
upper = 1 + LIMIT
def reference(x):
    return min(x, upper)
def clip(x):
    # Solution
    return reference(x)
SOLUTION = ""
def cases(rng):
    return [(5,)]
'''


def test_assign_command_solution_helpers_are_issued_only_if_quoted(course, capsys):
    Path("week9.yaml").write_text("title: T\nroster: roster.csv\nexercises: {dpi_9_clip: 1}")
    question, starter = Path("questions/dpi_9_clip.py"), OUTPUT / "students/007/dpi_9_clip.py"
    write_atomically(question, CLIP)
    assert main(ASSIGN) == 0
    assert re.findall(r"(?m)^(?:def )?(\w+)(?: =|\()", starter.read_text()) == ["LIMIT", "clip"]
    assert "omits reference, upper." in capsys.readouterr().out

    write_atomically(question, CLIP.replace("the reference", "the `reference`"))
    Path("submissions/007").mkdir(parents=True)
    assert main(GRADE) == 0
    assert "Changed since `assign`: dpi_9_clip.py." in capsys.readouterr().out
    assert main(ASSIGN) == main(GRADE) == 0
    assert "upper = 1 + LIMIT\ndef reference" in starter.read_text()
    assert not re.search("omits|Changed", capsys.readouterr().out)

    write_atomically(question, CLIP.replace("[(5,)]", "[]"))
    assert main(ASSIGN) == 2
    assert "no test case" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$e^@x + z_@n$ `a_@n`", ["$e^{-3} + z_{12}$ `a_12`"]),
        (r"$@x^2 @n^2 \sqrt@n \frac@x@n$", [r"$(-3)^2 12^2 \sqrt{12} \frac{-3}{12}$"]),
        ("Find:\n(a) one\nthing\n(b) two", ["Find:", "(a) one thing", "(b) two"]),
        ("1. one\n2. two", ["1. one", "2. two"]),
        ("In state\n1. Then $a\n- b\n- c$", ["In state 1. Then $a - b - c$"]),
    ],
)
def test_as_dict_values_stay_whole_and_list_items_stay_apart(text, expected, tmp_path):
    (file := tmp_path / "dpi_9_text.py").write_text(
        f'r"""A title.\n\n{text}\n"""\nSOLUTION = ""\nnumbers = lambda rng: dict(x=-3, n=12)'
    )
    assert Exercise(Project(), file).as_dict()["question"] == expected
