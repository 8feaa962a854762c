"""One look at the rule files. Each folder is read once, when a path under it is asked about."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rag.access.rule_file import OWN_RULES, RULE_FILE, is_rule_file, own_rule_of, read_groups
from rag.access.viewer import Needs
from rag.errors import DocumentError

OPEN: Needs = frozenset()
CLOSED: Needs = frozenset([frozenset()])

_SAVING_SECONDS = 2.0  # an editor that saves by replacing a file leaves it missing for a moment


@dataclass
class _Listing:
    """What matters of a folder's entries."""

    rule_files: list[str] = field(default_factory=list)
    special: set[str] = field(default_factory=set)  # folders, links, and files with their own rule


class RuleReading:
    """What each path needs of its readers. One thread uses it at a time."""

    def __init__(self, remembered: Mapping[Path, Needs] | None) -> None:
        self._remembered, self._has_lost_memory = remembered or {}, remembered is None
        self._listings: dict[Path, _Listing] = {}
        self._folders: dict[Path, tuple[Needs, Needs]] = {}
        self.seen: dict[Path, Needs] = {}  # each place that has a rule now
        self.lifted: set[Path] = set()  # each folder that had one
        self.problems: dict[Path, str] = {}  # each rule file that cannot be read, and why

    def needs(self, path: Path) -> Needs:
        """By every rule above it. If it is missing, also by those that were there."""
        now, before = self._above(path.parent)
        if path.name in self._listing(path.parent).special:
            now |= self._noted(path, self._own(path))
        before |= CLOSED if self._has_lost_memory else self._remembered.get(path, OPEN)
        return now if before <= now or is_there(path) else now | before

    def _above(self, folder: Path) -> tuple[Needs, Needs]:
        """What a folder and those above it need now, and what they needed when last seen."""
        if folder not in self._folders:
            now, before = (OPEN, OPEN) if folder == folder.parent else self._above(folder.parent)
            own = self._noted(folder, self._in_folder(folder) | self._of_target(folder))
            earlier = self._remembered.get(folder, OPEN)
            if earlier and not own and _has_just_changed(folder):
                own = earlier
            elif earlier and not own and is_there(folder):
                self.lifted.add(folder)
            self._folders[folder] = now | own, before | (own or earlier)
        return self._folders[folder]

    def _own(self, path: Path) -> Needs:
        if is_there(path) and path.is_dir():
            return self._in_folder(path) | self._of_target(path)
        rule = own_rule_of(path)
        return (self._read(rule) if _may_exist(rule) else OPEN) | self._of_target(path)

    def _in_folder(self, folder: Path) -> Needs:
        return OPEN.union(*(self._read(folder / n) for n in self._listing(folder).rule_files))

    def _of_target(self, path: Path) -> Needs:
        """A link is no copy: what it points to keeps its own rules."""
        try:
            target = path.resolve(strict=True)
        except (OSError, RuntimeError):
            return OPEN
        return OPEN if target == path else self.needs(target)

    def _read(self, rule: Path) -> Needs:
        try:
            return frozenset([read_groups(rule)])
        except DocumentError as error:
            self.problems[rule] = str(error)
            return CLOSED

    def _noted(self, place: Path, needs: Needs) -> Needs:
        if needs:
            self.seen[place] = needs
        return needs

    def _listing(self, folder: Path) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = _listed(folder)
        return self._listings[folder]


def is_there(path: Path) -> bool:
    """False also for what is out of reach."""
    with suppress(OSError):
        return path.exists()
    return False


def _listed(folder: Path) -> _Listing:
    try:
        with os.scandir(folder) as found:
            entries = list(found)
        names = [entry.name for entry in entries]
        special = {e.name for e in entries if not e.is_file(follow_symlinks=False)}
    except OSError:  # a folder that cannot be listed may still let its files be opened
        return _Listing([RULE_FILE] if os.path.lexists(folder / RULE_FILE) else [])
    return _Listing(
        list(filter(is_rule_file, names)), set(names) if OWN_RULES in names else special
    )


def _may_exist(path: Path) -> bool:
    try:
        path.lstat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


def _has_just_changed(folder: Path) -> bool:
    with suppress(OSError):
        return abs(time.time() - folder.stat().st_mtime) < _SAVING_SECONDS
    return False
