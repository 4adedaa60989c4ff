"""The checker's status for true, false and undecidable steps, and its timeout."""

import contextlib
import threading
import time
from dataclasses import replace

import pytest
import sympy as sp
from sympy import Derivative, Eq, Integral, Sum, exp, log, oo

from pg_lecture.evidence import Evidence
from pg_lecture.proofs import Derivation, ForAll, Status, check, facts, prime
from pg_lecture.proofs.numeric.search import CounterexampleSearch
from pg_lecture.proofs.symbolic.prover import ProofResult, Prover
from pg_lecture.proofs.timeout import StepTimeoutError, run_with_timeout

x, y, theta = sp.symbols("x y theta")
u, gamma, sigma = sp.symbols("u gamma sigma", positive=True)
i, j, k, m, n = sp.symbols("i j k m n", integer=True, positive=True)
t = sp.Symbol("t", integer=True)
f, g, p = sp.Function("f"), sp.Function("g"), sp.Function("p", positive=True)
A, B, W = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n), sp.MatrixSymbol("W", m, n)
state = sp.MatrixSymbol("s", n, 1)
error = sp.MatrixSymbol("a", m, 1) - W * state
log_density = -sp.Trace(error.T * error) / (2 * sigma**2) - log(2 * sp.pi * sigma**2)
G, H = ((sp.Identity(n) - gamma * matrix).inv() for matrix in (A, B))
sigmoid, ks = 1 / (1 + exp(-x)), (k, 1, n)
NORMALISED = Eq(Sum(p(k), ks), 1)

TRUE_STEPS = {
    "trigonometry": (sp.sin(x) ** 2 + sp.cos(x) ** 2, "=", 1),
    "a root of a square": (sp.sqrt(x**2), "=", abs(x)),
    "the sigmoid's score": (Derivative(log(sigmoid), x), "=", 1 - sigmoid),
    "the chain rule": (Derivative(f(x * y), x), "=", y * prime(f, x * y)),
    "floats": (0.1 * x + 0.2 * x + x * (1 / 3), "=", 19 * x / 30),
    "a root of a float": ((2 * u) ** (-1 / 2), "=", 1 / sp.sqrt(2 * u)),
    "a sign that is given": (Integral(exp(-x * y), (x, 0, oo)), "=", 1 / y, y > 0),
    "a slow series": (Sum(0.99**t, (t, 0, oo)), "=", 100),
    "a ratio of either sign": (Sum(x**t, (t, 0, oo)), "=", 1 / (1 - x), abs(x) < 1),
    "a ratio that is not 1": (Sum(x**t, (t, 0, n - 1)), "=", (1 - x**n) / (1 - x), sp.Ne(x, 1)),
    "a return's first term": (
        Sum(f(t) / 2**t, (t, 0, oo)),
        "=",
        f(0) + Sum(f(t + 1) / 2**t, (t, 0, oo)) / 2,
    ),
    "a plain integral's derivative": (Derivative(Integral(x * y**2, (x, 0, 1)), y), "=", y),
    "a matrix gradient": (Derivative(log_density, W), "=", error * state.T / sigma**2),
    "a trace": (sp.Trace(A * B), "=", sp.Trace(B * A)),
    "resolvents": (G - H, "=", gamma * G * (A - B) * H),
    "a resolvent's derivative": (Derivative(G, gamma), "=", G * A * G),
    "an inverse product": (sp.Inverse(A * B), "=", B.inv() * A.inv()),
    "a geometric series": (Sum(gamma**t, (t, 0, oo)), "=", 1 / (1 - gamma), gamma < 0.9),
    "a telescope": (Sum(f(k + 1) - f(k), ks), "=", f(n + 1) - f(1)),
    "a split range": (Sum(f(k), ks), "=", Sum(f(k), (k, 1, m)) + Sum(f(k), (k, m + 1, n))),
    "a triangle": (Sum(f(j, k), (k, j, n), (j, 1, n)), "=", Sum(f(j, k), (j, 1, k), ks)),
    "a delta": (Sum(sp.KroneckerDelta(i, k) * f(k), ks), "=", f(i), i <= n),
    "centring": (Sum(p(k) * (f(k) - Sum(p(j) * f(j), (j, 1, n))), ks), "=", 0, NORMALISED),
    "a moving limit": (Derivative(Integral(f(x), (x, 0, u)), u), "=", f(u)),
    "a constraint": (x**4 - y**4, "=", x**2 - y**2, Eq(x**2 + y**2, 1)),
    "a square": (x * y, "≤", (x**2 + y**2) / 2),
    "the triangle inequality": (abs(x + y), "≤", abs(x) + abs(y)),
    "a discount": (gamma**2, "≤", gamma, gamma < 1),
    "a bounded mean": (Sum(p(k) * f(k), ks), "≤", u, NORMALISED, ForAll(f(k) <= u)),
}
FALSE_STEPS = {
    "a lost sign": (sp.sqrt(x**2), "=", x),
    "the logarithm of a square": (log(x**2), "=", 2 * log(x)),
    "the logarithm of a product": (log(x * y), "=", log(x) + log(y)),
    "a far branch": (sp.Max(x, 1000), "=", 1000),
    "a periodic branch": (sp.asin(sp.sin(x)), "=", x),
    "a tie": (sp.Heaviside(x, 0), "=", sp.Heaviside(x, 1)),
    "a small error": (x / 3, "=", 0.333333333 * x),
    "a silent matrix derivative": (Derivative(log_density, W), "=", sp.ZeroMatrix(m, n)),
    "commuting matrices": (A * B, "=", B * A),
    "different shapes": (W * state, "=", state),
    "a wrong delta": (Sum(sp.KroneckerDelta(i, k) * f(k), ks), "=", f(i + 1)),
    "a wrong bound": (Sum(f(k), ks), "≤", u, f(k) <= u),
    "a sum of products": (Sum(f(k) * g(k), ks), "=", Sum(f(k), ks) * Sum(g(k), ks)),
    "an unnormalised mean": (Sum(p(k) * x, ks), "=", x),
    "a division by zero": (y, "=", 0, Eq(x * y, 0)),
    "true at small sizes": (sp.Min(n, 8), "=", n),
    "a small number's square": (x, "≤", x**2),
    "a backward range": (0, "≤", Sum(p(k), (k, m, n))),
}


