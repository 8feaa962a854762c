"""Access rules for servers that have no folder to read them from.

The machine that last indexed a folder reads its rule files, and stores what each file needs.
Any other machine obeys what is stored. A rule file that it can see may add to that, never lift it.
"""

import secrets
import socket
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from rag.access.reading import OPEN, is_there
from rag.access.rules import AccessRules, BrokenRule
from rag.access.viewer import Needs
from rag.errors import NoIndex, StoreError
from rag.store.postgres.database import Database
from rag.store.postgres.pool import Connection
from rag.store.postgres.rule_table import (
    FileRule,
    RuleTable,
    lock_rules,
    read_rules,
    save_problems,
    save_rules,
)
from rag.store.sharing import UPLOADS

_NO_RULE = FileRule(OPEN)


class SharedRules:
    """`IndexRules` in a database."""

    def __init__(self, database: Database, workspace: Path) -> None:
        self._database, self._name_file = database, workspace.with_name("machine")
        self._local = AccessRules(workspace / "access.json")
        self._latest: RuleTable | None = None

    def needs(self, paths: Iterable[Path], revision: str | None = None) -> dict[Path, Needs]:
        return self.needs_by(self._table(), paths, revision)

    def is_missing(self, path: Path) -> bool:
        return self.is_missing_by(self._latest or self._table(), path)

    def problems(self) -> list[BrokenRule]:
        own = self._machine()
        others = [rules for machine, rules in self._table().problems.items() if machine != own]
        return sorted({*self._local.problems(), *(rule for rules in others for rule in rules)})

    def settle(self, paths: Iterable[Path], elsewhere: Collection[Path] = ()) -> None:
        if not (paths := list(paths)):
            return
        machine = self._machine(make=True)
        self._local.settle(paths)
        found = self._local.needs(paths)
        missing = {path for path in paths if not is_there(path)}
        with self._database.transaction() as connection:
            lock_rules(connection)
            table = self.table_in(connection)
            rules = {path: FileRule(found[path], machine) for path in paths}
            for path in missing:
                before = table.files.get(path, _NO_RULE).needs
                rules[path] = FileRule(found[path] | before, machine, is_missing=True)
            unused = table.files.keys() - rules.keys() - set(elsewhere)
            # An upload's rule is set before its file is indexed.
            gone = [path for path in unused if path.parent != UPLOADS]
            save_rules(connection, _differing(rules, table), gone)
            kept = {table.files[path].machine for path in elsewhere if path in table.files}
            problems = {name: rules for name, rules in table.problems.items() if name in kept}
            if (problems := problems | {machine: self._local.problems()}) != table.problems:
                save_problems(connection, problems)

    def adopt(self, needs: Mapping[Path, Needs]) -> None:
        with self._database.transaction() as connection:
            save_rules(connection, {path: FileRule(own) for path, own in needs.items()})

    def forget(self) -> None:
        self._local.forget()

    def is_indexed_here(self, path: Path) -> bool:
        """Whether this machine was the last to index it."""
        return self._table().files.get(path, _NO_RULE).machine == self._machine()

    def table_in(self, connection: Connection) -> RuleTable:
        """As that connection's transaction sees it."""
        table = self._latest = read_rules(connection, self._latest)
        return table

    def needs_by(
        self, table: RuleTable, paths: Iterable[Path], revision: str | None
    ) -> dict[Path, Needs]:
        """`needs`, by that table. What this machine finds changed is passed on to the others."""
        # The folders are read again after any build, so that an older look never undoes a newer.
        needs = self._local.needs(paths, table.revision)
        machine, changed = self._machine(), {}
        for path, found in needs.items():
            stored = table.files.get(path, _NO_RULE)
            if found != stored.needs:
                is_own = stored.machine == machine
                needs[path] = found if is_own and is_there(path) else found | stored.needs
                if is_own and needs[path] != stored.needs:
                    changed[path] = stored._replace(needs=needs[path])
        if changed:
            self._pass_on(changed, table)
        return needs

    def is_missing_by(self, table: RuleTable, path: Path) -> bool:
        """`is_missing`, by that table."""
        stored = table.files.get(path, _NO_RULE)
        return not is_there(path) if stored.machine == self._machine() else stored.is_missing

    def _pass_on(self, changed: dict[Path, FileRule], table: RuleTable) -> None:
        # A user who may only read still obeys what was found.
        with suppress(StoreError), self._database.transaction() as connection:
            lock_rules(connection)
            if self.table_in(connection).revision == table.revision:
                save_rules(connection, changed)

    def _table(self) -> RuleTable:
        with suppress(NoIndex), self._database.transaction() as connection:
            return self.table_in(connection)
        return RuleTable("", {}, {})

    def _machine(self, *, make: bool = False) -> str:
        """With the host's name, since a container's image may carry the file along."""
        if make and not self._name_file.exists():
            self._name_file.write_text(secrets.token_hex(8), encoding="ascii")
        with suppress(OSError):
            return f"{socket.gethostname()} {self._name_file.read_bytes().hex()[:32]}"
        return ""


class RulesOfSnapshot:
    """`PathRules` as they were stored when a snapshot began, so that they match its documents."""

    def __init__(self, rules: SharedRules, connection: Connection) -> None:
        self._rules, self._table = rules, rules.table_in(connection)

    def needs(self, paths: Iterable[Path], revision: str | None = None) -> dict[Path, Needs]:
        return self._rules.needs_by(self._table, paths, revision)

    def is_missing(self, path: Path) -> bool:
        return self._rules.is_missing_by(self._table, path)


def _differing(rules: Mapping[Path, FileRule], table: RuleTable) -> dict[Path, FileRule]:
    return {path: rule for path, rule in rules.items() if table.files.get(path) != rule}
