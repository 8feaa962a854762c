"""What a question returns, whoever wrote it, and how it reads as JSON, on the page and in a
terminal.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from itertools import groupby
from typing import Any, Literal

from rag.documents.content import sheet_and_row
from rag.evidence.evidence import Citation
from rag.messages import Language, Note, joined, worded
from rag.search.results import SearchResult
from rag.settings import QUOTE
from rag.text.language import language_of
from rag.text.strings import one_line, printable

AnswerStatus = Literal["answered", "partial", "not_found", "incomplete", "no_search"]
Certainty = Literal["sure", "likely", "none"]
# Why claims that passed get no tick: their text is not in force, or their meaning was not checked.
Doubt = Literal["lapsed", "unchecked"]

_CLAUSE_LINE = "│ "  # begins each line of a clause that is shown around the claims


@dataclass(frozen=True)
class Claim:
    """One statement of an answer, with the citations that bear it out."""

    text: str
    citations: tuple[int, ...]  # 1-based positions in Answer.citations
    conditions: tuple[str, ...] = ()  # of the cited rule, word for word, that `text` leaves out


@dataclass(frozen=True)
class Dropped:
    """A model's claim that failed verification, and why."""

    text: str
    reason: Note


@dataclass(frozen=True)
class Usage:
    """What the language model spent on one question."""

    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The reply to one question. `str` gives it as the command prints it.

    It is read in this order: `before`, `claims`, `after`, `clauses`. Assembly decides `certainty`,
    and every interface only shows it.
    """

    question: str
    status: AnswerStatus
    model: str
    certainty: Certainty = "none"  # "likely" has claims with a `doubt`, or clauses in `nearest`
    doubt: Doubt | None = None
    before: tuple[Note, ...] = ()
    claims: tuple[Claim, ...] = ()
    after: tuple[Note, ...] = ()
    clauses: tuple[tuple[str, ...], ...] = ()  # the lines of each clause that a claim stands in
    citations: tuple[Citation, ...] = ()
    nearest: tuple[SearchResult, ...] = ()  # no proof: whole clauses if likely, else where to look
    beside: tuple[SearchResult, ...] = ()  # what the law says, beside the organisation's own rule
    choices: tuple[str, ...] = ()  # cases that the user could choose between; it covers each
    warnings: tuple[Note, ...] = ()  # in the question's language
    dropped: tuple[Dropped, ...] = ()
    searches: tuple[str, ...] = ()
    also_searched: tuple[str, ...] = ()  # the documents' words for the user's
    checks: tuple[str, ...] = ()  # those that every claim passed
    usage: Usage = Usage()

    @property
    def language(self) -> Language:
        """The language of the question, in which the notes are worded."""
        return language_of(self.question)

    @property
    def answer(self) -> str:
        """The notes, the claims with their markers, and the clauses around them, as one text."""
        language = self.language
        return self._text(lambda note: note.text(language))

    def to_dict(self) -> dict[str, Any]:
        """The fields of `rag ask --json`."""
        return {name: _as_json(getattr(self, name)) for name in _JSON_FIELDS}

    def for_page(self, word: Callable[[Note], str]) -> dict[str, Any]:
        """The same fields and the answer's `parts`, with each note as `word` gives it."""
        return self.to_dict() | {
            "answer": self._text(word),
            "warnings": [word(note) for note in self.warnings],
            "parts": {
                "before": [word(note) for note in self.before],
                "after": [word(note) for note in self.after],
                "clauses": _as_json(self.clauses),
                "doubt": self.doubt,
            },
        }

    def __str__(self) -> str:
        return render(self)

    def _text(self, word: Callable[[Note], str]) -> str:
        lines = [word(note) for note in self.before]
        for claim in self.claims:
            lines.append(f"{claim.text} {''.join(f'[{n}]' for n in claim.citations)}".rstrip())
            lines += [word(Note("answers.condition", text=one_line(c))) for c in claim.conditions]
        lines += [word(note) for note in self.after]
        lines += [_CLAUSE_LINE + line for clause in self.clauses for line in clause]
        return "\n".join(lines)


_JSON_FIELDS = (
    *("question", "status", "answer", "model", "searches", "warnings", "claims", "dropped"),
    *("citations", "nearest", "usage", "certainty", "choices", "also_searched", "checks"),
    "beside",
)


