"""The size of a proved step: the given equations and the rules without which it is false."""

from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from pg_lecture.proofs.checker import Checker
from pg_lecture.proofs.derivation import Derivation, Step
from pg_lecture.proofs.display.latex import format_latex
from pg_lecture.proofs.display.text import latex_to_unicode
from pg_lecture.proofs.notation import (
    BRANCHING_TYPES,
    RANGED_TYPES,
    Expectation,
    Plus,
    has_integral,
    is_integral,
)

SMOOTH_POINT_COUNT = 4  # a false smooth identity fails at almost every point
BRANCHING_POINT_COUNT = 60


def explain_large_step(proof: Derivation, index: int, solution: Derivation) -> str | None:
    """Return what a step of `proof` uses, if that is several premises, or else None.

    A step may also use whatever one step of `solution` uses, or solve the equation shown so far.
    """
    premises = _find_premises(proof.steps[index], solution.hypotheses.statements)
    if len(premises) < 2 or _is_solving_step(proof, index):
        return None
    for model_index, step in enumerate(solution.steps):
        is_covered = set(premises) <= set(_find_premises(step, solution.hypotheses.statements))
        if is_covered and not _is_solving_step(solution, model_index):
            return None
    names = [x if isinstance(x, str) else latex_to_unicode(format_latex(x)) for x in premises]
    return "Split it into steps that each use one of: " + "; ".join(names) + "."


def _is_solving_step(proof: Derivation, index: int) -> bool:
    """Return whether a step follows by algebra from the equation of the steps before it."""
    step, equation = proof.steps[index], sp.Eq(proof.start, proof.lines[index], evaluate=False)
    if not index or {x.relation for x in proof.steps[: index + 1]} != {"="}:
        return False
    if equation.has(sp.Derivative) or has_integral(equation):
        return False
    bounds = [x for x in proof.hypotheses.statements if not isinstance(x, sp.Eq)]
    try:
        return _holds_under(step.left, "=", step.right, [equation, *bounds])
    except ValueError:  # the checker does not take every equation as a hypothesis
        return False


def _find_premises(step: Step, given: Sequence[sp.Basic]) -> list[sp.Basic | str]:
    """Return a minimal list of the equations in `given` that `step` needs, and then its rules."""
    required = list(given)
    for equation in (statement for statement in given if isinstance(statement, sp.Eq)):
        remaining = [statement for statement in required if statement != equation]
        if _holds_under(step.left, step.relation, step.right, remaining):
            required = remaining
    premises = [statement for statement in required if isinstance(statement, sp.Eq)]
    if step.relation != "=" and not _holds_under(step.left, "=", step.right, given):
        if _has_function_of_sum(step):  # in Jensen's inequality, the weights must sum to 1
            weights = [x for x in premises if x.rhs == 1 and isinstance(x.lhs, RANGED_TYPES)]
            premises = [x for x in premises if x not in weights[:1]]
        return [*premises, "an inequality"]
    if _applies_calculus(step, given):
        premises.append("a rule of differentiation or integration")
    return premises


def _has_function_of_sum(step: Step) -> bool:
    nodes = sp.Tuple(step.left, step.right).atoms(sp.log, sp.exp, sp.Pow, sp.Abs, sp.Max, sp.Min)
    return any(node.has(*RANGED_TYPES) for node in nodes)


def _applies_calculus(step: Step, given: Sequence[sp.Basic]) -> bool:
    """Return whether `step` evaluates a compound derivative or integral that `given` does not have.

    Substitution inside an operator survives a distortion of its operand, unlike a rule of calculus.
    """
    sides = (step.left, step.right)
    operators = [set(side.find(_is_operator)) for side in (*sides, sp.Tuple(*given))]
    changed = (operators[0] ^ operators[1]) - operators[2]
    if not (compound := set(filter(_is_compound_operator, changed))):
        return False
    for selection in {frozenset(compound), frozenset(changed)}:
        left, right = (side.xreplace({x: _distort_operand(x) for x in selection}) for side in sides)
        if _holds_under(left, "=", right, given):
            return False
    return True


def _holds_under(left: sp.Expr, relation: str, right: sp.Expr, given: Sequence[sp.Basic]) -> bool:
    """Return whether the relation has no counterexample. If no point can be tested, prove it."""
    derivation = Derivation("A step", left, given=given).equals(right, "its right side")
    is_smooth = relation == "=" and not sp.Tuple(left, right).has(*BRANCHING_TYPES)
    point_count = SMOOTH_POINT_COUNT if is_smooth else BRANCHING_POINT_COUNT
    checker = Checker(derivation)
    outcome = checker.refute_step(Step(left, relation, right, "a step"), point_count)
    if checker.timed_out:
        raise TimeoutError("Measuring the size of a step took too long.")
    if outcome.counterexample or outcome.points:
        return outcome.counterexample is None
    return checker.prover.prove_step(outcome.step).proved


def _is_operator(node: sp.Basic) -> bool:
    if isinstance(node, sp.Integral | Expectation):
        return is_integral(node, node.limits[0][0])
    return isinstance(node, sp.Derivative)


def _is_compound_operator(operator: sp.Expr) -> bool:
    """Return whether `operator` differentiates more than a name, or integrates a sum."""
    if isinstance(operator, sp.Derivative):
        return not isinstance(operator.expr, AppliedUndef | sp.Indexed | sp.Symbol)
    return any(term.has(operator.limits[0][0]) for term in operator.function.atoms(sp.Add, Plus))


def _distort_operand(operator: sp.Expr) -> sp.Expr:
    operand, *rest = operator.args
    return operator.func(operand + operand**3, *rest)
