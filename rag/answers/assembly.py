"""Builds the Answer from claims that have passed: numbers their citations, and decides how sure it
is.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rag.answers.answer import (
    Answer,
    AnswerStatus,
    Certainty,
    Claim,
    Doubt,
    Dropped,
    Usage,
)
from rag.answers.answering import Request, Run, Services
from rag.answers.cautions import (
    amendment_notes,
    cautions,
    clause_cautions,
    counterparts,
    deferrals,
    edition_notes,
    notices_on,
    wording_until_then,
)
from rag.answers.excerpts import number_of
from rag.answers.layout import Layout, by_clause, excerpt_of
from rag.answers.layout import Supported as Supported
from rag.documents.dates import OwnDate
from rag.evidence.evidence import Citation, Evidence
from rag.evidence.reader import EvidenceReader
from rag.messages import Language, Note
from rag.search.results import SearchResult, result_of
from rag.text.markers import introduces_list, without_marker, without_notes
from rag.text.strings import one_line

NoClaims = Literal["not_found", "greeting", "unverified", "out_of_steps"]

_WITHOUT_CLAIMS: dict[NoClaims, tuple[AnswerStatus, str]] = {  # the status, and the note's code
    "not_found": ("not_found", "answers.not_found"),
    "greeting": ("no_search", "answers.greeting"),
    "unverified": ("incomplete", "answers.unverified"),
    "out_of_steps": ("incomplete", "answers.out_of_steps"),
}
_NEAREST = 3


@dataclass(frozen=True)
class Conclusion:
    """What an answerer arrived at."""

    supported: Sequence[Supported] = ()
    dropped: Sequence[Dropped] = ()
    missing: str | None = None  # a part of the question that was not found; "" if it is unnamed
    otherwise: NoClaims = "not_found"  # what to say if nothing is supported
    usage: Usage = Usage()  # noqa: RUF009 (frozen)
    # For each clause that may answer what no claim does, best first, the sentences or rows to mark.
    to_read: Sequence[Sequence[Evidence]] = ()
    beside: Sequence[Sequence[Evidence]] = ()  # the same for a statute, beside a rule of one's own
    before: Sequence[Note] = ()
    after: Sequence[Note] = ()
    choices: Sequence[str] = ()
    compares: bool = False  # it sets editions side by side, and so needs no caution about them


def quoted(evidence: Evidence) -> Supported:
    """A claim that is its evidence, word for word."""
    text = evidence.text if evidence.is_row else evidence.quote
    is_item = evidence.origin is not None and evidence.origin.sentence.lead_in is not None
    return Supported(without_notes(text if is_item else without_marker(text)) or text, [evidence])


def assemble(conclusion: Conclusion, request: Request, run: Run, services: Services) -> Answer:
    """The Answer, with the provisos, other editions and warnings that no answerer may leave out."""
    reader = services.reader
    if not conclusion.compares:
        conclusion = _without_replaced(conclusion, reader)
    supported = list(conclusion.supported)
    if not conclusion.compares:
        if request.within is None:
            supported = [*_until_then(services, supported, request.language), *supported]
            supported += _counterparts(services, conclusion.supported)
        supported = _with_exceptions(reader, _with_rules(reader, supported))
    evidence = [item for claim in supported for item in claim.evidence]
    before, after = _notes(conclusion, evidence, run, services)
    certainty, doubt = _verdict(conclusion, evidence, services)
    if doubt:
        before.insert(0, Note(f"answers.unsure_{doubt}", day=services.day))
    if any(map(_is_from_the_web, supported)):
        after.append(Note("answers.not_policy"))
    to_read = tuple(excerpt_of(reader, marks) for marks in conclusion.to_read if marks)
    answer = Answer(
        question=request.question,
        status="not_found" if doubt else _status(conclusion),
        certainty=certainty,
        doubt=doubt,
        before=tuple(before),
        after=tuple(after),
        law=tuple(excerpt_of(reader, marks) for marks in conclusion.beside if marks),
        to_read=to_read,
        model=services.models.chat_name,
        searches=tuple(run.searches),
        dropped=tuple(conclusion.dropped),
        usage=conclusion.usage,
        choices=tuple(conclusion.choices),
        also_searched=tuple(run.also_searched),
        checks=_checks(conclusion.supported, run),
    )
    if doubt:
        answer = _unticked(answer, supported, reader)
    else:
        answer = _ticked(answer, supported, None if conclusion.compares else reader)
    clauses = tuple(excerpt.clause for excerpt in answer.to_read)
    return replace(
        answer,
        nearest=_nearest(run, reader) if certainty == "none" else clauses,
        warnings=tuple(warning.text(request.language) for warning in run.warnings),
    )


def _ticked(
    answer: Answer, supported: Sequence[Supported], reader: EvidenceReader | None
) -> Answer:
    """With its claims and their sources, and given a reader, the clauses that they stand in."""
    claims, citations = _numbered(supported, answer.language)
    layout = Layout(supported)
    if reader:
        layout.read_clauses(reader)
    body, sources = layout.body(claims), layout.sources(citations)
    return replace(answer, claims=claims, citations=citations, body=body, sources=sources)


def _unticked(answer: Answer, supported: Sequence[Supported], reader: EvidenceReader) -> Answer:
    """With no claim and no citation: the same words are marked in their clauses instead."""
    cited = by_clause([item for claim in supported for item in claim.evidence])
    written = [claim for claim in supported if not claim.is_quote]
    claims = tuple(replace(c, citations=()) for c in _numbered(written, answer.language)[0])
    # A calculation, a row of the user's tables or a web result stands in no clause.
    others = [replace(c, evidence=[e for e in c.evidence if not e.origin]) for c in written]
    return replace(
        answer,
        unconfirmed=claims,
        body=claims,
        sources=Layout(others).sources(),
        to_read=(*(excerpt_of(reader, marks) for marks in cited), *answer.to_read),
    )


def _verdict(
    conclusion: Conclusion, evidence: Sequence[Evidence], services: Services
) -> tuple[Certainty, Doubt | None]:
    """Whether the answer gets the tick. This is the only place that decides it."""
    if not conclusion.supported:
        return "likely" if conclusion.to_read else "none", None
    lapsed = [item for item in evidence if not item.citations[0].in_force]
    if conclusion.compares:  # it cites the earlier edition on purpose
        is_in_force = len(lapsed) < len(evidence)
    else:
        is_in_force = all(_is_beside_current_wording(item, evidence, services) for item in lapsed)
    if not is_in_force:
        return "likely", "lapsed"
    if any(claim.checks and "meaning" not in claim.checks for claim in conclusion.supported):
        return "likely", "unchecked"
    return "sure", None


def _is_beside_current_wording(
    lapsed: Evidence, evidence: Sequence[Evidence], services: Services
) -> bool:
    """A clause's past or coming wording may be shown, with its date, beside the one in force."""
    if lapsed.origin is None:
        return False
    document, sentence = lapsed.origin
    standing = services.reader.standing(document)
    if not standing.in_force or not (lapse := standing.lapse_at(sentence.number)):
        return False
    current = [item for item in evidence if item.citations[0].in_force]
    if lapse.is_printed_twice:  # the document prints both wordings
        own_dates = (OwnDate(*fields) for fields in document.facts.own_dates)
        printings = [own for own in own_dates if own.label == lapse.label]
        origins = [item.origin for item in current if item.origin]
        numbers = [o.sentence.number for o in origins if o.document.id == document.id]
        return any(own.first <= number <= own.last for own in printings for number in numbers)
    cited = {item.key for item in current}
    return any(old.key in cited for _, old in wording_until_then(services, lapsed))


