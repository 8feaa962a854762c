"""What the audit makes of one sentence."""

from dataclasses import dataclass
from typing import Literal

from rag.evidence.citation import Citation
from rag.messages import Note

Verdict = Literal["supported", "disagrees", "no_source"]
Mark = Literal["supported", "unchecked", "disagrees", "related", "no_source"]


@dataclass(frozen=True)
class Finding:
    """What the audit makes of one sentence."""

    text: str
    verdict: Verdict
    reason: Note | None = None
    citations: tuple[Citation, ...] = ()
    related: tuple[Citation, ...] = ()  # on its subject, where nothing confirms it
    conditions: tuple[str, ...] = ()  # of the cited rule, word for word, that `text` leaves out
    checks: tuple[str, ...] = ()  # those that ran; "supported" earns a tick only with "meaning"


def mark_of(finding: Finding) -> Mark:
    """The verdict as people are shown it."""
    if finding.verdict == "supported" and "meaning" not in finding.checks:
        return "unchecked"
    return "related" if finding.related else finding.verdict
