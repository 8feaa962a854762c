"""Compares two editions, indexed or not, clause by clause and word by word."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from rag.documents.blocks import ReadOptions
from rag.documents.content import Facts, Page, Passage, Sentence
from rag.documents.worker import FileReader
from rag.editions.provisions import Provision, is_one_table, plain, provisions_of, without_history
from rag.errors import DocumentError
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument, effective_day
from rag.text.decoding import as_text
from rag.text.figures.finding import Figure, figures_in, normalised
from rag.text.markers import without_marker
from rag.text.strings import nfc, one_line, squash

# Which words and figures differ between two wordings of a clause.

Stretch = tuple[int, int]  # of a text
Edit = tuple[Stretch, Stretch]  # in the old wording, and in the new

_WORD = re.compile(r"[^\s()]+|[()]")
_LINE = re.compile(r"[^\n]+")
_MOST_COMPARISONS = 2_000_000  # beyond them, a passage is marked whole
_REACH = 12  # characters beside an edit in which its figure's unit may stand


def edits_between(old: str, new: str) -> list[Edit]:
    """Lines are matched first, then the words of those that differ. Spacing is no difference."""
    edits: list[Edit] = []
    for lines in _differing(old, new, ((0, len(old)), (0, len(new))), _LINE):
        edits += _differing(old, new, lines, _WORD)
    return edits


def changed_figures(old: str, new: str, edits: Sequence[Edit]) -> list[tuple[str, str]]:
    """Each figure that stands where another stood: ("10일", "20일")."""
    changed: list[tuple[str, str]] = []
    for was, now in edits:
        before, after = _figures(old, was), _figures(new, now)
        gone = [text for value, text in before.items() if value not in after]
        come = [text for value, text in after.items() if value not in before]
        if gone and come:
            changed += (
                zip(gone, come, strict=True)
                if len(gone) == len(come)
                else [(", ".join(gone), ", ".join(come))]
            )
    return list(dict.fromkeys(changed))


def pieces_of(text: str, marked: Sequence[Stretch]) -> list[tuple[str, bool]]:
    """The whole text in pieces, each with whether it is marked."""
    pieces, position = [], 0
    for start, end in (stretch for stretch in marked if stretch[0] < stretch[1]):
        pieces += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [piece for piece in (*pieces, (text[position:], False)) if piece[0]]


def _differing(old: str, new: str, within: Edit, unit: re.Pattern[str]) -> Iterator[Edit]:
    before, after = list(unit.finditer(old, *within[0])), list(unit.finditer(new, *within[1]))
    keys = [[plain(found.group()) for found in side] for side in (before, after)]
    is_large = len(before) * len(after) > _MOST_COMPARISONS
    if is_large and unit is _WORD:
        yield within
        return
    for tag, i, j, k, m in SequenceMatcher(None, keys[0], keys[1], autojunk=is_large).get_opcodes():
        if tag != "equal" and "".join(keys[0][i:j]) != "".join(keys[1][k:m]):
            yield _stretch(before, i, j, within[0]), _stretch(after, k, m, within[1])


def _stretch(units: list[re.Match[str]], first: int, end: int, within: Stretch) -> Stretch:
    if first < end:
        return units[first].start(), units[end - 1].end()
    place = units[first - 1].end() if first else within[0]
    return place, place


def _is_amount(figure: Figure) -> bool:
    """Not an address, or a word that only looks like a number."""
    return not figure.incidental and not re.search(r"[a-z][.@][a-z]", figure.text)


def _figures(text: str, stretch: Stretch) -> dict[object, str]:
    """Those that begin in the stretch, by their value. The numbers of items are none."""
    start, end = stretch
    opens_line = start == 0 or text[start - 1] == "\n"
    lines = (text[start:end] + text[end : end + _REACH].partition("\n")[0]).split("\n")
    bare = [without_marker(line) if n or opens_line else line for n, line in enumerate(lines)]
    reading = normalised(" ".join(bare))
    limit = len(reading) - len(normalised(text[end : end + _REACH].partition("\n")[0]))
    figures = (f for f in figures_in(reading) if f.start < limit and _is_amount(f))
    return (
        {squash(figure.text).replace(",", ""): figure.text for figure in figures}
        if start < end
        else {}
    )


# Compares two editions clause by clause. It needs no index and no model.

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


# Reads a file as an edition to compare, with no index.


def edition_from(path: Path, options: ReadOptions) -> Edition:
    """DocumentError, naming the file, if it cannot be read."""
    name = one_line(nfc(as_text(path.name)))
    sentences: list[Sentence] = []
    pages: list[Page] = []
    day = None
    with TemporaryDirectory(prefix="policy-rag-") as folder, FileReader(Path(folder)) as reader:
        try:
            contents = reader.read(path.absolute(), options)
        except DocumentError as error:
            raise type(error)(Note("common.about", subject=name, what=error)) from error
        for content in contents:
            if isinstance(content, Facts):
                day, _ = effective_day(name, content, {})
            elif isinstance(content, Passage):
                sentences += content.sentences
            else:
                pages.append(content)
    notices = [(page.number, notice) for page in pages for notice in page.notices]
    return Edition(name, sentences, pages[0].paged, day.isoformat() if day else None, notices)
