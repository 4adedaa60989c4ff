"""Render a derivation or a report as ASCII LaTeX that needs only pdflatex and amsmath.

The column width is unknown here, so TeX breaks the lines, at penalties that this module inserts.
"""

import re
import unicodedata
from collections.abc import Iterator

from pg_lecture.evidence import INLINE_MATH
from pg_lecture.proofs.display import rendering
from pg_lecture.proofs.display.text import RELATIONS, latex_to_unicode

MAX_UNBROKEN_WIDTH, COLUMN_WIDTH = 16, 34  # in characters
_LIST_PREAMBLE = r"""\begin{list}{}{\leftmargin=2.4em \labelwidth=1.2em \labelsep=.4em
\itemindent=-.8em \parsep=2pt}
\raggedright \parindent=-.8em \lineskiplimit=3pt \lineskip=3pt \interlinepenalty=500
\linepenalty=450 \hyphenpenalty=900 \binoppenalty=5000 \relpenalty=5000
\providecommand{\mathbb}{\mathbf}"""
_BREAK_OPERATORS = ("+", "-", "/", "=", "<", ">", r"\leq", r"\geq", r"\text")
_CASES = re.compile(r"\\begin\{cases\}((?:(?!\\begin).)*)\\end\{cases\}")
_TOKEN = re.compile(
    r"\\(?:begin|end)\{\w+\}|\\(?:left|right)(?:\\[A-Za-z]+|\\.|[^A-Za-z])|\\[A-Za-z]+|\\.|.",
    re.DOTALL,
)
_COMMANDS = (
    "≤leq ≥geq ≠neq ≈approx ∼sim ≡equiv ∝propto ±pm ∓mp ×times ·cdot ÷div √surd ∞infty ∂partial "
    "∇nabla ∑sum ∏prod ∫int →to ←leftarrow ↦mapsto ⇒Rightarrow ⇔Leftrightarrow ∈in ∉notin ⊂subset "
    "⊆subseteq ∪cup ∩cap ∧wedge ∨vee ∀forall ∃exists ‖Vert ⟨langle ⟩rangle †dagger ⊤top …ldots "
    "ℓell λlambda ΛLambda εvarepsilon ϵepsilon φvarphi ϕphi \\backslash ~sim $mathdollar"
)
_GREEK = (
    "αalpha βbeta γgamma δdelta ζzeta ηeta θtheta ιiota κkappa μmu µmu νnu ξxi πpi ρrho σsigma "
    "τtau υupsilon χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega"
)
_MATH_SYMBOLS = {word[0]: "\\" + word[1:] for word in f"{_COMMANDS} {_GREEK}".split()}
_MATH_SYMBOLS |= {
    "−": "-",
    "′": "'",
    "″": "''",
    "‴": "'''",
    "°": r"{}^\circ",
    "{": r"\{",
    "}": r"\}",
}
_MATH_SYMBOLS |= {"<": "<", ">": ">", "|": "|", "⁄": "/"}
_TEXT_ESCAPES = {"%": r"\%", "&": r"\&", "#": r"\#", "_": r"\_", "^": r"\^{}", "`": r"\`{}"}
_TEXT_ESCAPES |= {"“": "``", "”": "''", '"': "''", "‘": "`", "’": "'", "–": "--", "—": "---"}
_TEXT_ESCAPES |= {"ß": r"\ss{}", "ø": r"\o{}", "æ": r"\ae{}", "œ": r"\oe{}", "ł": r"\l{}"}
_COMBINING_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030b\u030c\u0327"
_TEXT_ACCENTS = dict(zip(_COMBINING_MARKS, "`'^~=.\"rHvc", strict=True))
_MATH_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot"}
_CHARACTER = re.compile(r".[\u0300-\u036f]*", re.DOTALL)  # a character and its combining accents


