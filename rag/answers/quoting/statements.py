"""Turns the lead of an attempt into what the answer states and shows."""

from collections.abc import Sequence
from dataclasses import replace

from rag.answers.assembly import Supported, quoted
from rag.answers.quoting.leads import faq_reply, is_faq_question
from rag.answers.services import Services
from rag.evidence.clauses import clause_of, lines_of
from rag.evidence.cross_references import cross_references
from rag.evidence.evidence import Evidence
from rag.search.query import Query
from rag.search.results import Hit, SearchResult, result_of
from rag.text.figures.finding import figures_in, normalised
from rag.text.strings import width

_CLAUSE_ROOM, _LIKELY_ROOM = 1600, 6000  # in text width
_LONGEST_REFERENCE = 400
_MOST_LIKELY = 3


def statements(lead: Evidence, query: Query, services: Services) -> list[Supported]:
    """The lead, then what it cannot be read without: its list, and the clause it points to."""
    reader = services.reader
    if is_faq_question(lead) and (reply := faq_reply(lead, services)):
        return [quoted(item) for item in reply]
    above = [*reader.rule_of(lead), *reader.lead_in(lead)]
    if above and _is_any_item(lead, above[-1], query):
        lead, above = above[-1], []
    text = _asked_cells(lead, query) or quoted(lead).text
    # What stands above it is cited with it, and read in its clause.
    first = Supported(text, [lead] if lead.is_row else [lead, *above])
    rest = [*reader.items(lead), *_referred_to(lead, query, services)]
    return [first, *map(quoted, rest)]


def in_its_clause(lead: Evidence, stated: Sequence[Supported], services: Services) -> list[str]:
    """The clause in order. Empty if the statements and their provisos are all of it, in order."""
    pieces = clause_of(services.reader, lead, _CLAUSE_ROOM)
    said = {claim.evidence[0].key for claim in stated}
    said |= {e.key for claim in stated for e in services.reader.provisos(claim.evidence[0])}
    is_all_said = all(item and (item.key in said or item.is_only_a_place) for item in pieces)
    has_clause = lead.origin is not None and (lead.origin.sentence.path or stated[0].evidence[1:])
    return lines_of(pieces) if has_clause and not is_all_said else []


def likely_clauses(hits: Sequence[Hit], services: Services) -> list[SearchResult]:
    """The whole clauses of the best hits, each once."""
    reader = services.reader
    shown: set[object] = set()
    clauses: list[SearchResult] = []
    for hit in hits:
        found = [item for item in reader.read_passage(hit.passage) if not item.is_only_a_place]
        if not found or found[0].key in shown:
            continue
        pieces = clause_of(reader, found[len(found) // 2], _LIKELY_ROOM)
        shown |= {item.key for item in pieces if item}
        result = result_of(hit, reader.standing(hit.passage.document))
        numbers = [item.citations[0].sentence for item in pieces if item]
        text = "\n".join(lines_of(pieces))
        clauses.append(replace(result, text=text, sentence=numbers[0], last_sentence=numbers[-1]))
        if len(clauses) == _MOST_LIKELY:
            break
    return clauses


def _is_any_item(item: Evidence, lead_in: Evidence, query: Query) -> bool:
    """Whether the question is about the list, since this item has none of its words."""
    is_item = item.origin is not None and item.origin.sentence.lead_in is not None
    above = " ".join([*item.context, lead_in.text])
    adds_nothing = query.coverage(f"{above} {item.text}") <= query.coverage(above)
    return is_item and not item.is_row and adds_nothing and query.coverage(above) > 0.8


def _asked_cells(row: Evidence, query: Query) -> str | None:
    """The row without the columns of figures that the question does not name, if it names any."""
    valued = [cell for cell in row.cells[1:] if figures_in(normalised(cell[1]))]
    fits = {cell: query.coverage(cell[0]) for cell in valued}
    best = max(fits.values(), default=0)
    # Only on a clear difference, and never a cell whose value the question names.
    unasked = [c for c, fit in fits.items() if best - fit > 0.15 and not query.coverage(c[1])]
    if not row.is_row or not unasked:
        return None
    kept = [
        f"{name}: {value}" if name else value
        for name, value in row.cells
        if (name, value) not in unasked
    ]
    return " ".join(filter(None, [" | ".join(kept), row.caption]))


def _referred_to(lead: Evidence, query: Query, services: Services) -> list[Evidence]:
    """The first clause that the sentence points to. Of a long one, its best sentence."""
    clause = next(cross_references(services.reader, lead), [])
    if sum(width(item.text) for item in clause) <= _LONGEST_REFERENCE:
        return clause
    clause = sorted(clause, key=lambda item: -query.coverage(item.text))[:6]
    scores = services.models.reranker().scores(query.text, [item.text for item in clause])
    return [clause[scores.index(max(scores))]]
