"""An oracle for derivations that shares neither code nor method with the checker.

An instance gives every symbol and function exact rational values. Sums are expanded, implicit
equations are solved by substitution, and derivatives are SymPy's. Tables are sparse and state 1
is often absorbing; discounts are close to 1; and a symbol that is a bound takes its tightest value.
"""

import random
from functools import reduce

import sympy as sp
from sympy.core.function import AppliedUndef

from pg_lecture.proofs import notation

R = sp.Rational
NAMED_TYPES = (sp.Symbol, AppliedUndef, sp.Indexed, sp.MatrixSymbol)
RANGED_TYPES = (sp.Sum, sp.Product, notation.Binder)


class InfeasibleInstanceError(Exception):
    """The instance violates a hypothesis, or a line is undefined in it."""


def get_cell(term):
    if isinstance(term, sp.Indexed):
        return term.base, term.indices
    return (term.func, term.args) if isinstance(term, AppliedUndef) else (term, ())


def is_declared(name, assumption):
    if isinstance(name, sp.FunctionClass):
        return name.default_assumptions.get(assumption) or name._kwargs.get(assumption)
    return getattr(name, f"is_{assumption}", False)


def has_exact_values(derivation):
    """Return whether `derivation` has no integral or series, which cannot be expanded exactly."""
    terms = sp.Tuple(*derivation.lines, *derivation.given)
    continuous = (not e.limits[0][0].is_integer for e in terms.atoms(notation.Expectation))
    return not (terms.has(sp.Integral, sp.oo) or any(continuous))


class ExactModel:
    """The hypotheses of a derivation, classified as the guide's table specifies."""

    def __init__(self, derivation):
        self.equations, self.totals, self.bounds, self.conditions = {}, {}, {}, []
        for given in derivation.given:
            left = given.args[0]
            if isinstance(given, notation.ForAll):
                self.bounds.setdefault(get_cell(left.lhs)[0], []).append(left)
            elif isinstance(given, sp.Eq) and isinstance(left, NAMED_TYPES):
                self.equations[get_cell(left)[0]] = given
            elif isinstance(given, sp.Eq) and isinstance(left, sp.Sum):
                self.totals[get_cell(left.function)[0]] = given
            else:
                self.conditions.append(given)
        terms = sp.Tuple(*derivation.lines, *derivation.given)
        calls = map(get_cell, terms.atoms(AppliedUndef, sp.Indexed))
        self.real_arguments = {
            (f, n) for f, args in calls for n, x in enumerate(args) if not x.is_integer
        }
        self.has_derivative = terms.has(sp.Derivative)
        self.sizes = {
            size for f in terms.atoms(*RANGED_TYPES) for x in f.limits for size in x[2].free_symbols
        }
        self.may_be_large = len(self.sizes) == 1 and not terms.has(sp.MatrixSymbol)

    def sample_instances(self, count):
        candidates = (Instance(self, seed) for seed in range(20 * count))
        feasible = (instance for instance in candidates if instance.enforce_conditions())
        return [instance for _, instance in zip(range(count), feasible, strict=False)]


