"""A question file: JSON, one question a line."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rag.errors import DocumentError, RagError, system_cause
from rag.evidence.evidence import Citation
from rag.messages import Note, verbatim
from rag.text.bounded import bounded_lines
from rag.text.markers import labels_in
from rag.text.strings import nfc, squash

_UNKNOWN = "unknown"  # as "pages": nobody has said where the answer is, or whether there is one


@dataclass(frozen=True, kw_only=True)
class Question:
    """One line of a question file: a question, and where its answer stands."""

    id: str
    question: str
    file: str | None = None
    pages: tuple[int, ...] = ()
    section: str | None = None  # the answering clause's number, or words of its heading
    within: str | None = None
    evidence: str | None = None
    along_with: tuple[str, ...] = ()  # words without which the evidence would mislead
    ruled_out: tuple[str, ...] = ()  # words of alternatives that are not the asker's case
    elsewhere: tuple[tuple[str, str], ...] = ()  # other files and evidence that answer as well
    earlier: tuple[str, ...] = ()  # the turns that it follows up, oldest first
    kind: str | None = None
    searches: tuple[str, ...] = ()
    by_clause: bool = False  # it gives no pages, only its section or evidence
    is_labelled: bool = True  # False: it is not known whether the documents say
    by_thumb: bool = False  # its label is a citation that an asker liked

    @property
    def is_answerable(self) -> bool:
        """Whether it is known where the documents say."""
        return bool(self.pages or (self.by_clause and (self.section or self.evidence)))

    @property
    def is_unanswerable(self) -> bool:
        """Whether it is known that the documents do not say."""
        return self.is_labelled and not self.is_answerable

    def is_answered_at(self, file: str | None, page: int | None) -> bool:
        """In a format without pages, the right file is all that can be judged."""
        is_on_page = page is None or not self.pages or page in self.pages
        return self.is_answerable and file == self.file and is_on_page

    @property
    def names_its_clause(self) -> bool:
        return self.is_answerable and bool(self.section or self.evidence)

    def is_answered_in(self, file: str | None, section: str | None, text: str) -> bool:
        """Whether this is the answering clause: by its number or heading, or by its words."""
        if not self.names_its_clause or file != self.file:
            return False
        if labels := labels_in(self.section or ""):
            is_named = labels[0] in labels_in(section or "")
        else:
            is_named = bool(self.section) and squash(self.section or "") in squash(section or "")
        return is_named or self.has_evidence_in(text)

    def has_evidence_in(self, text: str) -> bool:
        """Whether the deciding words stand in a text."""
        spans = filter(None, [self.evidence, *(evidence for _, evidence in self.elsewhere)])
        return any(_holds(text, span) for span in spans)

    def is_decided_by(self, ticked: Sequence[Citation]) -> bool:
        """Whether these words alone leave the asker with the right belief about their own case.

        They must hold the deciding words with all that belongs to them, and no alternative that
        the case rules out.
        """

        def has(span: str, file: str | None = None, *, or_heading: bool = False) -> bool:
            own = [citation for citation in ticked if file in (None, citation.file)]
            texts = ["\n".join(c.quote for c in own), "\n".join(c.headers or c.quote for c in own)]
            headings = [citation.section or "" for citation in own] if or_heading else []
            return any(_holds(text, span) for text in (*texts, *headings))

        is_whole = bool(self.evidence and has(self.evidence, self.file)) and all(
            has(span, self.file, or_heading=True) for span in self.along_with
        )
        decides = is_whole or any(has(span, file) for file, span in self.elsewhere)
        return decides and not any(map(has, self.ruled_out))


def _holds(text: str, span: str) -> bool:
    """A row's cells count with their headers or without."""
    bare = " ".join(cell.rpartition(": ")[2] for cell in re.split(r" \| |\n", text))
    return any(squash(span) in squash(each) for each in (text, bare))


def read_questions(path: Path) -> list[Question]:
    """A file's questions. A fault in it is reported with its line."""
    try:
        lines = bounded_lines(path)
    except OSError as error:
        raise RagError(Note("common.about", subject=path, what=system_cause(error))) from error
    except DocumentError as error:
        raise RagError(Note("common.about", subject=path, what=error)) from error
    questions = []
    for number, line in lines:
        try:
            questions.append(_question(_parsed(line), number))
        except RagError as error:
            fault = Note("evaluation.line_fault", file=path, line=number, fault=error)
            raise RagError(fault) from error
    if not questions:
        raise RagError(Note("evaluation.no_questions", file=path))
    return questions


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise RagError(Note("evaluation.not_json", cause=error.msg, column=error.colno)) from error
    except (ValueError, RecursionError) as error:  # a huge number, or values nested too deep
        raise RagError(verbatim(error)) from error


def _question(fields: Any, line: int) -> Question:
    if not isinstance(fields, dict):
        raise RagError(Note("evaluation.not_an_object"))

    def text(name: str) -> str | None:
        if not isinstance(fields.get(name), str | None):
            raise RagError(Note("evaluation.not_text", field=name))
        return nfc(fields.get(name) or "").strip() or None

    def texts(name: str) -> tuple[str, ...]:
        own = fields.get(name) or []
        if not isinstance(own, list) or not all(isinstance(item, str) and item for item in own):
            raise RagError(Note("evaluation.not_texts", field=name))
        return tuple(map(nfc, own))

    pages, question = fields.get("pages"), text("question")
    if not question:
        raise RagError(Note("evaluation.field_missing", field="question"))
    by_clause = pages is None and ("section" in fields or "evidence" in fields)
    is_labelled = pages != _UNKNOWN
    if by_clause or not is_labelled:
        pages = []
    if not isinstance(pages, list) or not all(type(page) is int and page > 0 for page in pages):
        raise RagError(Note("evaluation.wrong_pages"))
    if (pages or (by_clause and (text("section") or text("evidence")))) and not text("file"):
        raise RagError(Note("evaluation.field_missing", field="file"))
    return Question(
        id=str(fields.get("id", line)),
        question=question,
        file=text("file"),
        pages=tuple(pages),
        section=text("section"),
        by_clause=by_clause,
        within=text("within"),
        evidence=text("evidence"),
        kind=text("kind"),
        searches=texts("searches"),
        along_with=texts("along_with"),
        ruled_out=texts("ruled_out"),
        elsewhere=_places(fields.get("or") or []),
        earlier=texts("earlier"),
        is_labelled=is_labelled,
        by_thumb=fields.get("labelled_by") == "thumb",
    )


def _places(places: Any) -> tuple[tuple[str, str], ...]:
    try:
        return tuple((nfc(place["file"]), nfc(place["evidence"])) for place in places)
    except (TypeError, KeyError) as error:
        raise RagError(Note("evaluation.wrong_places")) from error