def build_derivation(left, relation, right, *given, assumed=None):
    derivation = Derivation("A test", left, given=given)
    add_step = {"=": derivation.equals, "≤": derivation.at_most}[relation]
    return add_step(right, "a reason", assumed=assumed)


def check_step(*statement, seconds=10, **options):
    return check(build_derivation(*statement, **options), seconds=seconds).steps[0]


@pytest.mark.parametrize("name", TRUE_STEPS)
def test_check_true_step_is_proved(name):
    assert check_step(*TRUE_STEPS[name]).status == Status.PROVED


@pytest.mark.parametrize("name", FALSE_STEPS)
def test_check_false_step_is_refuted(name):
    outcome = check_step(*FALSE_STEPS[name])
    assert outcome.status == Status.REFUTED
    assert outcome.counterexample.left != outcome.counterexample.right


@pytest.mark.parametrize("name", sorted(FALSE_STEPS.keys() - {"different shapes"}))
def test_prover_false_step_is_not_proved(name):
    derivation = build_derivation(*FALSE_STEPS[name])
    assert not Prover(derivation.hypotheses).prove_step(derivation.steps[0]).proved


def test_counterexample_values_reproduce_both_sides():
    counterexample = check_step((x + y) ** 2, "=", x**2 + y**2).counterexample
    a, b = (float(counterexample.values[symbol, ()]) for symbol in (x, y))
    assert float(counterexample.left) == pytest.approx((a + b) ** 2)
    assert float(counterexample.right) == pytest.approx(a**2 + b**2)


def test_check_with_unsound_prover_still_refutes(monkeypatch):
    monkeypatch.setattr(Prover, Prover.prove_step.__name__, lambda *_: ProofResult(True))
    assert check_step(1 - x**2 / 2, "≤", sp.cos(x)).status == Status.PROVED  # the patch applies
    assert check_step(sp.sqrt(x**2), "=", x).status == Status.REFUTED


def test_search_without_sympy_algebra_evaluates_steps(monkeypatch):
    names = ("a matrix gradient", "the chain rule", "centring", "a moving limit")
    derivations = [build_derivation(*TRUE_STEPS[name]) for name in names]
    for method in ("diff", "simplify", "doit", "subs", "evalf", "expand"):
        monkeypatch.setattr(
            sp.Expr, method, lambda *_, **__: pytest.fail("SymPy's algebra was called")
        )
    for derivation in derivations:
        assert (
            CounterexampleSearch(derivation).evaluate_step(derivation.steps[0], 2).point_count == 2
        )


