"""Grading of answer files, each in a subprocess with limits on CPU time and memory."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from pg_lecture.dependencies import PACKAGE_DIRECTORY
from pg_lecture.homework.bank import find_question_files
from pg_lecture.homework.result import Result, Status
from pg_lecture.project import PROJECT_VARIABLE, Project

POLL_SECONDS = 0.1
MAX_MEMORY_BYTES = 2 * 10**9  # resident
# In a notebook's JSON, a line starts after a quote or an escaped newline.
_EXERCISE_HEADER = re.compile(
    r'(?m)(?:^|"|\\n)[\ufeff ]*(?:[#%]|<!--) exercise: ([^\\"\n]*[^\\"\s>-])'
)
_CHECKER_COMMAND = (sys.executable, "-P", "-m", "pg_lecture.homework.answer_checker")


def grade_file(project: Project, file: Path, timeout: float) -> tuple[str | None, Result]:
    """Return the exercise that the header or stem of `file` names, or None, and the result."""
    header = _EXERCISE_HEADER.search(file.read_text(errors="replace"))
    name = header[1] if header else file.stem
    if question_file := find_question_files(project).get(name):
        return name, run_checker(project, question_file, file, timeout)
    reason = (
        f"There is no exercise {name}. Keep the starter's line `# exercise: NAME`. For an"
        " instructor's own exercise, run this in the directory that contains questions/."
    )
    return None, Result(Status.ERROR, 0, reason)


def run_checker(project: Project, question_file: Path, answer_file: Path, timeout: float) -> Result:
    """Return the result, read from a file so that the answer's output cannot imitate it."""
    search_paths = [str(PACKAGE_DIRECTORY.parent), os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, search_paths)),
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
        PROJECT_VARIABLE: str(project.directory.resolve()),
    }
    with TemporaryDirectory(ignore_cleanup_errors=True) as working_directory:
        result_file = Path(working_directory, "result.json")
        process = subprocess.Popen(
            [*_CHECKER_COMMAND, question_file.resolve(), answer_file.resolve(), result_file],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=working_directory,
            env=environment,
        )
        if failure := _wait_for_exit(process, timeout):
            return failure
        try:
            status, credit, reason = json.loads(result_file.read_bytes())
            return Result(Status(status), credit, reason)
        except OSError, ValueError, TypeError:
            reason = f"The answer's process exited with status {process.returncode}, ungraded."
            return Result(Status.ERROR, 0, reason)


def _wait_for_exit(process: subprocess.Popen[bytes], timeout: float) -> Result | None:
    """Return None when `process` exits, or kill it at a limit and return that failure.

    Time spent waiting for a processor counts as neither CPU time nor idle time.
    """
    cpu_seconds = idle_seconds = memory_bytes = 0.0
    with process, suppress(psutil.NoSuchProcess):
        monitor = psutil.Process(process.pid)
        while max(cpu_seconds, idle_seconds) <= timeout and memory_bytes <= MAX_MEMORY_BYTES:
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
                return None
            memory_bytes = monitor.memory_info().rss
            previous_seconds, cpu_seconds = cpu_seconds, sum(monitor.cpu_times()[:4])
            if cpu_seconds == previous_seconds and monitor.status() != psutil.STATUS_DISK_SLEEP:
                is_queued = psutil.LINUX and monitor.status() == psutil.STATUS_RUNNING
                idle_seconds += 0 if is_queued else POLL_SECONDS
        children = monitor.children(recursive=True)
        process.kill()
        for child in children:
            child.kill()
    if memory_bytes > MAX_MEMORY_BYTES:
        reason = f"The answer used more than {MAX_MEMORY_BYTES / 1e9:g} GB of memory."
        return Result(Status.ERROR, 0, reason)
    if max(cpu_seconds, idle_seconds) <= timeout:
        return None
    activity = "used the processor" if cpu_seconds > timeout else "was idle"
    reason = f"The answer {activity} for more than {timeout:g} seconds (see --seconds)."
    return Result(Status.TIMEOUT, 0, reason)