class Instance:
    def __init__(self, model, seed, fixed=None):
        self.model, self.seed, self.fixed = model, seed, dict(fixed or {})
        self.cells, self.lines, self.unknowns, self.children = {}, {}, {}, {}

    def enforce_conditions(self):
        """Set each bounding symbol to its tightest value. Return whether the conditions hold."""
        try:
            for given in self.model.conditions:
                self._tighten_bound(given)
            return all(self(given) == sp.true for given in self.model.conditions)
        except InfeasibleInstanceError:
            return False

    def _tighten_bound(self, given):
        if isinstance(given, sp.Eq):
            (root,), x = given.free_symbols, sp.Dummy(real=True)
            solutions = sp.solve(self._override_cell((root, ()), x)(given.lhs - given.rhs), x)
            self.fixed[root, ()] = solutions[0]
        elif "=" in given.rel_op and given.lhs.is_Symbol and not given.rhs.is_Atom:
            cell, value = (given.lhs, ()), self(given.rhs)
            if is_declared(given.lhs, "nonnegative") and value < 0:
                raise InfeasibleInstanceError
            select_tighter = max if ">" in given.rel_op else min
            self.fixed[cell] = select_tighter(self.fixed.get(cell, value), value)

    def violates_step(self, step):
        """Return whether `step` is false. Logarithms and roots are compared to 40 digits."""
        try:
            gap = self(step.left) - self(step.right)
        except InfeasibleInstanceError, IndexError, TypeError, sp.ShapeError:
            return False
        for entry in gap if gap.is_Matrix else [gap]:
            size = entry if entry.is_Rational else entry.evalf(40, chop=1e-30)
            if size.is_real and {"=": size != 0, "≤": size > 0, "≥": size < 0}[step.relation]:
                return True
        return False

    def __call__(self, line, scope=None):
        key = (line, *sorted((scope or {}).items(), key=lambda pair: pair[0].name))
        if self.unknowns:
            return self._evaluate_line(line, scope or {})
        if key not in self.lines:
            self.lines[key] = self._evaluate_line(line, scope or {})
        return self.lines[key]

    def _evaluate_line(self, line, scope):
        if line in scope:
            return scope[line]
        if isinstance(line, NAMED_TYPES):
            name, args = get_cell(line)
            return self._get_value(name, tuple(self(x, scope) for x in args))
        if isinstance(line, RANGED_TYPES):
            return self._evaluate_ranged(line, list(line.limits), scope)
        if isinstance(line, sp.Subs):
            args = (self(x, scope) for x in line.point)
            return self(line.expr, scope | dict(zip(line.variables, args, strict=True)))
        if isinstance(line, sp.Derivative):
            return self._evaluate_derivative(line.expr, list(line.variables), scope)
        if not line.args:
            return line
        operands = [self(operand, scope) for operand in line.args]
        if isinstance(line, notation.Indicator):
            return sp.Piecewise((1, operands[0]), (0, True))
        if isinstance(line, notation.Times | sp.MatMul):
            return reduce(lambda a, b: a * b, operands)
        if isinstance(line, notation.Plus | sp.MatAdd):
            return reduce(lambda a, b: a + b, operands)
        value = line.func(*operands)
        return sp.ImmutableMatrix(value.doit().as_explicit()) if value.is_Matrix else value

    def _evaluate_ranged(self, line, limits, scope):
        if not limits:
            weight = self(line.weight, scope) if isinstance(line, notation.Expectation) else 1
            return weight * self(line.function, scope)
        *inner, (k, low, high) = limits
        low, high = self(low, scope), self(high, scope)
        if high < low - (not isinstance(line, notation.Minimum | notation.Maximum)):
            raise InfeasibleInstanceError
        terms = (
            self._evaluate_ranged(line, inner, scope | {k: sp.S(n)}) for n in range(low, high + 1)
        )
        reducers = {sp.Product: sp.Mul, notation.Minimum: sp.Min, notation.Maximum: sp.Max}
        return reducers.get(type(line), sp.Add)(*terms)

    def _evaluate_derivative(self, body, variables, scope):
        if not variables:
            return self(body, scope)
        variable, depth = variables.pop(), len(self.fixed) + len(scope)
        x, args = sp.Symbol(f"_x{depth}.{len(variables)}", real=True), self(variable, scope)
        if variable in scope:
            expression = self._evaluate_derivative(body, variables, scope | {variable: x})
        else:
            name, indices = get_cell(variable)
            perturbed = self._override_cell((name, tuple(self(i, scope) for i in indices)), x)
            expression = perturbed._evaluate_derivative(body, variables, scope)
        for branch in expression.atoms(sp.Max, sp.Min, sp.Rel):
            if branch.has(x) and (branch.args[0] - branch.args[1]).subs(x, args) == 0:
                raise InfeasibleInstanceError  # on a kink
        return expression.diff(x).subs(x, args)

    def _override_cell(self, cell, value):
        if (cell, value) not in self.children:
            self.children[cell, value] = Instance(self.model, self.seed, self.fixed | {cell: value})
        return self.children[cell, value]

    def _get_value(self, name, args):
        cell = (name, args)
        for known in (self.fixed, self.cells, self.unknowns):
            if cell in known:
                return known[cell]
        if name in self.model.equations:
            return self._solve_cell(cell, self.model.equations[name])
        if name in self.model.totals:
            total, target = self.model.totals[name].args
            ((k, low, high),), names = total.limits, get_cell(total.function)[1]
            scope, index = dict(zip(names, args, strict=True)), names.index(k)
            outcomes = range(self(low, scope), self(high, scope) + 1)
            row = [
                self._sample_cell(name, (*args[:index], sp.S(n), *args[index + 1 :]))
                for n in outcomes
            ]
            states = [x for x, n in zip(args, names, strict=True) if n.is_integer and n != k]
            is_absorbing = self.seed % 2 and states[:1] == [1] and not is_declared(name, "positive")
            if is_absorbing or sum(row) == 0:  # all of the mass goes to the first outcome
                return target * int(args[index] == outcomes[0])
            self.cells[cell] = target * self._sample_cell(name, args) / sum(row)
        else:
            self.cells[cell] = self._sample_cell(name, args)
        return self.cells[cell]

    def _solve_cell(self, cell, equation):
        """Evaluate a definition. A recursive one is linear in `cell`, and is solved for it."""
        unknown = self.unknowns[cell] = sp.Dummy(real=True)
        try:
            value = self(equation.rhs, dict(zip(get_cell(equation.lhs)[1], cell[1], strict=True)))
        finally:
            del self.unknowns[cell]
        if value.has(unknown):
            value = sp.cancel(value.subs(unknown, 0) / (1 - sp.cancel(value.diff(unknown))))
        for other, known in self.cells.items():
            if known.has(unknown):
                self.cells[other] = known.xreplace({unknown: value})
        self.cells[cell] = value
        return value

    def _sample_cell(self, name, args):
        is_smooth = self.model.has_derivative or is_declared(name, "convex")
        real_args = [
            x for n, x in enumerate(args) if is_smooth and (name, n) in self.model.real_arguments
        ]
        fixed = [
            x
            for n, x in enumerate(args)
            if not (is_smooth and (name, n) in self.model.real_arguments)
        ]
        rng = random.Random(f"{self.seed} {name.name} {fixed}")

        def sample_rational():
            return R(rng.randint(1, 40), 11) * rng.choice([1, -1])

        if isinstance(name, sp.MatrixSymbol):
            return sp.ImmutableMatrix(*map(self, name.shape), lambda *_: sample_rational())
        if is_declared(name, "integer"):
            is_large = self.model.may_be_large and self.seed % 8 == 7
            sizes = [25] if is_large else [2, 2, 3, 1][: 2 + self.seed]
            value = sp.S(rng.choice(sizes if name in self.model.sizes else [1, 1, 2, 3]))
        elif real_args:
            value = sum((sample_rational() * x + sample_rational()) ** 2 for x in real_args) + abs(
                sample_rational()
            )
            value -= (
                0
                if is_declared(name, "nonnegative") or is_declared(name, "convex")
                else 5 * sum(real_args) ** 3
            )
        elif is_declared(name, "positive") and not args:
            value = rng.choice([R(1, 10), R(2, 5), R(9, 10), R(99, 100), R(999, 1000), R(3)])
        elif is_declared(name, "nonnegative") or name in self.model.totals:
            minimum = R(1, 1000) if is_declared(name, "positive") else sp.S.Zero
            value = (
                rng.choice([minimum, abs(sample_rational())])
                if self.seed
                else abs(sample_rational())
            )
        else:
            value = sample_rational()
        for bound in self.model.bounds.get(name, []):
            end = self(bound.rhs, dict(zip(get_cell(bound.lhs)[1], args, strict=True)))
            value = (min if "<" in bound.rel_op else max)(value, end)
        return value