@pytest.mark.parametrize("differentiate", [sp.diff, Derivative])
def test_check_derivative_of_plain_symbol_is_undecided(differentiate):
    outcome = check_step(differentiate(log(u), theta), "=", differentiate(u, theta) / u)
    assert outcome.status == Status.UNDECIDED


def test_check_error_times_derivative_of_plain_symbol_is_undecided():
    outcome = check_step(Derivative(u * theta, theta), "=", u - theta * Derivative(u, theta))
    assert outcome.status == Status.UNDECIDED


@pytest.mark.parametrize("line", [Sum(abs(k), (k, -2, n)), Integral(abs(u), (u, -1, 1))])
def test_derivation_range_against_declared_sign_raises(line):
    with pytest.raises(ValueError, match="declared positive, but its range reaches -"):
        Derivation("A test", line)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (x, x * (1 + 1e-15)),
        (x, x + exp(-1000.0)),
        (x / (1 - 0.99999), 100_000 * x),
        (Sum(sp.Piecewise((1, Eq(t**2, 50 * t)), (0, True)), (t, 0, oo)), 2),
        (exp(exp(exp(exp(u + 3)))), u),
    ],
)
def test_check_beyond_numerical_precision_is_undecided(left, right):
    assert check_step(left, "=", right).status == Status.UNDECIDED


def test_check_derivative_of_constrained_symbol_uses_the_equation():
    for slope in (0, 2):  # the partial and the total derivative
        outcome = check_step(Derivative(y, x), "=", slope, Eq(y, x + y / 2))
        assert outcome.status == Status.UNDECIDED
        assert "makes y depend on x" in outcome.note
    assert check_step(Derivative(y, x), "=", 2 * x, Eq(y, x**2)).status == Status.PROVED


@pytest.mark.parametrize("assumed", [None, "a fact"])
def test_check_contradictory_hypotheses_is_undecided(assumed):
    assert check_step(x, "=", x + 1, x > 1, x < 0, assumed=assumed).status == Status.UNDECIDED


def test_report_with_undecided_step_is_not_proved():
    report = check(build_derivation(1 - x**2 / 2, "≤", sp.cos(x)))
    assert report.steps[0].status == Status.UNDECIDED
    assert not report.proved


def test_report_with_true_wrong_variant_is_not_proved():
    report = check(
        build_derivation(x + x, "=", 2 * x).wrong(sp.Mul(x, 2, evaluate=False), "not an error")
    )
    assert not report.proved
    assert "“not an error”" in str(report)


def test_report_with_literal_sum_length_has_exact_evidence():
    report = check(build_derivation(Sum(f(k), (k, 1, 3)), "=", f(1) + f(2) + f(3)))
    assert (report.proved, report.evidence, report.sizes) == (True, Evidence.EXACT, "3 terms")


def test_run_with_timeout_after_suppressed_error_raises_again():
    def run_busy_loop():
        for _ in range(10**9):
            pass

    def suppress_first_timeout():
        with contextlib.suppress(StepTimeoutError):
            run_busy_loop()
        run_busy_loop()

    with pytest.raises(StepTimeoutError):
        run_with_timeout(0.05, suppress_first_timeout)


def test_check_timeout_in_worker_thread_is_undecided():
    power = sum(sp.symbols("a:h")) ** 30
    outcomes = []
    statement = (power * (x + 1), "=", power * x + power)
    thread = threading.Thread(target=lambda: outcomes.append(check_step(*statement, seconds=0.2)))
    thread.start()
    thread.join(60)
    assert outcomes[0].status == Status.UNDECIDED
    assert "more than 0.2 s" in outcomes[0].note


def test_run_with_timeout_raises_only_past_the_limit():
    assert run_with_timeout(5, lambda: 42) == 42
    with pytest.raises(StepTimeoutError):
        run_with_timeout(0.05, lambda: [0 for _ in iter(int, 1) if False])


def test_check_counterexample_with_caveat_is_undecided():
    derivation = build_derivation(x, "=", y).equals(2 * y - y, "a reason")
    derivation.steps[0] = replace(derivation.steps[0], caveat="x may be defined elsewhere")
    report = check(derivation)
    assert report.verdict == "undecided"
    assert "x may be defined elsewhere.\n  The left side is" in str(report)


def test_check_with_candidate_citations_names_the_one_that_applies():
    derivation = build_derivation(
        Sum(f(k) * g(k), ks) ** 2, "≤", Sum(f(k) ** 2, ks) * Sum(g(k) ** 2, ks)
    )
    candidates = ((facts.geometric_series,), (facts.cauchy_schwarz,))
    derivation.steps[0] = replace(derivation.steps[0], candidates=candidates)
    report = check(derivation)
    assert (report.proved, report.facts) == (True, ["the Cauchy–Schwarz inequality"])
    assert "(by the Cauchy–Schwarz inequality)" in str(report)


