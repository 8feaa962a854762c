"""What an answer must say of the text that it cites: other editions, details set elsewhere, unread
pages.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from rag.answers.amendments.comparison import changes_in, label_of
from rag.answers.answer import warning_of
from rag.answers.answering import Services
from rag.documents.content import Clause
from rag.documents.dates import OwnDate
from rag.editions.changes import Change
from rag.editions.families import are_separate, are_two_formats, day_of
from rag.editions.standing import Standing
from rag.evidence.evidence import Evidence
from rag.evidence.gaps import annex_gaps
from rag.evidence.reader import EvidenceReader
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.text.terms import likeness

_MOST_NAMED = 3
_ONLY_A_MARKER = re.compile(r"\W{0,2}(?:\d[\d.-]{0,11}|\w|[ivx]{2,4})?\W{0,2}", re.IGNORECASE)


def cautions(standing: Standing, day: date) -> Iterator[Note]:
    """Said before the answer: this text is not the rule on the day asked about."""
    named = {"file": standing.document.name, "date": standing.begins, "day": day}
    if standing.void:
        yield Note("answers.draft" if standing.void == "draft" else "answers.repealed", **named)
    elif standing.upcoming:
        yield Note("answers.upcoming", **named)
    elif standing.superseded_by:
        yield Note("answers.superseded", **named, successor=_dated(standing.superseded_by))
    elif standing.replaced_unseen:
        yield Note("answers.no_longer_in_force", **named)


def clause_cautions(services: Services, evidence: Evidence) -> Iterator[Note]:
    """Said before the answer: by a name or a date of its own, it may not be the day's rule."""
    if evidence.origin:
        document, sentence = evidence.origin
        standing = services.reader.standing(document)
        if void := standing.name_suggests_at(sentence):
            yield Note(f"answers.name_suggests_{void}", file=document.name)
        if lapse := standing.lapse_at(sentence.number):
            if lapse.void:
                code = f"answers.part_{lapse.void}"
            elif lapse.is_until:
                code = (
                    "answers.clause_replaced" if lapse.is_printed_twice else "answers.clause_ended"
                )
            else:
                code = "answers.clause_upcoming"
            yield Note(
                code, file=document.name, label=lapse.label, date=lapse.day, day=services.day
            )


def amendment_notes(services: Services, evidence: Evidence) -> Iterator[Note]:
    """Said after the answer: its clause differs in the edition before, or in the one to come."""
    if evidence.origin is None:
        return
    (document, sentence), editions = evidence.origin, services.reader.editions
    if sentence.running:
        return
    if (
        (earlier := editions.before(document))
        and (change := _change_at(services, earlier, document, evidence))
        and change.kind != "moved"
    ):
        yield Note(f"answers.clause_{change.kind}", label=_clause(change), other=_dated(earlier))
    if (
        (later := editions.after(document))
        and (change := _change_at(services, document, later, evidence))
        and change.kind != "moved"
    ):
        yield Note("answers.clause_changes_later", label=_clause(change), other=_dated(later))
    for own in (OwnDate(*fields) for fields in document.facts.own_dates):
        if (
            own.is_until
            and own.first <= sentence.number <= own.last
            and own.day > services.day.isoformat()
        ):
            code = (
                "answers.clause_will_change" if own.is_printed_twice else "answers.clause_will_end"
            )
            yield Note(code, label=own.label, date=own.day)


def _clause(change: Change) -> str:
    """An item's number or bullet alone is no subject for a sentence."""
    if not _ONLY_A_MARKER.fullmatch(change.label):
        return label_of(change)
    number = label_of(change).replace(". ", " ").removesuffix(".")
    has_number = any(map(str.isalnum, number))
    return Note("answers.item", number=number) if has_number else Note("answers.this_item")


def wording_until_then(services: Services, evidence: Evidence) -> Iterator[tuple[str, Evidence]]:
    """While an amended clause waits for its own day, the earlier edition's still applies."""
    if evidence.origin is None:
        return
    (document, sentence), reader = evidence.origin, services.reader
    standing, earlier = reader.standing(document), reader.editions.before(document)
    lapse = standing.lapse_at(sentence.number)
    if not (lapse and earlier and standing.in_force) or lapse.is_printed_twice:
        return
    if lapse.is_until or lapse.void:  # nothing is waiting to begin
        return
    change = _change_at(services, earlier, document, evidence)
    if change and change.old:
        numbers = change.old.sentences
        body = Clause(tuple(services.snapshot.sentences(earlier.id, numbers[0], numbers[-1]))).body
        best = max(
            reader.read(earlier, body), key=lambda e: likeness(evidence.text, e.text), default=None
        )
        if best:
            yield (
                lapse.day,
                replace(best, citations=tuple(replace(c, in_force=True) for c in best.citations)),
            )


