"""How evidence is laid out for the model."""

from collections.abc import Iterable

from rag.answers.evidence import Evidence
from rag.answers.inquiry import Inquiry


def shown(inquiry: Inquiry, evidence: Iterable[Evidence]) -> str:
    """Numbered sentences under their file, page and section. Showing one makes it citable."""
    lines, last_place = [], None
    for item in {item.key: item for item in evidence}.values():
        place = _place(item)
        if place != last_place:
            lines.append(f"\n## {place}")
        last_place = place
        lines.append(f"[{inquiry.ledger.show(item)}] {item.text}")
    return "\n".join(lines).strip()


def _place(evidence: Evidence) -> str:
    if evidence.origin is None:
        citation = evidence.citations[0]
        return " | ".join(filter(None, [citation.kind, citation.file, citation.section]))
    document, sentence = evidence.origin
    page = f"{'page' if document.paged else 'part'} {sentence.spans[0].page}"
    return " | ".join(filter(None, [document.name, page, " > ".join(sentence.path)]))
