"""What each file needs of its readers, as the database holds it."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rag.access.rules import BrokenRule
from rag.access.viewer import Needs, in_order
from rag.store.postgres.pool import Connection
from rag.store.postgres.values import path_from, stored_path


class FileRule(NamedTuple):
    """One file's row."""

    needs: Needs
    machine: str | None = None  # that last indexed it; None for an upload, or after a copy
    is_missing: bool = False  # there, at that time


@dataclass(frozen=True)
class RuleTable:
    """Every row, at one revision of the rules."""

    revision: str
    files: Mapping[Path, FileRule]
    problems: Mapping[str, list[BrokenRule]]  # by the machine that met them


def read_rules(connection: Connection, known: RuleTable | None) -> RuleTable:
    """The known table itself, if it is still right."""
    revision, problems = connection.execute(
        "SELECT revision::text, problems FROM access_state"
    ).fetchall()[0]
    if known and known.revision == revision:
        return known
    rows = connection.execute("SELECT * FROM access_rules", binary=True).fetchall()
    kinds = {text: frozenset(map(frozenset, json.loads(text))) for text in {r[1] for r in rows}}
    return RuleTable(
        revision,
        {path_from(path): FileRule(kinds[needs], *rest) for path, needs, *rest in rows},
        {
            machine: [BrokenRule(Path(path), cause) for path, cause in broken]
            for machine, broken in json.loads(problems).items()
        },
    )


def lock_rules(connection: Connection) -> None:
    """Until the end of the transaction."""
    connection.execute("SELECT FROM access_state FOR UPDATE")


def save_rules(
    connection: Connection, changed: Mapping[Path, FileRule], gone: Collection[Path] = ()
) -> None:
    if not changed and not gone:
        return
    connection.execute("UPDATE access_state SET revision = gen_random_uuid()")
    connection.execute(
        "DELETE FROM access_rules WHERE path = ANY(%s::bytea[])",
        [[stored_path(path) for path in (*changed, *gone)]],
        prepare=False,
    )
    with connection.cursor().copy("COPY access_rules FROM STDIN") as copy:
        for path, (needs, *rest) in changed.items():
            copy.write_row([stored_path(path), json.dumps(in_order(needs)), *rest])


def save_problems(connection: Connection, problems: Mapping[str, list[BrokenRule]]) -> None:
    listed = {
        machine: [[rule.path.as_posix(), rule.cause] for rule in broken]
        for machine, broken in problems.items()
    }
    connection.execute(
        "UPDATE access_state SET revision = gen_random_uuid(), problems = %s", [json.dumps(listed)]
    )


def move_rules(connection: Connection, targets: Mapping[Path, Path]) -> None:
    """With their documents, which must not be open for a moment."""
    lock_rules(connection)
    files = read_rules(connection, None).files
    save_rules(connection, {new: files[old] for old, new in targets.items() if old in files})