def _status(conclusion: Conclusion) -> AnswerStatus:
    """How much of the question is answered. The web alone does not answer for the documents."""
    if not conclusion.supported:
        return _WITHOUT_CLAIMS[conclusion.otherwise][0]
    is_whole = not conclusion.dropped and conclusion.missing is None
    is_from_outside = all(map(_is_from_the_web, conclusion.supported))
    return "answered" if is_whole and not is_from_outside else "partial"


def _is_from_the_web(claim: Supported) -> bool:
    return any(citation.kind == "web" for item in claim.evidence for citation in item.citations)


def _without_replaced(conclusion: Conclusion, reader: EvidenceReader) -> Conclusion:
    """Whoever cannot see the edition in force gets the old one to read, but no tick on it."""

    def replaced(claim: Supported) -> list[Evidence]:
        return [
            e
            for e in claim.evidence
            if e.origin and reader.standing(e.origin.document).replaced_unseen
        ]

    if not (old := [item for claim in conclusion.supported for item in replaced(claim)]):
        return conclusion
    kept = [claim for claim in conclusion.supported if not replaced(claim)]
    to_read = [*by_clause(old), *conclusion.to_read][:_NEAREST]
    return Conclusion(kept, conclusion.dropped, "", usage=conclusion.usage, to_read=to_read)


