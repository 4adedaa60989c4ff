"""The markup of a question or a claim: plain text, `code`, and LaTeX between dollar signs."""

import re
from collections.abc import Callable
from itertools import pairwise

_SPAN = re.compile(
    r"``(?P<quotation>[^`]*?)''|(?P<code>`[^`]*`)|\\(?P<escaped>[$%&#_{}])"
    r"|(?P<dollars>\$\$?)(?P<math>(?:\\.|[^$\\])+)(?P=dollars)"
    r"|\\[(\[](?P<bracketed>.+?)\\[)\]]",
    re.DOTALL,
)
_LIST_MARKER = re.compile(r"(?m)^ *(\d+[.)]|\(?[a-z]\)|\([ivx\d]+\)|[-*•]) ")


def split_prose(text: str, format_text: Callable[[str], str] = str) -> list[str]:
    """Return text at the even indices and LaTeX at the odd ones. `format_text` skips code."""
    segments, position = [""], 0
    for span in _SPAN.finditer(text):
        segments[-1] += format_text(text[position : span.start()])
        position = span.end()
        if latex := span["math"] or span["bracketed"]:
            segments += [latex, ""]
        elif span["quotation"] is not None:
            first, *rest = split_prose(f"“{span['quotation']}”", format_text)
            segments[-1:] = [segments[-1] + first, *rest]
        else:
            segments[-1] += span["code"] or span["escaped"]
    segments[-1] += format_text(text[position:])
    return segments


def map_formulas(text: str, transform: Callable[[str], str]) -> str:
    """Return `text` with `transform` applied to each formula, including its delimiters."""
    return _SPAN.sub(lambda x: transform(x[0]) if x["math"] or x["bracketed"] else x[0], text)


def split_paragraphs(text: str) -> list[str]:
    """Return each paragraph or list item on one line, and each fenced block as multi-line code."""
    paragraphs: list[str] = []
    for index, part in enumerate(re.split(r"(?ms)^```\w*\n(.*?)\n```$", text)):
        items = (*_split_list_items(paragraph) for paragraph in part.split("\n\n"))
        prose = (" ".join(item.split()) for item in items)
        paragraphs += [f"`{part}`"] if index % 2 else filter(None, prose)
    return paragraphs or [""]


def _split_list_items(paragraph: str) -> list[str]:
    """Split before each list marker, if there are several: one may be a wrapped sentence's end."""
    masked = _SPAN.sub(lambda span: "_" * len(span[0]), paragraph)
    starts = [marker.start() for marker in _LIST_MARKER.finditer(masked)]
    bounds = [0, *(starts if len(starts) > 1 else ()), len(paragraph)]
    return [paragraph[start:end] for start, end in pairwise(bounds)]


def find_stray_markup(text: str) -> str | None:
    """Return the first unpaired delimiter, or LaTeX command outside a formula."""
    match = re.search(r"[$`]|\\[A-Za-z(\[]+", _SPAN.sub("", text))
    return match[0] if match else None
