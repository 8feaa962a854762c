"""What each text was last known to need of its readers, and what may change that.

A record tightens by itself. It loosens only when a readable rule has taken the place of the one
that restricted it, or when an admin says so. A text that is in doubt is for admins only.
"""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from rag import messages
from rag.access.rule_file import as_one_list
from rag.access.viewer import CLOSED, OPEN, Needs, in_order, is_as_strict, needs_from
from rag.messages import Note, verbatim
from rag.paths import as_path

DoubtKind = Literal[
    "broken",  # a rule cannot be read
    "misnamed",  # a rule has another name than access.toml
    "vanished",  # a folder has lost its rule
    "older",  # an older rule is back, and admits more people
    "moved",  # the text has turned up under fewer rules than it had
    "gone",  # its file has left, perhaps for a restricted folder
    "unknown",  # its file is out of reach, and what it needed is not recorded
    "groups",  # an upload's two copies of its groups disagree
    "undecided",  # a new text has not been compared with the restricted documents yet
]

FOLDER = "/"  # in place of a digest, in the key of a folder's own rule
NO_CAUSE = verbatim("")  # of a doubt whose kind says it all


class FileText(NamedTuple):
    """The bytes that a path held. The digest is empty where only the name is shown."""

    path: Path
    digest: str


class Doubt(NamedTuple):
    """Why nobody can be sure who may read something."""

    kind: DoubtKind
    place: Path
    cause: Note = NO_CAUSE

    @property
    def is_of_a_rule_file(self) -> bool:
        return self.kind in ("broken", "misnamed")

    def as_stored(self) -> list[str]:
        """Its kind, its place, its cause in English, and that cause as a note if there is one."""
        note = [messages.to_json([self.cause])] if self.cause else []
        return [self.kind, self.place.as_posix(), self.cause, *note]

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "Doubt":
        """An earlier version stored only the English, which stays as it is."""
        kind, place, english, *note = stored
        cause = verbatim(english)
        with suppress(LookupError):  # there is no note, or only a later release knows its code
            cause = messages.from_json(note[0])[0]
        return cls(kind, Path(as_path(place)), cause)


class RulesAbove(NamedTuple):
    """The rules that govern a path now. One that is in doubt counts as it was last seen."""

    by_folder: Mapping[Path, Needs]
    doubt: Doubt | None = None

    @property
    def needs(self) -> Needs:
        return OPEN.union(*self.by_folder.values())

    def with_those_of(self, other: "RulesAbove") -> "RulesAbove":
        if not other.by_folder:
            return self
        doubts = sorted(filter(None, [self.doubt, other.doubt]), key=lambda d: d.kind == "vanished")
        return RulesAbove({**self.by_folder, **other.by_folder}, next(iter(doubts), None))


