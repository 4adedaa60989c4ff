"""A citation of a fact or a derivation proves exactly the steps that it implies."""

import pytest
import sympy as sp
from sympy import Derivative, Eq, Function, Integral, Sum, exp, log, oo, sqrt

from pg_lecture import proofs
from pg_lecture.cli import main
from pg_lecture.proofs import Derivation, ForAll, Indicator, Maximum, Minimum, Plus, Times, facts
from pg_lecture.proofs.citing.proof import CitationProver, UnprovedStepError

x, y, z, c, theta, mu = sp.symbols("x y z c theta mu")
w, sigma = sp.symbols("w sigma", positive=True)
k, j, m, n = sp.symbols("k j m n", integer=True, positive=True)
t = sp.Symbol("t")  # an index that is not declared an integer
f, g, p = Function("f"), Function("g"), Function("p", positive=True)
h = Function("h", convex=True)
k_range, j_range = (k, 1, n), (j, 1, m)
E, NORMALISED = proofs.expectation(p(k), k_range), Eq(Sum(p(k), k_range), 1)
ABS_OF_SUM, SUM_OF_ABS = abs(Sum(f(k), k_range)), Sum(abs(f(k)), k_range)


def build_derivation(left, relation, right, by=(), *given, **options):
    derivation = Derivation("A test", left, given=given)
    add_step = {"=": derivation.equals, "≤": derivation.at_most, "≥": derivation.at_least}[relation]
    return add_step(right, "a reason", by=by, **options)


def is_justified(*statement):
    """Return whether the citation proves the step, with no numerical search for a refutation."""
    derivation = build_derivation(*statement)
    (step,) = derivation.steps
    prover = CitationProver(derivation.hypotheses, derivation.names)
    try:
        prover.prove_goal(step, step.by)
    except UnprovedStepError:
        return False
    return True


below_one = build_derivation(w**2, "≤", w, (), w < 1)
product_derivative = build_derivation(Derivative(c * theta, theta), "=", c)
constant = build_derivation(Sum(c, k_range), "=", n * c)
product = build_derivation(sp.sign(y) ** 2, "=", 1, (), Eq(x * y, 1))
mean_of_one = build_derivation(E(1), "=", 1, (), NORMALISED)
bounded = build_derivation(Sum(f(k), k_range), "≤", n, (), ForAll(f(k) <= 1))
fundamental = build_derivation(Integral(Derivative(f(x), x), (x, -1, 1)), "=", f(1) - f(-1))