def _checks(supported: Sequence[Supported], run: Run) -> tuple[str, ...]:
    """The checks that every claim passed. A quote needs only its provenance."""
    written = [claim.checks for claim in supported if claim.checks]
    if supported and not written:
        return ("provenance",)
    return tuple(check for check in run.checks if all(check in own for own in written))


def _counterparts(services: Services, supported: Sequence[Supported]) -> Iterator[Supported]:
    """Where it is not certain which of two files applies, both are shown."""
    cited = {item.key for claim in supported for item in claim.evidence}
    for item in [item for claim in supported for item in claim.evidence]:
        for other in counterparts(services, item):
            if other.key not in cited:
                cited.add(other.key)
                yield Supported(f"{other.citations[0].file}: {quoted(other).text}", [other])


def _until_then(
    services: Services, supported: Sequence[Supported], language: Language
) -> list[Supported]:
    earlier = {
        old.key: Supported(
            Note("answers.until_then", date=day, text=quoted(old).text).text(language), [old]
        )
        for claim in supported
        for item in claim.evidence
        for day, old in wording_until_then(services, item)
    }
    return list(earlier.values())


def _with_rules(reader: EvidenceReader, supported: Sequence[Supported]) -> list[Supported]:
    """An exception never stands alone: its rule goes before it, quoted if no claim cites it."""
    ordered: list[Supported] = []
    waiting = list(supported)
    cited: set[object] = set()
    claimed = {item.key for claim in supported for item in claim.evidence}

    def rules_for(exception: Evidence) -> list[Evidence]:
        """One that bends the rules of several cases needs only that of the case at hand."""
        rules = reader.rule_of(exception)
        return [rule for rule in rules if rule.key in claimed] or rules

    def place(claim: Supported) -> None:
        cited.update(item.key for item in claim.evidence)
        for rule in (rule for item in claim.evidence for rule in rules_for(item)):
            if rule.key not in cited:
                citing = [c for c in waiting if any(e.key == rule.key for e in c.evidence)]
                place(waiting.pop(waiting.index(citing[0])) if citing else quoted(rule))
        ordered.append(claim)

    while waiting:
        place(waiting.pop(0))
    return ordered


def _with_exceptions(reader: EvidenceReader, supported: Sequence[Supported]) -> list[Supported]:
    """Nor a rule without its exception, which goes where the document has it: after the rule, and
    after those of the rule's items that come first.
    """
    ordered = list(supported)
    cited = {item.key for claim in supported for item in claim.evidence}
    for claim in supported:
        for rule in claim.evidence:
            for proviso in (p for p in reader.provisos(rule) if p.key not in cited):
                items = reader.items(proviso) if introduces_list(proviso.quote) else []
                added = [item for item in (proviso, *items) if item.key not in cited]
                cited |= {item.key for item in added}
                position = ordered.index(claim) + 1
                while position < len(ordered) and _is_between(rule, ordered[position], proviso):
                    position += 1
                ordered[position:position] = map(quoted, added)
    return ordered


