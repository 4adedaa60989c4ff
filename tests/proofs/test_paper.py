import re
import shutil
import subprocess

import pytest
import sympy as sp

from pg_lecture import proofs
from pg_lecture.project import SHIPPED_DIRECTORY

needs_tex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs TeX and Poppler"
)
x, y = sp.symbols("x y")


def compile_to_text(directory, *parts):
    """Compile in 3.2-inch columns, assert no overfull box or missing glyph, and return the text."""
    preamble = r"\documentclass[twocolumn]{article}\usepackage{amsmath}\begin{document}"
    (directory / "paper.tex").write_text("\n".join([preamble, *parts, r"\end{document}"]), "ascii")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"]
    process = subprocess.run(command, cwd=directory, capture_output=True, timeout=120)
    log = (directory / "paper.log").read_text("latin-1")
    assert process.returncode == 0, log[-1500:]
    assert not re.findall(r"(?:Overfull \\hbox|Missing character).*\n.*", log)
    output = subprocess.check_output(["pdftotext", "-raw", "paper.pdf", "-"], cwd=directory)
    return " ".join(output.decode().split())


@needs_tex
@pytest.mark.slow
def test_latex_every_derivation_fits_a_column(tmp_path):
    files = sorted((SHIPPED_DIRECTORY / "derivations").glob("*.py"))
    derivations = [derivation for file in files for derivation in proofs.load(file)]
    text = compile_to_text(tmp_path, *(derivation.latex() for derivation in derivations))
    assert text.count("Wrong:") == sum(len(derivation.variants) for derivation in derivations) > 0


@needs_tex
def test_latex_report_includes_the_verdict(tmp_path):
    refuted = proofs.Derivation("A square", (x + y) ** 2).equals(x**2 + y**2, "multiply out")
    assumed = proofs.Derivation("A hope", x**2).at_least(0, "why not", assumed="luck")
    reports = [proofs.check(refuted), proofs.check(assumed), *proofs.reports("random_search")]
    text = compile_to_text(tmp_path, *(report.latex() for report in reports))
    for expected in (
        "Refuted at step 1",
        "left side is",
        "assumes luck",
        "Proved",
        "Provided that",
    ):
        assert expected in text


@needs_tex
def test_latex_special_characters_print_literally(tmp_path):
    reason = r"50% of $x$ & #1 {a} \newpage <b> a_b^c ~ é ő γᵗ π̂ ≠ ½ 𝔸ₙ 中 " + "long" * 30
    theta, share = sp.Symbol("θ"), sp.Symbol("R&D%")
    derivation = proofs.Derivation(r"[A] \end{list}", theta + share).equals(share + theta, reason)
    text = compile_to_text(tmp_path, derivation.latex()).replace(" ", "")
    for expected in (r"[A]\end{list}", r"50%of$x$&#1{a}\newpage<b>", "[U+4E2D]", "θ", "R&D%"):
        assert expected in text


@needs_tex
def test_latex_wide_fractions_and_roots_break_across_lines(tmp_path):
    total = sum(sp.symbols("a:24"))
    derivation = proofs.Derivation("Wide", total / (1 + sp.sqrt(total))).equals(sp.Abs(total), "no")
    assert compile_to_text(tmp_path, derivation.latex()).count("23") == 3
