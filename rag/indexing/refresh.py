"""Reads the files that differ from the index, and removes those that are gone."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rag.documents.content import Content
from rag.documents.options import ReadOptions
from rag.documents.read.ocr_setup import missing_for_ocr
from rag.documents.worker import FileReader, ReaderStopped
from rag.errors import DocumentError, PasswordNeeded
from rag.indexing.comparison import Comparison
from rag.indexing.dispatch import dispatched
from rag.indexing.fetching import NotFetched, file_to_read
from rag.indexing.jobs import ReadJob
from rag.indexing.preparation import new_document
from rag.indexing.report import IndexReport, Skip
from rag.messages import Note
from rag.store.jobs import JobArguments
from rag.store.protocol import Store, Writer

_PASSWORD_PROMPTS = 3

AskPassword = Callable[[str], str | None]


class Refresh:
    """One build's reading. Workers, if there are any, do as much of it as they can."""

    def __init__(
        self,
        store: Store,
        writer: Writer,
        comparison: Comparison,
        options: ReadOptions,
        ask: AskPassword | None,
    ) -> None:
        self._writer, self._comparison, self._options, self._ask = writer, comparison, options, ask
        self._store = store

    def run(self, progress: Callable[[int, int], None]) -> IndexReport:
        """Reads what is new or changed, then removes what is gone."""
        compared = self._comparison
        report = compared.report
        failures = self._read_all(progress) if compared.to_read else {}
        for path, state in compared.to_read.items():
            if error := failures.get(path):
                # A refusal is remembered, unless the next try may end differently.
                lasting = not isinstance(error, PasswordNeeded | ReaderStopped | NotFetched)
                compared.skip(path, state if lasting else state._replace(digest=None), error.note)
            else:
                (report.changed if path in compared.indexed else report.added).append(state.name)
        # Last, so that a renamed file is never absent.
        self._writer.remove(compared.gone)
        report.removed += [compared.indexed[path].name for path in compared.gone]
        self._writer.save_left_out(compared.left_out.values())
        report.unread_pages = self._unread_pages()
        return report

    def _read_all(self, progress: Callable[[int, int], None]) -> dict[Path, DocumentError]:
        """Returns why each file that could not be read was not."""
        paths = list(self._comparison.to_read)
        failures: dict[Path, DocumentError] = {}
        progress(0, len(paths))
        with (
            FileReader(self._store.workspace) as reader,
            dispatched(self._store.jobs, paths, self._job, _size_of) as outcomes,
        ):
            for done, (path, outcome) in enumerate(outcomes, 1):
                if outcome == "fatal" and not self._was_put(path):
                    failures[path] = DocumentError(Note("indexing.kills_workers"))
                elif outcome == "here":
                    try:
                        self._read(reader, path)
                    except DocumentError as error:
                        failures[path] = error.with_traceback(None)
                progress(done, len(paths))
        return failures

    def _job(self, path: Path) -> JobArguments | None:
        state = self._comparison.to_read[path]
        try:
            self._store.keep_file(path, state.digest or "")
        except DocumentError:
            return None
        job = ReadJob(build=self._writer.build, path=path, state=state, has_ocr=self._has_ocr)
        return job.arguments()

    @cached_property
    def _has_ocr(self) -> bool:
        return missing_for_ocr() is None

    def _was_put(self, path: Path) -> bool:
        """A worker may have died just after its work was done."""
        state = self._comparison.to_read[path]
        is_held = any(d.path == path and d.state == state for d in self._writer.documents)
        return is_held and self._comparison.indexed.get(path) != state

    def _read(self, reader: FileReader, path: Path) -> None:
        state = self._comparison.to_read[path]
        with file_to_read(self._store, path, state.digest or "") as file:
            contents = self._unlocked(reader, file, state.name)
        self._writer.put(new_document(path, state, contents))

    def _unlocked(self, reader: FileReader, path: Path, name: str) -> Iterator[Content]:
        for _ in range(_PASSWORD_PROMPTS):
            try:
                return reader.read(path, self._options)
            except PasswordNeeded:
                if not (password := self._ask and self._ask(name)):
                    raise
                passwords = (*self._options.passwords, str(password))
                self._options = replace(self._options, passwords=passwords)
        return reader.read(path, self._options)

    def _unread_pages(self) -> list[Skip]:
        numbers: dict[tuple[str, Note], list[int]] = {}
        for page in self._writer.flagged_pages():
            for notice in page.notices:
                listed = numbers.setdefault((page.document.name, notice), [])
                if page.document.paged:
                    listed.append(page.number)
        return [Skip(*cause, tuple(pages)) for cause, pages in sorted(numbers.items())]


def _size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # it is only in the store
        return 0