@dataclass(frozen=True, kw_only=True)
class AccessRecord:
    """What is known of one text, or of one folder's rule. A text with no record is open."""

    needs: Needs = OPEN  # by the rules of its folders
    rules: int = 0  # how many rules those were
    dropped: Needs = OPEN  # what it needed elsewhere, and no rule gives it here
    own: Needs | None = None  # an upload's groups; OPEN only if an admin chose that
    follows: tuple[Path, ...] = ()  # the files that an upload stands in for, restricted or not
    inherited: Needs = OPEN  # what those have come to need since
    is_undecided: bool = False  # it has not been compared with the restricted texts yet
    doubt: Doubt | None = None
    rule_time: int = 0  # when the latest of a folder's rules was saved
    # Of two copies of a record, the higher version holds. A look at the folders adds one, and a
    # decision takes the clock's time, so that a look that was under way never undoes a decision.
    version: int = field(default=0, compare=False)

    @property
    def last_known(self) -> Needs:
        """All that it has needed and nobody has lifted."""
        return self.needs | self.dropped | self.inherited | (self.own or OPEN)

    def doubt_at(self, path: Path) -> Doubt | None:
        if self.is_undecided:
            return Doubt("undecided", path)
        return Doubt("moved", path) if self.dropped and not self.doubt else self.doubt

    @property
    def in_effect(self) -> Needs:
        """What a reader has to meet."""
        return CLOSED if self.doubt or self.dropped or self.is_undecided else self.last_known

    @property
    def has_chosen_groups(self) -> bool:
        """Whether an admin has said who may read the upload."""
        return self.own is not None and not self.follows

    def also_following(self, paths: Iterable[Path]) -> Self:
        return replace(self, follows=tuple(dict.fromkeys([*self.follows, *paths])))

    def with_groups(self, needs: Needs) -> Self:
        """As an admin has set them, whatever the upload's earlier editions need."""
        return replace(self, own=needs, follows=(), inherited=OPEN, is_undecided=False)

    def after(self, before: "AccessRecord") -> Self:
        """As the result of a look at the folders."""
        return replace(self, version=before.version + 1)

    def as_decided(self) -> Self:
        """As the result of a decision."""
        return replace(self, version=max(time.time_ns(), self.version + 1))

    def to_json(self) -> str:
        fields = {
            "needs": in_order(self.needs),
            "rules": self.rules,
            "dropped": in_order(self.dropped),
            "own": None if self.own is None else in_order(self.own),
            "follows": [path.as_posix() for path in self.follows],
            "inherited": in_order(self.inherited),
            "is_undecided": self.is_undecided,
            "doubt": self.doubt and self.doubt.as_stored(),
            "rule_time": self.rule_time,
        }
        return json.dumps({name: v for name, v in fields.items() if v or (name, v) == ("own", [])})

    @classmethod
    def from_json(cls, text: str, version: int) -> Self:
        fields = json.loads(text)
        for name in fields.keys() & {"needs", "dropped", "own", "inherited"}:
            fields[name] = needs_from(fields[name])
        fields["follows"] = tuple(Path(as_path(path)) for path in fields.get("follows", ()))
        if doubt := fields.get("doubt"):
            fields["doubt"] = Doubt.from_stored(doubt)
        return cls(**fields, version=version)


NO_RECORD = AccessRecord()

AccessRecords = Mapping[FileText, AccessRecord]


def newest_of(*copies: AccessRecords) -> dict[FileText, AccessRecord]:
    """Each text's record with the highest version. In a tie, the earlier copy's."""
    merged: dict[FileText, AccessRecord] = {}
    for copy in copies:
        merged |= {
            text: record
            for text, record in copy.items()
            if text not in merged or record.version > merged[text].version
        }
    return merged


def when_present(
    before: AccessRecord, above: RulesAbove, has_changed: Callable[[], bool]
) -> AccessRecord:
    """The record of a text whose file is in its place."""
    needs, rules, dropped = above.needs, len(above.by_folder), before.dropped
    if (needs, rules) == (before.needs, before.rules) and not (
        above.doubt or before.doubt or dropped
    ):
        return before
    if above.doubt:
        rules = max(rules, before.rules)
        return replace(before, needs=before.needs | needs, rules=rules, doubt=above.doubt)
    if is_as_strict(needs, dropped):
        dropped = OPEN
    if not is_as_strict(needs, before.needs):
        if rules < before.rules:
            dropped |= before.needs - needs
        elif has_changed():  # the looser rule speaks of other bytes than those that are indexed
            needs |= before.needs
    return replace(before, needs=needs, rules=rules, dropped=dropped, doubt=None)


def when_absent(before: AccessRecord, *places: RulesAbove) -> AccessRecord:
    """The record of a text whose file is missing, by its own place and any where it may be now."""
    return replace(
        before,
        needs=before.needs.union(*(above.needs for above in places)),
        rules=max(before.rules, *(len(above.by_folder) for above in places)),
    )


def with_own_rule(record: AccessRecord, rule: Needs, path: Path) -> AccessRecord:
    """Adds what an upload's file in access.groups says, which a restore may have taken back."""
    if record.is_undecided:
        return record
    if rule and not record.own:
        record = replace(record, own=rule)
    elif rule and record.own and as_one_list(rule) != as_one_list(record.own):
        if rule == CLOSED or not is_as_strict(rule, record.own):
            return replace(record, doubt=record.doubt or Doubt("groups", path))
        record = replace(record, own=rule)
    if record.own and frozenset() in record.own:  # nobody can choose that for an upload
        return replace(record, doubt=record.doubt or Doubt("groups", path))
    return record
