"""Findings in words, for a terminal or a spreadsheet."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from rag.answers.audit.finding import Finding, Mark, Verdict, mark_of
from rag.answers.rendering import place_of_citation
from rag.messages import Language, Note, joined, worded


def lines_of(finding: Finding, language: Language) -> list[str]:
    """The marked sentence, then why, then its sources."""
    mark = Note(f"audit.mark_{mark_of(finding)}")
    lines: list[str | None] = [joined([mark, finding.text], ": "), finding.reason]
    lines += [Note("answers.condition", text=text) for text in finding.conditions]
    for citation in (*finding.citations, *finding.related):
        caution = [] if citation.in_force else [Note("answers.not_in_force")]
        place = joined([place_of_citation(citation), *caution], " · ")
        lines += [place, f'"{citation.quote}"', citation.headers]
    return [worded(line, language).strip() for line in lines if line]


def tally(findings: Sequence[Finding], language: Language) -> str:
    """How many sentences got each mark."""
    if not findings:
        return Note("audit.only_courtesies").text(language)
    counts = Counter(map(mark_of, findings))
    always = set() if counts["unchecked"] else set(get_args(Verdict))
    marks = [mark for mark in get_args(Mark) if counts[mark] or mark in always]
    return joined(joined([Note(f"audit.mark_{m}"), counts[m]], " ") for m in marks).text(language)


def worst_mark(findings: Sequence[Finding]) -> str:
    """One word for a whole reply."""
    marks = set(map(mark_of, findings))
    order = ("disagrees", "no_source", "related", "unchecked", "supported")
    return next((mark for mark in order if mark in marks), "nothing_to_check")
