"""The starter files that students receive. They hold no part of a solution."""

import re
import textwrap

from pg_lecture.homework.bank import SOLUTION_MARKER
from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.prose import split_prose
from pg_lecture.proofs.display.text import RELATIONS, latex_to_unicode

_PLAIN_COMMANDS = {"log", "ln", "exp", "min", "max", "sin", "cos", "tanh", "Pr", "det"}
_STEP_RULE = (
    "Each step may use one given equation, or else differentiate, integrate or apply an"
    " inequality; algebra is free."
)


def format_starter(exercise: Exercise) -> str:
    """Return the Python starter: the question, and the public code before `# Solution`."""
    if exercise.kind == "derive":
        instructions = (
            "Add steps to `proof` at the end of this file, so that its last line is `goal`."
            f" {_describe_step_rule(exercise)} A step may cite proofs.facts, but may not be"
            " assumed or cite a derivation. Do not change the statement."
        )
        stub = '# A step is proof.equals(line, "reason"), or the same with at_least or at_most.'
    else:
        name = exercise.function_node.name
        instructions = f"Complete `{name}`, without using the code of pg_lecture."
        stub = f"{SOLUTION_MARKER.split(exercise.source)[1]}raise NotImplementedError"
    paragraphs = map(format_plain_text, [f"{exercise.title}.", *exercise.format_question()])
    body = "\n\n".join(
        text if "\n" in text else textwrap.fill(text, 96) for text in [*paragraphs, instructions]
    )
    body = body.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return (
        f'# exercise: {exercise.name}\n"""{body}\n\n'
        f'To mark it: pg-lecture grade FILE\n"""\n{_extract_public_code(exercise)}{stub}\n'
    )


def format_latex_starter(exercise: Exercise) -> str:
    """Return a derive exercise's first and last lines, as a LaTeX document to complete."""
    proof = exercise.namespace["proof"]
    statement = proof.as_dict()
    hints = statement["steps"][: exercise.hint_step_count]
    lines = [
        f"% exercise: {exercise.name}",
        *(f"% {line}" for line in textwrap.wrap(_describe_step_rule(exercise), 96)),
        *(f"% You may use {hypothesis}" for hypothesis in statement["given"]),
        r"\documentclass{article}",
        r"\usepackage{amsmath,amssymb}",
        r"\begin{document}",
        r"\begin{align*}",
        rf"& {statement['start']} \\",
        *(rf"&{RELATIONS[step['relation']]} {step['latex']} \\" for step in hints),
        r"% Add your steps here, each as: &= ... \\",
        f"&{RELATIONS[proof.relation]} {statement['steps'][-1]['latex']}",
        r"\end{align*}",
        r"\end{document}",
    ]
    return "\n".join([*lines, ""])


def _describe_step_rule(exercise: Exercise) -> str:
    if (step_count := exercise.namespace.get("STEPS", 0)) < 2:
        return _STEP_RULE
    return f"{_STEP_RULE} At least {step_count} steps must do more than rearrange a line."


def format_plain_text(text: str) -> str:
    """Return `text` with its formulas in Unicode, or as written if a command has no such form."""
    segments = split_prose(text)
    for index in range(1, len(segments), 2):
        latex = segments[index]
        commands = set(re.findall(r"\\([A-Za-z]+)", latex)) - _PLAIN_COMMANDS
        is_unknown = any(
            latex_to_unicode(rf"\{name}{{1}}{{2}}") == f"{name}12" for name in commands
        )
        segments[index] = f"${latex}$" if is_unknown else latex_to_unicode(latex)
    return "".join(segments)


def _extract_public_code(exercise: Exercise) -> str:
    """Return the code before `# Solution`, without the private statements and their comments."""
    lines = SOLUTION_MARKER.split(exercise.source)[0].split("\n")
    for node in reversed(exercise.list_private_statements()):
        start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
        if start < len(lines) - 1:
            while lines[start - 1].startswith("#") or not lines[start - 1].strip():
                start -= 1
            del lines[start : node.end_lineno]
    return "\n".join(lines[exercise.tree.body[0].end_lineno :])
