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
    Fallback,
)
from rag.answers.answering import Request, Run, Services
from rag.answers.cautions import (
    amendment_notes,
    cautions,
    clause_cautions,
    deferrals,
    edition_notes,
    notices_on,
    wording_until_then,
)
from rag.answers.excerpts import number_of
from rag.answers.layout import Layout, by_clause, excerpt_of
from rag.answers.layout import Supported as Supported
from rag.answers.namesakes import counterparts, doubt_between_editions
from rag.documents.dates import OwnDate
from rag.evidence.evidence import Citation, Evidence
from rag.evidence.grounds import Grounds
from rag.evidence.reader import EvidenceReader, is_proviso
from rag.messages import Language, Note
from rag.search.results import Hit, SearchResult, result_of
from rag.settings import QUOTE
from rag.text.injection import without_orders
from rag.text.markers import introduces_list, without_marker, without_notes
from rag.text.strings import one_line
from rag.verify.outcome import Reasoning

NoClaims = Literal["not_found", "greeting", "unverified", "out_of_steps"]

_WITHOUT_CLAIMS: dict[NoClaims, tuple[AnswerStatus, str]] = {  # the status, and the note's code
    "not_found": ("not_found", "answers.not_found"),
    "greeting": ("no_search", "answers.greeting"),
    "unverified": ("incomplete", "answers.unverified"),
    "out_of_steps": ("incomplete", "answers.out_of_steps"),
}
_NEAREST = 3


@dataclass(frozen=True)
class Outcome:
    """What an answerer arrived at."""

    supported: Sequence[Supported] = ()
    dropped: Sequence[Dropped] = ()
    missing: str | None = None  # a part of the question that was not found; "" if it is unnamed
    otherwise: NoClaims = "not_found"  # what to say if nothing is supported
    # For each clause that may answer what no claim does, best first, the sentences or rows to mark.
    to_read: Sequence[Sequence[Evidence]] = ()
    beside: Sequence[Sequence[Evidence]] = ()  # the same for a statute, beside a rule of one's own
    before: Sequence[Note] = ()
    after: Sequence[Note] = ()
    choices: Sequence[str] = ()
    compares: bool = False  # it sets editions side by side, and so needs no caution about them
    lost_its_verdict: bool = False  # the conclusion that it opened with has been dropped
    fallback: Fallback | None = None

    @property
    def is_unjudged(self) -> bool:
        """Whether it has a conclusion that no judge has read."""
        return any(own.reasoning and "judge" not in own.checks for own in self.supported)


def quoted(evidence: Evidence) -> Supported:
    """A claim that is its evidence, word for word."""
    text = evidence.text if evidence.is_row else evidence.quote
    is_item = evidence.origin is not None and evidence.origin.sentence.lead_in is not None
    return Supported(without_notes(text if is_item else without_marker(text)) or text, [evidence])


def assemble(outcome: Outcome, request: Request, run: Run, services: Services) -> Answer:
    """The Answer, with the provisos, other editions and warnings that no answerer may leave out."""
    reader = services.reader
    if not outcome.compares:
        outcome = _without_replaced(outcome, reader)
    supported = list(outcome.supported)
    if not outcome.compares:
        if request.within is None:
            supported = [*_until_then(services, supported, request.language), *supported]
            supported += _counterparts(services, outcome.supported, request.question)
        supported = _with_exceptions(reader, _with_rules(reader, supported))
        supported = [_with_its_context(reader, claim, supported) for claim in supported]
    evidence = [item for claim in supported for item in claim.evidence]
    before, after = _notes(outcome, evidence, run, services)
    certainty, doubt = _verdict(outcome, evidence, services)
    if doubt:
        before.insert(0, Note(f"answers.unsure_{doubt}", day=services.day))
    if outcome.fallback:
        before.insert(0, Note(f"answers.fallback_{outcome.fallback.reason}"))
    if any(map(_is_from_the_web, supported)):
        after.append(Note("answers.not_policy"))
    to_read = tuple(excerpt_of(reader, marks) for marks in outcome.to_read if marks)
    answer = Answer(
        question=request.question,
        status="not_found" if doubt else _status(outcome),
        certainty=certainty,
        doubt=doubt,
        before=tuple(before),
        after=tuple(after),
        law=tuple(excerpt_of(reader, marks) for marks in outcome.beside if marks),
        to_read=to_read,
        model=QUOTE if outcome.fallback else services.models.chat_name,
        fallback=outcome.fallback,
        searches=tuple(run.searches),
        dropped=tuple(outcome.dropped),
        usage=run.usage,
        choices=tuple(outcome.choices),
        also_searched=tuple(run.also_searched),
        checks=_checks(outcome.supported, run),
    )
    if doubt:
        answer = _unticked(answer, supported, outcome, reader)
    else:
        answer = _ticked(answer, supported, None if outcome.compares else reader)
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


