"""Record the point at which a step fails, with the values needed to recompute both sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import sympy as sp

from pg_lecture.proofs.notation import Head, build_derivative
from pg_lecture.proofs.numeric.evaluation import Arguments, Cell
from pg_lecture.proofs.numeric.methods import Number
from pg_lecture.proofs.numeric.point import Point

MAX_LISTED_VALUES = 30  # per function; above this, as under an integral, its formula is printed
PRINTED_DIGITS = 6


@dataclass(frozen=True)
class Counterexample:
    """The values of both sides of a false step, and the point that gives them.

    Attributes:
        left: The left side's value. A matrix is a list of rows.
        right: The right side's value.
        values: The values by `(symbol, ())` or `(function, arguments)`.
        assignments: The same as printable equations, with the derivatives that were evaluated.
    """

    left: Number
    right: Number
    values: dict[Cell, Number]
    assignments: tuple[sp.Basic, ...]


def build_counterexample(left: Number, right: Number, point: Point) -> Counterexample:
    """Collect the values that `point` has produced, with finite differences as derivatives."""
    stencils: dict[Head, dict[tuple[float, ...], list[Arguments]]] = {}
    for head, args in [*point.sampled, *point.solved]:
        rounded_args = tuple(round(float(abs(x) if x.imag else x), 7) for x in args)
        stencils.setdefault(head, {}).setdefault(rounded_args, []).append(args)
    values: dict[Cell, Number] = {}
    assignments: list[sp.Basic] = []
    for head in sorted(stencils, key=lambda head: (() not in stencils[head], head.name)):
        groups = [stencils[head][key] for key in sorted(stencils[head])]
        if len(groups) > MAX_LISTED_VALUES:
            formula = point.build_formula(head, arity=len(groups[0][0]))
            if formula is not None:
                assignments.append(formula)
                continue
        for stencil in groups:
            for orders, args, value in _iter_derivatives(head, stencil, point):
                values.setdefault((head, args), value)
                term = build_derivative(head, orders, [_round_value(x) for x in args])
                assignments.append(sp.Eq(term, _round_value(value), evaluate=False))
    return Counterexample(left, right, values, tuple(assignments))


def _iter_derivatives(
    head: Head, stencil: list[Arguments], point: Point
) -> Iterator[tuple[Sequence[int], Arguments, Number]]:
    """Yield (orders, centre, value) for `head` and each derivative that `stencil` determines."""

    def compute_partial(orders: Sequence[int], args: Arguments) -> Number:
        if not any(orders):
            return point.get_value(head, args)
        k = next(k for k, order in enumerate(orders) if order)
        lower_orders = [order - (j == k) for j, order in enumerate(orders)]
        return point.methods.compute_derivative(
            lambda x: compute_partial(lower_orders, (*args[:k], x, *args[k + 1 :])), args[k]
        )

    columns = [set(column) for column in zip(*stencil, strict=True)]
    centre = tuple((min(c) + max(c)) / 2 if len(c) > 1 else next(iter(c)) for c in columns)
    max_order = point.differences.max_depth
    for orders in product(*(range(min(len(column), max_order + 1)) for column in columns)):
        if sum(orders) <= max_order:
            yield orders, centre, compute_partial(orders, centre)


def _round_value(value: Number) -> sp.Basic:
    """Convert an mpmath number or matrix to SymPy, at `PRINTED_DIGITS` digits."""
    if hasattr(value, "tolist"):
        return sp.ImmutableMatrix([list(map(_round_value, row)) for row in value.tolist()])
    if value.imag:
        return _round_value(value.real) + _round_value(value.imag) * sp.I
    if abs(value) < 1e15 and abs(value - (nearest := round(float(value)))) < 1e-18:
        return sp.Integer(nearest)
    return sp.Float(value, PRINTED_DIGITS)
