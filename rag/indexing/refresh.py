"""Reads the files that differ from the index, and removes those that are gone."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rag.documents.content import Content
from rag.documents.notices import SEPARATOR
from rag.documents.options import ReadOptions
from rag.documents.read.ocr_setup import missing_for_ocr
from rag.documents.worker import FileReader, ReaderStopped
from rag.errors import DocumentError, PasswordNeeded
from rag.indexing.comparison import Comparison
from rag.indexing.dispatch import dispatched
from rag.indexing.fetching import NotFetched, fetched, keep
from rag.indexing.jobs import ReadJob
from rag.indexing.preparation import new_document
from rag.indexing.report import KILLS_WORKERS, IndexReport, Skip
from rag.store.jobs import JobArguments
from rag.store.protocol import Writer
from rag.store.sharing import Sharing

_PASSWORD_PROMPTS = 3

AskPassword = Callable[[str], str | None]


class Refresh:
    """One build's reading. With `sharing`, workers do as much of it as they can."""

    def __init__(
        self,
        writer: Writer,
        comparison: Comparison,
        options: ReadOptions,
        ask: AskPassword | None,
        *,
        sharing: Sharing | None = None,
    ) -> None:
        self._writer, self._comparison, self._options, self._ask = writer, comparison, options, ask
        self._sharing = sharing

    def run(self, folder: Path, progress: Callable[[int, int], None]) -> IndexReport:
        """Reads what is new or changed, then removes what is gone. `folder` takes the spool."""
        compared = self._comparison
        report = compared.report
        failures = self._read_all(folder, progress) if compared.to_read else {}
        for path, state in compared.to_read.items():
            if error := failures.get(path):
                # A refusal is remembered, unless the next try may end differently.
                lasting = not isinstance(error, PasswordNeeded | ReaderStopped | NotFetched)
                compared.skip(path, state if lasting else state._replace(digest=None), str(error))
            else:
                (report.changed if path in compared.indexed else report.added).append(state.name)
        # Last, so that a renamed file is never absent.
        self._writer.remove(compared.gone)
        report.removed += [compared.indexed[path].name for path in compared.gone]
        self._writer.save_left_out(compared.left_out.values())
        report.unread_pages = self._unread_pages()
        return report

    def _read_all(
        self, folder: Path, progress: Callable[[int, int], None]
    ) -> dict[Path, DocumentError]:
        """Returns why each file that could not be read was not."""
        paths = list(self._comparison.to_read)
        if self._sharing:  # so that no worker is left with a long file at the end
            paths.sort(key=_size_of, reverse=True)
        failures: dict[Path, DocumentError] = {}
        progress(0, len(paths))
        with FileReader(folder) as reader, dispatched(self._sharing, paths, self._job) as fates:
            for done, (path, fate) in enumerate(fates, 1):
                if fate == "fatal" and not self._was_put(path):
                    failures[path] = DocumentError(KILLS_WORKERS)
                elif fate == "here":
                    try:
                        self._read(reader, path, folder)
                    except DocumentError as error:
                        failures[path] = error.with_traceback(None)
                progress(done, len(paths))
        return failures

    def _job(self, path: Path) -> JobArguments | None:
        assert self._sharing
        state = self._comparison.to_read[path]
        try:
            keep(self._sharing, path, state.digest or "")
        except NotFetched:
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

    def _read(self, reader: FileReader, path: Path, folder: Path) -> None:
        state = self._comparison.to_read[path]
        if self._sharing:
            keep(self._sharing, path, state.digest or "")
            with fetched(self._sharing, path, state.digest or "", folder) as copy:
                contents = self._unlocked(reader, copy, state.name)
        else:
            contents = self._unlocked(reader, path, state.name)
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
        numbers: dict[tuple[str, str], list[int]] = {}
        for page in self._writer.flagged_pages():
            for problem in page.problem.split(SEPARATOR) if page.problem else ():
                listed = numbers.setdefault((page.document.name, problem), [])
                if page.document.paged:
                    listed.append(page.number)
        return [Skip(*cause, tuple(pages)) for cause, pages in sorted(numbers.items())]


def _size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # it is only in the store
        return 0
