"""Compares two editions clause by clause. It needs no index and no model."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from rag.documents.content import Sentence
from rag.editions.changed_words import changed_figures, edits_between, pieces_of
from rag.editions.provisions import Provision, plain, provisions_of, without_history
from rag.editions.same_table import is_one_table
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.text.figures.finding import normalised

ChangeKind = Literal["added", "removed", "changed", "moved"]

_ALIKE, _RELATED = 0.5, 0.15  # shares of wording: enough alone; enough beside a number or a title
_NEAREST = 120  # clauses on either side among which a changed one is looked for


@dataclass(frozen=True)
class Edition:
    """A document's text, from a file or from an index."""

    file: str
    sentences: Sequence[Sentence]
    paged: bool
    effective_date: str | None = None
    notices: Sequence[tuple[int, Note]] = ()  # a page, and what of it was not read


@dataclass(frozen=True)
class ClauseVersion:
    """A clause as one of the two editions has it."""

    file: str
    page: int | None
    text: str
    label: str
    pieces: list[tuple[str, bool]]  # the text, with whether each piece differs from the other's
    quote: str  # where on that page the change stands
    sentences: range = field(repr=False)
    sentence: int | None = None  # the number of the one that `quote` is from


@dataclass(frozen=True)
class Change:
    """One clause that differs. "moved" is renumbered and no more."""

    kind: ChangeKind
    label: str
    old: ClauseVersion | None
    new: ClauseVersion | None
    figures: list[tuple[str, str]]  # each old figure, with the one that took its place
    position: int  # among the changes, in the order of the clauses

    def to_dict(self) -> dict[str, Any]:
        """The fields of `rag diff --json`."""
        sides = {"old": self.old, "new": self.new}
        shown = {
            k: v and {"file": v.file, "page": v.page, "text": v.text} for k, v in sides.items()
        }
        return {"kind": self.kind, "label": self.label, **shown}


def edition_in(snapshot: Snapshot, document: StoredDocument) -> Edition:
    """An indexed document's text."""
    pages = (page for page in snapshot.flagged_pages() if page.document.id == document.id)
    notices = [(page.number, notice) for page in pages for notice in page.notices]
    sentences = snapshot.sentences(document.id, 1, 2**31)
    return Edition(document.name, sentences, document.paged, document.effective_date, notices)


def changes_between(old: Edition, new: Edition) -> list[Change]:
    """Those in which a figure changed come first; otherwise they are in the clauses' order."""
    before, after = provisions_of(old.sentences), provisions_of(new.sentences)
    before = [provision for provision in before if not provision.is_deleted]
    after = [provision for provision in after if not provision.is_deleted]
    changes: list[Change] = []
    for was, now in _in_order(before, after, _Matching(before, after).pairs):
        if kind := _kind(was, now, same_format=old.paged == new.paged):
            changes.append(_change(kind, (old, was), (new, now), len(changes)))
    return sorted(changes, key=lambda change: not change.figures)


class _Matching:
    """Finds for each new clause the old one that it was, surest first."""

    def __init__(self, before: list[Provision], after: list[Provision]) -> None:
        self.pairs: dict[Provision, Provision] = {}
        self._before, self._after = before, after
        self._by(lambda p: (p.scope, p.label, p.wording))
        self._by(lambda p: (p.label, p.wording))
        self._by(lambda p: p.wording)
        self._by(lambda p: p.title and p.label != "부칙" and (p.scope, p.label, p.title))
        self._by_likeness()
        # Rewritten from the first word to the last, under the same number and no other title.
        self._by(lambda p: p.label != "부칙" and (p.scope, p.label, p.title))
        self._by(lambda p: p.number[-1:] in ("편", "장", "절") and (p.scope, p.number))

    def _by(self, key: Callable[[Provision], Hashable]) -> None:
        waiting: defaultdict[Hashable, list[Provision]] = defaultdict(list)
        for provision in reversed(self._before):
            waiting[key(provision)].append(provision)
        for provision in self._after:
            if key(provision) and waiting[key(provision)]:
                self.pairs[provision] = waiting[key(provision)].pop()
        self._drop_paired()

    def _by_likeness(self) -> None:
        scored = []
        for position, now in enumerate(self._after):
            middle = position * len(self._before) // len(self._after)
            for was in self._before[max(0, middle - _NEAREST) : middle + _NEAREST]:
                if score := _likeness(was, now):
                    scored.append((score, now, was))
        taken: set[Provision] = set()
        for _, now, was in sorted(scored, key=lambda triple: -triple[0]):
            if now not in self.pairs and was not in taken:
                self.pairs[now] = was
                taken.add(was)
        self._drop_paired()

    def _drop_paired(self) -> None:
        taken = set(self.pairs.values())
        self._before = [provision for provision in self._before if provision not in taken]
        self._after = [provision for provision in self._after if provision not in self.pairs]


