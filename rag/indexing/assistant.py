"""Does one job for another machine's build.

It stores only what the submitter would have stored. At any doubt the job goes back, so that even a
refusal is the submitter's own and never comes from a fault of this machine.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from rag.documents.content import Content, Page
from rag.documents.notices import listed, waits_for_libreoffice, waits_for_ocr
from rag.documents.options import ReadOptions
from rag.documents.worker import FileReader
from rag.errors import BuildOver, DocumentError, ModelError, PasswordNeeded
from rag.indexing.embedding import embed
from rag.indexing.fetching import spare_file
from rag.indexing.jobs import PROBE, EmbedJob, ReadJob
from rag.indexing.preparation import new_document
from rag.messages import Note
from rag.models.registry import ModelRegistry
from rag.store.jobs import JobEnding
from rag.store.protocol import Store, Writer

_SAME_WEIGHTS = 0.995  # a cosine; processors differ a little in their integer arithmetic


class JobRunner:
    """Does a worker's jobs. It keeps a writer, and a process to read in, between them."""

    def __init__(
        self, store: Store, models: ModelRegistry, folder: Path, options: ReadOptions
    ) -> None:
        """`folder` is its own, for a file's copy and the spool."""
        self._store, self._models, self._folder, self._options = store, models, folder, options
        self._held = ExitStack()
        self._tools: tuple[Writer, FileReader] | None = None
        self._is_compared = False

    def do(self, job: ReadJob | EmbedJob, is_wanted: Callable[[], bool]) -> JobEnding:
        """BuildOver if the job is no longer wanted by the time that it is done."""
        writer, reader = self._tools_for(job.build)
        if isinstance(job, EmbedJob):
            self._compare_weights(job)
            try:
                embed(writer, job.embedder, self._models, job.passages)
            except ModelError:  # a server's complaint may quote the passages
                return JobEnding(
                    "unfit", Note("indexing.worker_embedder_failed", embedder=job.embedder.name)
                )
            return JobEnding("done")
        try:
            with spare_file(job.path, self._folder) as copy:
                self._store.fetch_file(job.state.digest or "", copy)
                contents = _checked(reader.read(copy, self._options), job, is_wanted)
            writer.put(new_document(job.path, job.state, contents))
        except DocumentError as error:
            return JobEnding("returned", _lack_behind(error, job))
        return JobEnding("done")

    def release(self) -> None:
        """Lets go of its connection and its process, until the next job."""
        self._tools, self._is_compared = None, False
        self._held.close()

    def _tools_for(self, build: str) -> tuple[Writer, FileReader]:
        if self._tools is None or self._tools[0].build != build:
            self.release()
            writer = self._held.enter_context(self._store.assisting(build))
            self._tools = writer, self._held.enter_context(FileReader(self._folder))
        return self._tools

    def _compare_weights(self, job: EmbedJob) -> None:
        """Before any passage goes to the embedder, which may be another server than was meant."""
        if not self._is_compared:
            (own,) = self._models.embedder(job.embedder).passages([PROBE])
            if len(own) != len(job.probe) or np.dot(own, job.probe) < _SAME_WEIGHTS:
                raise ModelError(Note("indexing.worker_other_vectors", embedder=job.embedder.name))
            self._is_compared = True


def _checked(
    contents: Iterable[Content], job: ReadJob, is_wanted: Callable[[], bool]
) -> Iterator[Content]:
    """This runs inside `put`, which an exception undoes."""
    for content in contents:
        if job.has_ocr and isinstance(content, Page) and waits_for_ocr(content.notices):
            raise DocumentError(listed(content.notices))
        yield content
    if not is_wanted():
        raise BuildOver(Note("indexing.build_over"))


def _lack_behind(error: DocumentError, job: ReadJob) -> Note | None:
    """What this worker lacks. It is never the error's own words, which may quote the file."""
    if isinstance(error, PasswordNeeded):
        return Note("indexing.worker_has_no_password")
    if job.has_ocr and waits_for_ocr([error.note]):
        return Note("indexing.worker_has_no_ocr")
    return (
        Note("indexing.worker_has_no_libreoffice") if waits_for_libreoffice([error.note]) else None
    )
