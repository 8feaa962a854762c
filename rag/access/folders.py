"""One look at the folders: their rules, and which files are in them. Each is listed once."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rag.access.records import NO_RECORD, AccessRecord, Doubt, RulesAbove
from rag.access.rule_file import (
    OWN_RULES,
    RULE_FILE,
    is_misnamed_rule,
    is_rule_file,
    may_be_a_rule,
    own_rule_of,
    read_groups,
)
from rag.access.viewer import CLOSED, OPEN, Needs, is_as_strict
from rag.errors import DocumentError

_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx", OWN_RULES)
_UNFINISHED = (".crdownload", ".part", ".partial", ".filepart")  # a download or a copy under way
_BACKUPS = ("~", ".bak", ".orig")  # what an editor leaves of a file's last version
_NO_RULES = RulesAbove({})


@dataclass
class _Listing:
    """A folder's entries, by name."""

    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    links: set[str] = field(default_factory=set)
    failure: OSError | None = None  # the folder is missing, or cannot be listed

    @property
    def is_whole(self) -> bool:
        return self.failure is None

    @property
    def names(self) -> set[str]:
        return self.files | self.folders | self.links


class WalkedFolder(NamedTuple):
    """A folder that a walk has come to."""

    path: Path
    files: list[Path]  # all but folders and clutter, so also a link that leads nowhere
    is_empty: bool = False  # of anything but clutter
    failure: OSError | RuntimeError | None = None  # why it could not be listed


class FolderLook:
    """The folders as they are at one moment. One thread uses it at a time."""

    def __init__(
        self,
        remembered: Mapping[Path, AccessRecord],
        named_as: Mapping[str, str],
        roots: Iterable[Path] = (),
    ) -> None:
        self._remembered, roots = remembered, set(roots)
        self._only_above_roots = {folder for root in roots for folder in root.parents} - roots
        self._named_as = {Path(root): Path(link) for root, link in named_as.items()}
        self._listings: dict[Path, _Listing] = {}
        self._above: dict[Path, RulesAbove] = {}
        self.changed: dict[Path, AccessRecord] = {}  # the rules that are not as remembered
        self.readable: set[Path] = set()  # the folders whose rule is in no doubt

    @property
    def has_rules(self) -> bool:
        """Whether any folder that was looked at has, or has had, a rule."""
        return bool(self._remembered or self.changed)

    def rules_of(self, path: Path) -> RulesAbove:
        """Those above a file or folder, above what it links to, and above a link to its root."""
        is_plain_file = path.name in self._listing(path.parent).files
        above = self._of_folder(path.parent if is_plain_file else path)
        for root, link in self._named_as.items():
            if path.is_relative_to(root):
                above = above.with_those_of(self._of_folder(link.parent))
        return above

    def own_rule_of(self, path: Path) -> Needs:
        """What access.groups says of one file, or of the file that it links to."""
        listing = self._listing(path.parent)
        if path.name in listing.links and (target := _target_of(path)):
            return self.own_rule_of(target)
        if listing.is_whole and not (OWN_RULES in listing.folders or OWN_RULES in listing.links):
            return OPEN
        try:
            rule = own_rule_of(path)
            return frozenset([read_groups(rule)]) if os.path.lexists(rule) else OPEN
        except DocumentError:
            return CLOSED

    def holds(self, path: Path) -> bool:
        """Whether a file is there, or a folder that does not look unmounted."""
        siblings = self._listing(path.parent)
        if path.name in siblings.folders:
            return self.empty_or_unreadable_above(path) is None
        return path.name in siblings.files or is_there(path)

    def empty_or_unreadable_above(self, path: Path) -> Path | None:
        """The folder nearest to a missing file, if it looks as an unmounted share does."""
        for place in (path, *path.parents):
            if place.name in self._listing(place.parent).links and not is_there(place):
                return place
            if is_there(place):
                return place if all(map(is_clutter, self._listing(place).names)) else None
        return None

    def files_under(self, roots: Iterable[Path]) -> Iterator[Path]:
        """As a build would find them. It reads the rules of every folder on the way."""
        visited: set[Path] = set()
        for root in roots:
            for folder in _walk(root, visited, self._listing):
                self._of_folder(folder.path)
                yield from folder.files

    def folders_in(self, folder: Path) -> list[Path]:
        return [folder / name for name in self._listing(folder).folders]

    def _of_folder(self, folder: Path) -> RulesAbove:
        if folder not in self._above:
            is_top = folder == folder.parent
            above = self._above[folder] = _NO_RULES if is_top else self._of_folder(folder.parent)
            # A link is no copy: what it points to keeps its own rules.
            siblings = self._listing(folder.parent)
            may_be_link = folder.name in siblings.links or not siblings.is_whole
            target = _target_of(folder) if may_be_link else None
            own = self._of_folder(target) if target else self._own(folder)
            self._above[folder] = above.with_those_of(own)
        return self._above[folder]

    def _own(self, folder: Path) -> RulesAbove:
        before = self._remembered.get(folder, NO_RECORD)
        needs, saved, doubt = self._read_rule(folder)
        if before.needs and not doubt:
            if not needs:
                doubt = Doubt("vanished", folder)
            elif saved < before.rule_time and not is_as_strict(needs, before.needs):
                doubt = Doubt("older", folder)
        if doubt:
            needs, saved = before.needs or CLOSED, before.rule_time
        elif needs:
            self.readable.add(folder)
        if needs != before.needs:
            latest = max(saved, before.rule_time)
            self.changed[folder] = AccessRecord(needs=needs, rule_time=latest).after(before)
        return RulesAbove({folder: needs}, doubt) if needs else _NO_RULES

    def _read_rule(self, folder: Path) -> tuple[Needs, int, Doubt | None]:
        """What a folder's own rule says, when it was saved, and why it cannot be believed."""
        listing = self._listing(folder)
        names = sorted(filter(may_be_a_rule, listing.names))
        if not listing.is_whole and os.path.lexists(folder / RULE_FILE):
            names = [RULE_FILE]  # a folder that cannot be listed may still let its files be opened
        needs, saved = OPEN, 0
        for rule in (folder / name for name in names if is_rule_file(name)):
            try:
                needs |= {read_groups(rule)}
            except DocumentError as error:
                return OPEN, 0, Doubt("broken", rule, error.note)
            saved = max(saved, _time_of(rule))
        if folder in self._only_above_roots:  # where other programs keep their files
            names = [name for name in names if name.lower().startswith("access")]
        # Beside a rule, an older one is only a backup, but a newer one may be meant to tighten it.
        for path in (folder / name for name in names if not name.lower().endswith(_BACKUPS)):
            if is_misnamed_rule(path) and (not needs or _is_a_later_rule(path, needs, saved)):
                return OPEN, 0, Doubt("misnamed", path)
        return needs, saved, None

    def _listing(self, folder: Path) -> _Listing:
        if (listing := self._listings.get(folder)) is None:
            listing = self._listings[folder] = _listed(folder)
        return listing