def _unticked(
    answer: Answer, supported: Sequence[Supported], outcome: Outcome, reader: EvidenceReader
) -> Answer:
    """With no claim and no citation: the same words are marked in their clauses instead."""
    marked = [*(claim.evidence for claim in supported), *outcome.to_read]
    cited = by_clause([item for marks in marked for item in marks])
    written = [claim for claim in supported if not (claim.is_quote or _is_a_counterpart(claim))]
    claims = tuple(replace(c, citations=()) for c in _numbered(written, answer.language)[0])
    # A calculation, a row of the user's tables or a web result stands in no clause.
    others = [replace(c, evidence=[e for e in c.evidence if not e.origin]) for c in written]
    return replace(
        answer,
        unconfirmed=claims,
        body=claims,
        sources=Layout(others).sources(),
        to_read=tuple(excerpt_of(reader, marks) for marks in cited),
    )


def _verdict(
    outcome: Outcome, evidence: Sequence[Evidence], services: Services
) -> tuple[Certainty, Doubt | None]:
    """Whether the answer gets the tick. This is the only place that decides it."""
    if not outcome.supported:
        return "likely" if outcome.to_read else "none", None
    lapsed = [item for item in evidence if not item.citations[0].in_force]
    if outcome.compares:  # it cites the earlier edition on purpose
        is_in_force = len(lapsed) < len(evidence)
    else:
        is_in_force = all(_is_beside_current_wording(item, evidence, services) for item in lapsed)
    if not is_in_force:
        return "likely", "lapsed"
    if not outcome.compares and doubt_between_editions(services, evidence):
        return "likely", "edition"
    if any(item.doubt for item in evidence):
        return "likely", "misread"
    if any(item.addresses_a_model for item in evidence):  # it says what to answer, not what holds
        return "likely", "injected"
    if outcome.is_unjudged:
        return "likely", "unjudged"
    if outcome.lost_its_verdict:
        return "likely", "no_verdict"
    if any(claim.checks and "meaning" not in claim.checks for claim in outcome.supported):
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


def _status(outcome: Outcome) -> AnswerStatus:
    """How much of the question is answered. The web alone does not answer for the documents."""
    if not outcome.supported:
        return _WITHOUT_CLAIMS[outcome.otherwise][0]
    is_whole = not outcome.dropped and outcome.missing is None
    is_from_outside = all(map(_is_from_the_web, outcome.supported))
    return "answered" if is_whole and not is_from_outside else "partial"


def _is_from_the_web(claim: Supported) -> bool:
    return any(citation.kind == "web" for item in claim.evidence for citation in item.citations)


def _without_replaced(outcome: Outcome, reader: EvidenceReader) -> Outcome:
    """Whoever cannot see the edition in force gets the old one to read, but no tick on it."""

    def replaced(claim: Supported) -> list[Evidence]:
        return [
            e
            for e in claim.evidence
            if e.origin and reader.standing(e.origin.document).replaced_unseen
        ]

    if not (old := [item for claim in outcome.supported for item in replaced(claim)]):
        return outcome
    kept = [claim for claim in outcome.supported if not replaced(claim)]
    to_read = [*by_clause(old), *outcome.to_read][:_NEAREST]
    return Outcome(kept, outcome.dropped, "", to_read=to_read, fallback=outcome.fallback)


def _checks(supported: Sequence[Supported], run: Run) -> tuple[str, ...]:
    """The checks that every claim passed. A quote needs only its provenance."""
    written = [claim.checks for claim in supported if claim.checks]
    if supported and not written:
        return ("provenance",)
    return tuple(check for check in run.checks if all(check in own for own in written))


def _counterparts(
    services: Services, supported: Sequence[Supported], question: str
) -> Iterator[Supported]:
    """Where it is not certain which of two files applies, both are shown."""
    cited = {item.key for claim in supported for item in claim.evidence}
    for item in [item for claim in supported for item in claim.evidence]:
        for other in counterparts(services, item, question):
            if other.key not in cited:
                cited.add(other.key)
                yield _with_its_file(other)


def _with_its_file(evidence: Evidence) -> Supported:
    return Supported(f"{evidence.citations[0].file}: {quoted(evidence).text}", [evidence])


def _is_a_counterpart(claim: Supported) -> bool:
    return any(claim.text == _with_its_file(item).text for item in claim.evidence)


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
    """An exception never stands alone: its rule goes before it, quoted if no claim cites it.

    A model's claim that reads by itself keeps its place.
    """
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
        leaning = () if claim.checks and not is_proviso(claim.text) else claim.evidence
        for rule in (rule for item in leaning for rule in rules_for(item)):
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

    After a model's claim on several rules it would seem to bend them all. So it goes to the end,
    with its own rule quoted before it.
    """
    ordered = list(supported)
    cited = {item.key for claim in supported for item in claim.evidence}
    for claim, rule in ((own, item) for own in supported for item in own.evidence):
        if _is_decided(claim):
            continue
        for proviso in (p for p in reader.provisos(rule) if p.key not in cited):
            items = reader.items(proviso) if introduces_list(proviso.quote) else []
            if claim.checks and any(item in claim.evidence for item in items):
                items = []  # the list is the rule's own, and the claim has chosen from it
            added = [item for item in (proviso, *items) if item.key not in cited]
            cited |= {item.key for item in added}
            quotes, position = list(map(quoted, added)), ordered.index(claim) + 1
            while position < len(ordered) and _is_between(rule, ordered[position], proviso):
                position += 1
            if claim.checks and Grounds(ordered[position - 1].evidence).cores != [rule]:
                quotes[0] = Supported(f"{quoted(rule).text} {quotes[0].text}", [rule, proviso])
                position = len(ordered)
            ordered[position:position] = quotes
    return ordered


def _is_decided(claim: Supported) -> bool:
    """Whether a judge has read its exceptions beside the asker's case, and found none to apply."""
    return claim.reasoning is not None and "judge" in claim.checks


