"""Compares the files found with the files indexed, and reads those that differ."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rag.documents.records import READER_VERSION
from rag.documents.worker import FileReader
from rag.errors import DocumentError
from rag.index.files import Found, digest_of, display_name
from rag.index.report import IndexReport, Skip
from rag.index.writer import Writer

_KEPT = "; its last indexed text is kept"


@dataclass(frozen=True)
class _Known:
    name: str
    digest: str
    reader: str


class Refresh:
    def __init__(self, writer: Writer, found: Found) -> None:
        self._writer, self._found = writer, found
        self._reader = str(READER_VERSION)
        self._report = IndexReport()
        self._left_out: list[tuple[bytes, str, str | None, str, str | None, str | None]] = []
        rows = writer.connection.execute("SELECT path, name, digest, reader FROM documents")
        self._indexed = {Path(os.fsdecode(path)): _Known(*rest) for path, *rest in rows}
        self._gone = [
            path
            for path in self._indexed
            if path not in found.files
            and not any(path.is_relative_to(place) for place in found.unreachable)
        ]
        self.to_read: dict[Path, str] = {}  # with its digest
        self._compare()

    def run(self, progress: Callable[[int, int], None]) -> IndexReport:
        report, total = self._report, len(self.to_read)
        if self.to_read:
            with FileReader() as reader:
                for done, (path, digest) in enumerate(self.to_read.items()):
                    progress(done, total)
                    self._read(reader, path, digest)
            progress(total, total)
        # Last, so that a renamed file is never absent.
        self._writer.remove(self._gone)
        report.removed += [self._indexed[path].name for path in self._gone]
        with self._writer.connection as db:
            db.execute("DELETE FROM left_out")
            db.executemany(
                "INSERT OR REPLACE INTO left_out VALUES (?, ?, ?, ?, ?, ?)", self._left_out
            )
        report.unread_pages = self._unread_pages()
        return report

    def _compare(self) -> None:
        for place, cause in self._found.unreachable.items():
            holds_text = any(path.is_relative_to(place) for path in self._indexed)
            kept = f"{_KEPT} (to drop it, use --forget)" if holds_text else ""
            self._skip(place, display_name(place), cause + kept)
        digests: dict[Path, str] = {}
        for path, name in self._found.files.items():
            try:
                digests[path] = digest_of(path)
            except OSError as error:
                kept = _KEPT * (path in self._indexed)
                self._skip(path, name, f"cannot be read: {error.strerror}{kept}")
        originals: dict[str, str] = {}

        def indexed_then_shortest(path: Path) -> tuple[bool, int]:
            known = self._indexed.get(path)
            return not (known and known.digest == digests[path]), len(self._found.files[path])

        for path in sorted(digests, key=indexed_then_shortest):
            originals.setdefault(digests[path], self._found.files[path])
        for path, digest in digests.items():
            name = self._found.files[path]
            if originals[digest] != name and path.stat().st_size:
                self._report.duplicates[name] = originals[digest]
                self._left_out.append(
                    (os.fsencode(path), name, digest, "", None, originals[digest])
                )
                self._gone += [path] * (path in self._indexed)
            elif self._indexed.get(path) == _Known(name, digest, self._reader):
                self._report.unchanged.append(name)
            else:
                self.to_read[path] = digest

    def _read(self, reader: FileReader, path: Path, digest: str) -> None:
        name = self._found.files[path]
        try:
            records = reader.read(path)
        except DocumentError as error:
            self._skip(path, name, f"{error}{_KEPT * (path in self._indexed)}", digest)
            return
        self._writer.store(path, name, digest, self._reader, records)
        (self._report.changed if path in self._indexed else self._report.added).append(name)

    def _skip(self, path: Path, name: str, reason: str, digest: str | None = None) -> None:
        self._report.skipped.append(Skip(name, reason))
        self._left_out.append((os.fsencode(path), name, digest, self._reader, reason, None))

    def _unread_pages(self) -> list[Skip]:
        rows = self._writer.connection.execute(
            "SELECT name, problem, number FROM pages JOIN documents ON id = document "
            "WHERE (ocr OR problem IS NOT NULL) AND problem IS NOT NULL ORDER BY 1, 2, 3"
        )
        return [
            Skip(name, problem, tuple(row[2] for row in pages))
            for (name, problem), pages in groupby(rows, key=lambda row: row[:2])
        ]
