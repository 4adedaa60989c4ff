"""Translate matrix expressions of symbolic size entry by entry, with products as indexed sums."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from pg_lecture.proofs.hypotheses import Hypotheses
from pg_lecture.proofs.notation import UnsupportedExpressionError
from pg_lecture.proofs.symbolic import expressions as ex
from pg_lecture.proofs.symbolic.conditions import Condition, Kind
from pg_lecture.proofs.symbolic.expressions import IsZero, create_dummy, get_value_class

type Scope = dict[sp.Symbol, sp.Expr]  # the translation of each bound variable
MAX_UNROLLED_SIZE = 6


@dataclass(frozen=True)
class InverseRecord:
    """A matrix, and the uninterpreted functions that represent its inverse and determinant."""

    matrix: sp.MatrixExpr
    entry: Callable[[sp.Expr, sp.Expr], sp.Expr]
    size: sp.Expr
    inverse: sp.FunctionClass
    determinant: sp.Expr


def sum_over_indices(size: sp.Expr, term: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """Return term(0) + … + term(size − 1)."""
    if size.is_Integer and size <= MAX_UNROLLED_SIZE:
        return sp.Add(*(term(sp.Integer(index)) for index in range(size)))
    k = create_dummy(integer=True)
    return ex.IndexedSum(term(k - 1), (k, 1, size))


def get_shape(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """Return the shape of `expr`, or None for a scalar. A gradient has its variable's shape."""
    if isinstance(expr, sp.Derivative):
        return next((part.shape for part in (*expr.variables, expr.expr) if part.is_Matrix), None)
    if expr.is_Matrix:
        return expr.shape
    if expr.is_Add or expr.is_Mul:
        return next(filter(None, map(get_shape, expr.args)), None)
    return None


