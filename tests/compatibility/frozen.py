"""The releases that scripts/freeze_release has frozen."""

import json
import os
import socket
import sqlite3
import tarfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import pytest

from scripts.freeze_release.snapshots import as_json

_FOLDER = Path(__file__).with_name("releases")
RELEASES = sorted(path.parent.name for path in _FOLDER.glob("*/stored.json"))
INSTALLATIONS = sorted(path.parent.name for path in _FOLDER.glob("*/folder.json"))

each_release = pytest.mark.parametrize("release", RELEASES)


def each_entry(file):
    """Runs a test on every (release, name) of a frozen file."""
    entries = [(release, name) for release in RELEASES for name in read(release, file)]
    return pytest.mark.parametrize(("release", "name"), entries)


@cache
def read(release, file):
    return json.loads((_FOLDER / release / f"{file}.json").read_text(encoding="utf-8"))


def assert_same_fields(old, new):
    """Fields may have been added since. Those that the release had keep their values."""
    assert {name: new[name] for name in old} == old


def assert_same_documents(frozen, library):
    """A note may be worded anew, and a path is where the test has unpacked the release."""
    listed = {document["file"]: document for document in as_json(library.documents())}
    assert listed.keys() == {document["file"] for document in frozen}
    for old in frozen:
        new = listed[old["file"]]
        assert bool(new["note"]) == bool(old["note"])
        assert_same_fields({name: old[name] for name in old.keys() - {"note", "path"}}, new)


def unpack(release, folder, name="stored"):
    """Puts what the release stored in `folder`, as if it had been stored there."""
    with tarfile.open(_FOLDER / release / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    old, new = read(release, name)["place"], str(folder.resolve())
    for path in (folder / "indexes").rglob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database, database:
            _relocate(database, old, new)
    for path in (folder / "indexes").rglob("*.json"):
        path.write_text(path.read_text("utf-8").replace(old, json.dumps(new)[1:-1]), "utf-8")


def restore(frozen, folder, address):
    """Loads the unpacked dump, as if this machine had indexed the folders where they now are."""
    import psycopg

    old, new = frozen["place"], str(folder.resolve())
    dump = (folder / "dump.sql").read_text(encoding="utf-8")
    dump = dump.replace(old, new).replace(old.encode().hex(), os.fsencode(new).hex())
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute(dump.replace(frozen["host"], socket.gethostname()))


def set_clocks(frozen, index, *, log_age):
    """Makes the log's entries so many days old and the sign-in fresh, whatever day it is.

    It writes the release's own tables, so it must run before today's code opens them.
    """
    now = datetime.now(UTC)
    hours = (now - datetime.fromisoformat(frozen["frozen_at"])) // timedelta(hours=1) - 24 * log_age
    until = (now + timedelta(hours=8)).isoformat(timespec="seconds")
    renew = f"SET expires = '{until}' WHERE expires IS NOT NULL"
    if isinstance(index, Path):
        for file, statement in (
            ("questions", f"UPDATE entries SET hour = hour + {hours}"),
            ("accounts", f"UPDATE tokens {renew}"),
        ):
            with closing(sqlite3.connect(f"{index}-service/{file}.sqlite")) as database, database:
                database.execute(statement)
    else:
        import psycopg

        with psycopg.connect(index) as connection:
            connection.execute(f"UPDATE policy_rag.log_entries SET hour = hour + {hours}")
            connection.execute(f"UPDATE policy_rag.tokens {renew}")


def _relocate(database, old, new):
    """It looks in every column, so that it need not know the release's schema."""
    columns = database.execute(
        "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'"
    ).fetchall()
    for table, column in columns:
        for kind, values in (("text", [old, new]), ("blob", [os.fsencode(old), os.fsencode(new)])):
            database.execute(
                f'UPDATE "{table}" SET "{column}" = CAST(replace("{column}", ?1, ?2) AS {kind}) '
                f"""WHERE typeof("{column}") = '{kind}' AND instr("{column}", ?1)""",
                values,
            )
