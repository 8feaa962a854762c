"""What a question returns, whoever wrote it, and how it reads as JSON, on the page and in a
terminal.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from itertools import groupby
from typing import Any, Literal

from rag.answers.excerpts import Block, Table
from rag.answers.plain_tables import lines_of_table, markers_of
from rag.documents.content import sheet_and_row
from rag.evidence.evidence import Citation
from rag.messages import Language, Note, worded
from rag.search.results import SearchResult
from rag.settings import QUOTE
from rag.text.language import language_of
from rag.text.markers import labels_in
from rag.text.strings import one_line, printable, squash

AnswerStatus = Literal["answered", "partial", "not_found", "incomplete", "no_search"]
Certainty = Literal["sure", "likely", "none"]
# Why claims that passed get no tick: their text is not in force, may not be the edition in force,
# may be misread or gives a language model orders; their meaning was not checked; no judge has read
# a conclusion; or the verdict beside them has failed.
Doubt = Literal["lapsed", "edition", "misread", "injected", "unchecked", "unjudged", "no_verdict"]
FallbackReason = Literal[
    "quota", "unreachable", "unusable", "step_limit", "unverified", "no_search"
]


@dataclass(frozen=True)
class Claim:
    """One statement of an answer, with the citations that bear it out."""

    text: str
    citations: tuple[int, ...]  # 1-based positions in Answer.citations
    conditions: tuple[str, ...] = ()  # of the cited rule, word for word, that `text` leaves out
    facts: tuple[str, ...] = ()  # of a conclusion: the asker's words that it rests on
    working: tuple[str, ...] = ()  # of a conclusion: its comparisons, sums and dates
    checks: tuple[str, ...] = ()  # those that a model's claim passed; none for a quote


@dataclass(frozen=True)
class Fallback:
    """Why an answer is quoted although a language model was asked."""

    reason: FallbackReason
    message: Note  # for whoever runs it: the cause, and any cure


@dataclass(frozen=True)
class Dropped:
    """A model's claim that failed verification, and why."""

    text: str
    reason: Note


@dataclass(frozen=True, kw_only=True)
class Source:
    """One place that the claims cite."""

    citations: tuple[int, ...]  # 1-based positions in Answer.citations
    title: str | None  # of the document
    place: Citation  # the first of them
    labels: tuple[str, ...]  # the row and column of each table cell whose prose is cited
    quotes: tuple[Block, ...]  # the cited words, unless a claim gives them word for word
    whole: tuple[Block, ...]  # the clause around them, if it says more


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """A clause that is shown without a tick."""

    clause: SearchResult
    title: str  # of the document
    place: Citation  # of its best sentence
    shown: tuple[Block, ...]  # what is marked
    whole: tuple[Block, ...]  # all of it, if it says more


