"""Formatting of a claim's record for the terminal, and as Markdown with LaTeX."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

lazy from pg_lecture.proofs.display.text import format_prose

type Record = Mapping[str, Any]

TRANSCRIPTION_CAVEAT = (
    "The lectures were read in transcription, so a slip may be the transcription's."
)
INTERPRETATION_POLICY = (
    "Every statement is read in the most favourable sense that its passage allows. An undefined "
    "symbol, a loose word or a shifted index takes the meaning that makes the statement true, and "
    "smoothness and the like are granted. Each claim gives its reading. A statement counts as "
    "false only if it fails even so."
)

VERDICT_MEANINGS = {
    "holds": "True as printed, in the reading given.",
    "approximate": "A printed number is within one unit of its last significant digit.",
    "conditional": "True under a condition that the lecture leaves out, and false without it.",
    "erratum": "False as printed, by an exact counterexample. The corrected form is verified.",
}
EVIDENCE_MEANINGS = {
    "symbolic": "Derived for all sizes, with no step assumed. The standard facts cited are named.",
    "exact": "Symbols or rational numbers, at the sizes stated.",
    "numerical": "Floating point or simulation, within the tolerance or interval stated.",
}

_ROLE_LABELS = {
    "as_printed": "As printed",
    "rounded": "To within a digit",
    "with_assumption": "Under the condition",
    "corrected": "Corrected",
    "cross_checks": "Cross-check",
}
_AS_PRINTED_LABELS = {"approximate": "Taken as exact", "conditional": "Without the condition"}
_AMENDMENT_LABELS = {"approximate": "Exactly", "conditional": "Condition", "erratum": "Correction"}
_OUTCOME_LABELS = {True: "true", False: "false", None: "undecided"}


def list_statement_lines(record: Record) -> Iterator[tuple[str, str]]:
    """Yield (label, text) for the printed statement, its assumptions and its amendment."""
    yield "Printed", record["printed"]
    if record["assumptions"]:
        sentences = [text[0].upper() + text[1:].rstrip(".") + "." for text in record["assumptions"]]
        yield "Reading", " ".join(sentences)
    if record["amendment"]:
        yield _AMENDMENT_LABELS.get(record["expected"], "Note"), record["amendment"]


def list_finding_lines(record: Record) -> Iterator[tuple[str, str]]:
    """Yield (label, text) for each check's finding."""
    roles = _ROLE_LABELS | {
        "as_printed": _AS_PRINTED_LABELS.get(record["verdict"], _ROLE_LABELS["as_printed"])
    }
    for check in record["checks"]:
        label = f"{roles[check['role']]}: {_OUTCOME_LABELS[check['true']]} ({check['evidence']})"
        yield label, check["detail"]


def list_derivations(record: Record) -> list[str]:
    """Return the names of the derivations that the claim's checks use."""
    return list(dict.fromkeys(filter(None, (check["derivation"] for check in record["checks"]))))


def find_unexpected(records: Sequence[Record]) -> list[Record]:
    """Return the records whose computed verdict differs from the declared one."""
    return [record for record in records if record["verdict"] != record["expected"]]


def format_row(record: Record) -> str:
    warning = f"  UNEXPECTED: declared {record['expected']}" if find_unexpected([record]) else ""
    verdict = f"{record['verdict']:<12} {record['evidence']:<10}"
    return f"{record['id']:<34} {verdict} {record['place']}{warning}"


def format_counts(records: Sequence[Record]) -> str:
    counts = Counter(record["verdict"] for record in records).most_common()
    return f"{len(records)} claims: " + ", ".join(f"{n} {verdict}" for verdict, n in counts)


def format_text(record: Record) -> str:
    """Return the whole record as plain text, with its mathematics in Unicode."""
    lines = [
        (label, format_prose(content))
        for label, content in (*list_statement_lines(record), *list_finding_lines(record))
    ]
    if record["values"]:
        lines.append(("Values", ", ".join(f"{k}={v:.6g}" for k, v in record["values"].items())))
    lines.append(("Code", record["code"]))
    if record["figures"]:
        lines.append(("Figures", ", ".join(record["figures"])))
    paragraphs = [
        textwrap.fill(f"{label}. {content}", 100, initial_indent="  ", subsequent_indent="      ")
        for label, content in lines
    ]
    return "\n".join([format_row(record), f"  {record['title']}", *paragraphs])


def format_markdown(record: Record) -> str:
    """Return the whole record as Markdown, for Jupyter and the docs."""
    heading = (
        f"**{record['title']}** ({record['place']}): **{record['verdict']}**, {record['evidence']}."
    )
    statement = [f"*{label}.* {content}" for label, content in list_statement_lines(record)]
    findings = [f"- *{label}.* {content}" for label, content in list_finding_lines(record)]
    return "\n\n".join([heading, *statement, "\n".join(findings)])
