"""Where an index is: in a folder, or in a PostgreSQL database."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from rag.errors import UsageError
from rag.messages import Note, verbatim
from rag.network import is_loopback
from rag.paths import path_of

# Also as SQLAlchemy and JDBC spell it, and with the one slash that a Path leaves.
_SCHEME = re.compile(r"(?:jdbc:)?postgres(?:ql)?(?:\+\w{1,20})?:[/\\]{1,2}", re.IGNORECASE)
# A mistyped scheme or libpq's other form, which must not become a folder named after a password.
_OTHER_ADDRESS = re.compile(
    r"[a-z][a-z0-9+]{1,20}://|(?:host|dbname|user|password)=", re.IGNORECASE
)
_ANY_SCHEME = re.compile(r"[a-z]{2}://", re.IGNORECASE)
# With all that follows, unless it is hidden already.
_PASSWORD_OPTION = re.compile(r"(password=)(?!\*\*\*[:;]?$).*", re.IGNORECASE | re.DOTALL)
_USUAL_PORT = "5432"


@dataclass(frozen=True)
class DatabaseUrl:
    """A database's address. As text it has no password, so any message may name it."""

    secret: str = field(repr=False)  # the whole of it, for connecting

    def __str__(self) -> str:
        return without_password(self.secret)

    @property
    def remote_hosts(self) -> list[str]:
        """Those that may not be this machine, wherever libpq would find their names."""
        place, _, query = str(self).partition("://")[2].partition("?")
        options = dict(parse_qsl(query))
        in_address = unquote(place.partition("/")[0].rpartition("@")[2])
        hosts = options.get("hostaddr") or os.environ.get("PGHOSTADDR") or options.get("host")
        if not (hosts := hosts or (in_address if in_address.partition(":")[0] else "")):
            if service := options.get("service") or os.environ.get("PGSERVICE"):
                return [Note("store.service", name=service)]
            hosts = os.environ.get("PGHOST", "")
        return [host for host in hosts.split(",") if not _is_this_machine(host)]


Location = Path | DatabaseUrl


def location_of(given: str | os.PathLike[str] | DatabaseUrl) -> Location:
    """What a user gave for an index."""
    if isinstance(given, DatabaseUrl):
        return given
    text = os.fspath(given).strip()
    if scheme := _SCHEME.match(text):
        return DatabaseUrl(f"postgresql://{text[scheme.end() :]}")
    if _OTHER_ADDRESS.match(text):
        raise UsageError(Note("store.not_a_location"))
    return path_of(given)


def remote_hosts(location: Location) -> list[str]:
    """The other machines that an index's documents and searches may go to."""
    return location.remote_hosts if isinstance(location, DatabaseUrl) else []


def borrowed_password(location: Location) -> Note | None:
    """Names a password that libpq would send there although the user did not tie it to that host.

    Ask this of an address that came from a file, which someone else may have written.
    """
    if not isinstance(location, DatabaseUrl):
        return None
    rest = location.secret.partition("://")[2]
    user, _, rest = rest.partition("@") if "@" in rest.partition("/")[0] else ("", "", rest)
    path, _, query = rest.partition("?")
    options = dict(parse_qsl(query, keep_blank_values=True))
    if options.get("password", user.partition(":")[2]):
        return None
    server = unquote(path.partition("/")[0])
    host, port = os.environ.get("PGHOST"), os.environ.get("PGPORT") or _USUAL_PORT
    is_the_shells = server in ("", host, f"{host}:{port}")
    if is_the_shells and not options.keys() & {"host", "hostaddr", "port"}:
        return None
    if os.environ.get("PGPASSWORD"):
        return verbatim("PGPASSWORD")
    if options.get("service") or os.environ.get("PGSERVICE"):
        return Note("store.password_of_service")
    file = Path(options.get("passfile") or os.environ.get("PGPASSFILE") or _usual_passfile())
    with suppress(OSError):
        lines = file.read_bytes().splitlines() if file.is_file() else []
        # With hostaddr, libpq looks up one host's password and connects to another.
        if any(line.startswith(b"*:") or "hostaddr" in options for line in lines):
            return Note("store.password_of_file", file=file)
    return None


def names_a_database(text: str) -> bool:
    """Whether it is, or is meant to be, a database's address and no path."""
    return bool(_SCHEME.match(text.strip()) or _OTHER_ADDRESS.match(text.strip()))


def without_password(argument: str) -> str:
    """An argument that may hold a database's address. A password may have any character in it."""
    if not (scheme := _SCHEME.search(argument) or _ANY_SCHEME.search(argument)):
        return _PASSWORD_OPTION.sub(r"\1***", argument)
    start, rest = argument[: scheme.end()], _PASSWORD_OPTION.sub(r"\1***", argument[scheme.end() :])
    user, colon, _ = rest.partition(":")
    if colon and "@" in rest[len(user) :]:
        return f"{start}{user}@{rest.rpartition('@')[2]}"
    return start + rest


def _usual_passfile() -> Path:
    if os.name == "nt":
        return Path(os.environ.get("APPDATA", ""), "postgresql/pgpass.conf")
    return Path.home() / ".pgpass"


def _is_this_machine(host: str) -> bool:
    try:
        return host[:1] in ("", "/", "@") or host == "::1" or is_loopback(f"//{host}")
    except ValueError:  # libpq will refuse it
        return False
