"""Every failure a user can cause or cure. The message is one line: the cause, then the cure."""

import errno
import os

from rag.messages import Note, verbatim

_KNOWN_CAUSES = (
    *("ENOENT", "EACCES", "EPERM", "EEXIST", "EISDIR", "ENOTDIR", "ENAMETOOLONG"),
    *("ENOSPC", "EDQUOT", "EROFS", "EIO", "EADDRINUSE"),
)


class RagError(Exception):
    """The base of every error that policy-rag raises on purpose. `str` gives it in English."""

    def __init__(self, note: Note) -> None:
        super().__init__(note)
        self.note = note


class UsageError(RagError):
    """The request itself is wrong: an empty question, an unknown option value."""


class NotIndexed(UsageError):
    """The file or page asked for is not in the index."""


class DocumentError(RagError):
    """One file cannot be read. The message gives the cause; the caller adds the file name."""


class PasswordNeeded(DocumentError):
    """The file opens only with a password that has not been given."""


class StoreError(RagError):
    """The index is missing, busy, damaged or cannot be written."""


class NoIndex(StoreError):
    """Nothing has been indexed there yet."""


class NoText(StoreError):
    """A build found nothing that it could read."""


class IndexBusy(StoreError):
    """Another build is writing."""


class StoreUnavailable(StoreError):
    """The database does not answer now. The same request may succeed in a moment."""


class BuildOver(StoreError):
    """A worker's job belongs to a build that another has replaced."""


class ModelError(RagError):
    """A model could not be loaded or did not reply."""


def install_command(extra: str) -> Note:
    """The command that installs an extra."""
    return Note("common.install", extra=extra)


def set_variable(name: str, value: str) -> str:
    """The command that sets it, in this system's usual shell."""
    return f'$env:{name}="{value}"' if os.name == "nt" else f"export {name}={value}"


def missing_extra(feature: str, extra: str) -> RagError:
    """The error for a feature whose extra is not installed."""
    return RagError(Note("common.missing_extra", feature=feature, command=install_command(extra)))


def system_cause(error: OSError) -> Note:
    """Why the operating system refused. An uncommon cause stays in the system's own words."""
    name = errno.errorcode.get(error.errno or 0)
    return Note(f"common.{name}") if name in _KNOWN_CAUSES else verbatim(error.strerror or error)


def file_failure(error: OSError, place: object) -> StoreError:
    """What the file system refused during work on the index at `place`, as one line."""
    place, cause = error.filename or place, system_cause(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return StoreError(Note("common.disk_full", place=place, cause=cause))
    return StoreError(Note("common.file_failure", place=place, cause=cause))
