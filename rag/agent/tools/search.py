"""The tool that searches the documents."""

from collections.abc import Callable

from rag.agent.tools.formatting import shown
from rag.answers.request import Request
from rag.answers.run import Run
from rag.answers.services import Services
from rag.errors import UsageError
from rag.evidence.cross_references import cross_references
from rag.evidence.evidence import Evidence
from rag.evidence.reader import EvidenceReader
from rag.search.results import Hit
from rag.search.thresholds import WEAK_MATCH
from rag.text.strings import nfc, one_line

_PASSAGES = 6
_PASSAGES_FOLLOWED = 2  # the best passages bring along the clauses they point to
_LISTS_COMPLETED, _LONGEST_LIST = 3, 25
_REFERRED_SENTENCES = 8
_LONGEST_TERMS = 300


def search_tool(request: Request, run: Run, services: Services) -> Callable[..., str]:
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
            document = services.find(file) if file.strip() else None
        except UsageError as error:
            return f"{error}. Leave `file` out, or take a name from list_documents."
        hits = run.search(services.searcher, terms, _PASSAGES, request.within or document)
        if not (evidence := _evidence_in(hits, services.reader)):
            return "Nothing found. Try other terms."
        text = shown(run.ledger, _by_clause(evidence))
        if added := hits[0].query.added:
            text += f"\n\nAlso searched: {', '.join(added)}."
        if max(hit.relevance for hit in hits) < WEAK_MATCH:
            return f"{text}\n\nNone of these matches well."
        return text

    return search


def _evidence_in(hits: list[Hit], reader: EvidenceReader) -> list[Evidence]:
    """Each passage with its lead-in and provisos, then the clauses that the best point to."""
    evidence: list[Evidence] = []
    referred: list[Evidence] = []
    for rank, hit in enumerate(hits):
        found = reader.read_passage(hit.passage)
        if body := [item for item in found if not item.is_only_a_place] or found:
            evidence += [*reader.lead_in(body[0]), *body, *reader.provisos(body[-1])]
            # A list that is cut short would read as whole.
            leading = [*reader.lead_in(body[-1]), *body[-2:]] if rank < _LISTS_COMPLETED else []
            evidence += [item for each in leading for item in reader.items(each)[:_LONGEST_LIST]]
        if rank < _PASSAGES_FOLLOWED:
            clauses = (clause for item in body for clause in cross_references(reader, item))
            referred += [item for clause in clauses for item in clause[:_REFERRED_SENTENCES]]
    return [*evidence, *referred[: 2 * _REFERRED_SENTENCES]]


def _by_clause(evidence: list[Evidence]) -> list[Evidence]:
    """The best clause first, and within a clause, the order of the page."""
    clauses: dict[object, list[Evidence]] = {}
    for item in evidence:
        clauses.setdefault((item.citations[0].file, item.context), []).append(item)
    return [
        item
        for items in clauses.values()
        for item in sorted(
            items, key=lambda item: item.origin.sentence.number if item.origin else 0
        )
    ]