def _change_at(
    services: Services, old: StoredDocument, new: StoredDocument, evidence: Evidence
) -> Change | None:
    assert evidence.origin
    document, sentence = evidence.origin
    for change in changes_in(services.snapshot, old, new):
        side = change.new if document.id == new.id else change.old
        if side and sentence.number in side.sentences:
            return change
    return None


def edition_notes(cited: Sequence[Standing]) -> Iterator[Note]:
    """Said after the answer: the other editions of each cited document, certain and possible."""
    mentioned: set[int] = set()
    cited_ids = {standing.document.id for standing in cited}
    for standing in cited:
        document, lookalikes = standing.document, standing.lookalikes
        if document.id in mentioned:
            continue
        mentioned |= {other.id for other in lookalikes}
        voids = {o.id: standing.among.standing(o, standing.day).void for o in lookalikes}
        separate = tuple(o for o in lookalikes if o.id in cited_ids and are_separate(document, o))
        unknown = (o for o in lookalikes if not (voids[o.id] or are_two_formats(document, o)))
        doubtful = tuple(other for other in unknown if not are_separate(document, other))
        drafts = tuple(other for other in lookalikes if voids[other.id] == "draft")
        for code, others in (
            ("answers.editions", standing.editions),
            ("answers.lookalikes", doubtful),
            ("answers.namesakes", separate),
            ("answers.drafts", drafts),
        ):
            if others:
                listed = _listed(others, with_dates=others is not drafts)
                yield Note(code, used=_dated(document), others=listed)


def _listed(documents: Sequence[StoredDocument], *, with_dates: bool) -> Note | list[str]:
    latest = [_dated(d) if with_dates else d.name for d in documents[-_MOST_NAMED:]]
    return Note("answers.and_more", first=latest) if len(documents) > _MOST_NAMED else latest


def _dated(document: StoredDocument) -> Note:
    if not document.effective and day_of(document):  # the year in its name orders it
        return Note("answers.file", file=document.name)
    code = "answers.dated" if document.effective else "answers.undated"
    return Note(code, file=document.name, date=document.effective)


# Notes that a clause leaves its details to a decree, a separate rule or an absent annex.

_DEFERS = re.compile(
    r"(?P<where>(?:별도의 )?[가-힣]{0,40}(?:령|규칙|세칙|정관|지침|내규|조례|고시|규정|약관))"
    r"(?:으로|로|에서|에|이)\s?(?:따로\s?|별도로\s?)?정(?:한다|합니다|하는|할 수|하며)"
    r"|(?:따로|별도로)\s?정(?:한다|합니다|하는|할 수|하며)"
    r"|\b(?:set out|set|specified|prescribed|defined|governed|determined) (?:in|by) "
    r"(?P<english>(?:a |the )?separate(?: [\w-]+){1,4}?(?=[.,;]| that| which| and)"
    r"|(?:presidential )?decree)",
    re.IGNORECASE,
)
_THIS = re.compile(r"(?<!\S)[이본] ")  # "이 규정" is the document itself


def deferrals(reader: EvidenceReader, evidence: Evidence) -> Iterator[Note]:
    """A note for each other text that the evidence defers to."""
    if evidence.origin is None:
        return
    document = evidence.origin.document
    for found in _DEFERS.finditer(evidence.quote):
        where = found["where"] or found["english"]
        if not where:
            yield Note("answers.deferred_separately")
        elif not _THIS.fullmatch(evidence.quote, max(0, found.start() - 2), found.start()):
            yield Note("answers.deferred", where=where)
    for gap in annex_gaps(reader, evidence):
        yield Note(f"answers.{gap.kind}_annex", where=gap.name, file=document.name)


# What an answer must say of a cited page that was not read in full.


def notices_on(snapshot: Snapshot, evidence: Evidence) -> Iterator[Note]:
    """The warnings about the pages that a piece of evidence stands on."""
    if evidence.origin:
        document, sentence = evidence.origin
        for span in sentence.spans:
            yield from notices_of_page(snapshot, document, span.page)


def notices_of_page(snapshot: Snapshot, document: StoredDocument, number: int) -> Iterator[Note]:
    """The warnings about one page, or about one part of a document that has no pages."""
    if page := snapshot.page(document.id, number):
        for notice in page.notices:
            yield warning_of(document.name, number if document.paged else None, notice)
