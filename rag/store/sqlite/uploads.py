"""Uploads that are files in a folder, with their groups beside them."""

import json
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from rag.access.folders import is_there
from rag.access.rule_file import write_own_rule
from rag.access.viewer import OPEN, Needs
from rag.errors import IndexBusy, StoreError, file_failure
from rag.messages import Note
from rag.paths import as_path, beside, make_private_folder, replace_privately
from rag.store.protocol import Store
from rag.store.stored import Choices, Manifest, digest_of
from rag.store.uploads import BuildProgress

_ENDING = "uploads"


class FolderUploads:
    """`UploadStorage` for an index in a folder."""

    def __init__(self, store: Store, chosen: Path | None) -> None:
        self._store, self._chosen = store, chosen
        self._lock = threading.Lock()
        self._progress: BuildProgress | None = None

    @property
    def default_folder(self) -> Path:
        return beside(self._store.workspace, _ENDING)

    @cached_property
    def folders(self) -> list[Path]:
        choices = Choices()
        with suppress(StoreError), self._store.snapshot(may_be_empty=True) as snapshot:
            choices = snapshot.manifest.choices
        return [*([self._chosen.resolve()] if self._chosen else []), *self._known_folders(choices)]

    def remember_folders(self) -> None:
        """The list is kept with the accounts, so that it outlives the index."""
        if set(self.folders) == {self.default_folder}:
            return
        before = self._remembered_folders()
        every = list(dict.fromkeys([*self.folders, *before]))
        try:
            make_private_folder(self.folders[0])
            if every != before:
                make_private_folder(self._list_file.parent)
                replace_privately(self._list_file, json.dumps(list(map(str, every))).encode())
        except OSError as error:
            raise file_failure(error, self._list_file) from error

    def unindexed_folders(self, manifest: Manifest) -> list[Path]:
        indexed = {*manifest.paths, *manifest.choices.forgotten_uploads}
        folders = [f for f in self._known_folders(manifest.choices) if str(f) not in indexed]
        return [folder for folder in folders if any(folder.glob("[!.]*"))]

    @contextmanager
    def changing(self) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            raise IndexBusy(Note("store.uploads_busy"))
        try:
            yield
        finally:
            self._progress = None
            self._lock.release()

    def report(self, progress: BuildProgress) -> None:
        self._progress = progress

    def progress(self) -> BuildProgress | None:
        return self._progress

    def new_part(self) -> Path:
        make_private_folder(self.folders[0])
        return self.folders[0] / f".{secrets.token_hex(8)}.part"  # hidden, so never indexed

    def digest_at(self, upload: Path) -> str | None:
        return digest_of(upload) if upload.exists() else None

    @contextmanager
    def receiving(self, upload: Path, received: Path) -> Iterator[Path]:
        earlier = upload.with_name(f"{received.stem}.earlier")
        if upload.exists():
            upload.replace(earlier)
        try:
            shutil.move(received, upload)
            yield upload
        except BaseException:
            if upload.exists():
                shutil.move(upload, received)  # a queued change tries again
            if earlier.exists():
                earlier.replace(upload)
            raise
        earlier.unlink(missing_ok=True)

    def make_folder(self, folder: Path) -> None:
        make_private_folder(folder)

    def write(self, upload: Path, content: bytes) -> None:
        make_private_folder(upload.parent)
        replace_privately(upload, content)

    def write_groups(self, upload: Path, needs: Needs) -> None:
        write_own_rule(upload, needs)

    def delete(self, upload: Path) -> None:
        upload.unlink(missing_ok=True)
        write_own_rule(upload, OPEN)

    def _known_folders(self, choices: Choices) -> list[Path]:
        default, remembered = self.default_folder, self._remembered_folders()
        named = [*remembered, *map(Path, choices.uploads)]
        known = [f for f in named if is_there(f) and (f == default or not _is_of_another_index(f))]
        if not remembered:
            known.sort(key=lambda folder: folder == default)
        return list(dict.fromkeys([*known, default]))

    @property
    def _list_file(self) -> Path:
        return beside(self._store.workspace, "service") / "upload-folders.json"

    def _remembered_folders(self) -> list[Path]:
        with suppress(OSError, ValueError, TypeError):
            return [Path(as_path(folder)) for folder in json.loads(self._list_file.read_bytes())]
        return []


def _is_of_another_index(folder: Path) -> bool:
    """An index that was copied by hand still names the original's own folder."""
    index_name = folder.name.removesuffix(f"-{_ENDING}")
    return index_name not in ("", folder.name) and is_there(folder.with_name(index_name))
