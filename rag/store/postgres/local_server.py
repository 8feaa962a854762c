"""Finds and runs a PostgreSQL server of one's own, for trying the shared store and for tests."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg

from rag.errors import StoreError, file_failure
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.paths import replace_privately
from rag.store.postgres.failures import explaining_failures
from rag.text.strings import one_line

# Finds PostgreSQL's programs on this machine, with a pgvector that is new enough.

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


# A PostgreSQL server of one's own, for trying the shared store and for the tests.

_HOST, _USER, _DATABASE = "127.0.0.1", "postgres", "rag"
_SETTINGS = {"listen_addresses": _HOST, "unix_socket_directories": "", "max_connections": "200"}
_STARTING_SECONDS = 300  # recovery after a crash can be long


class LocalServer:
    """Everything is in one folder: the data, the log, and the password in libpq's format.

    It listens on loopback only. Making this object touches nothing.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._data, self._passfile = self.folder / "data", self.folder / "pgpass"
        self._log = self._data / "server.log"

    @cached_property
    def installation(self) -> Installation:
        version = self._data / "PG_VERSION"
        return find_installation(version.read_text().strip() if self.exists() else None)

    @property
    def password(self) -> str:
        return self._passfile.read_text().strip().rpartition(":")[2]

    def address(self, port: int, database: str = _DATABASE) -> DatabaseUrl:
        """It names the password's file, so it may be printed."""
        passfile = quote(os.fsencode(self._passfile.as_posix()))
        return DatabaseUrl(f"postgresql://{_USER}@{_HOST}:{port}/{database}?passfile={passfile}")

    def running_port(self) -> int | None:
        """None unless it is running."""
        try:
            if not self.exists() or self._run("pg_ctl", "status", "-D", self._data).returncode:
                return None
            return int((self._data / "postmaster.pid").read_bytes().splitlines()[3])
        except OSError as error:
            raise file_failure(error, self.folder) from None

    def start(self, port: int, settings: Mapping[str, str] | None = None) -> None:
        """Returns once it answers, and it outlives this process. `settings` are for a new one."""
        try:
            if not is_free(port):
                raise StoreError(Note("store.port_in_use", port=port))
            if not self.exists():
                self._make(_SETTINGS | dict(settings or {}))
            self.keep_private()
            logged = self._log.stat().st_size if self._log.exists() else 0
            options = ["-l", self._log, "-o", f"-p {port}", "-w", "-t", _STARTING_SECONDS]
            if (started := self._run("pg_ctl", "start", "-D", self._data, *options)).returncode:
                told = self._log.read_bytes()[logged:] if self._log.exists() else started.stdout
                raise StoreError(Note("store.did_not_start", cause=_cause(told), log=self._log))
        except OSError as error:
            raise file_failure(error, self.folder) from None
        self._make_database(port)

    def stop(self, *, as_a_crash: bool = False) -> None:
        """Returns once it has stopped. Its clients are cut off."""
        mode = "immediate" if as_a_crash else "fast"
        if (stopped := self._run("pg_ctl", "stop", "-D", self._data, "-m", mode, "-w")).returncode:
            raise StoreError(
                Note("store.did_not_stop", cause=_cause(stopped.stdout), log=self._log)
            )

    def keep_private(self) -> None:
        """Closes the folder to other users, also one that a copy or a restore has left open."""
        try:
            self._close_folder()
            self._data.chmod(0o700)
            self._passfile.chmod(0o600)
        except OSError as error:
            raise file_failure(error, self.folder) from None

    def exists(self) -> bool:
        return self._passfile.exists() and (self._data / "PG_VERSION").exists()

    def _make(self, settings: Mapping[str, str]) -> None:
        """The data gets its name last, so an interrupted attempt is simply made again."""
        staged, first_password = self.folder / "data.new", self.folder / "password.new"
        programs = self.installation.folder
        self.folder.mkdir(parents=True, exist_ok=True)
        if set(self.folder.iterdir()) - {staged, first_password, self._passfile}:
            raise StoreError(Note("store.data_folder_in_use", folder=self.folder))
        shutil.rmtree(staged, ignore_errors=True)
        self._close_folder()
        staged.mkdir(mode=0o700)
        password = secrets.token_urlsafe(32)
        replace_privately(self._passfile, f"{_HOST}:*:*:{_USER}:{password}\n".encode())
        replace_privately(first_password, password.encode())
        if owner := self._unprivileged():
            for path in (staged, first_password):
                shutil.chown(path, owner["user"], owner["group"])
        try:
            self._check_reach(staged, programs / "initdb")
            options = ["-U", _USER, "-A", "scram-sha-256", "--pwfile", first_password]
            options += ["-E", "UTF8", "--locale=C"]
            if settings.get("fsync") == "off":
                options.append("--no-sync")
            if (made := self._run("initdb", "-D", staged, *options)).returncode:
                raise StoreError(
                    Note(
                        "store.cannot_make_database", folder=self.folder, cause=_cause(made.stdout)
                    )
                )
        finally:
            first_password.unlink()
        with (staged / "postgresql.conf").open("a", encoding="utf-8") as configuration:
            configuration.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        staged.rename(self._data)

    def _close_folder(self) -> None:
        owner = self._unprivileged()
        if owner and owner["user"] != self.folder.stat().st_uid:
            # The folder stays root's, and the server's user may only pass through to its data.
            shutil.chown(self.folder, group=owner["group"])
            self.folder.chmod(0o710)
        else:
            self.folder.chmod(0o700)

    def _make_database(self, port: int) -> None:
        first = self.address(port, "postgres")
        with explaining_failures(first), psycopg.connect(first.secret, autocommit=True) as server:
            if not server.execute(
                "SELECT FROM pg_database WHERE datname = %s", [_DATABASE]
            ).rowcount:
                server.execute(f"CREATE DATABASE {_DATABASE}")

    def _unprivileged(self) -> dict[str, Any]:
        """PostgreSQL refuses to run as root. For root, `subprocess`'s options for another user."""
        if sys.platform == "win32" or os.geteuid() != 0:
            return {}
        import pwd

        if self._data.exists():
            status = self._data.stat()
            return {"user": status.st_uid, "group": status.st_gid, "extra_groups": []}
        try:
            user = pwd.getpwnam("postgres")
        except KeyError:
            user = pwd.getpwnam("nobody")
        return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}

    def _check_reach(self, *paths: Path) -> None:
        if not (owner := self._unprivileged()):
            return
        for path in paths:
            if subprocess.run(["test", "-x", path], **owner).returncode:
                raise StoreError(Note("store.root_only_folder", folder=path.parent))

    def _run(self, program: str, *arguments: object) -> subprocess.CompletedProcess[bytes]:
        command = [str(self.installation.folder / program), *map(str, arguments)]
        # Without a locale the server will not start on macOS.
        variables = {n: v for n, v in os.environ.items() if not n.startswith("PG")}
        # A file, since on Windows the server would inherit a pipe and hold it open.
        with tempfile.TemporaryFile() as output:
            status = subprocess.call(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=variables | {"LC_ALL": "C"},
                cwd=self.folder.anchor,
                **self._unprivileged(),
            )
            output.seek(0)
            return subprocess.CompletedProcess(command, status, output.read())


def is_free(port: int) -> bool:
    """Whether a server could listen there."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError:
        return False
    return True


def _cause(output: bytes) -> str:
    """The line that says why, among a program's many."""
    if not (lines := output.decode(errors="replace").strip().splitlines()):
        return Note("store.no_reason")
    for mark in ("FATAL:", "error:"):
        if marked := [line for line in lines if mark in line]:
            return one_line(marked[0].partition(mark)[2])
    return one_line(lines[-1])
