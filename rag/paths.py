"""File names under any locale, private files, and folders on a network."""

import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NETWORK_SYSTEMS = ("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "fuse.sshfs")


def as_path(text: str) -> str:
    """A name from a file or a request, spelled as this process's file functions need it."""
    try:
        return os.fsdecode(os.fsencode(text))
    except UnicodeEncodeError:  # the C locale knows only ASCII; the names on the disk are UTF-8
        return os.fsdecode(text.encode("utf-8", "surrogateescape"))


def path_of(given: str | os.PathLike[str]) -> Path:
    """A path as a user gave it, with ~ expanded, usable under any locale."""
    return Path(as_path(os.fspath(given))).expanduser()


def beside(index: Path, purpose: str) -> Path:
    """A folder next to an index, INDEX-purpose, for what must outlive it."""
    folder = index.resolve()
    return folder.parent / f"{folder.name}-{purpose}"


def make_private_folder(folder: Path) -> None:
    """Only its owner may open a new one. One that exists keeps its permissions."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def close_to_others(path: Path) -> None:
    """Leaves a file or folder to its owner and its group, if it is ours to change."""
    with suppress(OSError):
        if os.name == "posix" and (mode := path.stat().st_mode) & stat.S_IRWXO:
            path.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A place to write a file or a folder, which takes the target's in one step on success."""
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
        staged = Path(folder, target.name)
        yield staged
        staged.replace(target)


def replace_privately(path: Path, content: bytes) -> None:
    """Writes a file in one step, for its owner only."""
    with replacing(path) as staged:
        staged.touch(0o600)
        staged.write_bytes(content)


def is_on_network(folder: Path) -> bool:
    """Whether a folder is on a share or another network file system."""
    named, folder = folder.absolute(), folder.resolve()
    if folder.drive:  # Windows, where resolving turns a mapped drive into its share
        return not (named.drive.endswith(":") and folder.drive.endswith(":"))
    above = [(place, kind) for place, kind in _mounts() if folder.is_relative_to(place)]
    # The nearest mount counts, and of two at one place, the later.
    _, kind = max(reversed(above), key=lambda mount: len(mount[0]), default=("", ""))
    return kind in _NETWORK_SYSTEMS


def mounted_folders() -> set[Path]:
    """Those where a disk or a share is mounted now. Windows has none that it would list."""
    return {Path(place) for place, _ in _mounts()}


def _mounts() -> list[tuple[str, str]]:
    """Each mounted folder, with its kind of file system."""
    mounts = []
    with suppress(OSError):
        if sys.platform == "darwin":
            listed = subprocess.run(["/sbin/mount"], capture_output=True).stdout
            for line in os.fsdecode(listed).splitlines():  # SOURCE on PLACE (KIND, OPTIONS)
                place, _, options = line.partition(" on ")[2].rpartition(" (")
                mounts.append((place, options.partition(",")[0]))
        else:
            for line in os.fsdecode(Path("/proc/self/mounts").read_bytes()).splitlines():
                _, place, kind, *_ = line.split(" ")
                mounts.append((place.replace("\\040", " "), kind))
    return mounts