def _is_between(rule: Evidence, claim: Supported, proviso: Evidence) -> bool:
    file, span = rule.citations[0].file, range(number_of(rule) + 1, number_of(proviso))
    return any(e.citations[0].file == file and number_of(e) in span for e in claim.evidence)


def _numbered(
    supported: Sequence[Supported], language: Language
) -> tuple[tuple[Claim, ...], tuple[Citation, ...]]:
    citations: dict[Citation, int] = {}
    claims = []
    for claim in supported:
        cited = [citation for item in claim.evidence for citation in item.citations]
        numbers = {citations.setdefault(citation, len(citations) + 1) for citation in cited}
        text = one_line(claim.text)
        if _is_from_the_web(claim):
            text = Note("answers.from_the_web", text=text).text(language)
        claims.append(Claim(str(text), tuple(sorted(numbers)), claim.conditions))
    return tuple(claims), tuple(citations)


def _notes(
    conclusion: Conclusion, evidence: list[Evidence], run: Run, services: Services
) -> tuple[list[Note], list[Note]]:
    """What goes before the claims, and after them. A file that has changed is a warning."""
    _warn_of_pages(conclusion, evidence, run, services)
    if conclusion.compares:
        return list(conclusion.before), list(conclusion.after)
    if not conclusion.supported:
        _, code = _WITHOUT_CLAIMS[conclusion.otherwise]
        opening = Note("answers.likely" if conclusion.to_read else code)
        marks = [item for marks in conclusion.to_read for item in marks[:1]]
        marks = [item for item in marks if not item.citations[0].in_force]
        shown = {e.origin.document.id: e.origin.document for e in marks if e.origin}.values()
        unsure = map(services.reader.standing, shown)
        warned = [note for standing in unsure for note in cautions(standing, services.day)]
        warned += [note for item in marks for note in clause_cautions(services, item)]
        return [opening, *dict.fromkeys(warned), *conclusion.before], list(conclusion.after)
    # An earlier edition's clause is cited only because it still applies.
    own = [
        e
        for e in evidence
        if e.origin
        and (not e.citations[0].in_force or services.reader.standing(e.origin.document).in_force)
    ]
    documents = {e.origin.document.id: e.origin.document for e in own if e.origin}.values()
    standings = [services.reader.standing(document) for document in documents]
    before = [caution for standing in standings for caution in cautions(standing, services.day)]
    after = list(conclusion.after)
    for item in own:
        before += [note for note in clause_cautions(services, item) if note not in before]
        for note in (*deferrals(services.snapshot, item), *amendment_notes(services, item)):
            if note not in after:
                after.append(note)
    after += edition_notes(standings)
    if (missing := conclusion.missing) is not None:
        after.append(
            Note("answers.missing", part=missing) if missing else Note("answers.missing_part")
        )
    for document in documents:
        if change := services.snapshot.file_change(document):
            run.warn(Note(f"answers.file_{change}", file=document.name))
    return [*before, *conclusion.before], after


def _warn_of_pages(
    conclusion: Conclusion, evidence: list[Evidence], run: Run, services: Services
) -> None:
    """Warns of each page that is cited or shown, and was not read in full."""
    marks = [item for marks in (*conclusion.to_read, *conclusion.beside) for item in marks]
    notes = [note for item in (*evidence, *marks) for note in notices_on(services.snapshot, item)]
    for note in notes:
        run.warn(note)


def _nearest(run: Run, reader: EvidenceReader) -> tuple[SearchResult, ...]:
    pages: dict[tuple[str, object], SearchResult] = {}
    for hit in sorted(run.hits, key=lambda hit: hit.score, reverse=True):
        result = result_of(hit, reader.standing(hit.passage.document))
        pages.setdefault((result.file, result.page or result.section), result)
    return tuple(pages.values())[:_NEAREST]
