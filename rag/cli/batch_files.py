"""What the commands that take a file of rows share: reading it, and writing a result."""

import argparse
import filecmp
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from rag import paths
from rag.cli import common
from rag.errors import DocumentError, RagError, StoreError, UsageError, file_failure, system_cause
from rag.library import engine_of
from rag.messages import Note
from rag.sources.batches import Batch, BatchEntry, read_batch
from rag.text.language import language_of

_log = logging.getLogger(__name__)

_LANGUAGE_SAMPLE = 200  # rows


def open_batch(source: Path, columns: Sequence[str], skipped_code: str) -> Batch:
    """Reads the file, takes on the language of its rows, and warns of what is left out."""
    try:
        batch = read_batch(source, columns)
    except OSError as error:
        raise file_failure(error, source) from error
    except DocumentError as error:
        raise RagError(Note("common.about", subject=source, what=error)) from error
    common.speak(language_of(" ".join(e.text for e in batch.entries[:_LANGUAGE_SAMPLE])))
    for note in (*(Note(skipped_code, sheet=sheet) for sheet in batch.skipped), *batch.omissions):
        _log.warning(Note("common.about", subject=source, what=note))
    return batch


def row_of(entry: BatchEntry) -> Note:
    """Where an entry stands in its file."""
    if entry.sheet:
        return Note("batch.row_of_sheet", sheet=entry.sheet, row=entry.row)
    return Note("batch.row", row=entry.row)


def keep_out_of_the_index(target: Path, options: argparse.Namespace) -> None:
    """A result may quote restricted text, and the next build would give it its folder's readers."""
    engine = engine_of(common.open_library(options))
    with suppress(StoreError), engine.store.snapshot(may_be_empty=True) as snapshot:
        is_inside = any(map(target.resolve().is_relative_to, snapshot.manifest.paths))
        if is_inside and engine.store.access.of(snapshot).restricts_anything:
            raise UsageError(Note("batch.out_would_be_indexed", file=target))


def unused_beside(source: Path, done: str) -> Path:
    """A free name for a result. An earlier result may have someone's notes in it by now."""
    endings = ("" if number == 1 else f"-{number}" for number in count(1))
    names = (source.with_stem(f"{source.stem}.{done}{ending}") for ending in endings)
    return next(name for name in names if not name.exists())


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A folder that cannot be written fails before the work, and a failure leaves no half file.

    The file is its owner's alone, since it may quote any document. What had its name is kept.
    """
    content = None
    try:
        if target.is_dir():
            raise RagError(Note("batch.out_is_folder", file=target))
        with paths.replacing(target) as staged:
            yield staged
            staged.chmod(0o600)
            content = staged.read_bytes()
            _set_aside(target, staged)
    except OSError as error:
        cause = system_cause(error)
        if content is not None and isinstance(error, PermissionError):  # Excel has it open
            with suppress(OSError):
                paths.replace_privately(copy := unused_beside(target, "new"), content)
                note = Note("batch.out_is_locked", file=target, cause=cause, copy=copy)
                raise RagError(note) from error
        raise RagError(Note("common.about", subject=target, what=cause)) from error


def _set_aside(target: Path, staged: Path) -> None:
    """Only now, since another run may have taken the name while this one worked."""
    if target.is_file() and not filecmp.cmp(target, staged, shallow=False):
        kept = target.replace(unused_beside(target, "earlier"))
        _log.warning(Note("batch.earlier_file_kept", file=target, name=kept.name))