def _with_its_context(
    reader: EvidenceReader, claim: Supported, every: list[Supported]
) -> Supported:
    """What a model's claim need not say, it still cites: the rule that its exception bends, and
    an exception that does not apply. They are read among its sources.
    """
    if not claim.checks:
        return claim
    cited = {item.key for own in every for item in own.evidence}
    pieces = [
        piece
        for item in claim.evidence
        for piece in (*reader.rule_of(item), item, *reader.provisos(item))
        if piece is item or piece.key not in cited
    ]
    return replace(claim, evidence=list({piece.key: piece for piece in pieces}.values()))


def _is_between(rule: Evidence, claim: Supported, proviso: Evidence) -> bool:
    file, span = rule.citations[0].file, range(number_of(rule) + 1, number_of(proviso))
    return any(e.citations[0].file == file and number_of(e) in span for e in claim.evidence)


def _numbered(
    supported: Sequence[Supported], language: Language
) -> tuple[tuple[Claim, ...], tuple[Citation, ...]]:
    citations: dict[Citation, int] = {}
    claims: list[Claim] = []
    for claim in supported:
        cited = [citation for item in claim.evidence for citation in item.citations]
        numbers = {citations.setdefault(citation, len(citations) + 1) for citation in cited}
        text = one_line(claim.text)
        if _is_from_the_web(claim):
            text = Note("answers.from_the_web", text=text).text(language)
        own = claim.reasoning or Reasoning()
        cited_as = tuple(sorted(numbers))
        working = tuple(line for line in own.working if not any(line in c.working for c in claims))
        claims.append(
            Claim(str(text), cited_as, claim.conditions, own.facts, working, claim.checks)
        )
    return tuple(claims), tuple(citations)


def _notes(
    outcome: Outcome, evidence: list[Evidence], run: Run, services: Services
) -> tuple[list[Note], list[Note]]:
    """What goes before the claims, and after them. A file that has changed is a warning."""
    _warn_of_pages(outcome, evidence, run, services)
    if outcome.compares:
        return list(outcome.before), list(outcome.after)
    if not outcome.supported:
        _, code = _WITHOUT_CLAIMS[outcome.otherwise]
        opening = Note("answers.likely" if outcome.to_read else code)
        marks = [item for marks in outcome.to_read for item in marks[:1]]
        marks = [item for item in marks if not item.citations[0].in_force]
        shown = {e.origin.document.id: e.origin.document for e in marks if e.origin}.values()
        unsure = map(services.reader.standing, shown)
        warned = [note for standing in unsure for note in cautions(standing, services.day)]
        warned += [note for item in marks for note in clause_cautions(services, item)]
        return [opening, *dict.fromkeys(warned), *outcome.before], list(outcome.after)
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
    after = list(outcome.after)
    for item in own:
        before += [note for note in clause_cautions(services, item) if note not in before]
        for note in (*deferrals(services.reader, item), *amendment_notes(services, item)):
            if note not in after:
                after.append(note)
    after += edition_notes(standings)
    if (missing := outcome.missing) is not None:
        after.append(
            Note("answers.missing", part=missing) if missing else Note("answers.missing_part")
        )
    for document in documents:
        if change := services.snapshot.file_change(document):
            run.warn(Note(f"answers.file_{change}", file=document.name))
    return [*before, *outcome.before], after


def _warn_of_pages(
    outcome: Outcome, evidence: list[Evidence], run: Run, services: Services
) -> None:
    """Warns of each page that is cited or shown, and was not read in full."""
    marks = [item for marks in (*outcome.to_read, *outcome.beside) for item in marks]
    notes = [note for item in (*evidence, *marks) for note in notices_on(services.snapshot, item)]
    for note in notes:
        run.warn(note)


def shown_by(reader: EvidenceReader, hit: Hit) -> SearchResult:
    """A hit as the reader's caller sees it: a model gets none of the orders in its text."""
    result = result_of(hit, reader.standing(hit.passage.document))
    return replace(result, text=without_orders(result.text)) if reader.is_for_a_model else result


def _nearest(run: Run, reader: EvidenceReader) -> tuple[SearchResult, ...]:
    pages: dict[tuple[str, object], SearchResult] = {}
    for hit in sorted(run.hits, key=lambda hit: hit.score, reverse=True):
        result = shown_by(reader, hit)
        pages.setdefault((result.file, result.page or result.section), result)
    return tuple(pages.values())[:_NEAREST]
