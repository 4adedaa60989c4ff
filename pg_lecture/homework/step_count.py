"""The count of a derivation's nontrivial steps, for partial credit and an exercise's STEPS.

Two lines are equivalent if algebra alone turns one into the other: without hypotheses, and with
each sum, derivative and undefined function treated as a symbol. Linearity counts as algebra.
"""

import random
from collections import defaultdict
from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from pg_lecture.proofs.citing.terms import get_operator
from pg_lecture.proofs.notation import Expectation, Plus, Times


def count_nontrivial_steps(lines: Sequence[sp.Expr], expand_logs: bool = False) -> int:
    """Count the lines equivalent to no earlier one, through the first equivalent to the last.

    Splitting a logarithm inside a sum or a derivative counts, unless `expand_logs` is set.
    """
    rng = random.Random(0)
    point: dict[sp.Basic, sp.Expr] = defaultdict(lambda: sp.Float(rng.uniform(0.1, 0.9), 40))
    values = [_evaluate_at(_expand_notation(line, expand_logs), point) for line in lines]
    distinct_values = values[:1]
    for value in values[1:]:
        if not any(_is_close(value, earlier_value) for earlier_value in distinct_values):
            distinct_values.append(value)
        if _is_close(value, values[-1]):
            break
    return len(distinct_values) - 1


def is_rearrangement(left: sp.Expr, right: sp.Expr) -> bool:
    return count_nontrivial_steps([left, right], expand_logs=True) == 0


def _expand_notation(line: sp.Expr, expand_logs: bool) -> sp.Expr:
    """Return `line` expanded, with SymPy's own classes for those that only affect printing."""
    line = line.replace(Times, sp.Mul).replace(Plus, sp.Add)
    line = line.replace(
        lambda node: isinstance(node, Expectation),
        lambda mean: get_operator(mean)(mean.weight * mean.function, *mean.limits),
    ).expand(log=expand_logs)
    line = line.replace(lambda node: type(node) is sp.Derivative, _apply_linearity)
    return line.expand(log=False)


def _apply_linearity(derivative: sp.Derivative) -> sp.Expr:
    """Return `derivative` term by term, so that padding its operand changes nothing."""
    variables, terms = derivative.variables, []
    if not all(variable.is_Symbol and not variable.is_Indexed for variable in variables):
        return derivative
    for term in sp.Add.make_args(derivative.expr):
        coefficient, factor = term.as_independent(*variables, as_Add=False)
        is_trivial = factor.is_Atom and not factor.is_Indexed
        terms.append(coefficient * sp.Derivative(factor, *variables, evaluate=is_trivial))
    return sp.Add(*terms)


def _evaluate_at(node: sp.Basic, point: dict[sp.Basic, sp.Expr]) -> sp.Basic:
    """Evaluate `node`, with the value in `point` for each symbol and non-elementary expression."""
    is_elementary = node.is_Function and not isinstance(node, AppliedUndef | sp.Piecewise)
    if getattr(node, "is_Matrix", False):
        return point[node]
    if node.is_Add or node.is_Mul or node.is_Pow or is_elementary:
        return node.func(*(_evaluate_at(argument, point) for argument in node.args))
    if node.is_Atom:
        return node if node.is_number else point[node]
    return point[node.as_dummy()]  # independent of the names of bound variables


def _is_close(left: sp.Expr, right: sp.Expr) -> bool:
    return abs(complex(left - right)) <= 1e-12 * (1 + abs(complex(left)))
