"""Questions to offer on the empty page, made from the headings of the documents in force."""

import re

from rag.evidence.reader import EvidenceReader


def example_questions(reader: EvidenceReader, korean: bool | None) -> list[str]:
    """Up to four. `korean` is the page's language, whose documents come first."""
    questions = []
    for document in reader.snapshot.documents[:8]:
        if reader.standing(document).in_force:
            headings = (s.text for s in reader.snapshot.sentences(document.id, 20, 200) if s.label)
            titles = (found[1] for text in headings if (found := re.search(r"\((.{4,20})\)", text)))
            if title := next(titles, None):
                questions.append(f"{title}에 대해 알려 주세요")
    return questions[:4]
