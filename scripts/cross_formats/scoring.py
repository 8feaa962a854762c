"""Compares what was read with what a document is known to state.

Any representation that keeps the meaning passes: the levels of a header may be joined, and a
label may stand in any cell, heading or lead-in.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from scripts.cross_formats.model import Aside, Document, Items, Row, Table, Value, counter_of

Verdict = Literal["right", "notice", "silent"]
_NOT_AS_SHOWN = "does not read as shown"
# It is listed with the features, since a date in another form is a lesser fault than a wrong row.
_ONLY_FORM = "(only fault: a value is not as shown)"
_DAY_FIRST = re.compile(r"(\d\d)/(\d\d)/(\d{4})")
_SAME_MARKS = str.maketrans("✔✘", "✓✗")


@dataclass
class ReadSentence:
    number: int
    text: str
    cells: list[tuple[str, str]] = field(default_factory=list)
    context: list[str] = field(default_factory=list)  # its headings and its table's caption
    lead_in: int | None = None
    page: int = 1
    doubt: str | None = None

    def __str__(self) -> str:
        said = " | ".join(f"{header}: {value}" for header, value in self.cells) or repr(self.text)
        return f"{said}  [{' > '.join(filter(None, self.context))}]"


@dataclass
class Reading:
    sentences: list[ReadSentence]
    notices: list[tuple[int, str]] = field(default_factory=list)  # each with its page
    can_doubt: bool = True  # older readers have only their pages' notices

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Reading":
        sentences = [ReadSentence(**sentence) for sentence in fields["sentences"]]
        return cls(sentences, fields["notices"], fields["can_doubt"])

    def holding(self, texts: Iterable[str]) -> list[ReadSentence]:
        wanted = list(texts)
        return [s for s in self.sentences if _found(wanted, [s.text, *(v for _, v in s.cells)])]

    def around(self, sentence: ReadSentence) -> list[str]:
        """Its words and all that it is read with: its cells, headings and chain of lead-ins."""
        texts = [sentence.text, *sentence.context, *(t for cell in sentence.cells for t in cell)]
        for other in reversed(self.sentences):
            if other.number == sentence.lead_in:
                texts.append(other.text)
                sentence = other
        return texts


class Miss(NamedTuple):
    fault: str
    expected: str
    got: list[ReadSentence]  # empty if it is missing altogether


class Score(NamedTuple):
    kind: Literal["table", "list"]
    features: list[str]
    verdict: Verdict
    misses: list[Miss]  # the silent ones, if there are any
    warnings: list[str]  # the doubts and notices that bear on it


def score(document: Document, reading: Reading) -> list[Score]:
    known = _Known(document)
    scores = [_score_table(table, known, reading) for table in document.tables]
    for _, lead_in, body in document.articles:
        if isinstance(body, Items):
            scores.append(_score_list(lead_in, body, known, reading))
    return scores


@lru_cache(maxsize=4096)
def _squashed(text: str) -> str:
    return "".join(normalize("NFKC", text).split())


def _found(wanted: Iterable[str], texts: Iterable[str]) -> set[str]:
    searched = "\n".join(map(_squashed, texts))
    return {text for text in wanted if _squashed(text) in searched}


def reads_as(got: str, shown: str) -> bool:
    """White space is free, unless it splits a number or is lost between lines or Latin words."""
    got, shown = (normalize("NFKC", text).translate(_SAME_MARKS).strip() for text in (got, shown))
    if (date := _DAY_FIRST.fullmatch(shown)) and got == "-".join(date.groups()[::-1]):
        return True  # the same day, in a form that cannot be read in two ways
    lines = []
    for line in shown.split("\n"):
        letters = list(re.finditer(r"\S", line))
        pattern = re.escape(line[0])
        for before, after in pairwise(letters):
            pair = before[0] + after[0]
            if before.end() < after.start():
                gap = r"\s+" if pair.isascii() and pair.isalnum() else r"\s*"
            else:
                gap = "" if set(pair) <= set("0123456789.,") else r"\s*"
            pattern += gap + re.escape(after[0])
        lines.append(pattern)
    return re.fullmatch(r"[\s;/|,]+".join(lines), got) is not None


def _texts_of(row: Row) -> set[str]:
    values = [value.text for value in row.values if value.identifies and value.text]
    return {*row.labels, *(line for text in values for line in text.split("\n"))}


class _Known:
    """The texts of a document that can be recognised wherever they turn up."""

    def __init__(self, document: Document) -> None:
        tables = document.tables
        rows = [row for table in tables for row in table.rows]
        self.rows_with = Counter(text for row in rows for text in _texts_of(row))
        self.value_headers = {h for row in rows for value in row.values for h in value.headers}
        self.headers = self.value_headers | {h for table in tables for h in table.label_headers}
        self.asides = {text for table in tables for aside in table.asides for text in aside if text}
        self.items = {
            text
            for _, lead_in, body in document.articles
            if isinstance(body, Items)
            for text in (lead_in, *(item.text for item in body.items))
        }

    def only_in(self, row: Row) -> set[str]:
        return {text for text in _texts_of(row) if self.rows_with[text] == 1}

    def in_header(self, header: str) -> set[str]:
        return _found(self.headers | self.asides, [header])


def _score_table(table: Table, known: _Known, reading: Reading) -> Score:
    misses = [miss for row in table.rows for miss in _row_misses(row, table, known, reading)]
    for aside in table.asides:
        misses += _aside_misses(aside, table, known, reading)
    texts = [text for row in table.rows for text in _texts_of(row)]
    own = reading.holding([*texts, *(aside.text for aside in table.asides)])
    breaks = ["over a page break"] if len({sentence.page for sentence in own}) > 1 else []
    only_form = bool(misses) and all(miss.fault.endswith(_NOT_AS_SHOWN) for miss in misses)
    features = [*table.features, *breaks, *([_ONLY_FORM] if only_form else [])]
    return Score("table", features, *_judged(misses, own, reading))


def _row_misses(row: Row, table: Table, known: _Known, reading: Reading) -> Iterator[Miss]:
    values = (f"{' '.join(value.headers)}: {value.text or '(blank)'}" for value in row.values)
    expected = " | ".join([*row.labels, *values]).replace("\n", " ⏎ ")
    sentences = reading.holding(known.only_in(row))
    if not sentences:
        yield Miss("the row is missing", expected, [])
        return
    own_asides = {text for aside in table.asides for text in aside}
    foreign = (known.rows_with.keys() - _texts_of(row)) | (known.asides - own_asides) | known.items
    for sentence in sentences:
        around = reading.around(sentence)
        if strays := _found(foreign, around):
            yield Miss(f"read with {min(strays)!r}, from elsewhere", expected, [sentence])
        elif lost := set(row.labels) - _found(row.labels, around):
            yield Miss(f"the label {min(lost)!r} is lost", expected, [sentence])
        for header, text in sentence.cells:
            headers = known.in_header(header)
            if not text.strip() or _belongs(headers, text, row, table):
                continue
            is_in_place = any(set(v.headers) == headers and v.text for v in row.values)
            if is_in_place and not _found(known.rows_with, [text]):
                yield Miss(f"{text!r} {_NOT_AS_SHOWN}", expected, [sentence])
            else:
                yield Miss(f"{text!r} is under {header!r}", expected, [sentence])
    cells = [cell for sentence in sentences for cell in sentence.cells]
    for value in row.values:
        under = [text for header, text in cells if known.in_header(header) == set(value.headers)]
        if value.text and not _is_given(value, under):
            fault = _NOT_AS_SHOWN if under else "is not under its header"
            yield Miss(f"{value.text!r} {fault}", expected, sentences)


def _belongs(headers: set[str], text: str, row: Row, table: Table) -> bool:
    """Whether a cell of this row may hold the text under these headers."""
    if headers <= set(table.label_headers):
        return not _found(_texts_of(row) - set(row.labels), [text])
    return any(
        headers == set(value.headers) and reads_as(text, shown)
        for value in row.values
        if value.text
        for shown in {value.text, *value.text.split("\n")}
    )


def _is_given(value: Value, texts: list[str]) -> bool:
    """Whole, or line by line."""
    return any(reads_as(text, value.text) for text in texts) or all(
        any(reads_as(text, line) for text in texts) for line in value.text.split("\n")
    )


def _aside_misses(aside: Aside, table: Table, known: _Known, reading: Reading) -> Iterator[Miss]:
    expected = ": ".join(filter(None, [aside.label, aside.text]))
    sentences = reading.holding([aside.text])
    if not sentences and not _found(
        [aside.text], [t for s in reading.sentences for t in s.context]
    ):
        yield Miss("the field or note is missing", expected, [])
    allowed = {aside.label} if aside.label else set(table.label_headers)
    for sentence in sentences:
        if aside.label and not _found([aside.label], reading.around(sentence)):
            yield Miss(f"the label {aside.label!r} is lost", expected, [sentence])
        for header, text in sentence.cells:
            if _found([aside.text], [text]) and not known.in_header(header) <= allowed:
                yield Miss(f"{text!r} is under {header!r}", expected, [sentence])


def _score_list(lead_in: str, items: Items, known: _Known, reading: Reading) -> Score:
    misses = []
    for item in items.items:
        chain = (lead_in, *item.parents, item.text)
        expected, sentences = " > ".join(chain), reading.holding([item.text])
        if not sentences:
            misses.append(Miss("the item is missing", expected, []))
        for sentence in sentences:
            found = _found(known.items, reading.around(sentence))
            if strays := found - set(chain):
                misses.append(Miss(f"read with {min(strays)!r}", expected, [sentence]))
            elif lost := set(chain) - found:
                misses.append(Miss(f"{min(lost)!r} is lost", expected, [sentence]))
    levels = 1 + max(item.depth for item in items.items)
    features = [f"{levels} levels", "numbers" if counter_of(items.markers[0]) else "bullets"]
    own = reading.holding(item.text for item in items.items)
    return Score("list", features, *_judged(misses, own, reading))


def _judged(
    misses: list[Miss], own: list[ReadSentence], reading: Reading
) -> tuple[Verdict, list[Miss], list[str]]:
    """A wrong sentence is excused only by its own doubt, and missing text by its page's notice."""
    doubts = {sentence.doubt for sentence in own if sentence.doubt}
    pages = {sentence.page for sentence in own}
    notices = {code for page, code in reading.notices if page in pages or not own}
    if reading.can_doubt:
        # A page's notice of a doubt may be about another table.
        notices = {code for code in notices if doubts or "unsure" not in code}
        if all(miss.got for miss in misses):
            notices = set()

    def is_told(miss: Miss) -> bool:
        if miss.got and reading.can_doubt:
            return all(sentence.doubt for sentence in miss.got)
        return bool(notices)

    warnings = sorted(doubts | notices)
    if silent := [miss for miss in misses if not is_told(miss)]:
        return "silent", silent, warnings
    return "notice" if warnings else "right", misses, warnings
