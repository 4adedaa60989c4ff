"""An exercise, loaded from its question file. docs/guide/homework.md specifies the format."""

import ast
import hashlib
import inspect
import re
import unicodedata
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from pg_lecture.dependencies import parse_file
from pg_lecture.homework.bank import SOLUTION_MARKER
from pg_lecture.homework.private_code import find_dependencies, find_private_statements
from pg_lecture.homework.prose import find_stray_markup, map_formulas, split_paragraphs
from pg_lecture.project import Project
from pg_lecture.proofs.display.text import RELATIONS
from pg_lecture.scripts import format_script_error

# What Python makes of \frac, \theta or \nabla in a string without the prefix r.
_ESCAPED_COMMAND = re.compile(r"[\a\b\f\r\v]|\S *\t[a-z]|\n(abla|eq\b|otin)|\$\nu\b")
MAX_DRAW_COUNT = 20  # of a student's numbers, while they equal the supplement's


class _TextTemplate(Template):
    delimiter = "@"  # $ and braces belong to LaTeX


class Exercise:
    """A question and its solution.

    Attributes:
        name: The file's stem.
        kind: "compute" if the file has no line `# Solution`, else "derive" or "implement".
        namespace: The file's globals.
    """

    def __init__(self, project: Project, file: Path) -> None:
        self.file, self.name, self.source = file, file.stem, file.read_text("utf-8-sig")
        self.tree = parse_file(file)
        title, _, self._question = (ast.get_docstring(self.tree) or "").partition("\n\n")
        self.title = " ".join(title.split()).removesuffix(".")
        try:
            self.namespace = namespace = project.run_script(file)
        except Exception as error:
            raise ValueError(format_script_error(error, file.resolve())) from error
        self._raise_unless(
            self._question, "a docstring with a title, a blank line and the question"
        )
        self._raise_unless(isinstance(namespace.get("SOLUTION"), str), "a string SOLUTION")
        for text in (ast.get_docstring(self.tree, clean=False) or "", namespace["SOLUTION"]):
            has_escape = _ESCAPED_COMMAND.search(text)
            self._raise_unless(not has_escape, 'the prefix r on a string with LaTeX, as in r"""')
            if markup := find_stray_markup(text):
                raise ValueError(
                    f"{file} has {markup} outside a formula or unpaired. Write LaTeX between"
                    r" dollar signs, code between backticks, and a dollar as \$."
                )
        if not SOLUTION_MARKER.search(self.source):
            self.kind = "compute"
            self._raise_unless(
                "numbers" in namespace, "a function `numbers`, or a line `# Solution`"
            )
        else:
            self.kind = "derive" if "proof" in namespace else "implement"
            self._raise_unless(
                {"proof", "cases", "AUDIT"} & set(namespace), "`proof`, `cases` or AUDIT"
            )

    @property
    def marker_line(self) -> int:
        """The line number of `# Solution`."""
        return SOLUTION_MARKER.split(self.source)[0].count("\n") + 1

    @property
    def hint_step_count(self) -> int:
        """The number of steps that are added before `# Solution`, and so are in the starter."""
        hint_lines = {
            *range(node.lineno, (node.end_lineno or 0) + 1)
            for node in self.tree.body
            if isinstance(node, ast.Expr | ast.Assign)  # the solution may call an earlier function
            and isinstance(node.value, ast.Call)
            and getattr(node.value.func, "attr", "") in ("equals", "at_least", "at_most")
            and node.lineno < self.marker_line
        }
        return sum(step.line in hint_lines for step in self.namespace["proof"].steps)

    @property
    def function_node(self) -> ast.FunctionDef:
        """The definition of the function to implement, which contains the line `# Solution`."""
        node = [node for node in self.tree.body if node.lineno < self.marker_line][-1]
        if not isinstance(node, ast.FunctionDef):
            raise ValueError(f"{self.file} needs its `# Solution` inside a function")
        return node

    def draw_numbers(self, seed: str = "") -> dict[str, Any]:
        """Return the inputs and answers for `seed`, or for the supplement if that is empty."""
        if self.kind != "compute":
            return {}
        digest = hashlib.sha256(unicodedata.normalize("NFC", f"{self.name}/{seed}").encode())
        rng = np.random.default_rng(list(digest.digest()))
        published_question = seed and self._format_text(self._question, self.draw_numbers())
        for _ in range(MAX_DRAW_COUNT):
            numbers = self.namespace["numbers"](rng)
            if self._format_text(self._question, numbers) != published_question:
                break
        return numbers

    def as_dict(self, seed: str = "", directory: str = "exercises/") -> dict[str, Any]:
        """Return JSON-serialisable data, whose text has $LaTeX$ and `code` between backticks."""
        numbers = self.draw_numbers(seed)
        question = self._format_text(self._question, numbers)
        if self.kind != "compute":
            is_code = re.fullmatch("`[^`]*`", question[-1])
            prefix = "" if is_code else f"{question.pop()} "
            question.append(f"{prefix}Start from `{directory}{self.name}.py`.")
        return {
            "id": self.name,
            "kind": self.kind,
            "title": self.title,
            "question": question,
            "solution": self._format_text(self.namespace["SOLUTION"], numbers),
            "lines": self._list_proof_lines() if self.kind == "derive" else [],
            "code": self._format_solution_code() if self.kind == "implement" else "",
        }

    def format_question(self) -> list[str]:
        """Return the paragraphs of a question that has no numbers."""
        return self._format_text(self._question, {})

    def list_inputs(self, seed: str) -> list[str]:
        """Return the drawn values and literal digits of the question, whatever its wording."""
        numbers, names = self.draw_numbers(seed), _TextTemplate(self._question).get_identifiers()
        values = [_format_value(numbers[name]) for name in sorted(numbers.keys() & names)]
        return values + re.findall(r"\d+", self._question)

    def list_private_statements(self) -> list[ast.stmt]:
        stub = self.function_node if self.kind == "implement" else None
        question = " ".join(self.format_question())
        return find_private_statements(self.source, self.tree.body[1:], stub, question)

    def describe_answers(self, numbers: dict[str, Any]) -> dict[str, str]:
        """Return ANSWERS, or else the names of the numbers that only the solution prints."""
        given, solved = (
            _TextTemplate(text).get_identifiers()
            for text in (self._question, self.namespace["SOLUTION"])
        )
        numeric = {name for name, value in numbers.items() if not isinstance(value, str)}
        default = {name: "" for name in solved if name in numeric and name not in given}
        answers = self.namespace.get("ANSWERS", default)
        is_valid = isinstance(answers, dict) and answers and answers.keys() <= numeric
        self._raise_unless(
            is_valid, "a dict ANSWERS, whose keys name numbers that `numbers` returns"
        )
        return answers

    def _list_proof_lines(self) -> list[dict[str, str]]:
        proof = self.namespace["proof"].as_dict()
        return [{"latex": proof["start"], "reason": ""}] + [
            {"latex": f"{RELATIONS[step['relation']]} {step['latex']}", "reason": step["reason"]}
            for step in proof["steps"]
        ]

    def _format_solution_code(self) -> str:
        """Return the solution's private helpers, then its function without docstring and types."""
        node = self.function_node
        body = self.source.split("\n")[self.marker_line : node.end_lineno]
        parameters = ", ".join(parameter.arg for parameter in node.args.args)
        private = self.list_private_statements()
        omitted = [x for x in self.tree.body if x in private or x.lineno > node.lineno]
        helpers = [f"{ast.unparse(x)}\n" for x in find_dependencies(node, omitted)]
        return "\n".join([*helpers, f"def {node.name}({parameters}):", *body])

    def _format_text(self, text: str, numbers: dict[str, Any]) -> list[str]:
        """Return the paragraphs of `text`, with `numbers[name]` substituted for each @name."""
        group_values = partial(_group_values, numbers=numbers)
        template = _TextTemplate(map_formulas(inspect.cleandoc(text), group_values))
        for name in template.get_identifiers() if numbers else ():
            requirement = f"a value for @{name} in what `numbers` returns, or @@ for a literal @"
            self._raise_unless(name in numbers, requirement)
        text = template.safe_substitute({name: _format_value(numbers[name]) for name in numbers})
        return split_paragraphs(text)

    def _raise_unless(self, condition: object, requirement: str) -> None:
        if not condition:
            raise ValueError(f"{self.file} needs {requirement}")


def _group_values(formula: str, numbers: dict[str, Any]) -> str:
    """Keep each value whole: `x^@n` becomes `x^{@n}`, and a negative `@x^2` becomes `(@x)^2`."""

    def add_parentheses(base: re.Match[str]) -> str:
        is_negative = _format_value(numbers.get(base[1], "")).startswith("-")
        return f"({base[0]})" if is_negative else base[0]

    formula = re.sub(r"([_^]|\\sqrt) *(@\w+)", r"\1{\2}", formula, flags=re.ASCII)
    formula = re.sub(r"(\\[dt]?frac) *(@\w+) *(@\w+)", r"\1{\2}{\3}", formula, flags=re.ASCII)
    return re.sub(r"@(\w+)(?= *\^)", add_parentheses, formula)


def _format_value(value: Any) -> str:
    """Return a string unchanged, a number to four significant digits, or a vector as a tuple."""
    if isinstance(value, str):
        return value
    if np.ndim(value):
        return f"({', '.join(map(_format_value, value))})"
    digits = max(4, len(f"{abs(value):.0f}"))
    return np.format_float_positional(round(value, 12) + 0.0, digits, fractional=False, trim="-")