def is_there(path: Path) -> bool:
    """False also for what is out of reach."""
    with suppress(OSError):
        return path.exists()
    return False


def is_clutter(name: str) -> bool:
    """Whether a file of this name is hidden, temporary, a backup or the system's own."""
    name = name.lower()
    return name.startswith((".", "~$")) or name in _CLUTTER or name.endswith(_UNFINISHED + _BACKUPS)


def walk(root: Path, visited: set[Path]) -> Iterator[WalkedFolder]:
    """Each folder under a root, in order. It skips those whose real path is in `visited`."""
    return _walk(root, visited, _listed)


def _walk(
    root: Path, visited: set[Path], listing_of: Callable[[Path], _Listing]
) -> Iterator[WalkedFolder]:
    pending = [root]
    links: list[Path] = []  # walked last, so that a link does not give files their names
    while pending or links:
        folder = pending.pop() if pending else links.pop(0)
        try:
            real = folder.resolve(strict=True)
        except (OSError, RuntimeError) as error:
            yield WalkedFolder(folder, [], failure=error)
            continue
        if real in visited:  # a symbolic link that loops
            continue
        visited.add(real)
        listing = listing_of(folder)
        names = sorted(name for name in listing.names if not is_clutter(name))
        files, folders = [], []
        for name in names:
            path = folder / name
            if name in listing.folders:
                folders.append(path)
            elif name in listing.files or not os.path.isdir(path):  # noqa: PTH112 (it never raises)
                files.append(path)
            elif not real.is_relative_to(path.resolve()):
                # A link to a folder above would pull in everything beside the indexed one.
                links.append(path)
        pending += reversed(folders)
        yield WalkedFolder(folder, files, listing.is_whole and not names, listing.failure)


def _listed(folder: Path) -> _Listing:
    listing = _Listing()
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                # Windows does not count a junction as a link, but `_target_of` follows it.
                if entry.is_symlink() or (os.name == "nt" and entry.is_dir()):
                    listing.links.add(entry.name)
                if not entry.is_symlink():
                    (listing.folders if entry.is_dir() else listing.files).add(entry.name)
    except OSError as error:
        return _Listing(failure=error)
    return listing


def _target_of(path: Path) -> Path | None:
    with suppress(OSError, RuntimeError):
        if (target := path.resolve(strict=True)) != path:
            return target
    return None


def _time_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


def _is_a_later_rule(path: Path, needs: Needs, saved: int) -> bool:
    with suppress(DocumentError):
        if is_as_strict(needs, frozenset([read_groups(path)])):
            return False
    return _time_of(path) > saved
