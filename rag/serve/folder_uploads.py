"""Uploads that are kept in a folder, with their groups beside them."""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rag.access.rule_file import own_rule_of, read_groups, write_groups
from rag.engine import Engine
from rag.errors import DocumentError, RagError
from rag.serve.uploading import Uploads
from rag.store.sharing import BuildProgress
from rag.store.stored import digest_of


class FolderUploads(Uploads):
    """For an index in a folder."""

    def __init__(self, engine: Engine, folder: Path) -> None:
        super().__init__(engine, folder.resolve())
        self._progress: BuildProgress | None = None

    @property
    def progress(self) -> BuildProgress | None:
        return self._progress

    def new_part(self) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f".{secrets.token_hex(8)}.part"  # hidden, so never indexed

    def groups_of(self, path: Path) -> list[str]:
        with suppress(DocumentError):
            return sorted(read_groups(own_rule_of(path)))
        return []

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._progress = None

    def _report(self, stage: str, done: int, total: int) -> None:
        self._progress = stage, done, total

    def _digest_at(self, target: Path) -> str | None:
        return digest_of(target) if target.exists() else None

    @contextmanager
    def _taking_in(self, target: Path, received: Path) -> Iterator[dict[str, Any]]:
        earlier = received.with_suffix(".earlier")
        if target.exists():
            target.replace(earlier)
        received.replace(target)
        try:
            yield {"paths": [self.folder, target], "uploads": self.folder}
        except RagError:
            target.replace(received)  # a queued change tries again
            if earlier.exists():
                earlier.replace(target)
            with suppress(RagError):  # only to drop the refused file from the list
                self.build(paths=[self.folder])
            raise
        earlier.unlink(missing_ok=True)

    @contextmanager
    def _closed(self, target: Path) -> Iterator[None]:
        rule = own_rule_of(target)
        earlier = rule.read_bytes() if rule.exists() else None
        write_groups(rule, ())
        try:
            yield
        except RagError:
            if earlier is None:
                rule.unlink()
            else:
                rule.write_bytes(earlier)
            raise

    def _write_groups(self, path: Path, groups: Collection[str] | None) -> None:
        write_groups(own_rule_of(path), groups)

    def _delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)
