"""How evidence is laid out for the model."""

from collections.abc import Iterable

from rag.editions.standing import Standing
from rag.evidence.evidence import Evidence, Ledger
from rag.text.strings import one_line, shorten


def shown(ledger: Ledger, evidence: Iterable[Evidence]) -> str:
    """Numbered sentences under their file, page and section. Showing one makes it citable."""
    lines, last_place = [], None
    for item in {item.key: item for item in evidence}.values():
        place = _place(item)
        if place != last_place:
            lines.append(f"\n## {place}")
        last_place = place
        lines.append(f"[{ledger.show(item)}] {item.text}")
    return "\n".join(lines).strip()


def _place(evidence: Evidence) -> str:
    if evidence.origin is None:
        citation = evidence.citations[0]
        return " | ".join(filter(None, [citation.kind, citation.file, citation.section]))
    document, sentence = evidence.origin
    page = f"{'page' if document.paged else 'part'} {sentence.spans[0].page}"
    warning = "" if evidence.citations[0].in_force else "NOT IN FORCE"
    return " | ".join(filter(None, [document.name, warning, page, " > ".join(sentence.path)]))


def listed(standing: Standing) -> str:
    """A document, as one line of a list."""
    document = standing.document
    details = [
        f"{document.pages} {'pages' if document.paged else 'parts'}",
        document.effective and f"effective {document.effective}",
        not standing.in_force and "NOT IN FORCE",
        standing.void,
    ]
    title = shorten(one_line(document.title), 60)
    return f"- {document.name}: {title} ({', '.join(str(d) for d in details if d)})"