def _likeness(was: Provision, now: Provision) -> float:
    """0 if they are not one clause."""
    share = 2 * len(was.runs & now.runs) / (len(was.runs) + len(now.runs))
    if "부칙" in (was.label, now.label):
        return share if was.label == now.label and share >= _ALIKE else 0
    same_title = bool(was.title) and was.title == now.title
    same_label = was.label == now.label
    if share < (_RELATED if same_label else _ALIKE) and not same_title:
        return 0
    return share + 0.5 * same_title + 0.2 * same_label + 0.1 * (was.scope == now.scope)


def _in_order(
    before: list[Provision], after: list[Provision], pairs: dict[Provision, Provision]
) -> Iterator[tuple[Provision | None, Provision | None]]:
    """A removed clause comes after the one that it stood after."""
    kept, last = set(pairs.values()), None
    removed: defaultdict[Provision | None, list[Provision]] = defaultdict(list)
    for provision in before:
        if provision in kept:
            last = provision
        else:
            removed[last].append(provision)
    yield from ((was, None) for was in removed[None])
    for now in after:
        yield pairs.get(now), now
        if now in pairs:
            yield from ((was, None) for was in removed[pairs[now]])


def _kind(was: Provision | None, now: Provision | None, *, same_format: bool) -> ChangeKind | None:
    if was is None or now is None:
        return "added" if now else "removed"
    if was.wording != now.wording and (same_format or not is_one_table(was, now)):
        return "changed"
    return "moved" if plain(was.number) != plain(now.number) else None


def _change(
    kind: ChangeKind,
    old: tuple[Edition, Provision | None],
    new: tuple[Edition, Provision | None],
    position: int,
) -> Change:
    texts = [provision.text if provision else "" for _, provision in (old, new)]
    edits = edits_between(*texts)
    figures = changed_figures(texts[0], texts[1], edits) if kind == "changed" else []
    versions = [
        _version(
            edition,
            provision,
            [edit[side] for edit in edits],
            texts[1 - side],
            [pair[side] for pair in figures],
        )
        if provision
        else None
        for side, (edition, provision) in enumerate((old, new))
    ]
    named = new[1] or old[1]
    assert named
    return Change(kind, named.label, versions[0], versions[1], figures, position)


def _version(
    edition: Edition,
    provision: Provision,
    marked: list[tuple[int, int]],
    other: str,
    figures: list[str],
) -> ClauseVersion:
    sentences, others = provision.sentences, plain(other)
    differing = [
        s
        for s in sentences
        if plain(without_history(s.reading if s.kind == "row" else s.text)) not in others
    ]
    with_figure = (s for s in differing for figure in figures if figure in normalised(s.text))
    quoted = next(with_figure, (differing or sentences)[0])
    span = quoted.spans[0]
    return ClauseVersion(
        file=edition.file,
        page=span.page if edition.paged else None,
        text=provision.text,
        label=provision.label,
        pieces=pieces_of(provision.text, marked),
        quote=span.quote,
        sentences=range(sentences[0].number, sentences[-1].number + 1),
        sentence=quoted.number,
    )