def render_latex(data: rendering.ReportData) -> str:
    def format_item(label: str, step: rendering.ReportData, remark: str) -> list[str]:
        formula = _format_formula(step["latex"], rf"{{}}{RELATIONS[step['relation']]} ")
        caption = rf"\par\nopagebreak{{\small\noindent {_escape_text(remark)}\par}}"
        return [f"{label} {formula}", caption]

    lines = [_LIST_PREAMBLE, rf"\item[] \textbf{{{_escape_text(data['title'])}}}\nopagebreak"]
    lines += [rf"\par Given {_format_formula(given)}" for given in data["given"]]
    lines += [rf"\item[] {_format_formula(data['start'])}"]
    for number, step in enumerate(data["steps"], 1):
        lines += format_item(rf"\item[{number}.]", step, rendering.format_step_remark(step))
    for variant in data["wrong"]:
        lines += format_item(r"\item[] Wrong:", variant, rendering.format_variant_remark(variant))
    if "conclusion" in data:
        sentences = rendering.format_verdict(data | {"provided": []})
        verdict = [_escape_text(sentence.strip()) for sentence in sentences]
        verdict += [f"Provided that {_format_sentence(proviso)}." for proviso in data["provided"]]
        lines += [r"\item[] " + "\n\\par ".join(verdict)]
    return "\n".join([*lines, r"\end{list}", ""])


def _format_sentence(sentence: str) -> str:
    parts = enumerate(INLINE_MATH.split(sentence))
    return "".join(_format_formula(part) if n % 2 else _escape_text(part) for n, part in parts)


def _format_formula(latex: str, relation: str = "") -> str:
    latex = re.sub(r" \} $", "}", latex)  # no space between a final \text and a full stop
    latex = re.sub(r"[^\x00-\x7f]|(?<!\\)[%#$]|(?<! )(?<!\\)&", _escape_math_character, latex)
    return rf"$\displaystyle {relation}{_insert_line_breaks(latex)}$"


def _insert_line_breaks(latex: str) -> str:
    """Allow breaks at operators and between factors, with a penalty for each enclosing bracket."""
    if len(latex_to_unicode(latex)) <= MAX_UNBROKEN_WIDTH:
        return latex
    tokens = list(_flatten_wide_groups(list(_split_tokens(latex))))
    depths, unbreakable = [0] * len(tokens), set[int]()
    for first, last in _match_brackets(tokens):
        group = "".join(tokens[first : last + 1])
        if len(latex_to_unicode(group)) <= MAX_UNBROKEN_WIDTH or r"\begin" in group:
            unbreakable.update(range(first, last + 1))
            continue
        depths[first:last] = [depth + 1 for depth in depths[first:last]]
        # TeX never breaks between \left and \right, so these get a fixed size.
        size = "bigg" if re.search(r"\\(frac|sum|prod|int|max_|min_)", group) else "big"
        tokens[first] = tokens[first].replace(r"\left", rf"\{size}l")
        tokens[last] = tokens[last].replace(r"\right", rf"\{size}r")
    for n, token in enumerate(tokens):
        if n == 0 or n in unbreakable:
            continue
        if token == r"\," and not re.match(r" d[\\a-zA-Z]", "".join(tokens[n + 1 : n + 4])):
            tokens[n] += r"\*"  # a times sign, which shows only if the line ends there
        elif token in (r"\;", r"\quad") or tokens[n - 1 : n + 1] == [",", " "]:
            tokens[n] = rf"\penalty{300 * depths[n] + 600 * (token == ' ')}{token}"
        elif token in _BREAK_OPERATORS and tokens[n - 1] == " ":
            tokens[n] = rf"\penalty{300 * depths[n] + 100 * (token in '+-')} {token}"
    return re.sub(r"\\bigg?[lr]\.", " ", "".join(tokens))