@dataclass(frozen=True)
class Usage:
    """What the language model spent on one question."""

    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The reply to one question. `str` gives it as the command prints it.

    It is read in this order: `before`, `body`, `after`, `sources`, `law`, `to_read`. Assembly
    decides `certainty`, and every interface only shows it.
    """

    question: str
    status: AnswerStatus
    model: str
    certainty: Certainty = "none"
    doubt: Doubt | None = None  # why an answer that would be sure is only likely
    before: tuple[Note, ...] = ()
    claims: tuple[Claim, ...] = ()  # the ticked words; none unless it is sure
    unconfirmed: tuple[
        Claim, ...
    ] = ()  # what would be claims but for the `doubt`; they cite nothing
    after: tuple[Note, ...] = ()
    citations: tuple[Citation, ...] = ()
    body: tuple[Claim | Table, ...] = ()  # the claims as they are shown: quoted rows as their table
    sources: tuple[Source, ...] = ()
    law: tuple[Excerpt, ...] = ()  # what a statute says, beside the organisation's own rule
    to_read: tuple[Excerpt, ...] = ()  # clauses that may answer what no claim does
    nearest: tuple[SearchResult, ...] = ()  # no proof: those clauses whole, or else where to look
    choices: tuple[str, ...] = ()  # cases that the user could choose between; it covers each
    warnings: tuple[Note, ...] = ()  # in the question's language
    dropped: tuple[Dropped, ...] = ()
    searches: tuple[str, ...] = ()
    also_searched: tuple[str, ...] = ()  # the documents' words for the user's
    checks: tuple[str, ...] = ()  # those that every claim passed
    usage: Usage = Usage()
    fallback: Fallback | None = None

    @property
    def language(self) -> Language:
        """The language of the question, in which the notes are worded."""
        return language_of(self.question)

    @property
    def answer(self) -> str:
        """The notes and the claims as one text. If it is only likely, with the marked sentences."""
        return self._text(self._worded)

    @property
    def stated(self) -> str:
        """The same text without any clause to read."""
        return "\n".join(self._stated(self._worded))

    @property
    def beside(self) -> tuple[SearchResult, ...]:
        """The clauses of `law`, whole."""
        return tuple(excerpt.clause for excerpt in self.law)

    def to_dict(self) -> dict[str, Any]:
        """The fields of `rag ask --json`."""
        sources = [str(self._worded(line_of_source(source))) for source in self.sources]
        return {name: _as_json(getattr(self, name)) for name in _JSON_FIELDS} | {"sources": sources}

    def for_page(self, word: Callable[[Note], str]) -> dict[str, Any]:
        """The same fields and the answer's `parts`, with each note as `word` gives it."""

        def named(shown: Sequence[Source | Excerpt]) -> list[dict[str, Any]]:
            return [_as_json(one) | {"name": word(_name_of(one.title, one.place))} for one in shown]

        fallback = self.fallback and Fallback(self.fallback.reason, self.before[0])
        return self.to_dict() | {
            "fallback": _as_json(fallback),  # the page is told of no host or setting
            "answer": self._text(word),
            "warnings": [word(note) for note in self.warnings],
            "parts": {
                "before": [word(note) for note in self.before],
                "after": [word(note) for note in self.after],
                "cited": "\n".join(word(text_of_source(source)) for source in self.sources),
                "doubt": self.doubt,
                "body": _as_json(self.body),
                "sources": named(self.sources),
                "law": named(self.law),
                "to_read": named(self.to_read),
            },
        }

    def __str__(self) -> str:
        return render(self)

    def _worded(self, note: Note) -> str:
        return note.text(self.language)

    def _stated(self, word: Callable[[Note], str]) -> Iterator[str]:
        yield from map(word, self.before)
        for claim in (*self.claims, *self.unconfirmed):
            yield from _lines_of_claim(claim, word)
        yield from map(word, self.after)

    def _text(self, word: Callable[[Note], str]) -> str:
        lines = list(self._stated(word))
        for excerpt in self.to_read if self.certainty == "likely" else ():
            lines += ["", word(line_of_excerpt(excerpt)), *as_text(excerpt.shown)]
        return "\n".join(lines)


_JSON_FIELDS = (
    *("question", "status", "answer", "model", "searches", "warnings", "claims", "dropped"),
    *("citations", "nearest", "usage", "certainty", "choices", "also_searched", "checks"),
    *("unconfirmed", "beside", "fallback"),
)


