"""Check each step by two independent methods: evaluation at random points, and a symbolic proof."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy.core.function import AppliedUndef

from pg_lecture.proofs import notation, omissions
from pg_lecture.proofs.citing.conditions import format_condition
from pg_lecture.proofs.citing.proof import AWAY_FROM_KINKS, CitationProver, UnprovedStepError
from pg_lecture.proofs.citing.statement import Statement
from pg_lecture.proofs.derivation import Derivation, Step
from pg_lecture.proofs.display.text import format_prose
from pg_lecture.proofs.fact_search import list_candidates
from pg_lecture.proofs.notation import UnsupportedExpressionError, collect_heads
from pg_lecture.proofs.numeric.methods import NO_FEASIBLE_POINT
from pg_lecture.proofs.numeric.search import CounterexampleSearch
from pg_lecture.proofs.report import KINKS_NOTE, Outcome, Report, Status
from pg_lecture.proofs.timeout import StepTimeoutError, run_with_timeout

DEFAULT_TIMEOUT_SECONDS = 10.0
# Searches end after a number of points, not a duration, so that results are reproducible.
SMOOTH_POINT_COUNT = 6  # for a smooth equality
BRANCHING_POINT_COUNT = 12  # for an inequality, or a step with cases
MAX_POINTS = 300  # for an assumed or unproved step, and for a wrong variant
MAX_POINTS_WITH_EQUATIONS = 60  # the same, if each point solves implicit equations
MAX_POINTS_WITH_INTEGRALS = 24  # the same, if each point evaluates a series or an integral


def check(derivation: Derivation, *, seconds: float = DEFAULT_TIMEOUT_SECONDS) -> Report:
    """Check a derivation's steps, its wrong variants, and the derivations that it cites.

    Args:
        derivation: The derivation to check.
        seconds: The CPU-time limit for each step, after which the step is undecided.

    Returns:
        A `Report`, which prints as the derivation with each step's status.

    Raises:
        ValueError: when `derivation` is not a `Derivation` with steps, or `seconds` is not
            positive.

    Examples:
        >>> from sympy.abc import x
        >>> check(Derivation("A square", (x + 1) ** 2).equals(x**2 + 1, "expand")).verdict
        'refuted'
    """
    if not isinstance(derivation, Derivation):
        raise ValueError(f"check takes a Derivation, not {type(derivation).__name__}")
    checker = Checker(derivation, seconds)
    report = checker.check_statement(derivation.statement)
    variants = tuple(
        Outcome(variant, Status.UNDECIDED) if report.contradiction else checker.refute_step(variant)
        for variant in derivation.variants
    )
    return replace(report, derivation=derivation, variants=variants, timed_out=checker.timed_out)


class Checker:
    """Checks the steps of one derivation, which share random points and the prover's caches."""

    def __init__(self, derivation: Derivation, seconds: float = DEFAULT_TIMEOUT_SECONDS) -> None:
        if not (isinstance(seconds, int | float) and seconds > 0):
            raise ValueError(f"seconds must be positive, not {seconds!r}")
        self.derivation, self.hypotheses, self.seconds = derivation, derivation.hypotheses, seconds
        self.timed_out = False
        self.reports: dict[Statement, Report] = {}  # shared with the checkers of its lemmas
        self._reset_caches()

    def check_statement(self, statement: Statement) -> Report:
        """Return the report on `statement.source`. It outlives this check unless it timed out."""
        cached_reports = statement.source.cached_reports
        if (report := self.reports.get(statement) or cached_reports.get(self.seconds)) is None:
            checker = Checker(statement.source, self.seconds)
            checker.reports = self.reports
            report = self.reports[statement] = checker._build_report()
            if not report.timed_out:
                cached_reports[self.seconds] = report
        self.timed_out |= report.timed_out
        return report

    def _build_report(self) -> Report:
        derivation, whole = self.derivation, None
        sizes = derivation.sizes or _describe_fixed_sizes(derivation)
        if contradiction := self.find_contradiction():
            outcomes = tuple(Outcome(step, Status.UNDECIDED) for step in derivation.steps)
        else:
            outcomes = tuple(map(self.check_step, derivation.steps))
            whole = self.refute_conclusion(outcomes)
        cited = dict.fromkeys([*outcome.step.cited_statements for outcome in outcomes])
        lemmas = tuple(self.check_statement(lemma) for lemma in cited if lemma.source)
        return Report(derivation, outcomes, (), sizes, lemmas, whole, contradiction, self.timed_out)

    def _reset_caches(self) -> None:
        self.search = CounterexampleSearch(self.derivation)
        self._citation_prover = CitationProver(self.hypotheses, self.derivation.names)
        self.prover = self._citation_prover.prover

    def find_contradiction(self) -> tuple[sp.Basic, ...]:
        """Return contradictory hypotheses. Any that it misses leave no feasible random point."""
        try:
            return run_with_timeout(self.seconds, self.prover.find_contradiction)
        except (StepTimeoutError, Exception) as error:  # the steps report what SymPy cannot handle
            self.timed_out |= isinstance(error, StepTimeoutError)
            self._reset_caches()
            return ()

    def check_step(self, step: Step) -> Outcome:
        # Cited derivations are checked first, outside this step's timeout.
        cited = (*replace(step, by=by).cited_statements for by in (step.by, *step.candidates))
        lemmas = {s: self.check_statement(s) for s in cited if s.source}
        outcome = self._run_with_limits(step, partial(self._decide_step, step, lemmas))
        if outcome.status in (Status.PROVED, Status.REFUTED) or not outcome.points:
            return self._review_refutation(outcome)
        refutation = self.refute_step(step)  # there is no proof, so test many more points
        if refutation.status == Status.REFUTED:
            return self._review_refutation(refutation)
        point_count = max(outcome.points, refutation.points)
        note = outcome.note and f"{outcome.note}; the step holds at {point_count} random points"
        terms = sp.Tuple(step.left, step.right, *self.derivation.given)
        if note and notation.has_rounding_error(terms):
            note += "; a float is rounded, so write Rational(99, 100) for 0.99"
        return replace(outcome, points=point_count, note=note)

    def _review_refutation(self, outcome: Outcome) -> Outcome:
        """Return `outcome`, or an undecided one if its counterexample may be unintended."""
        step, sides = outcome.step, sp.Tuple(outcome.step.left, outcome.step.right)
        if outcome.counterexample is None:
            return outcome
        if step.caveat:
            return replace(outcome, status=Status.UNDECIDED, note=step.caveat)
        ranges = omissions.find_index_bounds(sides, self.hypotheses)
        pointwise = omissions.find_pointwise_conditions(sides, self.hypotheses)
        bounds = list(filter(None, map(omissions.quantify_bound, pointwise)))
        if bounds or not omissions.satisfies_ranges(outcome.counterexample, ranges):
            search = CounterexampleSearch(self.derivation, [*ranges, *bounds])
            if (retry := self.refute_step(step, search=search)).counterexample:
                outcome = retry
            elif retry.note != NO_FEASIBLE_POINT:
                note = omissions.describe_omissions(ranges, bounds)
                return replace(outcome, status=Status.UNDECIDED, note=note)
        for condition, indices in pointwise.items():
            if notation.ForAll(condition) not in bounds:
                outcome = replace(outcome, note=omissions.describe_pointwise(condition, indices))
                # An index that only hypotheses have was surely meant to take every value.
                if not indices & collect_heads(*self.derivation.lines):
                    return replace(outcome, status=Status.UNDECIDED)
        return outcome

    def refute_conclusion(self, outcomes: tuple[Outcome, ...]) -> Outcome | None:
        """Return a refutation of the first line against the last, as a step may be untested."""
        statuses, lines = {outcome.status for outcome in outcomes}, self.derivation.lines
        if len(outcomes) == 1 or any(o.counterexample or o.step.caveat for o in outcomes):
            return None
        step = Step(lines[0], self.derivation.relation, lines[-1], "first line against last")
        point_count = min(o.points for o in outcomes) if statuses == {Status.PROVED} else None
        outcome = self._review_refutation(self.refute_step(step, point_count))
        return outcome if outcome.status == Status.REFUTED else None

    def refute_step(
        self, step: Step, point_count: int | None = None, search: CounterexampleSearch | None = None
    ) -> Outcome:
        """Search for a counterexample to `step`, and return a refuted or undecided outcome."""

        def search_points() -> Outcome:
            limit = point_count or self._get_max_points(step)
            result = (search or self.search).evaluate_step(step, limit)
            if result.counterexample:
                return Outcome(step, Status.REFUTED, result.point_count, result.counterexample)
            count = result.point_count
            note = f"it holds at {count} random points" if count else result.skip_reason
            return Outcome(step, Status.UNDECIDED, count, note=note)

        return self._run_with_limits(step, search_points)

    def _run_with_limits(self, step: Step, function: Callable[[], Outcome]) -> Outcome:
        """Return `function()`, or an undecided outcome at the timeout or the recursion limit."""
        try:
            return run_with_timeout(self.seconds, function)
        except StepTimeoutError:
            self.timed_out = True
            self._reset_caches()  # the interruption may have left them inconsistent
            return Outcome(step, Status.UNDECIDED, note=f"it took more than {self.seconds:g} s")
        except RecursionError:
            return Outcome(step, Status.UNDECIDED, note="it is nested too deeply")

    def _decide_step(self, step: Step, lemmas: dict[Statement, Report]) -> Outcome:
        if note := self._explain_vacuous_step(step):
            return Outcome(step, Status.UNDECIDED, note=note)
        is_smooth = not self._collect_terms(step).has(*notation.BRANCHING_TYPES)
        count = SMOOTH_POINT_COUNT if step.relation == "=" and is_smooth else BRANCHING_POINT_COUNT
        result = self.search.evaluate_step(step, count)
        if result.counterexample:
            return Outcome(step, Status.REFUTED, result.point_count, result.counterexample)
        if not result.point_count:
            note = self._explain_untested_step(step, result.skip_reason)
            if step.assumed and result.skip_reason != NO_FEASIBLE_POINT:
                return Outcome(step, Status.ASSUMED, note=f"not tested: {note}")
            return Outcome(step, Status.UNDECIDED, note=note)
        if step.assumed:
            return Outcome(step, Status.ASSUMED, result.point_count)
        notes = []
        for attempt in self._iter_attempts(step):
            try:
                return replace(self._prove_step(attempt, lemmas), points=result.point_count)
            except (UnprovedStepError, UnsupportedExpressionError) as error:
                notes.append(format_prose(str(error)))
            except RecursionError:
                raise
            except Exception as error:  # SymPy raises many exception types on unusual input
                notes.append(f"no proof was found ({type(error).__name__})")
        return Outcome(step, Status.UNDECIDED, result.point_count, note=notes[0])

    def _iter_attempts(self, step: Step) -> Iterator[Step]:
        """Yield `step`, then with each candidate citation. An inequality has default ones."""
        yield step
        candidates = step.candidates
        if step.relation != "=" and not (step.by or candidates):
            with suppress(Exception):  # SymPy raises many exception types on unusual input
                candidates = list_candidates(step, self.hypotheses)
        yield from (replace(step, by=by) for by in candidates)

    def _prove_step(self, step: Step, lemmas: dict[Statement, Report]) -> Outcome:
        """Prove `step` by algebra or from its citations, or raise an error that gives the cause."""
        proof = self.prover.check_side_conditions(step) if step.by else self.prover.prove_step(step)
        if proof.missing:
            raise UnprovedStepError(_describe_missing_conditions(proof.missing))
        if not proof.proved:
            raise UnprovedStepError(proof.advice or "no proof was found")
        provisos = list(proof.provisos)
        lemmas = {s: lemmas[s] for s in step.cited_statements if s.source}
        for statement, report in lemmas.items():
            if not report.proved:
                raise UnprovedStepError(f"it cites {statement.name}, which is not proved")
            if any(outcome.note == KINKS_NOTE for outcome in report.steps):
                raise UnprovedStepError(f"it cites {statement.name}, which holds only {KINKS_NOTE}")
        if step.by:
            self._citation_prover.lemma_provisos.update({s: r.provisos for s, r in lemmas.items()})
            provisos += self._citation_prover.prove_goal(step, step.by)
        note = KINKS_NOTE if proof.away_from_kinks or AWAY_FROM_KINKS in provisos else ""
        remaining = tuple(proviso for proviso in provisos if proviso != AWAY_FROM_KINKS)
        return Outcome(step, Status.PROVED, note=note, provisos=remaining)

    def _explain_untested_step(self, step: Step, skip_reason: str) -> str:
        if sp.Tuple(step.left, step.right).has(sp.Limit, sp.Order):
            return f"{skip_reason}; bound the remainder, citing facts.taylor, in place of a limit"
        if missing := self.prover.check_side_conditions(step).missing:
            return f"{skip_reason}; {format_prose(_describe_missing_conditions(missing))}"
        return skip_reason

    def _get_max_points(self, step: Step) -> int:
        if notation.has_integral_or_series(self._collect_terms(step)):
            return MAX_POINTS_WITH_INTEGRALS
        return MAX_POINTS_WITH_EQUATIONS if self.search.has_equations else MAX_POINTS

    def _collect_terms(self, step: Step) -> sp.Tuple:
        """Return the sides of `step`, and the bodies of the definitions that they depend on."""
        heads = self.hypotheses.collect_dependencies(collect_heads(step.left, step.right))
        bodies = (rule.body for head, rule in self.hypotheses.definitions.items() if head in heads)
        return sp.Tuple(step.left, step.right, *bodies)

    def _explain_vacuous_step(self, step: Step) -> str:
        """Return a note if `step` is 0 = 0 only because a Symbol should be a Function, or ""."""
        sides = (self.derivation.start, step.left, step.right)
        if all(side == 0 or isinstance(side, sp.ZeroMatrix) for side in sides):
            return "SymPy reduced both sides to 0 beforehand; write Derivative in place of diff"
        lines = self.derivation.lines
        suspects = sp.Tuple(step.left, step.right).atoms(sp.Derivative)
        if not all(map(self._is_trivially_zero, sp.Tuple(*lines).atoms(sp.Derivative))):
            # If the last line keeps the derivative of a plain Symbol, it was not meant to be 0.
            retained = filter(self._is_trivially_zero, suspects & lines[-1].atoms(sp.Derivative))
            suspects = {d for d in retained if not d.expr.has(AppliedUndef, sp.Indexed)}
        if not suspects:
            return ""
        term = min(suspects, key=str)
        return f"{term.expr} does not depend on {term.variables[0]}; use a Function, not a Symbol"

    def _is_trivially_zero(self, derivative: sp.Derivative) -> bool:
        heads = self.hypotheses.collect_dependencies(collect_heads(derivative.expr))
        return any(heads.isdisjoint(collect_heads(variable)) for variable in derivative.variables)


