"""Says in one line what went wrong with a database, and never with its password."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from rag.errors import NoIndex, StoreError, StoreUnavailable, UsageError
from rag.location import DatabaseUrl
from rag.messages import Note
from rag.store.connections import ConnectionLimit
from rag.text.strings import one_line, shorten

_LONGEST_CAUSE = 200
# A refused connection has no error code, only words.
_CURES = {
    "password": "store.check_password",
    'database "': "store.check_database",
    'role "': "store.check_user",
    "pg_hba.conf": "store.check_hba",
    "SSL": "store.check_tls",
    "certificate": "store.check_certificate",
}
_LIMITS = (
    "too many clients",  # the server's max_connections
    "connection slots are reserved",
    "too many connections for",  # a role's or a database's CONNECTION LIMIT
    "no more connections allowed",  # this one and the next are PgBouncer's
    "client connections exceeded",
    "query_wait_timeout",
)
# PgBouncer's own timeouts, which no session can lift. It gives all its errors one code.
_POOLER_TIMEOUTS = ("query timeout", "query_timeout", "transaction timeout", "client_idle_timeout")
_TIMEOUT_CODES = ("57014", "55P03", "25P03", "25P04", "57P05")  # statement, lock, idle and so on


def no_index(url: DatabaseUrl) -> StoreError:
    return NoIndex(Note("store.no_index", place=url))


def check_address(url: DatabaseUrl) -> None:
    """libpq's own complaints quote the address, or take a part of the password for a host."""
    try:
        parts = conninfo_to_dict(url.secret)
    except (psycopg.Error, UnicodeError):
        parts = None
    ports = str((parts or {}).get("port", "")).replace(",", "")
    is_cut_wrongly = parts and any("@" in str(parts.get(n, "")) for n in ("host", "dbname"))
    if parts is None or is_cut_wrongly or ports.strip("0123456789"):
        raise UsageError(Note("store.unreadable_address"))


@contextmanager
def explaining_failures(url: DatabaseUrl) -> Iterator[None]:
    """Turns what the driver raises into a StoreError."""
    try:
        yield
    except psycopg.Error as error:
        raise failure_of(error, url) from None


def cause_of(error: psycopg.Error) -> str:
    """Our own note if we raised the error, or else the server's or the driver's words."""
    if error.args and isinstance(error.args[0], Note):
        return error.args[0]
    first_line = (error.diag.message_primary or str(error)).partition("\n")[0]
    cause = shorten(one_line(first_line.rpartition("failed: ")[2]), _LONGEST_CAUSE)
    return cause.removeprefix("FATAL: ")


def is_limit(error: psycopg.Error) -> bool:
    """Whether the server or its pooler is up, but takes no more connections."""
    has_limits_words = any(words in str(error) for words in _LIMITS)
    return isinstance(error, errors.TooManyConnections) or (
        isinstance(error, psycopg.OperationalError) and has_limits_words
    )


def is_refusal(error: psycopg.Error) -> bool:
    """Whether a running server said no. libpq puts two spaces after a server's severity word."""
    return ":  " in str(error) and "the database system is" not in str(error)


def limit_reached(url: DatabaseUrl, cause: str, *, is_only_busy: bool = False) -> ConnectionLimit:
    limit = ConnectionLimit(Note("store.no_connection", place=url, cause=cause))
    limit.is_only_busy = is_only_busy
    return limit


def failure_of(error: psycopg.Error, url: DatabaseUrl) -> StoreError:
    cause = cause_of(error)
    if is_limit(error):
        return limit_reached(url, cause)
    if error.sqlstate in _TIMEOUT_CODES or cause.endswith(_POOLER_TIMEOUTS):
        return StoreUnavailable(Note("store.cut_short", place=url, cause=cause))
    if isinstance(error, errors.DiskFull):
        return StoreError(Note("store.disk_full", place=url))
    if isinstance(error, psycopg.OperationalError) and not _is_our_doing(error):
        cures = (cure for words, cure in _CURES.items() if words in cause and not error.sqlstate)
        cure = Note(next(cures, "store.check_running"))
        return StoreUnavailable(Note("store.unreachable", place=url, cause=cause, cure=cure))
    if isinstance(error, errors.InsufficientPrivilege):
        return StoreError(Note("store.wrong_role", place=url, cause=cause))
    return StoreError(Note("store.cannot_use", place=url, cause=cause))


def _is_our_doing(error: psycopg.Error) -> bool:
    """A value past one of PostgreSQL's limits, which no retry will cure."""
    return (error.sqlstate or "").startswith("54")
