"""Says in one line what went wrong with a database, and never with its password."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from rag.errors import NoIndex, StoreError, StoreUnavailable, UsageError
from rag.location import DatabaseUrl
from rag.text.strings import one_line, shorten

_LONGEST_CAUSE = 200
# A refused connection has no error code, only words.
_CURES = {
    "password": "check the password, in the address, PGPASSWORD or ~/.pgpass",
    'database "': "make it with createdb, or check its name",
    'role "': "check the user's name",
    "pg_hba.conf": "allow this machine in the server's pg_hba.conf",
    "SSL": "check sslmode in the address, and the server's TLS",
    "certificate": "check sslrootcert in the address, and the server's certificate",
}


def no_index(url: DatabaseUrl) -> StoreError:
    return NoIndex(f"no index at {url}; build one with: rag index PATH --index {url}")


def check_address(url: DatabaseUrl) -> None:
    """libpq's own complaints quote the address, or take a part of the password for a host."""
    try:
        parts = conninfo_to_dict(url.secret)
    except (psycopg.Error, UnicodeError):
        parts = None
    ports = str((parts or {}).get("port", "")).replace(",", "")
    is_cut_wrongly = parts and any("@" in str(parts.get(n, "")) for n in ("host", "dbname"))
    if parts is None or is_cut_wrongly or ports.strip("0123456789"):
        raise UsageError(
            "the database's address cannot be read; write postgresql://USER:PASSWORD@HOST:PORT/NAME"
            ", with @ / ? % and spaces in the password as %40 %2F %3F %25 %20"
        )


@contextmanager
def explaining_failures(url: DatabaseUrl) -> Iterator[None]:
    """Turns what the driver raises into a StoreError."""
    try:
        yield
    except psycopg.Error as error:
        raise failure_of(error, url) from None


def failure_of(error: psycopg.Error, url: DatabaseUrl) -> StoreError:
    first_line = (error.diag.message_primary or str(error)).partition("\n")[0]
    cause = shorten(one_line(first_line.rpartition("failed: ")[2]), _LONGEST_CAUSE)
    cause = cause.removeprefix("FATAL: ")
    if isinstance(error, errors.DiskFull):
        return StoreError(
            f"cannot write to {url}: the disk is full or failing; free space and retry"
        )
    if isinstance(error, psycopg.OperationalError) and not _is_our_doing(error):
        cures = (cure for words, cure in _CURES.items() if words in cause and not error.sqlstate)
        cure = next(cures, "check that it is running, then try again")
        return StoreUnavailable(f"cannot reach the database at {url}: {cause}; {cure}")
    if isinstance(error, errors.InsufficientPrivilege):
        cause += "; connect as the role that made or restored its tables"
    return StoreError(f"cannot use the index at {url}: {cause}")


def _is_our_doing(error: psycopg.Error) -> bool:
    """A value past one of PostgreSQL's limits, which no retry will cure."""
    return (error.sqlstate or "").startswith("54")
