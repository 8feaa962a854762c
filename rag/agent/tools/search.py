from collections.abc import Callable

from rag.agent.tools.showing import shown
from rag.answers.evidence import Evidence
from rag.answers.figures import figures_in, normalised
from rag.answers.inquiry import Inquiry
from rag.documents.markers import without_marker
from rag.errors import UsageError
from rag.text import nfc, one_line, squash

_PASSAGES = 6
_LONGEST_TERMS = 300


def search_tool(inquiry: Inquiry) -> Callable[..., str]:
    def search(terms: str, file: str = "") -> str:
        """Search the documents by keyword and meaning. Returns numbered sentences.

        Args:
            terms: A few words on one topic, as the document would write them.
            file: Optional. Search only the file with this name.
        """
        terms = one_line(nfc(terms))[:_LONGEST_TERMS]
        if not terms:
            return "Give some terms to search for."
        try:
            document = inquiry.searcher.find_document(file) if file.strip() else None
        except UsageError as error:
            return f"{error}. Leave `file` out, or take a name from list_documents."
        evidence = []
        for hit in inquiry.search(terms, _PASSAGES, document):
            body = [item for item in inquiry.evidence_in(hit) if not _is_heading(item)]
            body = body or inquiry.evidence_in(hit)
            if body:
                evidence += [*inquiry.lead_in(body[0]), *body, *inquiry.exceptions(body[-1])]
        return shown(inquiry, evidence) or "Nothing found. Try other terms."

    return search


def _is_heading(evidence: Evidence) -> bool:
    """A heading without figures is already shown in the place above the sentences."""
    is_place = squash(evidence.quote) in map(squash, evidence.context)
    return is_place and not figures_in(normalised(without_marker(evidence.quote)))