def _as_json(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _as_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    return str(value) if isinstance(value, Note) else value


# The words for a place in a document.

_MOST_MARKERS = 3


def _joined(pieces: Iterable[object], separator: str) -> Note:
    """Unlike `messages.joined`, whose parts are messages, it may hold a document's words."""
    return Note("answers.joined", pieces=list(pieces), separator=separator)


def place_of(file: str | None, page: int | None) -> Note:
    """A file, with its page if it has pages."""
    if not page:
        return Note("answers.file", file=file or "")
    if (file or "").lower().endswith((".pptx", ".ppsx", ".ppt", ".odp")):
        return Note("answers.file_slide", file=file, page=page)
    return Note("answers.file_page", file=file, page=page)


def section_of(section: str | None) -> str | None:
    """A section as people read it. A sheet's row number is stored in English."""
    sheet, row = sheet_and_row(section)
    if row is None:
        return section and one_line(section)
    return _joined(filter(None, [one_line(sheet), Note("answers.sheet_row", row=row)]), " > ")


def place_of_result(result: SearchResult) -> Note:
    """A passage's file, page and section, and whether it is not in force."""
    caution = None if result.in_force else Note("answers.not_in_force")
    return _joined(
        filter(None, [place_of(result.file, result.page), section_of(result.section), caution]),
        " · ",
    )


def place_of_citation(citation: Citation) -> Note:
    """A citation's file, page and section, in one line."""
    caution = Note("answers.ocr") if citation.ocr else None
    return _joined(
        filter(None, [_source_of(citation), section_of(citation.section), caution]), " · "
    )


def line_of_source(source: Source, *, with_file: bool = True) -> Note:
    """Its markers, the rule's title and clause, the file and page, and the day it took effect."""
    numbers = source.citations
    is_long_run = len(numbers) > _MOST_MARKERS and numbers[-1] - numbers[0] == len(numbers) - 1
    markers = f"[{numbers[0]}]-[{numbers[-1]}]" if is_long_run else markers_of(numbers) or "?"
    return _joined([markers, _rule_and_place(source.title, source.place, with_file)], " ")


def line_of_excerpt(excerpt: Excerpt, sign: str = "?") -> Note:
    """The same for a clause that has no tick."""
    return _joined([sign, _rule_and_place(excerpt.title, excerpt.place, with_file=True)], " ")


def _name_of(title: str | None, place: Citation) -> Note:
    """The rule's title and the clause's headings, without those that only repeat another."""
    path, row = sheet_and_row(place.section)
    names: list[str] = []
    for heading in filter(None, map(one_line, path.split(" > "))):
        if not (names and squash(names[-1]).endswith(squash(heading))):
            names.append(heading)
    if title and not (names and squash(names[0]).startswith(squash(title))):
        title = one_line(title)
        is_numbered = names and labels_in(names[0])  # "복무규정 제8조" is how people cite it
        names[:1] = [f"{title} {names[0]}"] if is_numbered else [title, *names[:1]]
    return _joined([*names, Note("answers.sheet_row", row=row)] if row else names, " > ")


def _rule_and_place(title: str | None, place: Citation, with_file: bool) -> Note:
    name = _name_of(title, place)
    parts = [
        name,
        (with_file or not name) and _source_of(place),
        place.effective_date and Note("answers.effective", date=place.effective_date),
        not place.in_force and Note("answers.not_in_force"),
        place.ocr and Note("answers.ocr"),
    ]
    return _joined(filter(None, parts), " · ")


def warning_of(file: str, page: int | None, notice: Note) -> Note:
    """What a reader said of a page that it did not read in full, with that page's place."""
    return Note("answers.page_not_read_in_full", place=place_of(file, page), what=notice)


def _source_of(citation: Citation) -> Note:
    if not citation.file:
        kind = Note(f"answers.kind_{citation.kind}")
        return _joined(filter(None, [kind, one_line(citation.url or "")]), " ")
    place = place_of(one_line(citation.file), citation.page)
    if citation.printed_page:
        return Note("answers.printed", place=place, printed=one_line(citation.printed_page))
    return place


# An answer as text to forward, which must read the same in any font.


def as_text(blocks: Sequence[Block]) -> Iterator[str]:
    """A line for each paragraph, and for each marked row with its values under their headers."""
    label = None
    for block in blocks:
        if isinstance(block, Table):
            for row in (row for row in block.rows if row.marked):
                yield one_line(f"{' | '.join(block.headed(row))} {block.caption or ''}")
        else:
            is_new = block.label and block.label != label
            yield one_line(f"[{block.label}] {block.text}" if is_new else block.text)
        label = None if isinstance(block, Table) else block.label


def text_of_source(source: Source) -> Note:
    """Its place, and under that what the claims do not say of it."""
    return _joined([line_of_source(source), *_lines_under(source)], "\n    ")


def _lines_under(source: Source, width: int | None = None) -> Iterator[str]:
    """Rows are drawn as a table if there is a width to draw it in."""
    yield from (Note("answers.table", headers=label) for label in source.labels)
    for block in source.quotes:
        if isinstance(block, Table):
            yield from lines_of_table(block, width, " ") if width else as_text([block])
        else:
            yield f'"{block.text}"'


def _lines_of_claim(claim: Claim, word: Callable[[Note], str]) -> Iterator[str]:
    yield f"{claim.text} {markers_of(claim.citations)}".rstrip()
    yield from (word(Note("answers.working", text=line)) for line in claim.working)
    yield from (word(Note("answers.condition", text=one_line(c))) for c in claim.conditions)


# An answer as text for a terminal.

_INDENT = "    "
# Before a row that is sure, and one that is only marked. A tick there would read as a cell's "yes".
_CITED, _POINTER = "➤", ">"
_PLAIN_WORD = re.compile(r"\w[\w./-]*")


def render(answer: Answer, width: int = 80) -> str:
    """The answer with its sources, in the language of its question. Tables fit in `width`."""
    language = answer.language
    return printable("\n".join(worded(line, language) for line in _lines(answer, width)))


def _lines(answer: Answer, width: int) -> Iterator[str]:
    yield from answer.before
    for part in answer.body:
        if isinstance(part, Table):
            yield from lines_of_table(part, width, _CITED)
        else:
            yield from _lines_of_claim(part, lambda note: note)
    yield from answer.after
    if answer.dropped:
        yield Note("answers.dropped", count=len(answer.dropped))
    if answer.choices:
        yield Note("answers.choices", choices=" / ".join(answer.choices))
    if answer.sources:
        yield from _sources(answer, width)
    if answer.law:
        yield from ["", Note("answers.the_law")]
        yield from (line for clause in answer.law for line in _excerpt(clause, "§", width))
    if answer.to_read and answer.claims:
        yield from ["", Note("answers.likely_part")]
    for clause in answer.to_read:
        yield from ["", *_excerpt(clause, "?", width)]
    if answer.certainty == "none" and answer.searches:
        yield ""
        yield Note("answers.searches", terms=[f'"{one_line(terms)}"' for terms in answer.searches])
        if answer.nearest:
            yield Note("answers.nearest")
            yield from (_joined(["-", place_of_result(near)], " ") for near in answer.nearest)
    yield ""
    if cut := [e.place for e in (*answer.to_read, *answer.law) if e.whole and e.place.section]:
        yield Note("answers.read_whole", command=_command_to_show(cut[0]))
    if answer.also_searched:
        yield Note("answers.also_searched", terms=answer.also_searched)
    model = Note("answers.quote_model") if answer.model == QUOTE else answer.model
    yield Note("answers.model", model=model)


def _sources(answer: Answer, width: int) -> Iterator[str]:
    yield ""
    places = list(dict.fromkeys(map(_source_of, answer.citations)))
    if places:
        yield Note("answers.sources", places=places)
    for source in answer.sources:
        yield line_of_source(source, with_file=len(places) != 1)
        yield from (_joined([_INDENT, line], "") for line in _lines_under(source, width - 4))


def _excerpt(excerpt: Excerpt, sign: str, width: int) -> Iterator[str]:
    yield line_of_excerpt(excerpt, sign)
    yield from lines_of_clause(excerpt.shown, width, _INDENT)


def lines_of_clause(blocks: Sequence[Block], width: int, indent: str = "") -> Iterator[str]:
    """Its paragraphs, and its tables drawn in `width`, with a pointer at each marked row."""
    margin = indent[2:]  # a table has a margin of its own, for the pointer
    for is_table, run in groupby(blocks, key=lambda block: isinstance(block, Table)):
        if not is_table:
            yield from (indent + line for line in as_text(list(run)))
            continue
        for table in (block for block in run if isinstance(block, Table)):
            drawn = lines_of_table(table, width - len(margin), _POINTER)
            yield from ((margin + line).rstrip() for line in drawn)


def _command_to_show(place: Citation) -> str:
    headings = sheet_and_row(place.section)[0].split(" > ")[::-1]
    clause = next((label for heading in headings for label in labels_in(heading)), headings[0])
    words = (one_line(word) for word in (place.file or "", clause))
    return " ".join(
        ["rag show", *(w if _PLAIN_WORD.fullmatch(w) else shlex.quote(w) for w in words)]
    )
