"""The access rules of one index, read from the folders as they are now."""

import logging
import threading
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rag.access.memory import RuleMemory
from rag.access.reading import RuleReading, is_there
from rag.access.viewer import Needs
from rag.paths import as_text

log = logging.getLogger(__name__)

FRESH_SECONDS = 1.0  # for which one look at the folders is trusted
_MOST_SLOWNESS = (
    5  # times as long in a large index, so that looking stays a small share of the time
)


@dataclass(frozen=True, order=True)
class BrokenRule:
    """A rule file that cannot be read, and so closes what it governs."""

    path: Path
    cause: str

    def __str__(self) -> str:
        return (
            f"{as_text(str(self.path))}: {self.cause}. "
            "Until it is mended, only admins see what it governs"
        )


class PathRules(Protocol):
    """Says what paths need of their readers. Many threads may share it."""

    def needs(self, paths: Iterable[Path], revision: str | None = None) -> dict[Path, Needs]:
        """For each absolute path. Under another revision of the index the rules are read again."""

    def is_missing(self, path: Path) -> bool:
        """Whether an indexed file is no longer where it was."""


class IndexRules(PathRules, Protocol):
    """The rules of one index, which remembers them."""

    def problems(self) -> list[BrokenRule]:
        """Those above the paths just asked about."""

    def settle(self, paths: Iterable[Path], elsewhere: Collection[Path] = ()) -> None:
        """For a build: remembers the rules of these paths, and of no others but those `elsewhere`,
        which are not on this machine.
        """

    def adopt(self, needs: Mapping[Path, Needs]) -> None:
        """For a copy: takes another index's word for what its files need."""

    def forget(self) -> None:
        """Makes the next question read the rules again, as after changing one."""


class AccessRules:
    """`IndexRules` from this machine's folders, remembered in a file."""

    def __init__(self, memory: Path) -> None:
        self._memory = RuleMemory(memory)
        self._lock = threading.Lock()
        self._reading = RuleReading({})
        self._remembered: dict[Path, Needs] | None = None
        self._needs: dict[Path, Needs] = {}
        self._revision, self._fresh_until = "", 0.0
        self._told: set[str] = set()

    def needs(self, paths: Iterable[Path], revision: str | None = None) -> dict[Path, Needs]:
        with self._lock:
            revision = self._revision if revision is None else revision
            started = time.monotonic()
            is_stale = revision != self._revision or started >= self._fresh_until
            if is_stale:
                self._look_again(revision)
            found = {path: self._needs_of(path) for path in paths}
            if is_stale:
                slowness = min(max(1, 10 * (time.monotonic() - started)), _MOST_SLOWNESS)
                self._fresh_until = time.monotonic() + FRESH_SECONDS * slowness
            if self._remembered is not None:
                self._remember(self._remembered | self._reading.seen)
            self._warn()
            return found

    def is_missing(self, path: Path) -> bool:
        return not is_there(path)

    def problems(self) -> list[BrokenRule]:
        with self._lock:
            return self._problems()

    def settle(self, paths: Iterable[Path], elsewhere: Collection[Path] = ()) -> None:
        with self._lock:
            self._look_again("")
            # A file that is missing keeps what it needed, whatever becomes of the folders above.
            needed = {path: self._needs_of(path) for path in paths}
            missing = {p: needs for p, needs in needed.items() if needs and not is_there(p)}
            self._remember(self._reading.seen | missing)
            self._warn()

    def adopt(self, needs: Mapping[Path, Needs]) -> None:
        with self._lock:
            self._remember({path: own for path, own in needs.items() if own})
            self._fresh_until = 0.0

    def forget(self) -> None:
        with self._lock:
            self._fresh_until = 0.0

    def _look_again(self, revision: str) -> None:
        self._remembered = self._memory.load()
        self._reading, self._needs = RuleReading(self._remembered), {}
        self._revision, self._fresh_until = revision, 0.0

    def _needs_of(self, path: Path) -> Needs:
        if (needs := self._needs.get(path)) is None:
            needs = self._needs[path] = self._reading.needs(path)
        return needs

    def _remember(self, places: dict[Path, Needs]) -> None:
        if places != self._remembered:
            self._memory.save(places)
            self._remembered = places

    def _problems(self) -> list[BrokenRule]:
        return sorted(BrokenRule(*problem) for problem in self._reading.problems.items())

    def _warn(self) -> None:
        news = set(map(str, self._problems())) | {
            f"{as_text(str(folder))} has no access.toml any more, so it restricts nobody"
            for folder in self._reading.lifted
        }
        for line in sorted(news - self._told):
            log.warning("warning: %s", line)
        self._told = news
