"""A build's first stage: reads each new or changed file into the store, and removes those that are
gone.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rag.documents.blocks import ReadOptions
from rag.documents.content import Content, Facts, Page, Passage
from rag.documents.read.programs import missing_for_ocr
from rag.documents.worker import FileReader, ReaderStopped
from rag.errors import DocumentError, PasswordNeeded
from rag.indexing.folders.comparison import Comparison
from rag.indexing.report import IndexReport, Skip
from rag.indexing.workers.dispatch import ReadJob, dispatched
from rag.messages import Note
from rag.store.jobs import JobArguments
from rag.store.protocol import Store, Writer
from rag.store.stored import FileState, NewDocument, NewPassage, name_in_words, title_of
from rag.text.strings import shorten, squash
from rag.text.terms import terms_of

# Gives a file that has been read its title, and its passages their headings and terms.

_LONGEST_HEADING = 60
_MOST_HEADINGS = 4  # the nearest above a passage


def new_document(path: Path, state: FileState, contents: Iterable[Content]) -> NewDocument:
    """What a store is given for a file. Its facts come first among `contents`."""
    stream = iter(contents)
    facts = next(stream)
    assert isinstance(facts, Facts)
    title = title_of(state.name, facts)
    content = _headed(stream, state.name, title)
    return NewDocument(path=path, state=state, title=title, facts=facts, content=content)


def with_terms(passage: Passage, heading: str, name: str, title: str) -> NewPassage:
    """A passage of the file with this name and title, under its heading."""
    # The file's name is among the terms but not in the heading, so a rename embeds nothing.
    stem = name_in_words(name)
    named = heading if squash(stem) in squash(title) else f"{stem} {heading}"
    return NewPassage(
        passage=passage,
        heading=heading,
        heading_terms=terms_of(named),
        text_terms=terms_of(passage.text),
    )


def _headed(contents: Iterable[Content], name: str, title: str) -> Iterator[Page | NewPassage]:
    for content in contents:
        if isinstance(content, Page):
            yield content
        elif isinstance(content, Passage):
            above = [shorten(text, _LONGEST_HEADING) for text in content.path[-_MOST_HEADINGS:]]
            yield with_terms(content, " > ".join([title, *above]), name, title)


# Local files to read documents from, where a store holds their bytes.

_PLAIN_SUFFIX = re.compile(r"\.[\w+-]{1,20}")


class NotFetched(DocumentError):
    """The bytes could not be had, which says nothing of what is in them."""


@contextmanager
def file_to_read(store: Store, path: Path, digest: str) -> Iterator[Path]:
    """The file from which this machine's build reads the document at `path`."""
    with spare_file(path, store.workspace) as spare:
        try:
            file = store.file_to_read(path, digest, spare)
        except DocumentError as error:
            raise NotFetched(error.note) from error
        yield file


@contextmanager
def spare_file(path: Path, folder: Path) -> Iterator[Path]:
    """A place for a document's copy, one at a time. It also clears what a killed process left."""
    # Readers look only at the ending, and the rest may be no name on this system.
    ending = path.suffix if _PLAIN_SUFFIX.fullmatch(path.suffix) else ""
    try:
        yield folder / f"fetched-file{ending}"
    finally:
        with suppress(OSError):
            for left in folder.glob("fetched-file*"):
                left.unlink()


# Reads the files that differ from the index, and removes those that are gone.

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
