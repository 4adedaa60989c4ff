"""Execution of Python files that are loaded by path: figures, derivations and users' own code."""

import sys
import traceback
from collections.abc import Collection
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import LazyImportType
from typing import Any

_helper_directories: list[str] = []  # the entries of sys.path that `expose_helpers` added


def list_scripts(directory: Path) -> dict[str, Path]:
    """Return the directory's Python files by stem. Names starting with `_` or `.` are skipped."""
    return {file.stem: file for file in sorted(directory.glob("[!_.]*.[pP][yY]"))}


def execute_script(file: Path, **variables: Any) -> dict[str, Any]:
    """Execute `file` as a module whose globals start with `variables`, and return its globals.

    Unlike `runpy`, this gives the module a loader, without which formatting a traceback raises a
    DeprecationWarning.
    """
    name = f"_script_{file.stem}"
    spec = ModuleSpec(name, SourceFileLoader(name, str(file)))
    module = sys.modules[name] = module_from_spec(spec)
    vars(module).update(variables, __file__=str(file))
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return _ScriptGlobals(vars(module))


class _ScriptGlobals(dict[str, Any]):
    """A lookup by name resolves a lazy import. Iteration leaves it unresolved."""

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        try:
            return value.resolve() if isinstance(value, LazyImportType) else value
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise ValueError(f"{self['__file__']}: importing {name} raised {cause}") from error

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default


def add_to_search_path(directory: str | Path) -> None:
    """Put `directory` on `sys.path`, after the standard library and before installed packages.

    At the front, a user's select.py or random.py would shadow a module that a library imports.
    """
    paths = [path for path in sys.path if path != str(directory)]
    index = next((n for n, path in enumerate(paths) if path.endswith("-packages")), len(paths))
    sys.path[:] = [*paths[:index], str(directory), *paths[index:]]


def expose_helpers(module_names: Collection[str], directories: Collection[Path]) -> None:
    """Make `directories` importable, and unload `module_names` so that they are imported again.

    A helper may have been edited, or share its name with one in another directory.
    """
    other_paths = [path for path in sys.path if path not in _helper_directories]
    _helper_directories[:] = [path for path in map(str, directories) if path not in other_paths]
    sys.path[:] = other_paths + _helper_directories
    invalidate_caches()
    for name in [name for name in sys.modules if name.partition(".")[0] in module_names]:
        if not _is_library(name):
            del sys.modules[name]


def _is_library(module_name: str) -> bool:
    """Return whether a loaded module is standard or installed, and so must not be imported twice.

    That would duplicate its classes: SymPy would convert a second `Fraction` class to floats.
    """
    file = getattr(sys.modules[module_name], "__file__", None) or ""
    return module_name.partition(".")[0] in sys.stdlib_module_names or "-packages" in file


def find_error_line(error: BaseException, file: str | Path | None) -> int:
    """Return the last line number of `file` in the traceback of `error`, or 0 if there is none."""
    frames = traceback.walk_tb(error.__traceback__)
    return [0, *(line for frame, line in frames if frame.f_code.co_filename == str(file))][-1]


def format_script_error(error: BaseException, file: str | Path) -> str:
    """Return "FILE, line N: ErrorType: message" on one line."""
    line, message = find_error_line(error, file), str(error)
    if isinstance(error, SyntaxError) and not line:
        line, message = error.lineno or 1, error.msg
    location = f"{file}, line {line}" if line else file
    return f"{location}: {type(error).__name__}: {' '.join(message.split())}"
