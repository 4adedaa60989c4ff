"""A LaTeX or Markdown answer, translated into the symbols of its exercise.

It is checked under the exercise's hypotheses alone, whatever its own comments declare.
"""

import re
from dataclasses import replace
from pathlib import Path

import sympy as sp
from sympy.core.function import AppliedUndef

from pg_lecture import proofs
from pg_lecture.homework.step_count import is_rearrangement
from pg_lecture.proofs.display.latex import format_latex
from pg_lecture.proofs.notation import (
    RANGED_TYPES,
    Expectation,
    get_arguments,
    get_head,
    is_integral,
)

_DISPLAY_END = re.compile(r"\\end\{|\\\]|\$\$")


def read_latex_answer(
    file: Path, solution: proofs.Derivation, scope: str
) -> tuple[proofs.Derivation, str]:
    r"""Return the steps that continue from the first line of `solution`, and any reading error.

    `scope`, "factor" or "term", is the operand of the derivative in `\nabla f g`.
    """
    is_markdown = file.suffix.lower() == ".md"
    comments = [*_list_comments(solution), f"scope: {scope}"]
    comments = [f"<!-- {x} -->" if is_markdown else f"% {x}" for x in comments]
    text = "\n".join([*comments, file.read_text("utf-8-sig", errors="replace")])
    document = proofs.read_latex(text, markdown=is_markdown, identities=True)
    unread = {x.line - len(comments): x.message for x in reversed(document.errors)}
    errors = []
    proof = proofs.Derivation(solution.title, solution.start, given=solution.given)
    for chain in document.derivations:
        start, goal = _translate_line(chain.start, solution), solution.lines[-1]
        repeats_left_side = proof.lines[-1] != goal and is_rearrangement(start, proof.start)
        if not (repeats_left_side or is_rearrangement(start, proof.lines[-1])):
            line_number = (chain.steps[0].line or 0) - len(comments)
            errors.append(f"The chain at line {line_number} does not continue the derivation.")
            continue
        for step in chain.steps:
            line = _translate_line(step.right, solution)
            line = goal if is_rearrangement(line, goal) else line
            methods = {"=": proof.equals, "≤": proof.at_most, "≥": proof.at_least}
            line_number = (step.line or 0) - len(comments)
            is_unexplained = step.reason == f"line {step.line}"
            methods[step.relation](line, f"line {line_number}" if is_unexplained else step.reason)
            proof.steps[-1] = replace(proof.steps[-1], line=line_number, candidates=step.candidates)
    if not proof.steps:
        errors.append(f"A displayed chain must start with {format_latex(solution.start)}.")
    elif proof.lines[-1] == solution.lines[-1]:  # other displays do not matter
        first, last = (proof.steps[index].line or 0 for index in (0, -1))
        remainder = "\n".join(text.split("\n")[len(comments) + last - 1 :])
        last += _DISPLAY_END.split(remainder)[0].count("\n")
        unread, errors = {line: unread[line] for line in unread if first <= line <= last}, []
    errors[:0] = [f"Line {line} was not read: {unread[line]}." for line in sorted(unread)]
    return proof, " ".join(errors[:3])


def _list_comments(solution: proofs.Derivation) -> list[str]:
    """Return the comments that tell the reader what each of the exercise's names is."""
    terms, comments = sp.Tuple(*solution.lines, *solution.given), set()
    for head in solution.names.values():
        if isinstance(head, sp.Symbol):
            comments.add(f"number: {format_latex(head)}")
    for call in terms.atoms(AppliedUndef):
        if call.func.name.isalpha():
            comments.add(f"function: {format_latex(sp.Symbol(call.func.name))}")
    for operator in terms.atoms(*RANGED_TYPES):
        for variable, *limits in operator.limits:
            if is_integral(operator, variable) and limits == [-sp.oo, sp.oo]:
                comments.add(rf"given: {format_latex(variable)} \in \mathbb{{R}}")
    densities = {(mean.limits[0][0], mean.weight) for mean in terms.atoms(Expectation)}
    if len(densities) == 1:  # what an expectation without a subscript refers to
        comments.add(r"given: {} \sim {}".format(*map(format_latex, densities.pop())))
    return sorted(comments, reverse=True)


def _translate_line(line: sp.Expr, solution: proofs.Derivation) -> sp.Expr:
    """Replace each name in `line` by the one in `solution` that is written alike."""
    terms = sp.Tuple(*solution.lines, *solution.given)
    symbols = {"pi": sp.pi} | {_get_name_key(x): x for x in terms.atoms(sp.Symbol)}
    calls = {_get_name_key(x): x for x in sp.ordered(terms.atoms(AppliedUndef, sp.Indexed))}
    ranges = {x[0]: x for operator in terms.atoms(*RANGED_TYPES) for x in operator.limits}

    def translate_node(node: sp.Basic) -> sp.Basic:
        if isinstance(node, sp.Symbol):
            key = _get_name_key(node)
            return node if node.is_Dummy else calls.get(key, symbols.get(key, node))
        if isinstance(node, AppliedUndef | sp.Indexed) and _get_name_key(node) in calls:
            call, arguments = calls[_get_name_key(node)], get_arguments(node)
            arguments = tuple(map(translate_node, arguments))
            if len(arguments) > len(get_arguments(call)):  # the reader gives π a state
                arguments = tuple(x for x in arguments if str(x) != "s")
            if len(arguments) == len(get_arguments(call)):
                return call.base[arguments] if call.is_Indexed else call.func(*arguments)
        arguments = tuple(map(translate_node, node.args))
        if isinstance(node, AppliedUndef) and len(arguments) == 1:  # p′ is not a second density
            call = calls.get(_get_name_key(node).removesuffix("'"))
            if isinstance(call, AppliedUndef) and len(call.args) == 1:
                return proofs.prime(call.func, arguments[0])
        if isinstance(node, sp.Tuple) and len(node) == 3 and "|" in str(node[2]):
            return ranges.get(arguments[0], node)  # the reader's |A| for a sum without limits
        return node.func(*arguments) if arguments != node.args else node

    return translate_node(line)


def _get_name_key(term: sp.Expr) -> str:
    r"""Return a name without its markup: `\rho_0(#1)` and `\rho_{0}` are both "rho0"."""
    return re.sub(r"#\d|\\mid|[\\{}_(),| ]", "", get_head(term).name)