def _as_json(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _as_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    return str(value) if isinstance(value, Note) else value


# An answer as text for a terminal, and the words for a place in a document.

_MOST_QUOTES = 5  # past these, a quote that the answer gives word for word is not repeated


def render(answer: Answer) -> str:
    """The answer with its sources, in the language of its question."""
    language = answer.language
    return printable("\n".join(worded(line, language) for line in _lines(answer)))


def place_of(file: str | None, page: int | None) -> Note:
    """A file, with its page if it has pages."""
    if not page:
        return Note("answers.file", file=file or "")
    if (file or "").lower().endswith((".pptx", ".ppt", ".odp")):
        return Note("answers.file_slide", file=file, page=page)
    return Note("answers.file_page", file=file, page=page)


def section_of(section: str | None) -> str | None:
    """A section as people read it. A sheet's row number is stored in English."""
    sheet, row = sheet_and_row(section)
    if row is None:
        return section and one_line(section)
    return joined(filter(None, [one_line(sheet), Note("answers.sheet_row", row=row)]), " > ")


def place_of_result(result: SearchResult) -> Note:
    """A passage's file, page and section, and whether it is not in force."""
    caution = None if result.in_force else Note("answers.not_in_force")
    return joined(
        filter(None, [place_of(result.file, result.page), section_of(result.section), caution]),
        " · ",
    )


def place_of_citation(citation: Citation) -> Note:
    """A citation's file, page and section, in one line."""
    place = _source_of(citation)
    if citation.printed_page:
        place = Note("answers.printed", place=place, printed=one_line(citation.printed_page))
    caution = Note("answers.ocr") if citation.ocr else None
    return joined(filter(None, [place, section_of(citation.section), caution]), " · ")


def warning_of(file: str, page: int | None, notice: Note) -> Note:
    """What a reader said of a page that it did not read in full, with that page's place."""
    return Note("answers.page_not_read_in_full", place=place_of(file, page), what=notice)


def _source_of(citation: Citation) -> Note:
    if citation.file:
        return place_of(one_line(citation.file), citation.page)
    kind = Note(f"answers.kind_{citation.kind}")
    return joined(filter(None, [kind, one_line(citation.url or "")]), " ")


def _lines(answer: Answer) -> Iterator[str]:
    yield answer.answer
    if answer.dropped:
        yield Note("answers.dropped", count=len(answer.dropped))
    if answer.choices:
        yield Note("answers.choices", choices=" / ".join(answer.choices))
    if answer.citations:
        yield from _sources(answer)
    if answer.certainty != "none":
        yield from _clauses_to_read(answer)
    elif answer.searches:
        yield ""
        yield Note("answers.searches", terms=[f'"{one_line(terms)}"' for terms in answer.searches])
        if answer.nearest:
            yield Note("answers.nearest")
            yield from (joined(["-", place_of_result(near)], " ") for near in answer.nearest)
    yield ""
    if answer.also_searched:
        yield Note("answers.also_searched", terms=answer.also_searched)
    model = Note("answers.quote_model") if answer.model == QUOTE else answer.model
    yield Note("answers.model", model=model)


def _sources(answer: Answer) -> Iterator[str]:
    yield ""
    yield Note("answers.sources", places=list(dict.fromkeys(map(_source_of, answer.citations))))
    is_brief = answer.model == QUOTE and len(answer.citations) > _MOST_QUOTES
    numbered = enumerate(answer.citations, 1)
    for place, run in groupby(numbered, key=lambda pair: place_of_citation(pair[1])):
        if is_brief:
            yield joined(["".join(f"[{number}]" for number, _ in run), place], " ")
            continue
        for number, citation in run:
            yield joined([f"[{number}]", place], " ")
            yield f'    "{one_line(citation.quote)}"'
            if citation.headers:
                table = Note("answers.table", headers=one_line(citation.headers))
                yield f"    {table.text(answer.language)}"
    dates = {f"{c.file} {c.effective_date}": None for c in answer.citations if c.effective_date}
    if dates:
        yield Note("answers.dates", dates=list(dates))


def _clauses_to_read(answer: Answer) -> Iterator[str]:
    if answer.nearest and answer.claims:
        yield from ["", Note("answers.likely_part")]
    for clause in answer.nearest:
        yield from ["", joined(["?", place_of_result(clause)], " ")]
        yield from (f"    {line}" for line in clause.text.split("\n"))
