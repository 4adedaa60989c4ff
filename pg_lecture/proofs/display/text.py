"""Convert LaTeX to one line of Unicode, so that a terminal shows the typeset formulas."""

import re
import unicodedata
from collections.abc import Iterator

from pg_lecture.evidence import INLINE_MATH

RELATIONS = {"=": "=", "≤": r"\leq", "≥": r"\geq"}
_TOKEN = re.compile(r"\\(?:left|right)\.|\\[A-Za-z]+|\\.|.", re.DOTALL)
_FACTOR = re.compile(r" *(?!d\w\b|for all|if |otherwise)[\w(\[^·√∫∇∂]| *\|\S.*\|")
_COMMANDS = {
    **{"sum": "Σ", "prod": "Π", "int": "∫", "nabla": "∇", "partial": "∂", "infty": "∞"},
    **{"leq": "≤", "geq": "≥", "neq": "≠", "sim": "∼", "mid": "|", "cdot": "·", "to": "→"},
    **{"top": "T", "wedge": "∧", "vee": "∨", "lambda": "λ", "varepsilon": "ε", "ell": "ℓ"},
    **{"varphi": "φ", "quad": "  ", ",": "", ";": " ", "\\": "; ", "left": "", "right": ""},
    **{"limits": "", "left.": "", "right.": "", "middle": "", "prime": "′"},
    **{"le": "≤", "ge": "≥", "approx": "≈", "dots": "…", "dagger": "†", "|": "‖", "in": "∈"},
}
_FONTS = {"mathbf", "mathrm", "mathcal", "text", "operatorname"}
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_SCRIPTS = {
    "_": dict(zip("0123456789+-aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)),
    "^": dict(zip("0123456789+-*iknt′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻*ⁱᵏⁿᵗ′", strict=True)),
}


def format_prose(text: str) -> str:
    """Return `text` with each formula between dollar signs converted to Unicode."""
    return INLINE_MATH.sub(lambda match: latex_to_unicode(match[1]), text)


def latex_to_unicode(latex: str) -> str:
    text = _convert_group(iter(_TOKEN.findall(latex)))
    return " ".join(text.split()).replace("-", "−").replace("∂ ", "∂")


def _convert_group(tokens: Iterator[str]) -> str:
    """Convert `tokens` up to the brace that closes the current group."""
    items = [(t, _convert_token(t, tokens)) for t in iter(lambda: next(tokens, "}"), "}")]
    text = ""
    for token, item in reversed(items):
        # A fraction needs brackets before a factor or a power, or that would join its denominator.
        needs_brackets = token == r"\frac" and item[0] != "∂" and _FACTOR.match(text)
        text = (f"({item})" if needs_brackets else item) + text
    return text


def _convert_token(token: str, tokens: Iterator[str]) -> str:
    def read_argument() -> str:
        return _convert_token(next((t for t in tokens if t != " "), ""), tokens).strip()

    if token == "{":
        return _convert_group(tokens)
    if token in _SCRIPTS:
        script, glyphs = read_argument(), _SCRIPTS[token]
        if all(letter in glyphs for letter in script.replace(" ", "")):
            return "".join(glyphs.get(letter, "") for letter in script)
        is_delimited = len(script) == 1 or script[0] + script[-1] == "{}"
        return token + script if is_delimited else f"{token}{{{script}}}"
    if not token.startswith("\\"):
        return "  " if token == "&" else token
    name = token[1:]
    if name == "frac":
        numerator = _bracket_operand(read_argument(), "+-ΣΠ∫∇∂", "log|min|max")
        return f"{numerator}/{_bracket_operand(read_argument(), ' +-')}"
    if name == "sqrt":
        return f"√{_bracket_operand(read_argument(), ' +-')}"
    if name in ("begin", "end"):
        read_argument()
        return "[" if name == "begin" else "]"
    if name == "mathbb":
        return read_argument().replace("A", "𝔸")
    if name in _FONTS or name in _ACCENTS:
        return read_argument() + _ACCENTS.get(name, "")
    return _COMMANDS.get(name, _get_greek_letter(name))


def _bracket_operand(operand: str, operators: str, pattern: str = "/") -> str:
    """Bracket `operand` if its top level has a slash, one of `operators` or a `pattern` match."""
    top_level = operand
    while top_level != (top_level := re.sub(r"[(\[{][^()\[\]{}]*[)\]}]", "", top_level)):
        pass
    if re.fullmatch(r"∂\S*( ?\S+)?", operand) and "/" not in operand:  # either half of ∂/∂x
        return operand
    has_operator = set(top_level.removeprefix("-")) & set(operators + "/")
    return f"({operand})" if has_operator or re.search(pattern, top_level) else operand


def _get_greek_letter(name: str) -> str:
    try:
        case = "CAPITAL" if name[:1].isupper() else "SMALL"
        return unicodedata.lookup(f"GREEK {case} LETTER {name.upper()}")
    except KeyError:
        return name
