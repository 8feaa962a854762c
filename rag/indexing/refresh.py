"""Reads the files that differ from the index, and removes those that are gone."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from rag.documents.content import Content
from rag.documents.notices import SEPARATOR
from rag.documents.options import ReadOptions
from rag.documents.worker import FileReader, ReaderStopped
from rag.errors import DocumentError, PasswordNeeded
from rag.indexing.comparison import Comparison
from rag.indexing.preparation import new_document
from rag.indexing.report import IndexReport, Skip
from rag.store.protocol import Writer
from rag.store.stored import FileState

_PASSWORD_PROMPTS = 3

AskPassword = Callable[[str], str | None]


class Refresh:
    """One build's reading."""

    def __init__(
        self, writer: Writer, comparison: Comparison, options: ReadOptions, ask: AskPassword | None
    ) -> None:
        self._writer, self._comparison, self._options, self._ask = writer, comparison, options, ask

    def run(self, folder: Path, progress: Callable[[int, int], None]) -> IndexReport:
        """Reads what is new or changed, then removes what is gone. `folder` takes the spool."""
        compared = self._comparison
        report, total = compared.report, len(compared.to_read)
        if total:
            with FileReader(folder) as reader:
                for done, (path, state) in enumerate(compared.to_read.items()):
                    progress(done, total)
                    self._read(reader, path, state)
            progress(total, total)
        # Last, so that a renamed file is never absent.
        self._writer.remove(compared.gone)
        report.removed += [compared.indexed[path].name for path in compared.gone]
        self._writer.save_left_out(compared.left_out.values())
        report.unread_pages = self._unread_pages()
        return report

    def _read(self, reader: FileReader, path: Path, state: FileState) -> None:
        compared = self._comparison
        try:
            contents = self._unlocked(reader, path, state.name)
        except DocumentError as error:
            # A refusal is remembered, unless the next try may end differently.
            lasting = not isinstance(error, PasswordNeeded | ReaderStopped)
            compared.skip(path, state if lasting else state._replace(digest=None), str(error))
            return
        self._writer.put(new_document(path, state, contents))
        report = compared.report
        (report.changed if path in compared.indexed else report.added).append(state.name)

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
