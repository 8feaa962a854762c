"""Uploads that are kept in the database, so that every server has them."""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from rag.access.viewer import Needs
from rag.errors import IndexBusy, NoIndex, UsageError
from rag.messages import Note
from rag.paths import make_private_folder
from rag.store.postgres.database import Database, Lock, holding, is_held
from rag.store.postgres.index.files import read_small_file, write_small_file
from rag.store.protocol import Store
from rag.store.stored import Manifest
from rag.store.uploads import UPLOADS, BuildProgress

_PROGRESS = "progress"


class DatabaseUploads:
    """`UploadStorage` in which an upload is its document, with the store's copy of its bytes."""

    default_folder = UPLOADS

    def __init__(self, store: Store, database: Database, chosen: Path | None) -> None:
        if chosen:
            raise UsageError(Note("store.uploads_in_database"))
        self._store, self._database = store, database
        self._lock = threading.Lock()  # spares this server's other threads a connection
        self.folders = [UPLOADS]

    def remember_folders(self) -> None:
        """There is only one."""

    def unindexed_folders(self, manifest: Manifest) -> list[Path]:
        return []

    @contextmanager
    def changing(self) -> Iterator[None]:
        busy = Note("store.uploads_busy")
        if not self._lock.acquire(blocking=False):
            raise IndexBusy(busy)
        try:
            with self._database.session(make=True) as own, holding(own, Lock.UPLOADS, busy):
                write_small_file(own, _PROGRESS, b"null")
                yield
        finally:
            self._lock.release()

    def report(self, progress: BuildProgress) -> None:
        with self._database.transaction() as connection:
            write_small_file(connection, _PROGRESS, json.dumps(progress).encode())

    def progress(self) -> BuildProgress | None:
        with suppress(NoIndex), self._database.transaction() as connection:
            noted = json.loads(read_small_file(connection, _PROGRESS) or "null")
            if noted and is_held(connection, Lock.UPLOADS):  # a killed server leaves its note
                return noted[0], noted[1], noted[2]
        return None

    def new_part(self) -> Path:
        make_private_folder(self._store.workspace)
        return self._store.workspace / f"{secrets.token_hex(8)}.part"

    def digest_at(self, upload: Path) -> str | None:
        with self._store.snapshot(may_be_empty=True) as snapshot:
            digests = {file.path: file.state.digest for file in snapshot.left_out() if file.copy_of}
            digests |= {document.path: document.digest for document in snapshot.documents}
        return digests.get(upload)

    def receiving(self, upload: Path, received: Path) -> AbstractContextManager[Path]:
        """The build gives the store these bytes, and a refused file replaces no document."""
        return nullcontext(received)

    def make_folder(self, folder: Path) -> None:
        """No disk has the folder."""

    def write(self, upload: Path, content: bytes) -> None:
        """A document's bytes are kept by their digest, and a glossary's words in the manifest."""

    def write_groups(self, upload: Path, needs: Needs) -> None:
        """The access records are restored with the uploads, so one copy is enough."""

    def delete(self, upload: Path) -> None:
        """Its bytes went with its document."""
