"""The compilation cache never gives a stale or corrupt result."""

import os
import subprocess
import sys

import pytest

IMPORT_LINE = "from pg_lecture.compiled import compiled\n"
DRIVER_CODE = """
from caller import call
print(call(1), call(0.5), sum(call.stats.cache_hits.values()))
"""


@pytest.fixture
def source_directory(tmp_path):
    code = tmp_path / "code"
    code.mkdir()
    (code / "called.py").write_text(IMPORT_LINE + "@compiled\ndef one():\n    return 1\n")
    (code / "caller.py").write_text(
        IMPORT_LINE + "from called import one\n@compiled\ndef call(x):\n    return x + one()\n"
    )
    return code


def run_python(source_directory, code=DRIVER_CODE, **variables):
    environment = (
        os.environ | {"NUMBA_CACHE_DIR": str(source_directory.parent / "cache")} | variables
    )
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(
        command, cwd=source_directory, env=environment, text=True
    ).split()


def test_compiled_edited_callee_is_recompiled(source_directory):
    assert run_python(source_directory) == ["2", "1.5", "0"]
    (source_directory / "called.py").write_text(
        IMPORT_LINE + "@compiled\ndef one():\n    return 7\n"
    )
    assert run_python(source_directory) == ["8", "7.5", "0"]


def truncate_to_zero(files):
    for file in files:
        file.write_bytes(b"")


def truncate_to_half(files):
    for file in files:
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def zero_machine_code(files):
    for file in files:
        head, separator, tail = file.read_bytes().partition(b"\0" * 8)
        file.write_bytes(head + separator + bytes(500) + tail[500:])


def swap_contents(files):
    for file, content in zip(files, [file.read_bytes() for file in files][::-1], strict=True):
        file.write_bytes(content)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("corrupt_files", "pattern"),
    [
        (truncate_to_zero, "*.nbc"),
        (truncate_to_zero, "*.nbi"),
        (truncate_to_half, "*.nb?"),
        (zero_machine_code, "*.nbc"),
        (swap_contents, "caller*.nbc"),
    ],
)
def test_compiled_corrupt_cache_is_rebuilt(source_directory, corrupt_files, pattern):
    run_python(source_directory)
    corrupt_files(list(source_directory.parent.rglob(pattern)))
    assert run_python(source_directory) == ["2", "1.5", "0"]
    assert run_python(source_directory) == ["2", "1.5", "2"]


def test_compiled_unwritable_cache_writes_nothing_beside_source(source_directory):
    (source_directory.parent / "cache").write_text(
        "a file, so that not even root can create the directory"
    )
    assert run_python(source_directory) == ["2", "1.5", "0"]
    assert {file.name for file in source_directory.rglob("*")} == {"called.py", "caller.py"}


def test_compiled_with_jit_disabled_is_plain_function(source_directory):
    code = "from caller import call; print(type(call).__name__, call(1))"
    assert run_python(source_directory, code, NUMBA_DISABLE_JIT="1") == ["function", "2"]
