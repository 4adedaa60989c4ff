"""The statements of a question file that its starter omits."""

import ast
import re

from pg_lecture.homework.bank import SOLUTION_MARKER

_PRIVATE_NAMES = {"derive": {"SOLUTION", "STEPS"}, "implement": {"SOLUTION", "AUDIT", "cases"}}


def find_private_statements(
    source: str, statements: list[ast.stmt], stub: ast.stmt | None, question: str
) -> list[ast.stmt]:
    """Return the grader's definitions, and the functions and results that the starter never names.

    Text names a function or a result only between backticks, since its name can be a common word.
    """
    lines = SOLUTION_MARKER.split(source)[0].split("\n")
    hooks = _PRIVATE_NAMES["implement" if stub else "derive"]
    variables = {*_list_bound_names(node) for node in statements}
    private = [node for node in statements if _list_bound_names(node) & hooks]
    solution_inputs = find_dependencies(stub, statements) if stub else []
    while True:
        public = [node for node in statements if node not in private]
        private_names = {*_list_bound_names(node) for node in private}
        private_uses = {*_list_used_names(node) for node in private}
        for node in public:
            names = _list_bound_names(node)
            if node is stub or names & {"proof", "goal"}:
                continue
            others = [other for other in public if other is not node]
            text = " ".join(
                [question, *("\n".join(lines[x.lineno - 1 : x.end_lineno]) for x in others)]
            )
            if may_be_solution := names and _may_be_solution(node, variables):
                text = " ".join(re.findall("`[^`]+`", text))
            mentions = {*re.findall(r"\w+", text), *_list_public_uses(others, len(lines))}
            is_grader_input = names & private_uses and node not in solution_inputs
            is_helper = (may_be_solution or is_grader_input) and not names & mentions
            if is_helper or _list_used_names(node) & private_names:
                private.append(node)
                break
        else:
            return sorted(private, key=lambda node: node.lineno)


def find_dependencies(node: ast.stmt, candidates: list[ast.stmt]) -> list[ast.stmt]:
    """Return the `candidates` that define a name that `node` uses, directly or indirectly."""
    direct = [x for x in candidates if _list_bound_names(x) & _list_used_names(node)]
    others = [x for x in candidates if x not in direct]
    found = {*direct, *[*find_dependencies(x, others) for x in direct]}
    return [x for x in candidates if x in found]


def list_omitted_names(private: list[ast.stmt], marker_line: int) -> list[str]:
    """Return the names that `private` defines before `# Solution`, other than the grader's."""
    names = {*_list_bound_names(node) for node in private if node.lineno < marker_line}
    return sorted(names.difference(*_PRIVATE_NAMES.values()))


def _may_be_solution(node: ast.stmt, variables: set[str]) -> bool:
    """Return whether `node` defines a function, an "answer", or a result of other `variables`."""
    names = _list_bound_names(node)
    return (
        isinstance(node, ast.FunctionDef | ast.ClassDef)
        or isinstance(getattr(node, "value", None), ast.Lambda)
        or bool(re.search("solution|answer", " ".join(names), re.IGNORECASE))
        or not variables.isdisjoint(_list_used_names(node) - names)
    )


def _list_public_uses(statements: list[ast.stmt], marker_line: int) -> set[str]:
    nodes = (*ast.walk(statement) for statement in statements)
    return {x.id for x in nodes if isinstance(x, ast.Name) and x.lineno < marker_line}


def _list_bound_names(node: ast.AST) -> set[str]:
    """Return the global names that `node` defines or assigns into."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    children = [] if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
    return {*_list_bound_names(child) for child in children}


def _list_used_names(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}
