"""Cuts an edition into the clauses that are compared, each without what only printing changes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from rag.documents.content import Clause, OutlinePlace, Sentence, place_in_outline
from rag.documents.dates import OWN_DATE_NOTE, dated, states_a_date
from rag.text.markers import (
    AMENDMENT_NOTE,
    LEGAL_HEADINGS,
    ends_sentence,
    marker_of,
)
from rag.text.marks import without_note_marks
from rag.text.strings import nfkc, one_line, shorten, squash

FRONT = "front"  # the label of what stands before the first clause

_HISTORY = re.compile(
    r"[(\[<〈]\s?(?:(?:전문|일부|본조|본항|제목)\s?)?(?:개\s?정|신\s?설|제\s?정)[\s\d.,년월일개정신설]{4,200}[)\]>〉]"
    r"|\[제\d{1,4}조(?:의\d{1,3})?에서 이동[^\[\]]{0,200}\]"
    r"|\[(?:법률|대통령령) ?제\d{1,9}호[^\[\]]{0,200}\]"
)
_EDITION_LINE = dated(
    r"^\W{0,3}(?:(?:제\s?정|(?:일부|전부|전문|최종)?\s?(?:개\s?정|수정))일?자?|last (?:updated"
    r"|revised))\W{0,3}DATE"
)
_DELETED = re.compile(r"\W{0,5}(?:삭 ?제|deleted|repealed|reserved)[\W\d]{0,40}", re.IGNORECASE)
# Bullets, the star before a footnote, and a hyphen that may only have ended a line.
_PRINTING = re.compile(r"^[•◦▪*\uf000-\uf0ff-](?= |$)|(?<=[A-Za-z])-(?=[A-Za-z])", re.MULTILINE)
_SAME_SIGNS = str.maketrans(
    {**dict.fromkeys("ㆍ․‧∙・•ᆞ⋅", "·"), **dict.fromkeys("“”‘’'", '"'), **dict.fromkeys("–—−‐", "-")}
    | {"∼": "~", "〜": "~", "｢": "「", "｣": "」", "\u00ad": None}
)


@dataclass(frozen=True, eq=False)
class Provision:
    """An article, an annex, a 부칙 or a section, as one edition has it."""

    label: str  # "제74조", or a heading
    number: str  # what renumbering changes; "" if it has none
    scope: str  # a rider or an annex may count from 제1조 again
    clause: Clause
    is_deleted: bool = False  # only its number is left

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return self.clause.sentences

    @cached_property
    def text(self) -> str:
        """A line a paragraph or row, without amendment notes."""
        whole = AMENDMENT_NOTE.sub(" ", "\n".join(self._lines()))  # a note may run over lines
        return "\n".join(filter(None, map(without_history, whole.split("\n"))))

    @cached_property
    def wording(self) -> str:
        """What two editions are compared by: the text without its number or any spacing."""
        text = plain(self.text)
        return text.replace(plain(self.number), "", 1) if self.number else text

    @cached_property
    def title(self) -> str:
        first = self.sentences[0]
        heading = plain(without_history(first.text)) if first.kind == "heading" else ""
        return heading.replace(plain(self.number), "", 1).strip("().:")

    @cached_property
    def runs(self) -> frozenset[str]:
        return frozenset(
            self.wording[start : start + 4] for start in range(max(1, len(self.wording) - 3))
        )

    @property
    def has_table(self) -> bool:
        return any(sentence.cells for sentence in self.sentences)

    def _lines(self) -> Iterator[str]:
        for _, paragraph in groupby(self.sentences, key=lambda sentence: sentence.paragraph):
            first, *rest = paragraph
            yield " ".join([first.reading, *(sentence.text for sentence in rest)])


def plain(text: str, *, keep_spaces: bool = False) -> str:
    """The text with one spelling for each sign that programs write in several."""
    text = nfkc(_PRINTING.sub("", without_note_marks(text)).translate(_SAME_SIGNS))
    return text if keep_spaces else squash(text)


def without_history(text: str) -> str:
    for note in (OWN_DATE_NOTE, AMENDMENT_NOTE, _HISTORY):
        text = note.sub(" ", text)
    return one_line(text)


def provisions_of(sentences: Sequence[Sentence]) -> list[Provision]:
    """In order. Of an article that is printed twice, the later wording."""
    body = [sentence for sentence in sentences if not sentence.running]
    has_articles = any(place_in_outline(sentence).kind == "article" for sentence in body)
    found: list[Provision] = []
    for place, group in _groups(body, has_articles=has_articles):
        for provision in _provisions(place, group, is_alone=len(group) == len(body)):
            is_twin = found and (found[-1].label, found[-1].scope) == (
                provision.label,
                provision.scope,
            )
            if is_twin and any(OWN_DATE_NOTE.search(s.text) for s in provision.sentences):
                found.pop()
            if provision.text:
                found.append(provision)
    return found


def _groups(
    sentences: list[Sentence], *, has_articles: bool
) -> Iterator[tuple[OutlinePlace, list[Sentence]]]:
    """Formats differ in which lines they take for headings, so among articles only those count."""
    current, group = OutlinePlace("front", 0), list[Sentence]()
    for sentence in sentences:
        place, marker = place_in_outline(sentence), marker_of(sentence.text)
        is_legal = marker is not None and marker.kind in LEGAL_HEADINGS
        is_own = place.depth == len(sentence.path) and (sentence.kind == "heading" or is_legal)
        has_moved_on = not group or sentence.path[: place.depth] != group[0].path[: place.depth]
        if has_articles or place.kind != "section":
            opens = is_legal and is_own and (sentence.kind == "heading" or has_moved_on)
            opens = opens and (
                place.kind != "section"
                or current.kind not in ("annex", "addendum")
                or sentence.kind == "heading"
            )
        else:
            opens = has_moved_on or sentence.path != group[0].path or sentence.kind == "heading"
        if opens and group:
            yield current, group
            group = []
        current = place if opens else current
        group.append(sentence)
    if group:
        yield current, group


def _provisions(
    place: OutlinePlace, group: list[Sentence], *, is_alone: bool
) -> Iterator[Provision]:
    if place.kind == "front":
        kept = [s for s in group if not _names_the_edition(s.text)]
        if is_alone:  # with no headings at all, each sentence stands for itself
            yield from map(_sentence_alone, kept)
        elif kept:
            yield Provision(FRONT, "", "", Clause(tuple(kept)))
        return
    heading = without_history(group[0].path[place.depth - 1])
    marker = marker_of(heading)
    numbered = re.match(
        r"제\d{1,4}[조장절편관](?:의\d{1,3})?|(?:\d{1,3}|[A-Z])\.(?:\d{1,3}\.?){0,3}", heading
    )
    number = numbered.group() if numbered else marker.text if marker else ""
    above = group[0].path[: place.depth - 1]
    scope = " > ".join(h for h in above if not (place.kind == "article" and _is_grouping(h)))
    label = place.label if place.kind in ("article", "annex") and place.label else heading
    if place.kind == "addendum":
        label, number, scope = "부칙", "", ""
    if place.kind == "section":
        group = [group[0], *(s for s in group[1:] if not _names_the_edition(s.text))]
    rest = without_history(" ".join(sentence.text for sentence in group))
    opening = marker_of(rest)
    is_deleted = bool(opening and len(rest) < 80 and _DELETED.fullmatch(rest[len(opening.text) :]))
    yield Provision(label, number, scope, Clause(tuple(group)), is_deleted)


def _sentence_alone(sentence: Sentence) -> Provision:
    marker = marker_of(sentence.text)
    label = marker.text if marker else f"“{shorten(sentence.text, 30)}”"
    return Provision(label, marker.text if marker else "", "", Clause((sentence,)))


def _is_grouping(heading: str) -> bool:
    marker = marker_of(heading)
    return marker is not None and marker.kind in LEGAL_HEADINGS


def _names_the_edition(text: str) -> bool:
    """As "[시행 2025. 2. 23.]" and "Effective date: …" do, which differ in every edition."""
    is_short = len(text) < 100 and not ends_sentence(text)
    return is_short and (states_a_date(text) or bool(_EDITION_LINE.match(text)))


# Whether two formats hold one table, though each cuts it into rows and headers its own way.

_SIGN = re.compile(r"\d+|\S")


def is_one_table(was: Provision, now: Provision) -> bool:
    """The same words and figures, and no row that is cut alike in both with other values."""
    if not (was.has_table or now.has_table):
        return False
    old_rows, new_rows = _rows(was), _rows(now)
    if any(old_rows[key] != new_rows[key] for key in old_rows.keys() & new_rows.keys()):
        return False
    # One format lists as a row what the other takes for a header, or repeats on each page.
    labels = {
        plain(text) for p in (was, now) for s in p.sentences for cell in s.cells for text in cell
    }
    shared = [label for label in labels if label in was.wording and label in now.wording]
    headers = {plain(header) for p in (was, now) for s in p.sentences for header, _ in s.cells}
    repeatable = [label for label in shared if label in headers or not re.search(r"\d", label)]
    old, new = _signs(was), _signs(now)
    return _is_made_of(old - new, repeatable) and _is_made_of(new - old, repeatable)


def _rows(provision: Provision) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """The figures and marks of each row that its first cell tells from the others."""
    rows = [
        [(plain(header), plain(value)) for header, value in s.cells]
        for s in provision.sentences
        if s.kind == "row" and s.cells
    ]
    keys = Counter(row[0] for row in rows)
    return {
        row[0]: [(header, value) for header, value in row[1:] if len(value) <= 12]
        for row in rows
        if keys[row[0]] == 1 and all(header for header, _ in row) and len(dict(row)) == len(row)
    }


def _signs(provision: Provision) -> Counter[str]:
    text = without_history(" ".join(sentence.text for sentence in provision.sentences))
    return Counter(_SIGN.findall(plain(text, keep_spaces=True)))


def _is_made_of(surplus: Counter[str], labels: list[str]) -> bool:
    """Whether whole labels account for all of it."""
    wholes = (Counter(_SIGN.findall(label)) for label in labels)
    explained = {sign for whole in wholes if whole <= surplus for sign in whole}
    return set(surplus) <= explained
