"""Which edition of a policy is in force on a given day, and which are drafts or have ended."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache
from operator import attrgetter, itemgetter
from pathlib import PurePosixPath
from typing import Literal

from rag.documents.content import Sentence, sheet_and_row
from rag.documents.dates import OwnDate
from rag.documents.names import Reading, reading_of
from rag.documents.names import Void as Void
from rag.editions.families import (
    Dated,
    are_of_different_periods,
    are_separate,
    bare,
    bare_stem,
    bare_title,
    families_among,
    have_different_owners,
    start_in_doubt_until,
    stem_of,
)
from rag.editions.statutes import opens_as_statute
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument

# Whether a document is a draft, and when it ends: by editions.toml, else its text or its name.


def is_draft(document: StoredDocument) -> bool:
    """By editions.toml; else by its text, its name or a folder's."""
    return _reading("draft", document) == "yes"


def end_of(document: StoredDocument) -> date | None:
    """The first day on which it no longer applies; `date.min` if only that it has ended."""
    if last := document.stated.get("ends"):
        return min(date.fromisoformat(last), date.max - timedelta(1)) + timedelta(1)
    if document.facts.ends and "repealed" not in document.stated:
        return date.fromisoformat(document.facts.ends)
    return date.min if _reading("repealed", document) == "yes" else None


def _reading(void: Void, document: StoredDocument) -> Reading:
    """What people have stated settles it, and so do the text's own words. Names come last."""
    facts = document.facts
    if stated := document.stated.get(void):
        return "yes" if stated == "true" else "no"
    if void == "draft" and facts.is_draft:
        return "yes"
    if void == "repealed" and (facts.ends or "ends" in document.stated):
        return "no"  # it holds until that day
    names = [*PurePosixPath(document.name).parent.parts, stem_of(document)]
    reading = reading_of(void, names, facts.title or "", facts.subjects)
    if reading == "yes":
        return "doubt" if void == "draft" and facts.is_adopted else "yes"
    return "doubt" if facts.suggests == void else reading


# Which files are editions of one policy, and which of them is in force on a given day.

_DAY, _NAME = itemgetter(0), attrgetter("name")
_VOIDS: tuple[Void, ...] = ("draft", "repealed")
# A thousand branches may share a title, so a file is compared with so many of its namesakes on each
# side of it in the order of their paths, and with as many of the last.
_NEAR = 20


@dataclass(frozen=True)
class Standing:
    """A document's place among its editions on one day."""

    document: StoredDocument
    among: "Editions"
    day: date
    superseded_by: StoredDocument | None = None
    upcoming: bool = False  # it takes effect later
    void: Void | None = None
    set_aside: bool = False  # search passes over it, since another edition applies
    replaced_unseen: bool = False  # it is superseded by an edition that the viewer may not see

    @property
    def in_force(self) -> bool:
        """Whether it has taken effect and has not ended, and no later edition has begun."""
        return not (self.upcoming or self.is_superseded or self.void)

    @property
    def is_superseded(self) -> bool:
        return self.superseded_by is not None or self.replaced_unseen

    @property
    def is_statute(self) -> bool:
        """Whether it is the law, and not an organisation's own rule. Ask within the snapshot."""
        return self.among.is_statute(self.document)

    def lapse_at(self, sentence: int) -> OwnDate | None:
        """The date of its own by which a sentence does not apply on the day, if there is one."""
        today = self.day.isoformat()
        owns = (OwnDate(*own) for own in self.document.facts.own_dates)
        lapses = (
            o for o in owns if o.first <= sentence <= o.last and o.is_until == (o.day <= today)
        )
        return next(lapses, None)

    def in_force_at(self, sentence: int) -> bool:
        return self.in_force and self.lapse_at(sentence) is None

    # A thousand files may share a title, so these two are listed only for one that is cited.
    @property
    def editions(self) -> tuple[StoredDocument, ...]:
        """Certainly other editions of it, oldest first."""
        return self.among.editions_of(self.document)

    @property
    def lookalikes(self) -> tuple[StoredDocument, ...]:
        """Perhaps other editions of it."""
        return self.among.lookalikes_of(self.document)

    @property
    def rivals(self) -> tuple[StoredDocument, ...]:
        """The lookalikes that count as in force with it, where nothing says which one applies."""
        return self.among.rivals_of(self.document, self.day) if self.in_force else ()

    @property
    def name_suggests(self) -> Void | None:
        """What its name or a folder's can be read to say, although that settles nothing."""
        return None if self.void or self.is_superseded else self.among.suggested_of(self.document)

    @property
    def start_in_doubt(self) -> bool:
        """Whether it is in force by its name, while its text gives a start that may lie ahead."""
        return self.in_force and self.among.may_not_have_begun(self.document, self.day)

    def name_suggests_at(self, sentence: Sentence) -> Void | Literal["upcoming"] | None:
        """Either of those doubts, or else what the name of the sentence's sheet can mean."""
        if self.start_in_doubt and not self.name_suggests:
            return "upcoming"
        is_in_a_sheet = sentence.path and sheet_and_row(sentence.section)[1]
        if self.name_suggests or not is_in_a_sheet:
            return self.name_suggests
        subjects = self.document.facts.subjects
        unstated = (void for void in _VOIDS if void not in self.document.stated)
        sheet = sentence.path[:1]
        return next((v for v in unstated if reading_of(v, sheet, "", subjects) == "doubt"), None)

    @property
    def begins(self) -> date | None:
        """The day from which it counts, which a year in its name may stand in for."""
        return self.among.first_day_of(self.document)


