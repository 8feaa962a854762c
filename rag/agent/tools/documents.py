"""The tools that search, read and list the documents. A tool's docstring is the model's manual."""

from collections.abc import Callable

from rag.agent.tools.formatting import listed, shown
from rag.answers.answering import Request, Run, Services
from rag.errors import UsageError
from rag.evidence.evidence import Evidence
from rag.evidence.reader import EvidenceReader, clauses_named, cross_references, headings_of
from rag.search.results import Hit
from rag.search.thresholds import WEAK_MATCH
from rag.text.strings import nfc, one_line, squash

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


# The tool that reads one page.

_LONGEST_PAGE = 12_000  # characters


def read_page_tool(request: Request, run: Run, services: Services) -> Callable[..., str]:
    def read_page(file: str, page: int) -> str:
        """Read one whole page as numbered sentences: for the rest of a list, table or clause.

        Args:
            file: The file's name, as search shows it.
            page: The page or part number, as search shows it.
        """
        snapshot = services.snapshot
        try:
            document = request.within or services.find(file)
        except UsageError as error:
            return f"{error}. Take a name from list_documents."
        stored = snapshot.page(document.id, page) if 1 <= page <= document.pages else None
        if stored is None:
            return f"{document.name} has pages 1 to {document.pages}."
        sentences, length = [], 0
        for sentence in snapshot.sentences_on(document.id, page):
            if (length := length + len(sentence.reading)) <= _LONGEST_PAGE:
                sentences.append(sentence)
        text = shown(run.ledger, services.reader.read(document, sentences))
        if length > _LONGEST_PAGE:
            return f"{text}\nThe page goes on. Search this file for the rest."
        why = "; ".join(stored.notices) or "contents"
        return text or f"Nothing to cite here ({why}). Try searching."

    return read_page


# The tools that read one clause, and list a file's headings.

_LONGEST = 12_000  # characters
_LONGEST_NAME = 100


def clause_tools(request: Request, run: Run, services: Services) -> list[Callable[..., str]]:
    def within_limit(evidence: list[Evidence], cure: str) -> str:
        kept, length = [], 0
        for item in evidence:
            if (length := length + len(item.text)) <= _LONGEST:
                kept.append(item)
        text = shown(run.ledger, kept)
        return f"{text}\nIt goes on. {cure}" if length > _LONGEST else text

    def read_clause(file: str, clause: str) -> str:
        """Read one whole clause as numbered sentences, with its lists, tables and provisos.

        Args:
            file: The file's name, as search shows it.
            clause: Its number, such as 제4조 or 별표 1, or words of its heading.
        """
        try:
            document = request.within or services.find(file)
        except UsageError as error:
            return f"{error}. Take a name from list_documents."
        found = clauses_named(services.reader, document, clause[:_LONGEST_NAME])
        text = within_limit([item for each in found for item in each], "Use read_page.")
        return text or f"{document.name} has no such clause. See its outline."

    def outline(file: str) -> str:
        """List a file's headings as numbered sentences: for a summary, or to find a clause.

        Args:
            file: The file's name, as search shows it.
        """
        try:
            document = request.within or services.find(file)
        except UsageError as error:
            return f"{error}. Take a name from list_documents."
        lines: list[str] = []
        length = 0
        for item in services.reader.read(document, headings_of(services.reader, document)):
            if (length := length + len(item.text)) > _LONGEST // 2:
                return "\n".join([*lines, "It goes on. Search this file for the rest."])
            lines.append(f"{'  ' * (len(item.context) - 2)}[{run.ledger.show(item)}] {item.text}")
        return "\n".join(lines) or f"{document.name} has no headings. Use read_page."

    return [read_clause, outline]


# The tool that lists the indexed files.

_MOST_DOCUMENTS = 60


def list_documents_tool(request: Request, services: Services) -> Callable[..., str]:
    def list_documents(containing: str = "") -> str:
        """List the indexed files with their titles and page counts.

        Args:
            containing: Optional. Only files whose name or title contains this.
        """
        wanted = squash(nfc(containing)).casefold()
        held = [request.within] if request.within else services.documents
        documents = [d for d in held if wanted in squash(d.name + d.title).casefold()]
        lines = [listed(services.reader.standing(d)) for d in documents[:_MOST_DOCUMENTS]]
        if len(documents) > _MOST_DOCUMENTS:
            lines.append(
                f"…and {len(documents) - _MOST_DOCUMENTS} more. Narrow it with `containing`."
            )
        return "\n".join(lines) or "No name or title contains that. Try search instead."

    return list_documents
