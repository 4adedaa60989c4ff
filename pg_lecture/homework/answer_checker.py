"""Checks of one answer, in the current process. grading.py runs this module for each file."""

import ast
import builtins
import copy
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import walk_tb
from typing import Any
from unittest.mock import Mock

import numpy as np

from pg_lecture.homework.bank import SOLUTION_MARKER
from pg_lecture.homework.derivation_checker import check_derivation
from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.latex_answer import read_latex_answer
from pg_lecture.homework.result import Result, Status
from pg_lecture.homework.step_count import count_nontrivial_steps
from pg_lecture.project import find_project
from pg_lecture.scripts import execute_script
lazy from pg_lecture.audit.auditor import audit
lazy from pg_lecture.gradients.estimator_adapter import EstimatorError, describe_exception

MAX_REASON_LENGTH = 10_000
_RESTRICTED_IMPORTS = re.compile(r"(pg_lecture|importlib)\b")
_ALLOWED_IMPORTS = {"derive": r"^pg_lecture\.proofs\b", "implement": r"\.Episode$"}


class IncorrectAnswerError(Exception):
    """A failed check. Its message is the reason that the student sees."""

    def __init__(self, reason: str, status: Status = Status.WRONG) -> None:
        super().__init__(reason)
        self.result = Result(status, 0, reason)


def check_answer(exercise: Exercise, file: Path) -> Result:
    """Grade `file`: Python, a notebook, or a derivation in LaTeX or Markdown."""
    try:
        _reject_unless(exercise.kind != "compute", "A compute exercise needs --assignment.")
        if exercise.kind == "derive" and file.suffix.lower() in (".tex", ".md"):
            return _check_latex_answer(exercise, file)
        helper_directory = file.parent
        with TemporaryDirectory() as directory:
            if file.suffix.lower() == ".ipynb":
                code = _call_student_code(lambda: _extract_code_cells(file), file)
                (file := Path(directory, file.name)).write_text(code)
            execute = partial(_execute_answer, file, exercise.kind, helper_directory)
            try:
                namespace = _call_student_code(execute, file)
            except IncorrectAnswerError as error:
                return _check_interrupted_answer(exercise, file, error)
        if exercise.kind == "derive":
            return check_derivation(exercise, namespace.get("proof"))
        return _check_function(exercise, namespace.get(exercise.function_node.name), file)
    except IncorrectAnswerError as error:
        return error.result


def check_solution(exercise: Exercise) -> None:
    """Raise ValueError unless the model solution would be graded as right."""
    namespace = exercise.namespace
    if len(SOLUTION_MARKER.findall(exercise.source)) > 1:
        raise ValueError(f"{exercise.file} has several lines `# Solution`; an exercise has one")
    try:
        if exercise.kind == "derive":
            result = check_derivation(exercise, namespace["proof"])
            step_count = count_nontrivial_steps(namespace["proof"].lines)
            reason = f"Only {step_count} of its steps do more than algebra, fewer than STEPS."
            _reject_unless(step_count >= namespace.get("STEPS", 0), reason)
        else:
            function = namespace[exercise.function_node.name]
            result = _check_function(exercise, function, exercise.file)
    except IncorrectAnswerError as error:
        result = error.result
    if not result.correct:
        raise ValueError(f"{exercise.file}: the model solution is not right. {result.reason}")


def _check_latex_answer(exercise: Exercise, file: Path) -> Result:
    """Return the best result over the readings of an operator's scope."""
    results = {}
    for scope in ("factor", "term"):
        read_answer = partial(read_latex_answer, file, exercise.namespace["proof"], scope)
        proof, errors = _call_student_code(read_answer, file)
        if (lines := tuple(proof.lines)) not in results:
            results[lines] = check_derivation(exercise, proof, errors)
        if results[lines].correct:
            break
    return max(results.values(), key=lambda result: result.credit)


def _check_interrupted_answer(
    exercise: Exercise, file: Path, error: IncorrectAnswerError
) -> Result:
    """Return the result of `error`, with the credit of the steps that preceded the exception."""
    if exercise.kind == "derive" and error.result.status == Status.ERROR and error.__context__:
        for frame, _ in walk_tb(error.__context__.__traceback__):
            if frame.f_code.co_filename == str(file):
                credit = check_derivation(exercise, frame.f_globals.get("proof")).credit
                return replace(error.result, credit=credit)
    return error.result


