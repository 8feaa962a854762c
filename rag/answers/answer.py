"""What a question returns, whoever wrote it."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal

from rag.evidence.citation import Citation
from rag.messages import Language, Note
from rag.search.results import SearchResult
from rag.text.language import language_of
from rag.text.strings import one_line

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
        from rag.answers.rendering import render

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
)


def _as_json(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _as_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    return str(value) if isinstance(value, Note) else value
