"""Does one job for another machine's build.

It stores only what the submitter would have stored. At any doubt the job goes back, so that even a
refusal is the submitter's own and never comes from a fault of this machine.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from rag.documents.content import Content, Page
from rag.documents.options import ReadOptions
from rag.documents.read.libreoffice import NEEDS_LIBREOFFICE
from rag.documents.read.ocr_setup import NEEDS_OCR
from rag.documents.worker import FileReader
from rag.errors import BuildOver, DocumentError, ModelError, PasswordNeeded
from rag.indexing.embedding import embed
from rag.indexing.fetching import fetched
from rag.indexing.jobs import PROBE, EmbedJob, ReadJob
from rag.indexing.preparation import new_document
from rag.models.registry import ModelRegistry
from rag.store.jobs import JobEnding
from rag.store.protocol import Writer
from rag.store.sharing import Sharing

_SAME_WEIGHTS = 0.995  # a cosine; processors differ a little in their integer arithmetic


class Assistant:
    """It keeps a writer, and a process to read in, from one job to the next."""

    def __init__(
        self, sharing: Sharing, models: ModelRegistry, folder: Path, options: ReadOptions
    ) -> None:
        """`folder` is its own, for a file's copy and the spool."""
        self._sharing, self._models, self._folder, self._options = sharing, models, folder, options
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
                return JobEnding("unfit", f"{job.embedder.name} failed on some passages")
            return JobEnding("done")
        try:
            with fetched(self._sharing, job.path, job.state.digest or "", self._folder) as copy:
                contents = _checked(reader.read(copy, self._options), job, is_wanted)
            writer.put(new_document(job.path, job.state, contents))
        except DocumentError as error:
            return JobEnding("returned", _lack_behind(error, job))
        return JobEnding("done")

    def rest(self) -> None:
        """Lets go of its connection and its process, until the next job."""
        self._tools, self._is_compared = None, False
        self._held.close()

    def _tools_for(self, build: str) -> tuple[Writer, FileReader]:
        if self._tools is None or self._tools[0].build != build:
            self.rest()
            writer = self._held.enter_context(self._sharing.assisting(build))
            self._tools = writer, self._held.enter_context(FileReader(self._folder))
        return self._tools

    def _compare_weights(self, job: EmbedJob) -> None:
        """Before any passage goes to the embedder, which may be another server than was meant."""
        if not self._is_compared:
            (own,) = self._models.embedder(job.embedder).passages([PROBE])
            if len(own) != len(job.probe) or np.dot(own, job.probe) < _SAME_WEIGHTS:
                raise ModelError(f"{job.embedder.name} gives other vectors here than in the build")
            self._is_compared = True


def _checked(
    contents: Iterable[Content], job: ReadJob, is_wanted: Callable[[], bool]
) -> Iterator[Content]:
    """This runs inside `put`, which an exception undoes."""
    for content in contents:
        if job.has_ocr and isinstance(content, Page) and NEEDS_OCR in (content.problem or ""):
            raise DocumentError(NEEDS_OCR)
        yield content
    if not is_wanted():
        raise BuildOver("a later build has taken this one's place")


def _lack_behind(error: DocumentError, job: ReadJob) -> str:
    """Never the error's own words, which may quote the file."""
    if isinstance(error, PasswordNeeded):
        return "a locked file is read where rag index runs"
    if job.has_ocr and NEEDS_OCR in str(error):
        return "it has no OCR"
    return "it has no LibreOffice" if NEEDS_LIBREOFFICE in str(error) else ""
