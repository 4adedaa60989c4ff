"""The package outside the checkout, installed in an environment of its own."""

import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest

from pg_lecture.claims import ids
from pg_lecture.project import SHIPPED_DIRECTORY

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("wheel")]

UV = (sys.executable, "-m", "uv")


def run_command(*command_line, cwd=None):
    process = subprocess.run(command_line, cwd=cwd, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "Warning:" not in process.stderr
    return process.stdout


def read_mtimes(directory):
    files = (file for file in directory.rglob("*") if file.is_file())
    return {file: file.stat().st_mtime_ns for file in files if file.suffix != ".pyc"}


def build_wheel(source, directory):
    run_command(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", directory, source)
    (wheel,) = directory.glob("*.whl")
    return wheel


def read_wheel(wheel):
    with ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(SHIPPED_DIRECTORY, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def command(wheel, tmp_path_factory):
    environment = tmp_path_factory.mktemp("installed") / "my environment"
    run_command(*UV, "venv", "--python", sys.executable, environment)
    constraints = ("--constraint", SHIPPED_DIRECTORY / "requirements.txt")
    run_command(*UV, "pip", "install", "--python", environment, *constraints, wheel)
    before = read_mtimes(environment)
    yield environment / "bin/pg-lecture"
    assert read_mtimes(environment) == before, "something wrote into the installation"


def test_wheel_from_git_url_equals_wheel_from_checkout(wheel, tmp_path):
    """The repository holds the tracked files as they stand, so uncommitted edits are included."""
    repository = tmp_path / "repository"
    for name in run_command("git", "ls-files", "-z", cwd=SHIPPED_DIRECTORY).split("\0"):
        if (SHIPPED_DIRECTORY / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SHIPPED_DIRECTORY / name, repository / name)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=")
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run_command(*git, *arguments)
    assert read_wheel(build_wheel(f"git+{repository.as_uri()}", tmp_path)) == read_wheel(wheel)


def test_installed_check_succeeds_and_writes_nothing(command, tmp_path):
    assert f"{len(ids('corridor'))} claims" in run_command(
        command, "check", "corridor", cwd=tmp_path
    )
    assert not list(tmp_path.iterdir())


def test_installed_build_on_one_core_equals_checkout_results(command, tmp_path, request):
    run_command(command, "build", "my course", "--quick", "--cores", "1", cwd=tmp_path)
    results = tmp_path / "my course/results"
    files = {str(file.relative_to(results)): file.read_bytes() for file in results.rglob("*.*")}
    assert "supplement.pdf" in files
    expected = request.getfixturevalue("built").read_results()
    assert [name for name, content in files.items() if content != expected.get(name)] == []


def test_installed_build_uses_edited_course_figure(command, tmp_path):
    run_command(command, "init", "copy", cwd=tmp_path)
    script = tmp_path / "copy/figures/corridor_return.py"
    script.write_text(
        script.read_text().replace(
            "    return figure", '    figure.suptitle("Week 9")\n    return figure'
        )
    )
    run_command(command, "build", "copy", "results/figures/corridor_return.svg", cwd=tmp_path)
    assert "Week 9" in (tmp_path / "copy/results/figures/corridor_return.svg").read_text()