def _describe_missing_conditions(conditions: tuple[sp.Basic, ...]) -> str:
    conjunction = " and ".join(map(format_condition, conditions))
    return f"it needs that {conjunction}, which `given` does not imply"


def _describe_fixed_sizes(derivation: Derivation) -> str | None:
    """Describe the sizes that are literal numbers, or that a hypothesis fixes or caps."""
    terms = sp.Tuple(*derivation.lines, *derivation.given)
    lengths = {
        upper - lower + 1
        for operation in terms.atoms(*notation.RANGED_TYPES)
        for variable, lower, upper in (limit for limit in operation.limits if len(limit) == 3)
        if not notation.is_integral(operation, variable)
    }
    shapes = {matrix.shape for matrix in terms.atoms(sp.MatrixSymbol, sp.ImmutableMatrix)}
    descriptions = [f"{length} terms" for length in lengths if length.is_Integer]
    descriptions += [
        f"{rows}×{columns} matrices"
        for rows, columns in shapes
        if any(sp.S(size).is_Integer and size > 1 for size in (rows, columns))
    ]
    constraints = derivation.hypotheses.find_size_constraints(*derivation.lines)
    descriptions += [format_prose(format_condition(constraint)) for constraint in constraints]
    return ", ".join(sorted(descriptions)) or None