TRUE_STEPS = {
    "triangle": (ABS_OF_SUM, "≤", SUM_OF_ABS, facts.triangle),
    "right to left": (SUM_OF_ABS, "≥", ABS_OF_SUM, facts.triangle),
    "under a minus sign": (c - w * ABS_OF_SUM, "≥", c - w * SUM_OF_ABS, facts.triangle),
    "under a square": (ABS_OF_SUM**2, "≤", SUM_OF_ABS**2, facts.triangle),
    "under a sum": (
        *(
            Sum(p(j) * abs(Sum(g(j, k), k_range)), j_range),
            "≤",
            Sum(p(j) * abs(g(j, k)), k_range, j_range),
        ),
        facts.triangle,
    ),
    "hölder": (
        *(abs(Sum(Times(f(k), g(k)), k_range)), "≤", 2 * SUM_OF_ABS, facts.holder.where(M=2)),
        *(ForAll(g(k) <= 2), ForAll(g(k) >= -2)),
    ),
    "cauchy-schwarz": (
        *(Sum(f(k) * g(k), k_range) ** 2, "≤", Sum(f(k) ** 2, k_range) * Sum(g(k) ** 2, k_range)),
        facts.cauchy_schwarz,
    ),
    "jensen": (exp(E(f(k))), "≤", E(exp(f(k))), facts.jensen, NORMALISED),
    "jensen for a square": (
        *(E(f(k) ** 2), "≥", E(f(k)) ** 2, facts.jensen.where(f=lambda u: u**2), NORMALISED),
    ),
    "jensen on a half-line": (
        *(-log(E(exp(f(k)))), "≤", -E(f(k)), facts.jensen.where(f=lambda u: -log(u), a=0)),
        NORMALISED,
    ),
    "chord": (
        *(h(Plus(w * x, (1 - w) * y)), "≤", w * h(x) + (1 - w) * h(y)),
        *(facts.chord.where(f=h, w=w, u=x, v=y), w < 1),
    ),
    "tangent": (sp.cosh(x), "≥", 1, facts.tangent.where(u=0)),
    "maximum": (f(1), "≤", Maximum(f(k), k_range), facts.below_maximum),
    "minimum": (
        Minimum(f(k), k_range),
        "≥",
        c,
        facts.minimum_at_least.where(M=c),
        ForAll(f(k) >= c),
    ),
    "geometric": (Sum((w / 2) ** t, (t, 0, oo)), "=", 2 / (2 - w), facts.geometric_series, w < 1),
    "taylor": (
        *(abs(x**3), "≤", 3 * x**2, facts.taylor.where(f=lambda u: u**3, u=0, v=x, a=-1, b=1, M=6)),
        *(x > -1, x < 1),
    ),
    "leibniz": (
        Derivative(Integral(f(x, y), (x, 0, 1)), y),
        *("=", Integral(Derivative(f(x, y), y), (x, 0, 1)), facts.leibniz),
    ),
    "fubini": (
        *(Integral(f(x, y), (x, 0, 1), (y, 0, 2)), "=", Integral(f(x, y), (y, 0, 2), (x, 0, 1))),
        facts.fubini,
    ),
    "change of variables": (
        *(Integral(f(x), (x, 0, 1)), "=", Integral(2 * y * f(y**2), (y, 0, 1))),
        facts.change_of_variables.where(g=lambda u: u**2, u=0, v=1),
    ),
    "a derivation": (sp.S(1) / (n + 1) ** 2, "≤", 1 / (n + 1), below_one.where(w=1 / (n + 1))),
    "a derivation's equation": (
        *(proofs.expectation(p(j), (j, 1, n))(1), "=", 1, mean_of_one, NORMALISED),
    ),
}

