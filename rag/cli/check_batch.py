"""`rag check` on a file with one reply a row."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rag.answers.audit.finding import Finding
from rag.answers.audit.report import lines_of, tally, worst_mark
from rag.answers.audit.sentences import sentences_of
from rag.cli import common
from rag.cli.batch_files import keep_out_of_the_index, open_batch, replacing, row_of, unused_beside
from rag.cli.progress import bar
from rag.errors import RagError, UsageError
from rag.messages import Language, Note
from rag.paths import path_of
from rag.sources.batches import BatchEntry

_REPLY_COLUMNS = (
    "reply",
    "answer",
    "response",
    "output",
    "답변",
    "응답",
    "답변 내용",
    "챗봇 답변",
    "text",
)


def check_batch(options: argparse.Namespace) -> list[Finding]:
    """Writes a copy of the file with the verdicts beside the replies."""
    source = path_of(options.file)
    target = path_of(options.out) if options.out else unused_beside(source, "checked")
    if target.suffix.lower() != source.suffix.lower() or target.resolve() == source.resolve():
        raise UsageError(Note("batch.out_of_same_kind", suffix=source.suffix))
    keep_out_of_the_index(target, options)
    batch = open_batch(
        source, [options.column] if options.column else _REPLY_COLUMNS, "batch.sheet_not_checked"
    )
    texts = [_checkable(entry, source) for entry in batch.entries]
    language, library = common.language(), common.open_library(options)
    with replacing(target) as staged:
        checked = {
            text: library.check(text, as_of=options.as_of) if text else []
            for text in bar(Note("cli.unit_reply"), dict.fromkeys(texts))
        }
        is_json = source.suffix.lower() == ".jsonl"
        results = [_result(checked[text], language, is_json=is_json) for text in texts]
        staged.write_bytes(batch.with_results(results))
    rows = [(e, f) for e, text in zip(batch.entries, texts, strict=True) for f in checked[text]]
    findings = [finding for _, finding in rows]
    if options.json:
        listed = [asdict(f) | {"row": e.row, "sheet": e.sheet or None} for e, f in rows]
        common.show_json({"findings": listed, "out": str(target)})
    else:
        file = common.as_line(str(target))
        common.show(Note("batch.written", tally=tally(findings, language), file=file))
    return findings


def _checkable(entry: BatchEntry, source: Path) -> str:
    """Refuses a reply past the limits now, not after an hour's work. Empty if it has no words."""
    if not any(map(str.isalnum, entry.text)):
        return ""
    try:
        return entry.text if sentences_of(entry.text) else ""
    except UsageError as error:
        note = Note("batch.row_refused", file=source, row=row_of(entry), cause=error)
        raise RagError(note) from error


def _result(findings: list[Finding], language: Language, *, is_json: bool) -> dict[str, Any]:
    if is_json:
        return {"verdict": worst_mark(findings), "findings": [asdict(f) for f in findings]}
    details = ("\n    ".join(lines_of(finding, language)) for finding in findings)
    return {"verdict": worst_mark(findings), "findings": "\n".join(details)}