class MatrixTranslator:
    def __init__(
        self,
        translate: Callable[[sp.Expr, Scope], sp.Expr],
        require: Callable[[Condition], None],
        hypotheses: Hypotheses,
    ) -> None:
        self.translate, self.require, self.hypotheses = translate, require, hypotheses
        self.inverses: dict[sp.FunctionClass, InverseRecord] = {}  # by inverse and by determinant

    def symmetrise_entries(self, expr: sp.Expr) -> sp.Expr:
        """Rewrite Sᵢⱼ as (Sᵢⱼ + Sⱼᵢ)/2 for each symmetric S. Call this after differentiating."""
        if not (symmetric := self.hypotheses.symmetric):
            return expr
        transposes = {matrix.T: matrix for matrix in symmetric}
        classes = {get_value_class(matrix, (0, 0), False) for matrix in symmetric}
        for record in self.inverses.values():
            transpose = record.matrix.T.doit().xreplace(transposes).doit()
            if transpose == record.matrix.xreplace(transposes).doit():
                classes.add(record.inverse)
        return expr.replace(
            lambda node: isinstance(node, ex.FunctionValue) and node.func in classes,
            lambda entry: (entry + entry.func(*reversed(entry.args))) / 2,
        )

    def translate_scalar(self, expr: sp.Expr, scope: Scope) -> sp.Expr:
        """Translate a determinant, a trace, a matrix element or a 1×1 matrix."""
        if isinstance(expr, sp.Determinant):
            return self._translate_determinant(expr.arg, scope)
        if isinstance(expr, sp.Trace):
            size = self.translate(expr.arg.rows, scope)
            return sum_over_indices(size, lambda k: self.get_entry(expr.arg, k, k, scope))
        if isinstance(expr, MatrixElement):
            i, j = (self.translate(index, scope) for index in expr.args[1:])
            return self.get_entry(expr.parent, i, j, scope)
        if expr.shape != (1, 1):
            raise UnsupportedExpressionError(
                f"expected a scalar expression, got {expr} with shape {expr.shape}"
            )
        return self.get_entry(expr, sp.S.Zero, sp.S.Zero, scope)

    def get_entry(self, expr: sp.Expr, i: sp.Expr, j: sp.Expr, scope: Scope) -> sp.Expr:
        """Return the translation of `expr[i, j]`, or of `expr` itself if it is a scalar."""
        if get_shape(expr) is None:
            return self.translate(expr, scope)
        if isinstance(expr, sp.MatrixSymbol):
            if expr in self.hypotheses.definitions:
                return self.get_entry(self.hypotheses.definitions[expr].body, i, j, {})
            return get_value_class(expr, (0, 0), False)(i, j)
        if isinstance(expr, sp.MatrixBase):
            cells = ((r, c, expr[r, c]) for r in range(expr.rows) for c in range(expr.cols))
            terms = (IsZero(i - r) * IsZero(j - c) * self.translate(x, scope) for r, c, x in cells)
            return sp.Add(*terms)
        if isinstance(expr, sp.Identity | sp.ZeroMatrix | sp.OneMatrix):
            return IsZero(i - j) if isinstance(expr, sp.Identity) else expr[0, 0]
        if isinstance(expr, sp.Transpose):
            return self.get_entry(expr.arg, j, i, scope)
        if isinstance(expr, sp.Add):
            return sp.Add(*(self.get_entry(term, i, j, scope) for term in expr.args))
        if isinstance(expr, sp.Mul):
            scale = sp.Mul(*(self.translate(f, scope) for f in expr.args if not get_shape(f)))
            return scale * self._expand_product(list(filter(get_shape, expr.args)), i, j, scope)
        if isinstance(expr, sp.MatPow) and expr.exp.is_Integer and expr.exp != 0:
            factors = expr.base.args if isinstance(expr.base, sp.MatMul) else ()
            if expr.exp == -1 and factors and all(f.is_Matrix and f.is_square for f in factors):
                return self._expand_product([sp.Inverse(f) for f in factors[::-1]], i, j, scope)
            if expr.exp == -1:
                determinant = self._translate_determinant(expr.base, scope)
                self.require(Condition(determinant, "≠ 0", Kind.DOMAIN))
                record = self._register_inverse(expr.base, scope)
                return record.inverse(i, j) if record.matrix == expr.base else record.inverse(j, i)
            factor = expr.base if expr.exp > 0 else sp.Inverse(expr.base)
            return self._expand_product([factor] * abs(int(expr.exp)), i, j, scope)
        if isinstance(expr, sp.Derivative):
            return self._get_derivative_entry(expr, i, j, scope)
        raise UnsupportedExpressionError(f"the prover has no rule for {type(expr).__name__}")

    def _expand_product(self, factors: list, i: sp.Expr, j: sp.Expr, scope: Scope) -> sp.Expr:
        """Return entry (i, j) of the matrix product of `factors`."""
        first, *rest = factors
        if not rest:
            return self.get_entry(first, i, j, scope)
        size = self.translate(get_shape(first)[1], scope)  # type: ignore[index]
        return sum_over_indices(
            size,
            lambda k: self.get_entry(first, i, k, scope) * self._expand_product(rest, k, j, scope),
        )

    def _translate_determinant(self, matrix: sp.MatrixExpr, scope: Scope) -> sp.Expr:
        if matrix in self.hypotheses.definitions:
            return self._translate_determinant(self.hypotheses.definitions[matrix].body, {})
        if isinstance(matrix, sp.MatrixBase):
            return self.translate(matrix.det(), scope)
        if isinstance(matrix, sp.Identity):
            return sp.S.One
        if isinstance(matrix, sp.MatPow) and matrix.exp.is_Integer:
            return self.translate(sp.Pow(sp.Determinant(matrix.base), matrix.exp), scope)
        if isinstance(matrix, sp.MatMul) and all(f.is_square for f in matrix.args if f.is_Matrix):
            factors = (sp.Determinant(f) if f.is_Matrix else f**matrix.rows for f in matrix.args)
            return sp.Mul(*(self.translate(factor, scope) for factor in factors))
        return self._register_inverse(matrix, scope).determinant

    def _register_inverse(self, matrix: sp.MatrixExpr, scope: Scope) -> InverseRecord:
        """Return the record of `matrix` or of its transpose, creating it if there is none."""
        if matrix.free_symbols & scope.keys():
            raise UnsupportedExpressionError(
                f"the inverse or determinant of {matrix} depends on a bound variable"
            )
        for record in self.inverses.values():
            if record.matrix in (matrix, matrix.T.doit()):
                return record
        inverse = get_value_class(sp.Symbol(f"inverse {len(self.inverses)}"), (0, 0), False)
        determinant = get_value_class(sp.Symbol(f"determinant {len(self.inverses)}"), (), False)
        size = self.translate(matrix.rows, {})
        record = InverseRecord(
            matrix, lambda r, c: self.get_entry(matrix, r, c, {}), size, inverse, determinant()
        )
        self.inverses |= {inverse: record, determinant: record}
        return record

    def _get_derivative_entry(self, expr: sp.Expr, i: sp.Expr, j: sp.Expr, scope: Scope) -> sp.Expr:
        row, column = create_dummy(integer=True), create_dummy(integer=True)
        operands = [expr.expr, *expr.variables]
        non_scalars = [f for f in operands if f.is_Matrix and f.shape != (1, 1)]
        if len(non_scalars) > 1:
            raise UnsupportedExpressionError(
                f"{expr} is a tensor: it differentiates a matrix by a matrix"
            )
        entries = [
            MatrixElement(f, *((row, column) if f in non_scalars else (0, 0))) if f.is_Matrix else f
            for f in operands
        ]
        return self.translate(sp.Derivative(*entries), scope | {row: i, column: j})