# Each step is false, so no citation may prove it.
FALSE_STEPS = {
    "the reversed inequality": (SUM_OF_ABS, "≤", ABS_OF_SUM, facts.triangle),
    "an inequality as an equation": (ABS_OF_SUM, "=", SUM_OF_ABS, facts.triangle),
    "under a minus sign": (-ABS_OF_SUM, "≤", -SUM_OF_ABS, facts.triangle),
    "under a factor of either sign": (c * ABS_OF_SUM, "≤", c * SUM_OF_ABS, facts.triangle),
    "in a denominator": (1 / (1 + ABS_OF_SUM), "≤", 1 / (1 + SUM_OF_ABS), facts.triangle),
    "inside any function": (g(ABS_OF_SUM), "≤", g(SUM_OF_ABS), facts.triangle),
    "under a derivative": (
        *(
            Derivative(abs(Sum(g(k, x), k_range)), x),
            "≤",
            Derivative(Sum(abs(g(k, x)), k_range), x),
        ),
        facts.triangle,
    ),
    "a reversed range": (abs(Sum(f(k), (k, m, n))), "≤", Sum(abs(f(k)), (k, m, n)), facts.triangle),
    "under a reversed range": (
        *(Sum(abs(Sum(g(j, k), k_range)), (j, m, 2)), "≤", Sum(abs(g(j, k)), k_range, (j, m, 2))),
        facts.triangle,
    ),
    "a smaller constant": (ABS_OF_SUM, "≤", SUM_OF_ABS / 2, facts.triangle),
    "a bound on one side only": (
        *(abs(Sum(Times(f(k), g(k)), k_range)), "≤", 2 * SUM_OF_ABS, facts.holder.where(M=2)),
        ForAll(g(k) <= 2),
    ),
    "a bound at one index only": (
        *(Maximum(f(k), k_range), "≤", c, facts.maximum_at_most.where(M=c), f(k) <= c),
    ),
    "a bound that captures the index": (
        *(Maximum(f(k), k_range), "≤", f(k), facts.maximum_at_most.where(M=f(k))),
    ),
    "an index outside the range": (f(m), "≤", Maximum(f(k), k_range), facts.below_maximum),
    "an index that is not an integer": (
        f(w),
        "≤",
        Maximum(f(k), k_range),
        facts.below_maximum,
        w >= 1,
        w <= n,
    ),
    "a sum over another range": (
        Sum(f(j), j_range),
        "≤",
        Sum(Maximum(f(k), k_range), j_range),
        facts.below_maximum,
    ),
    "weights that do not sum to 1": (exp(E(f(k))), "≤", E(exp(f(k))), facts.jensen),
    "a function that is not convex": (g(E(f(k))), "≤", E(g(f(k))), facts.jensen, NORMALISED),
    "convex on each side of a pole": (
        *(E(f(k)) ** -2, "≤", E(f(k) ** -2), facts.jensen.where(f=lambda u: u**-2), NORMALISED),
    ),
    "flat on each side of a kink": (
        *(-abs(x), "≥", -x, facts.tangent.where(f=lambda u: -abs(u), u=1, v=x)),
    ),
    "outside the convex part": (
        x**3,
        "≥",
        3 * x - 2,
        facts.tangent.where(f=lambda u: u**3, u=1, v=x, a=0),
    ),
    "a divergent series": (Sum(2**t, (t, 0, oo)), "=", -1, facts.geometric_series),
    "a series from 1": (Sum(w**t, (t, 1, oo)), "=", 1 / (1 - w), facts.geometric_series, w < 1),
    "a variable limit": (
        Derivative(Integral(f(x), (x, 0, y)), y),
        *("=", Integral(Derivative(f(x), y), (x, 0, y)), facts.leibniz),
    ),
    "a jump at a variable point": (
        Derivative(Integral(Indicator(x < y), (x, 0, 1)), y),
        *("=", Integral(Derivative(Indicator(x < y), y), (x, 0, 1)), facts.leibniz),
    ),
    "a negative scale": (
        *(Integral(f(x), (x, -oo, oo)), "=", Integral(c * f(c * x), (x, -oo, oo))),
        facts.shift_and_scale.where(mu=0, sigma=c),
    ),
    "an omitted hypothesis": (sigma**2, "≤", sigma, below_one),
    "an omitted declared sign": (x**2, "≤", x, below_one, x < 1),
    "a hypothesis that fails at an endpoint": (
        *(Sum((t / 2) ** 2, (t, 1, 3)), "≤", Sum(t / 2, (t, 1, 3)), below_one.where(w=t / 2)),
    ),
    "a constant bound to the variable": (
        Derivative(Times(theta, theta), theta),
        "=",
        theta,
        product_derivative.where(c=theta),
    ),
    "a constant defined by the variable": (
        *(Derivative(c * theta, theta), "=", c, product_derivative, Eq(c, theta**2)),
    ),
    "a constant that captures the index": (Sum(k, k_range), "=", n * k, constant.where(c=k)),
    "a size that is not an integer": (Sum(c, (k, 1, w)), "=", w * c, constant),
    "an infinite ratio": (Sum(oo**t, (t, 0, oo)), "=", 0, facts.geometric_series),
    "a hidden division": (sp.sign(y) ** 2, "=", 1, product.where(x=1 / y)),
    "another distribution": (
        *(proofs.expectation(g(k), k_range)(1), "=", 1, mean_of_one.where(p=g), NORMALISED),
    ),
    "another function's bound": (Sum(g(k), k_range), "≤", n, bounded.where(f=g), ForAll(f(k) <= 1)),
    "a function with a jump": (
        *(Integral(Derivative(sp.sign(x), x), (x, -1, 1)), "=", 2, fundamental.where(f=sp.sign)),
    ),
    "an equation at one point, differentiated": (
        *(
            Derivative(x**2, x),
            "=",
            0,
            build_derivation(x**2, "=", y**2, (), x >= y, x <= y),
            x >= y,
            x <= y,
        ),
    ),
}


