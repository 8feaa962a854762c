"""Finds the files under the indexed paths, and names them."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rag.text import nfc, printable

_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")


@dataclass
class Found:
    files: dict[Path, str] = field(default_factory=dict)  # and the name each is cited by
    unreachable: dict[Path, str] = field(default_factory=dict)  # and why


def find_files(roots: list[Path], *, index: Path) -> Found:
    found = Found()
    depths: dict[Path, int] = {}  # how many parts of its path name a file
    visited = {index.resolve()}
    for root in roots:
        if root.is_file():
            depths.setdefault(root, 1)
            continue
        for path in _walk(root, visited, found.unreachable):
            depths.setdefault(path, len(path.relative_to(root).parts))
    # The same name under two indexed folders: add parent folders until they differ.
    while True:
        names = {path: display_name(Path(*path.parts[-depth:])) for path, depth in depths.items()}
        counts = Counter(names.values())
        clashing = [path for path, name in names.items() if counts[name] > 1]
        twins = Counter(display_name(path) for path in clashing)
        clashing = [path for path in clashing if twins[display_name(path)] == 1]
        if not clashing:
            break
        for path in clashing:
            depths[path] += 1
    seen: Counter[str] = Counter()
    for path, name in names.items():  # only spellings that differ by normalisation still clash
        seen[name] += 1
        found.files[path] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return found


def display_name(path: Path) -> str:
    raw = os.fsencode(path.as_posix())
    try:
        name = raw.decode("utf-8")
    except UnicodeDecodeError:  # as unzipping a Korean Windows archive leaves names
        name = raw.decode("cp949", "replace")
    return printable(nfc(name)).replace("\n", " ")


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _walk(root: Path, visited: set[Path], unreachable: dict[Path, str]) -> Iterator[Path]:
    pending = [root]
    while pending:
        folder = pending.pop()
        try:
            real = folder.resolve(strict=True)
            if real in visited:  # a symbolic link that loops
                continue
            visited.add(real)
            entries = sorted(folder.iterdir())
        except (OSError, RuntimeError) as error:
            missing = isinstance(error, FileNotFoundError)
            unreachable[folder] = "missing" if missing else str(getattr(error, "strerror", error))
            continue
        folders = []
        for path in entries:
            if path.name.startswith((".", "~$")) or path.name.lower() in _CLUTTER:
                continue
            if path.is_dir():
                folders.append(path)
            elif path.is_file():
                yield path
            elif path.is_symlink():
                unreachable[path] = "a link to nothing"
        # Real folders first, so that a link to one does not give its files their names.
        pending += sorted(folders, key=lambda path: (path.is_symlink(), path), reverse=True)