class Editions:
    """The documents of an index, sorted into the policies that they are editions of."""

    def __init__(self, documents: Iterable[StoredDocument]) -> None:
        self._documents = list(documents)
        self._by_id = self._visible = {document.id: document for document in self._documents}
        self._snapshot: Snapshot | None = None
        self._statutes: dict[int, bool] = {}  # filled as asked, and shared with every `seen_in`
        self._possible: dict[int, list[StoredDocument]] = {}  # editions of each; filled likewise
        self._set_aside = lru_cache(maxsize=2)(self._set_aside_on)
        drafts = {document.id: _reading("draft", document) for document in self._documents}
        self._drafts = {number for number, reading in drafts.items() if reading == "yes"}
        self._namesakes: defaultdict[tuple[str, str], list[StoredDocument]] = defaultdict(list)
        for document in sorted(self._documents, key=_NAME):
            for name in _names(document):
                self._namesakes[name].append(document)
        enacted = [document for document in self._documents if document.id not in self._drafts]
        by_path = {document.path: document for document in enacted}
        self._successors = {
            document.id: by_path[document.replaced_by]
            for document in self._documents
            if document.replaced_by in by_path
        }
        # Whoever says that a file replaces another has said that it is no draft.
        self._maybe_drafts = {number for number, reading in drafts.items() if reading == "doubt"}
        self._maybe_drafts -= {successor.id for successor in self._successors.values()}
        settled = [document for document in enacted if document.id not in self._maybe_drafts]
        self._families: dict[int, tuple[date, list[Dated]]] = {
            document.id: (day, family)
            for family in families_among(settled)
            for day, document in family
        }
        self._families |= self._later_editions_of_maybe_drafts(enacted)
        self._predecessors: defaultdict[int, list[StoredDocument]] = defaultdict(list)
        for document in (d for d in self._documents if d.id in self._successors):
            self._predecessors[self._successors[document.id].id].append(document)
        self._ends = dict(self._repeals(settled))
        self._ends |= {d.id: end for d in self._documents if (end := end_of(d))}

    def _later_editions_of_maybe_drafts(
        self, enacted: list[StoredDocument]
    ) -> dict[int, tuple[date, list[Dated]]]:
        """What may be a draft replaces nothing. But draft or not, a later edition replaces it."""
        unsure, found = self._maybe_drafts, {}
        names = {name for d in enacted if d.id in unsure for name in _names(d)}
        for family in families_among(d for d in enacted if names and names & set(_names(d))):
            settled = [(day, document) for day, document in family if document.id not in unsure]
            for day, document in family:
                if document.id in unsure:
                    found[document.id] = day, settled[bisect_right(settled, day, key=_DAY) :]
        return found

    def seen_in(self, snapshot: Snapshot) -> "Editions":
        """The same editions, naming only those that a snapshot shows, and reading from it."""
        seen = copy(self)
        seen._snapshot = snapshot  # noqa: SLF001
        if snapshot.unrestricted is not snapshot:
            seen._visible = {d.id: d for d in snapshot.documents}  # noqa: SLF001
        return seen

    def is_statute(self, document: StoredDocument) -> bool:
        """By editions.toml, else by its header."""
        if stated := document.stated.get("statute"):
            return stated == "true"
        if self._snapshot and document.id not in self._statutes:
            whole = self._snapshot.unrestricted
            self._statutes[document.id] = opens_as_statute(whole, self._by_id[document.id])
        return self._statutes.get(document.id, False)

    def standing(self, document: StoredDocument, day: date) -> Standing:
        """Where a document stands among all its editions on a day, seen or not."""
        whole = self._standing(self._by_id[document.id], day)
        successor = self._named(whole.superseded_by)
        shown = replace(whole, document=document, superseded_by=successor)
        if whole.superseded_by is None or successor:
            return shown
        # With no edition in force to read, the viewer is better served by the last one they have.
        has_current = any(self._standing(self._by_id[e.id], day).in_force for e in shown.editions)
        return replace(shown, replaced_unseen=True, set_aside=has_current)

    def _standing(self, document: StoredDocument, day: date) -> Standing:
        if document.id in self._drafts:
            is_needless = self._has_enacted_namesake(document, day)
            return Standing(document, self, day, void="draft", set_aside=is_needless)
        own, family = self._families.get(document.id, (document.effective or date.min, []))
        successor = self._successor(document, day)
        # Before any edition has begun, the first stays findable, marked as not yet in force.
        has_earlier = (family and _DAY(family[0]) < own) or document.id in self._predecessors
        if document.id in self._maybe_drafts and own > day:
            has_earlier = bool(self.rivals_of(document, day))
        set_aside = successor is not None or (own > day and bool(has_earlier))
        if self._has_ended(document, day):
            set_aside = set_aside or self._has_enacted_namesake(document, day)
            return Standing(document, self, day, successor, void="repealed", set_aside=set_aside)
        return Standing(document, self, day, successor, own > day, set_aside=set_aside)

    def editions_of(self, document: StoredDocument) -> tuple[StoredDocument, ...]:
        own, family = self._families.get(document.id, (date.min, []))
        members = [other for day, other in family if day != own]
        stated = [*self._predecessors.get(document.id, []), self._successors.get(document.id)]
        return tuple({other.id: other for other in self._seen([*members, *stated])}.values())

    def before(self, document: StoredDocument) -> StoredDocument | None:
        """The edition that it replaces."""
        if stated := self._predecessors.get(document.id):
            return self._named(max(stated, key=lambda other: other.effective or date.min))
        own, family = self._families.get(document.id, (date.min, []))
        place = bisect_left(family, own, key=_DAY)
        return self._named(family[place - 1][1]) if place else None

    def after(self, document: StoredDocument) -> StoredDocument | None:
        """The edition that replaces it, or will."""
        return self._named(self._successor(self._by_id[document.id], date.max))

    def lookalikes_of(self, document: StoredDocument) -> tuple[StoredDocument, ...]:
        known = {document.id, *(edition.id for edition in self.editions_of(document))}
        related = self._seen(self._related(self._by_id[document.id]))
        return tuple(other for other in related if other.id not in known)

    def rivals_of(self, document: StoredDocument, day: date) -> tuple[StoredDocument, ...]:
        """The visible files in force on the day that may be editions of it."""
        if document.id not in self._possible:
            self._possible[document.id] = self._possible_editions(self._by_id[document.id])
        return tuple(
            self._seen(d for d in self._possible[document.id] if self._is_in_force(d, day))
        )

    def _possible_editions(self, document: StoredDocument) -> list[StoredDocument]:
        namesakes: dict[int, StoredDocument] = {}
        for every in (self._namesakes[name] for name in _names(document)):
            place = bisect_left(every, document.name, key=_NAME)
            near = every[max(0, place - _NEAR) : place + _NEAR]
            namesakes |= {o.id: o for o in (*near, *every[-_NEAR:]) if o.id != document.id}
        return [
            other
            for other in namesakes.values()
            if _may_be_editions(document, other)
            and not (are_separate(document, other) or are_of_different_periods(document, other))
        ]

    def suggested_of(self, document: StoredDocument) -> Void | None:
        """A viewer may know a file by a copy's name, and is told nothing of the hidden one's."""
        whole = self._by_id[document.id]
        if whole.id in self._maybe_drafts and _reading("draft", document) != "no":
            return "draft"
        # An old edition's name is explained by its successor.
        is_unsure = all(_reading("repealed", own) == "doubt" for own in (whole, document))
        return "repealed" if is_unsure and not self._successor(whole, date.max) else None

    def may_not_have_begun(self, document: StoredDocument, day: date) -> bool:
        """Whoever says that a file replaces another has said that it has begun."""
        is_stated = document.id in self._predecessors
        return not is_stated and day < start_in_doubt_until(document, or_by_event=False)

    def first_day_of(self, document: StoredDocument) -> date | None:
        own = self._families.get(document.id)
        return own[0] if own else document.effective

    def _is_in_force(self, document: StoredDocument, day: date) -> bool:
        return not (
            document.id in self._drafts
            or (self.first_day_of(document) or date.min) > day
            or self._has_ended(document, day)
            or self._successor(document, day)
        )

    def set_aside(self, day: date) -> list[StoredDocument]:
        """The documents that search passes over on a day, since another edition applies."""
        documents = self._seen(self._set_aside(day))
        if self._visible is self._by_id:
            return documents
        return [document for document in documents if self.standing(document, day).set_aside]

    def _set_aside_on(self, day: date) -> list[StoredDocument]:
        return [d for d in self._documents if self._standing(d, day).set_aside]

    def _named(self, document: StoredDocument | None) -> StoredDocument | None:
        return self._visible.get(document.id) if document else None

    def _seen(self, documents: Iterable[StoredDocument | None]) -> list[StoredDocument]:
        return list(filter(None, map(self._named, documents)))

    def _successor(self, document: StoredDocument, day: date) -> StoredDocument | None:
        if (stated := self._successors.get(document.id)) and (stated.effective or date.min) <= day:
            return stated
        own, family = self._families.get(document.id, (date.max, []))
        for place in range(bisect_right(family, own, key=_DAY), len(family)):
            begins, other = family[place]
            if other.replaced_by == document.path:  # people have said it is the other way round
                continue
            if begins > day:
                break
            if start_in_doubt_until(other, or_by_event=True) <= day:
                return other
        return None

    def _has_ended(self, document: StoredDocument, day: date) -> bool:
        return document.id in self._ends and self._ends[document.id] <= day

    def _has_enacted_namesake(self, document: StoredDocument, day: date) -> bool:
        return any(
            other.id not in self._drafts
            and not self._has_ended(other, day)
            and self._successor(other, day) is None
            and not have_different_owners(document, other)
            for other in self._related(document)
        )

    def _related(self, document: StoredDocument) -> Iterator[StoredDocument]:
        seen = {document.id}
        for other in (other for name in _names(document) for other in self._namesakes[name]):
            if other.id not in seen and _may_be_editions(document, other):
                seen.add(other.id)
                yield other

    def _repeals(self, enacted: list[StoredDocument]) -> Iterator[tuple[int, date]]:
        """A rule's 부칙 may repeal another rule by name. It reaches only into its own folder."""
        for document in enacted:
            for title in document.facts.repeals:
                for other in self._namesakes.get(("title", bare(title)), []):
                    is_near = other.path.parent == document.path.parent
                    day = document.effective
                    is_earlier = day and other.effective and other.effective < day
                    is_other = bare_title(other) != bare_title(document)
                    if (
                        day
                        and is_near
                        and is_earlier
                        and is_other
                        and not have_different_owners(document, other)
                    ):
                        yield other.id, day


class EditionsCache:
    """Keeps the editions of an index's latest revision, which take long to work out."""

    def __init__(self) -> None:
        self._latest: tuple[str, Editions] | None = None

    def of(self, snapshot: Snapshot) -> Editions:
        """The editions among all documents, naming only those that the snapshot shows."""
        known, revision = self._latest, snapshot.manifest.revision
        if known is None or known[0] != revision:
            known = self._latest = revision, Editions(snapshot.unrestricted.documents)
        return known[1].seen_in(snapshot)


def _names(document: StoredDocument) -> list[tuple[str, str]]:
    names = {"policy": document.policy, "title": bare_title(document), "name": bare_stem(document)}
    return [(kind, name) for kind, name in names.items() if name]


def _may_be_editions(one: StoredDocument, other: StoredDocument) -> bool:
    if one.policy and other.policy:
        return one.policy == other.policy
    titles = bare_title(one), bare_title(other)
    both_titled = one.facts.title and other.facts.title
    return not both_titled or titles[0] in titles[1] or titles[1] in titles[0]