@pytest.mark.parametrize("name", TRUE_STEPS)
def test_prove_goal_valid_instance_is_proved(name):
    assert is_justified(*TRUE_STEPS[name])


@pytest.mark.parametrize("name", FALSE_STEPS)
def test_prove_goal_false_step_is_not_proved(name):
    assert not is_justified(*FALSE_STEPS[name])


def test_report_nested_citation_lists_lemmas_and_facts():
    triangle = build_derivation(*TRUE_STEPS["triangle"])
    report = proofs.check(build_derivation(2 * ABS_OF_SUM, "≤", 2 * SUM_OF_ABS, triangle))
    assert (report.proved, report.cited, report.facts) == (
        True,
        ["A test"],
        [facts.triangle.statement.name],
    )
    assert "It rests on: “A test”; the triangle inequality." in str(report)


def test_check_inapplicable_citation_is_undecided_with_reason():
    assert "matches a side of the triangle inequality, which is |Σ" in str(
        proofs.check(build_derivation(x**2, "≥", 0, facts.triangle))
    )
    report = proofs.check(
        build_derivation(E(f(k)) ** 2, "≤", E(1) * E(f(k) ** 2) + 1, facts.cauchy_schwarz)
    )
    assert report.verdict == "undecided"
    unbounded = build_derivation(
        abs(Sum(Times(f(k), sp.sin(k)), k_range)), "≤", SUM_OF_ABS, facts.holder
    )
    assert ".where(M=…)" in str(proofs.check(unbounded))


def test_report_cited_regularity_is_printed_and_inherited():
    leibniz = build_derivation(*TRUE_STEPS["leibniz"])
    left, _, right, _ = TRUE_STEPS["leibniz"]
    for derivation in (leibniz, build_derivation(2 * left, "=", 2 * right, leibniz)):
        report = proofs.check(derivation)
        assert report.proved
        assert "Provided that f(x, y) has a slope in y" in str(report)


def test_check_reparameterisation_trick_is_proved():
    noise = exp(-(z**2) / 2) / sqrt(2 * sp.pi)
    density, mean = noise.subs(z, (x - mu) / sigma) / sigma, proofs.expectation(noise, (z, -oo, oo))
    trick = Derivation("The trick", Derivative(Integral(density * f(x), (x, -oo, oo)), mu))
    trick.equals(
        Derivative(mean(f(mu + sigma * z)), mu),
        "x = μ + σz",
        by=facts.shift_and_scale.where(mu=mu, sigma=sigma),
    )
    trick.equals(mean(proofs.prime(f, mu + sigma * z)), "differentiate inside", by=facts.leibniz)
    trick.equals(
        mean(f(mu + sigma * z) * z / sigma),
        "Stein's identity",
        by=facts.by_parts.where(g=noise / sigma, f=f(mu + sigma * z)),
    )
    report = proofs.check(trick)
    assert report.proved, report


@pytest.mark.parametrize("unproved", [{"assumed": "a fact"}, {}], ids=["assumed", "false"])
def test_check_unproved_lemma_is_undecided(unproved):
    claim = build_derivation(x**2, "≥", 0 if unproved else x, **unproved)
    report = proofs.check(build_derivation(sp.S(3) * n**2, "≥", 0, claim.where(x=n)))
    assert report.verdict == "undecided"
    assert "which is not proved" in str(report)


def test_citation_later_steps_are_excluded():
    first, second = build_derivation(x, "≤", x + 1), Derivation("Second", x)
    second.at_most(x + 1, "the first", by=first)
    first.at_most(x - 1, "the second, now circular", by=second)
    assert proofs.check(second).proved
    assert proofs.check(first).refuted
    with pytest.raises(ValueError, match="has no steps"):
        (empty := Derivation("Itself", x)).equals(y, "itself", by=empty)


