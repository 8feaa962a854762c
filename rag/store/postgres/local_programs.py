"""Finds PostgreSQL's programs on this machine, with a pgvector that is new enough."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rag.errors import StoreError
from rag.messages import Note

_OLDEST_PGVECTOR = (0, 8)
# Debian, Red Hat, Homebrew and the Windows installer keep them off the PATH.
_USUAL_PLACES = (
    ("/usr/lib/postgresql", "*/bin"),
    ("/usr", "pgsql-*/bin"),
    ("/opt/homebrew/opt", "postgresql*/bin"),
    ("/usr/local/opt", "postgresql*/bin"),
    ("C:/Program Files/PostgreSQL", "*/bin"),
)


@dataclass(frozen=True)
class Installation:
    """One PostgreSQL on this machine."""

    folder: Path  # of its programs
    major: str
    has_pgvector: bool


def find_installation(major: str | None = None) -> Installation:
    """The first that has pgvector. Existing data needs the `major` version that wrote it."""
    lacking = None
    for folder in _folders():
        found = _installation_in(folder)
        if found and major in (None, found.major):
            if found.has_pgvector:
                return found
            lacking = lacking or found
    cure = Note("store.how_to_get_postgres")
    if lacking:
        raise StoreError(Note("store.postgres_lacks_pgvector", folder=lacking.folder, cure=cure))
    wanted = f"PostgreSQL {major}" if major else "PostgreSQL"
    raise StoreError(Note("store.postgres_not_found", wanted=wanted, cure=cure))


def _folders() -> list[Path]:
    if named := os.environ.get("RAG_POSTGRES_BIN"):
        return [Path(named).expanduser().absolute()]
    on_path = (shutil.which("initdb", path=folder) for folder in os.get_exec_path())
    folders = [Path(program).resolve().parent for program in on_path if program]
    for parent, pattern in _USUAL_PLACES:
        folders += sorted(Path(parent).glob(pattern), reverse=True)
    return list(dict.fromkeys(folders))


def _installation_in(folder: Path) -> Installation | None:
    if not shutil.which("initdb", path=folder):
        return None
    try:
        asked = [str(folder / "pg_config"), "--version", "--sharedir"]
        told = subprocess.run(asked, capture_output=True, check=True).stdout
        version, shared = os.fsdecode(told).splitlines()
    except (OSError, subprocess.CalledProcessError, ValueError):
        return None
    major = re.findall(r"\d+", version)[0]
    return Installation(folder, major, _pgvector_in(Path(shared)) >= _OLDEST_PGVECTOR)


def _pgvector_in(shared: Path) -> tuple[int, ...]:
    try:
        control = (shared / "extension" / "vector.control").read_text(encoding="utf-8")
    except OSError:
        return ()
    version = re.search(r"default_version = '(\d+)\.(\d+)", control)
    return tuple(map(int, version.groups())) if version else ()