def _split_tokens(latex: str) -> Iterator[str]:
    """Yield the top-level tokens, where a braced group or an environment is one token."""
    group, depth = "", 0
    for token in _TOKEN.findall(latex):
        group += token
        depth += token.startswith(("{", r"\begin{")) - token.startswith(("}", r"\end{"))
        if depth == 0:
            yield group
            group = ""
    yield group


def _flatten_wide_groups(tokens: list[str]) -> Iterator[str]:
    """Rewrite the fractions, roots and cases that exceed the column width in breakable form."""
    n = 0
    while n < len(tokens):
        arity = {r"\frac": 2, r"\sqrt": 1}.get(tokens[n], 0)
        operands, cases = tokens[n + 1 : n + 1 + arity], _CASES.fullmatch(tokens[n])
        if any(len(latex_to_unicode(operand)) > COLUMN_WIDTH for operand in operands):
            top, *bottom = (rf"\left({operand[1:-1]}\right)" for operand in operands)
            inline = f"{top} / {bottom[0]}" if bottom else top + "^{1/2}"
            if bottom and "".join(tokens[n + 3 :]).strip():  # a factor would join the denominator
                inline = rf"\left[{inline}\right]"
            yield from _flatten_wide_groups(list(_split_tokens(inline)))
            n += arity
        elif cases and len(latex_to_unicode(cases[1])) > 1.5 * COLUMN_WIDTH:
            rows = (_insert_line_breaks(row.replace(" & ", " ")) for row in cases[1].split(r" \\ "))
            boxes = (rf"\parbox{{.82\linewidth}}{{\raggedright\strut${r}$\strut}}" for r in rows)
            yield r"\begin{cases}" + r" \\[3pt] ".join(boxes) + r"\end{cases}"
        else:
            yield tokens[n]
        n += 1


def _match_brackets(tokens: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the indices of each opening bracket and its closing bracket, innermost first."""
    stack = []
    for n, token in enumerate(tokens):
        if token in ("(", "[", r"\{") or re.match(r"\\left[^a-z]", token):
            stack.append(n)
        elif stack and (token in (")", "]", r"\}") or re.match(r"\\right[^a-z]", token)):
            yield stack.pop(), n


def _escape_text(text: str) -> str:
    """Escape `text` so that it prints literally, and allow breaks inside long words."""
    words = []
    for word in re.split(r"\s+", unicodedata.normalize("NFD", text)):
        characters = list(map(_escape_character, _CHARACTER.findall(word)))
        is_long = sum(map(len, characters)) > 60 or len(characters) > 24
        words.append((r"\hskip0pt{}" if is_long else "").join(characters))
    return " ".join(words)


def _escape_math_character(match: re.Match[str]) -> str:
    symbol = _MATH_SYMBOLS.get(match[0])
    return f"{{{symbol}}}" if symbol else rf"\text{{{_escape_text(match[0])}}}"


def _escape_character(character: str) -> str:
    if (composed := unicodedata.normalize("NFC", character)) in _MATH_SYMBOLS:
        return f"${_MATH_SYMBOLS[composed]}$"
    letter, accent = character[:-1], character[-1]
    if letter in _MATH_SYMBOLS and accent in _MATH_ACCENTS:
        return rf"$\{_MATH_ACCENTS[accent]}{_MATH_SYMBOLS[letter]}$"
    if letter.isascii() and letter.isalpha() and accent in _TEXT_ACCENTS:
        return rf"\{_TEXT_ACCENTS[accent]}{{{letter}}}"
    if character in _TEXT_ESCAPES or (character.isascii() and character.isprintable()):
        return _TEXT_ESCAPES.get(character, character)
    if (plain := unicodedata.normalize("NFKD", character)) != character:  # such as ᵗ, ½ and 𝔸
        tag = unicodedata.decomposition(character[0]).partition(" ")[0]
        command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript", "<font>": r"\textbf"}
        return f"{command.get(tag, '')}{{{_escape_text(plain)}}}"
    return "".join(f"[U+{ord(c):04X}]" for c in composed)  # pdflatex has no font for it