def test_load_cyclic_lemma_files_raises(tmp_path):
    imports = "from sympy.abc import x\nfrom pg_lecture.proofs import Derivation, lemma\n"
    template = 'result = Derivation("{}", x**2).at_least(0, "why", by={})'
    (tmp_path / "a.py").write_text(imports + template.format("A", 'lemma("b.py", "result")'))
    (tmp_path / "b.py").write_text(imports + template.format("B", "()"))
    (derivation,) = proofs.load(tmp_path / "a.py")
    assert proofs.check(derivation).cited == ["B"]
    (tmp_path / "b.py").write_text(imports + template.format("B", 'lemma("a.py", "result")'))
    with pytest.raises(ValueError, match=r"a\.py cites b\.py cites a\.py"):
        proofs.load(tmp_path / "a.py")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: build_derivation(x, "=", x, "Jensen"),
            "cites a Derivation or one of proofs.facts",
        ),
        (lambda: build_derivation(x, "=", x, facts.jensen, assumed="Jensen"), "either cites"),
        (lambda: facts.jensen.where(q=1), "has no variable q; it has"),
        (lambda: facts.holder.where(M="two"), "M must be a scalar SymPy expression, not 'two'"),
        (lambda: proofs.lemma("pinsker", "absent"), "has no derivation 'absent'; it has"),
    ],
)
def test_citation_invalid_argument_raises(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_check_assumed_step_is_conditional(tmp_path, capsys):
    report = proofs.check(
        build_derivation(E(f(k)) ** 2, "≤", E(f(k) ** 2), (), NORMALISED, assumed="Jensen")
    )
    assert (report.verdict, report.proved, report.assumed) == ("holds if", False, ["Jensen"])
    assert report.steps[0].points >= 60
    assert "Proved" not in str(report)
    (tmp_path / "mine.py").write_text(
        "from sympy.abc import x\nfrom pg_lecture.proofs import Derivation\n"
        'Derivation("Mine", x**2).at_least(0, "why", assumed="a square")'
    )
    assert main(["check", str(tmp_path / "mine.py")]) == 1
    assert "It holds if" in capsys.readouterr().out


@pytest.mark.parametrize(
    "statement", [(E(f(k) ** 2), "≤", E(f(k)) ** 2, (), NORMALISED), (x * y * z, "≤", 40)]
)
def test_check_false_assumed_step_is_refuted(statement):
    assert proofs.check(build_derivation(*statement, assumed="a fact")).verdict == "refuted"


def test_check_untestable_steps_compares_first_and_last_line():
    untestable = Derivation("1 = 0", sp.S(1)).equals(Sum(2**t, (t, 0, oo)), "in", assumed="a fact")
    report = proofs.check(untestable.equals(0, "out", assumed="another"))
    assert [outcome.status for outcome in report.steps] == ["assumed", "assumed"]
    assert report.verdict == "refuted"
    assert "The left side is 1 and the right side is 0" in str(report)


@pytest.mark.parametrize("assumed", [None, "a fact"])
def test_check_contradictory_hypotheses_is_undecided(assumed):
    report = proofs.check(build_derivation(w, "≤", 0, (), w < 1, w > 2, assumed=assumed))
    assert report.verdict == "undecided"
    assert "Refused" in str(report)


def test_report_hypotheses_show_quantifiers_and_fixed_sizes():
    universal = proofs.check(build_derivation(f(x), "=", g(x), (), Eq(f(theta), g(theta))))
    assert "f(θ) = g(θ) for all θ" in str(universal)
    fixed = proofs.check(
        build_derivation(Sum(f(k), k_range), "≤", 2, (), n <= 2, ForAll(f(k) <= 1))
    )
    assert (fixed.sizes, fixed.evidence) == ("n ≤ 2", "exact")
    assert "for all sizes" not in str(fixed)
