from collections.abc import Callable

from rag.agent.tools.showing import shown
from rag.answers.evidence import Evidence
from rag.answers.inquiry import Inquiry
from rag.answers.targets import targets
from rag.errors import UsageError
from rag.text import nfc, one_line

_PASSAGES = 6
_PASSAGES_FOLLOWED = 2  # the best passages bring along the clauses they point to
_TARGET_SENTENCES = 8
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
        evidence: list[Evidence] = []
        pointed_to: list[Evidence] = []
        for rank, hit in enumerate(inquiry.search(terms, _PASSAGES, document)):
            found = inquiry.evidence_in(hit.passage)
            if body := [item for item in found if not item.is_only_a_place] or found:
                evidence += [*inquiry.lead_in(body[0]), *body, *inquiry.exceptions(body[-1])]
            for item in body if rank < _PASSAGES_FOLLOWED else []:
                pointed_to += [
                    e for target in targets(inquiry, item) for e in target[:_TARGET_SENTENCES]
                ]
        evidence += pointed_to[: 2 * _TARGET_SENTENCES]
        return shown(inquiry, evidence) or "Nothing found. Try other terms."

    return search
