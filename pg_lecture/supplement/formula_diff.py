"""Highlighting of the symbols in which a corrected formula differs from the printed one."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

TOKEN = re.compile(r'"[^"]*"|\\.|[A-Za-z]+(?:\.[a-z]+)*|[<>!]=|\S|\s')
DELIMITERS = {*"()[]{},;"}  # never highlighted
MIN_SYMBOL_COUNT = 8  # a shorter formula is part of a sentence, and is not compared


def highlight_changes(printed: list[str], corrected: list[str]) -> tuple[list[str], list[str]]:
    """Pair each long printed formula with the most similar corrected one, and highlight both.

    The lists alternate between text and Typst math. A changed symbol x becomes `changed(x)`.
    """
    printed, corrected = printed.copy(), corrected.copy()
    unpaired = {j: _split_symbols(corrected[j]) for j in range(1, len(corrected), 2)}
    for i in range(1, len(printed), 2):
        old = _split_symbols(printed[i])
        matchers = {j: SequenceMatcher(None, old, new) for j, new in unpaired.items()}
        j = max(matchers, key=lambda j: matchers[j].ratio(), default=0)
        if len(old) >= MIN_SYMBOL_COUNT and j and matchers[j].ratio() > 0.5:
            blocks, new = matchers[j].get_matching_blocks(), unpaired.pop(j)
            printed[i] = _format_diff(old, {a + k for a, _, size in blocks for k in range(size)})
            corrected[j] = _format_diff(new, {b + k for _, b, size in blocks for k in range(size)})
    return printed, corrected


def _format_diff(symbols: list[str], unchanged_indices: set[int]) -> str:
    return " ".join(
        symbol
        if index in unchanged_indices or symbol in DELIMITERS or symbol.startswith("class(")
        else f"changed({symbol})"
        for index, symbol in enumerate(symbols)
    )


def _split_symbols(formula: str) -> list[str]:
    """Return the symbols of `formula`, each with its font, subscript and superscript."""
    symbols: list[str] = []
    tokens, previous = iter(TOKEN.findall(formula)), " "
    for token in tokens:
        if token == "(" and (previous in "_^" or (len(previous) > 1 and previous.isalpha())):
            token = "(" + "".join(_consume_group(tokens))
            symbols[-1] += token
        elif token in "_^" or previous in "_^":
            symbols[-1] += token
        elif not token.isspace():
            symbols.append(token)
        previous = token
    return symbols


def _consume_group(tokens: Iterator[str]) -> Iterator[str]:
    """Yield `tokens` through the parenthesis that closes the current group."""
    depth = 1
    while depth and (token := next(tokens, "")):
        yield token
        depth += (token == "(") - (token == ")")
