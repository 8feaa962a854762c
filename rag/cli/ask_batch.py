"""`rag ask` on a file with one question a row."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rag.answers.answer import Answer
from rag.answers.rendering import place_of_citation, place_of_result
from rag.answers.request import checked_question
from rag.cli import common
from rag.cli.batch_files import keep_out_of_the_index, open_batch, replacing, row_of, unused_beside
from rag.cli.progress import bar
from rag.errors import ModelError, RagError, UsageError
from rag.messages import Note, joined
from rag.paths import path_of
from rag.sources.batches import SUFFIXES, BatchEntry, converted
from rag.text.language import language_of
from rag.text.strings import one_line, printable

_QUESTION_COLUMNS = (
    "question",
    "questions",
    "query",
    "질문",
    "질문 내용",
    "문의",
    "문의 내용",
    "문의 사항",
    "질의",
    "q",
    "text",
)
_NEW_COLUMNS = ("certainty", "status", "answer", "sources", "unsure_clauses", "warnings", "error")
_MOST_FAILURES = 3  # in a row; after these the model is left alone

Replies = dict[str, Answer | RagError]  # by question


def ask_batch(options: argparse.Namespace, ask: Callable[[str], Answer]) -> None:
    """Writes a copy of the file with the answers beside the questions, also if some fail."""
    source, target = _files(options)
    keep_out_of_the_index(target, options)
    batch = open_batch(
        source, [options.column] if options.column else _QUESTION_COLUMNS, "batch.sheet_not_asked"
    )
    if batch.entries[0].row == 1 and source.suffix.lower() != ".jsonl":
        common.notice(Note("batch.first_row_asked"))
    replies: Replies = {}
    interruption = None
    with replacing(target) as staged:
        try:
            _ask_each([entry.text for entry in batch.entries], ask, replies)
        except (KeyboardInterrupt, Exception) as error:  # raised again once the rows are saved
            if not any(isinstance(reply, Answer) for reply in replies.values()):
                raise
            interruption = error
        results = [_cells(entry.text, replies.get(entry.text)) for entry in batch.entries]
        header = Note("batch.question_header").text(common.language())
        suffix = target.suffix.lower()
        if suffix == source.suffix.lower():
            staged.write_bytes(batch.with_results(results, header))
        else:
            staged.write_bytes(converted(batch.rows_with(results, header), suffix))
    if options.json:
        rows = [_as_json(entry, replies.get(entry.text)) for entry in batch.entries]
        common.show_json({"rows": rows, "out": str(target)})
    else:
        tally = _tally([replies.get(entry.text) for entry in batch.entries])
        common.show(Note("batch.written", tally=tally, file=common.as_line(str(target))))
    if interruption:
        raise interruption
    _raise_for_failures(batch.entries, replies, source)


def _files(options: argparse.Namespace) -> tuple[Path, Path]:
    source = path_of(options.batch)
    if source.suffix.lower() not in SUFFIXES:
        raise UsageError(Note("batch.bad_source", suffixes=SUFFIXES, file=source))
    target = path_of(options.out) if options.out else unused_beside(source, "answered")
    if target.suffix.lower() not in (".xlsx", ".csv", ".tsv", source.suffix.lower()):
        raise UsageError(Note("batch.bad_out"))
    if target.resolve() == source.resolve():
        raise UsageError(Note("batch.out_is_source"))
    return source, target


def _ask_each(texts: Sequence[str], ask: Callable[[str], Answer], replies: Replies) -> None:
    """Fills `replies` as it goes, so that an interruption loses none."""
    failures, has_answered = 0, False
    for text in bar(Note("cli.unit_question"), dict.fromkeys(texts)):
        try:
            question = checked_question(text)
        except UsageError as error:
            replies[text] = error
            continue
        try:
            replies[text] = ask(question)
        except RagError as error:
            if not (has_answered or isinstance(error, ModelError)):
                raise  # no index, or a wrong option: no fault of this row
            replies[text], failures = error, failures + 1
            if failures == _MOST_FAILURES:
                return
        else:
            failures, has_answered = 0, True


def _cells(question: str, reply: Answer | RagError | None) -> dict[str, str]:
    """A row's new cells, in its question's language. `certainty` and `status` are for scripts."""
    cells = dict.fromkeys(_NEW_COLUMNS, "")
    if not isinstance(reply, Answer):
        # A question such as "???" has no language of its own.
        language = language_of(question) if any(map(str.isalpha, question)) else common.language()
        return cells | {"error": common.as_line(str(_error_of(reply).text(language)))}
    answer: list[str] = [reply.answer]
    warnings = list(reply.warnings)
    if reply.choices:
        answer.append(Note("answers.choices", choices=" / ".join(reply.choices)))
    if reply.dropped:
        warnings.append(Note("answers.dropped", count=len(reply.dropped)))
    texts = {
        "answer": joined(answer, "\n"),
        "sources": joined(_sources(reply), "\n"),
        "unsure_clauses": joined(_unsure_clauses(reply), "\n\n"),
        "warnings": joined(warnings, "\n"),
    }
    cells |= {"certainty": reply.certainty, "status": reply.status}
    return cells | {name: printable(text.text(reply.language)) for name, text in texts.items()}


def _error_of(reply: RagError | None) -> Note:
    return reply.note if reply else Note("batch.not_asked")


def _sources(answer: Answer) -> Iterator[Note]:
    for number, citation in enumerate(answer.citations, 1):
        quote = one_line(citation.quote)
        yield Note("batch.source", number=number, place=place_of_citation(citation), quote=quote)
        if citation.headers:
            table = Note("answers.table", headers=one_line(citation.headers))
            yield Note("batch.source_table", table=table)


def _unsure_clauses(answer: Answer) -> Iterator[Note]:
    """The cell says itself that it is unsure, since it may be copied without its header."""
    if answer.certainty == "none" or not answer.nearest:
        return
    yield Note("answers.likely_part" if answer.certainty == "sure" else "answers.likely")
    for clause in answer.nearest:
        yield Note("batch.unsure_clause", place=place_of_result(clause), text=clause.text)


def _as_json(entry: BatchEntry, reply: Answer | RagError | None) -> dict[str, object]:
    place = {"row": entry.row, "sheet": entry.sheet or None}
    if isinstance(reply, Answer):
        return {**place, "answer": reply.to_dict(), "error": None}
    return {**place, "answer": None, "error": common.as_line(str(_error_of(reply)))}


def _tally(replies: Sequence[Answer | RagError | None]) -> Note:
    counts = Counter(map(_kind_of, replies))
    kinds = ("sure", "partial", "likely", "none", "failed", "not_asked")
    return joined(Note(f"batch.count_{kind}", count=counts[kind]) for kind in kinds if counts[kind])


def _kind_of(reply: Answer | RagError | None) -> str:
    if not isinstance(reply, Answer):
        return "failed" if reply else "not_asked"
    return "partial" if (reply.certainty, reply.status) == ("sure", "partial") else reply.certainty


def _raise_for_failures(entries: Sequence[BatchEntry], replies: Replies, source: Path) -> None:
    failed = [(e, reply) for e in entries if isinstance(reply := replies.get(e.text), RagError)]
    if not failed:
        return
    entry, error = failed[-1]
    last = {"file": source, "row": row_of(entry), "cause": error}
    if any(entry.text not in replies for entry in entries):
        raise RagError(Note("batch.stopped", failures=_MOST_FAILURES, **last))
    raise RagError(Note("batch.rows_failed", failed=len(failed), rows=len(entries), **last))