def _extract_code_cells(notebook: Path) -> str:
    """Return the code cells in order, with `pass` for each magic, shell command or `name?`."""
    cells = json.loads(notebook.read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return re.sub(r"(?m)^([ \t]*)((%%?|!|\?\??)[A-Za-z].*|[\w.*]+\?\??[ \t]*$)", r"\1pass", code)


def _reject_unless(condition: object, reason: str) -> None:
    if not condition:
        raise IncorrectAnswerError(reason)


def _execute_answer(file: Path, kind: str, helper_directory: Path) -> dict[str, Any]:
    """Return the globals of `file`. Neither it nor a helper can import the library's solutions."""

    def check_import(module: str, names: Sequence[str] | None) -> None:
        for path in [f"{module}.{name}" for name in names] if names else [module]:
            if _RESTRICTED_IMPORTS.match(path) and not re.search(_ALLOWED_IMPORTS[kind], path):
                raise IncorrectAnswerError(f"The answer must not import {path}.")

    def import_checked(
        module: str, _globals: Any = None, _locals: Any = None, names: Any = (), level: int = 0
    ) -> object:
        check_import(module, names)
        if module.partition(".")[0] == "IPython":
            return Mock()
        if module not in sys.modules and (helper := helper_directory / f"{module}.py").is_file():
            return sys.modules[execute_restricted(helper)["__name__"]]
        return builtins.__import__(module, fromlist=names, level=level)

    @cache
    def execute_restricted(script: Path) -> dict[str, Any]:
        # A lazy import of a module that is already loaded bypasses `__import__`.
        for node in ast.walk(ast.parse(script.read_bytes(), script)):
            if isinstance(node, ast.Import) and node.is_lazy:
                for alias in node.names:
                    check_import(alias.name, ())
            elif isinstance(node, ast.ImportFrom) and node.is_lazy:
                check_import(node.module or "", [alias.name for alias in node.names])
        # Jupyter's functions only affect the output, which is discarded.
        overrides = {"__import__": import_checked, "display": Mock(), "get_ipython": Mock()}
        return execute_script(script, __builtins__=vars(builtins) | overrides)

    return execute_restricted(file)


def _call_student_code[T](function: Callable[[], T], file: Path) -> T:
    """Return `function()`. An exception becomes an IncorrectAnswerError with its line in `file`."""
    try:
        return function()
    except IncorrectAnswerError:
        raise
    except NotImplementedError:
        raise IncorrectAnswerError("The function is not implemented yet.") from None
    except (Exception, SystemExit) as error:
        reason = f"The answer raised {describe_exception(error, str(file))}"
        raise IncorrectAnswerError(reason, status=Status.ERROR) from None


def _check_function(exercise: Exercise, answer: Any, file: Path) -> Result:
    """Grade `answer` by the fraction of tests that it passes. The audit counts as one test."""
    name = exercise.function_node.name
    _reject_unless(callable(answer), f"The file defines no function named `{name}`.")
    solution, mismatches = exercise.namespace[name], list[str]()

    def call_and_compare(*arguments: object) -> object:
        """Return the answer's result, and record its first mismatch with the solution's."""
        expected = solution(*copy.deepcopy(arguments))
        actual = _call_student_code(lambda: answer(*copy.deepcopy(arguments)), file)
        if not mismatches and not _is_close(actual, expected):
            with np.printoptions(precision=4, threshold=40, linewidth=10**6):
                call = f"{name}({', '.join(map(repr, arguments))})"
                mismatches.append(
                    " ".join(f"{call} returned {actual!r}; expected {expected!r}.".split())
                )
        return actual

    def run_case(arguments: Sequence[object]) -> None:
        call_and_compare(*arguments)
        _reject_unless(not mismatches, "".join(mismatches))

    def run_audit() -> None:
        _check_unbiased(call_and_compare, exercise.namespace["AUDIT"])
        reason = f"The estimator is unbiased, but not as specified: {''.join(mismatches)}"
        _reject_unless(not mismatches, reason)

    tests: list[Callable[[], None]] = []
    reasons, failures = [], []
    if "cases" in exercise.namespace:
        tests += [
            partial(run_case, x) for x in exercise.namespace["cases"](np.random.default_rng(0))
        ]
        reasons.append(f"The function passes all {len(tests)} test cases.")
    if "AUDIT" in exercise.namespace:
        tests.append(run_audit)
        reasons.append("The estimator is unbiased, and matches the specification.")
    if not tests:
        raise ValueError("`cases` returned no test case")
    for run_test in tests:
        mismatches.clear()
        try:
            run_test()
        except IncorrectAnswerError as error:
            failures.append(error.result)
    if not failures:
        return Result(Status.RIGHT, 1, " ".join(reasons))
    passed_count = len(tests) - len(failures)
    summary = f"{passed_count} of {len(tests)} tests pass. " if passed_count else ""
    return Result(failures[0].status, passed_count / len(tests), summary + failures[0].reason)


def _check_unbiased(estimator: Callable[..., object], audit_options: dict[str, Any]) -> None:
    def call_with_float_rewards(sample: Any) -> Any:
        for episode in sample if isinstance(sample, list) else [sample]:
            episode.rewards = episode.rewards.astype(float)  # the audit also passes integers
        return estimator(sample)

    try:
        report = audit(call_with_float_rewards, **audit_options)
    except EstimatorError as error:
        if isinstance(error.__cause__, IncorrectAnswerError):
            raise error.__cause__ from None
        raise IncorrectAnswerError(str(error.__cause__ or error)) from None
    if not report.unbiased:
        raise IncorrectAnswerError(f"The audit's verdict is: {report.verdict}.\n{report}")


def _is_close(actual: Any, expected: Any) -> bool:
    """Return whether the shapes match, and the entries to 1e-5 of the largest expected one."""
    try:
        actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    except TypeError, ValueError:
        return False
    tolerance = 1e-5 * abs(expected).max(initial=1e-3)
    return actual.shape == expected.shape and bool((abs(actual - expected) <= tolerance).all())


if __name__ == "__main__":
    question_file, answer_file, result_file = map(Path, sys.argv[1:])
    try:
        result = check_answer(Exercise(find_project(), question_file), answer_file)
    except TimeoutError as error:
        result = Result(Status.TIMEOUT, 0, str(error))
    except Exception as error:  # such as an error in an instructor's question file
        cause = describe_exception(error, str(question_file))
        result = Result(Status.ERROR, 0, f"The answer could not be graded: {cause}")
    reason = result.reason[:MAX_REASON_LENGTH].encode(errors="replace").decode()
    result_file.write_text(json.dumps([result.status, result.credit, reason]))
    os._exit(0)  # a thread that the answer started must not delay the result