@pytest.mark.skipif(not hasattr(time, "pthread_getcpuclockid"), reason="no clock for a thread")
def test_run_with_timeout_ignores_other_threads():
    def use_cpu_time():
        while time.thread_time() < 0.3:
            pass

    def wait_for_worker():
        worker = threading.Thread(target=use_cpu_time)
        worker.start()
        worker.join()
        return "finished"

    assert run_with_timeout(0.1, wait_for_worker) == "finished"


def test_check_after_timeout_checks_lemma_again(monkeypatch):
    def raise_timeout(*_):
        raise StepTimeoutError

    lemma = build_derivation(2 * x * y, "≤", x**2 + y**2)
    derivation = Derivation("A citation", 2 * x * y).at_most(x**2 + y**2, "a reason", by=lemma)
    with monkeypatch.context() as patch:
        patch.setattr(Prover, "prove_step", raise_timeout)
        report = check(derivation)
    assert (report.verdict, report.timed_out) == ("undecided", True)
    assert check(derivation).proved
    assert check(derivation).steps is check(derivation).steps


@pytest.mark.parametrize(
    ("line", "assumption"),
    [
        (sp.Function("h", increasing=True)(x), "increasing=True"),
        (sp.Symbol("z", complex=True), "complex=True"),
        (sp.Symbol("z", convex=True), "convex=True"),
        (sp.Symbol("z", positive=False), "positive=False"),
        (sp.IndexedBase("z", irrational=True)[k], "irrational=True"),
    ],
)
def test_derivation_unsupported_assumption_raises(line, assumption):
    with pytest.raises(ValueError, match=f"unsupported assumption {assumption};"):
        Derivation("A test", line)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ((1 / n, "≤", 1), ["n positive integer"]),
        ((t, "≤", t**2), ["t integer"]),
        ((0, "≤", x, Eq(u, x)), ["u = x", "u > 0"]),
        ((0.3333333333333333, "=", sp.Rational(1, 3)), ["0.333333333333333 is read as 1/3"]),
        ((0.1 + 0.25 * x, "=", x / 4 + sp.Rational(1, 10)), []),
    ],
)
def test_derivation_text_lists_declarations_and_inexact_floats(statement, expected):
    lines = str(build_derivation(*statement)).splitlines()
    assert [line.removeprefix("  given  ") for line in lines if "given" in line] == expected


@pytest.mark.parametrize(
    ("statement", "expected_note"),
    [
        ((Sum(sp.KroneckerDelta(i, k) * f(k), ks), "=", f(i)), "outside the range of its sum"),
        ((p(i + 1), "≤", 1, NORMALISED), "with i + 1 ≤ n;"),
        ((Sum(f(k), ks), "≤", n * u, f(k) <= u), "with ForAll(f(k) ≤ u);"),
        ((f(1), "≤", f(2), f(k) <= f(k + 1)), "is read at one k only"),
    ],
)
def test_check_with_omitted_hypothesis_is_undecided_and_names_it(statement, expected_note):
    derivation = build_derivation(*statement)
    report = check(derivation.equals(derivation.lines[-1], "a second step"))
    assert report.verdict == "undecided"
    assert expected_note in report.steps[0].note
    assert report.steps[0].counterexample
    assert not Prover(derivation.hypotheses).prove_step(derivation.steps[0]).proved


def test_check_false_step_with_free_index_reports_index_in_range():
    values = check_step(p(i + 2), "=", Sum(p(k), ks)).counterexample.values
    assert values[i, ()] + 2 <= values[n, ()]


def test_check_uncited_inequality_finds_the_standard_fact():
    concave = sp.Function("h", concave=True)
    report = check(build_derivation((concave(x) + concave(y)) / 2, "≤", concave((x + y) / 2)))
    assert report.proved
    assert "chords" in report.facts[0]


def test_check_zero_equals_zero_is_undecided_only_from_a_zero_start():
    y, z = sp.symbols("y z")
    derivation = Derivation("Reached", y - z, given=[sp.Eq(y, z)]).equals(z - z, "y = z")
    assert check(derivation.equals(0, "the terms cancel")).proved
    report = check(Derivation("Evaluated", sp.diff(y, z)).equals(0, "a constant"))
    assert not report.proved
    assert "write Derivative in place of diff" in str(report)
