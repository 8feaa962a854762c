"""What people say of editions on the page: which replaces which and from when, which is a draft
or repealed, and which are different rules.

It has the keys of editions.toml, and overrules that file. A statement is about the bytes that a
path held when it was made. It follows them to another path, and lapses when they are gone from
their own.
"""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from rag.access.viewer import Viewer
from rag.editions.standing import Editions, end_of, is_draft
from rag.errors import NoIndex, UsageError
from rag.indexing.following import follow_predecessors
from rag.indexing.restrictions import inherit_from
from rag.indexing.stated_editions import goes_in_a_circle
from rag.messages import Note
from rag.store.access import texts_in
from rag.store.names import find_document
from rag.store.protocol import Store, Writer
from rag.store.stored import (
    DIGEST,
    UNSURE_UNTIL,
    FileState,
    StoredDocument,
    effective_day,
    maybe_corrected,
)

StatedStanding = Literal["current", "draft", "repealed"]


class Statements:
    """The statements of one index, to change and then to save."""

    def __init__(self, writer: Writer, before: Mapping[Path, FileState] | None = None) -> None:
        """A build gives the documents as they were `before` it read any."""
        self._writer, choices = writer, writer.manifest.choices
        self.successors = dict(choices.replaced_by)
        self._stated = {path: dict(entry) for path, entry in choices.stated.items()}
        # An earlier release did not record which bytes its links were about.
        linked = {*self.successors, *self.successors.values()} - self._stated.keys()
        if linked:
            known = before or {document.path: document.state for document in writer.documents}
            states = ((path, known.get(Path(path))) for path in linked)
            self._stated |= {path: {DIGEST: s.digest} for path, s in states if s and s.digest}
        if self._stated:
            self._follow_files()

    def say(self, document: StoredDocument, **keys: str) -> None:
        self._stated.setdefault(str(document.path), {DIGEST: document.digest}).update(keys)

    def take_back(self, path: str, *keys: str) -> None:
        """With no keys, all that was said of it, apart from what replaces it."""
        entry = self._stated.get(path, {})
        for key in keys or entry.keys() - {DIGEST, UNSURE_UNTIL}:
            entry.pop(key, None)

    def values_of(self, key: str) -> dict[str, str]:
        """By path, for the files of which it was said."""
        return {path: entry[key] for path, entry in self._stated.items() if key in entry}

    def link(self, old: StoredDocument, new: StoredDocument) -> bool:
        """False, and nothing is said, if the new one would then replace itself."""
        successors = {**self.successors, str(old.path): str(new.path)}
        stated = ((str(d.path), d.stated.get("replaced_by")) for d in self._writer.documents)
        if goes_in_a_circle({path: other for path, other in stated if other} | successors):
            return False
        self.successors = successors
        self.take_back(str(old.path), UNSURE_UNTIL)
        self.say(old)
        self.say(new)
        return True

    def date(self, document: StoredDocument, effective: date | None) -> None:
        """A date that it has already keeps its source."""
        if effective and effective != document.effective:
            self.say(document, effective=effective.isoformat())
            # What may be its correction cannot begin before it does.
            for other in self._writer.documents:
                if other.path == document.maybe_corrected_by:
                    self.date(other, effective)

    def save(self) -> None:
        self._drop_answered_doubts()
        choices = self._writer.manifest.choices
        linked = {*self.successors, *self.successors.values()}
        stated = {p: entry for p, entry in self._stated.items() if len(entry) > 1 or p in linked}
        if (self.successors, stated) != (choices.replaced_by, choices.stated):
            self._writer.choose(replace(choices, replaced_by=self.successors, stated=stated))

    def _drop_answered_doubts(self) -> None:
        """A successor that has gone, or has got another first day, corrects nothing."""
        if not (unsure := self.values_of(UNSURE_UNTIL)):
            return
        days = {str(d.path): d.effective_date for d in self._writer.documents}
        days |= self.values_of("effective")
        for path in unsure.keys() & days.keys():
            if days[path] != days.get(self.successors.get(path, "")):
                self.take_back(path, UNSURE_UNTIL)

    def _follow_files(self) -> None:
        documents = {str(document.path): document for document in self._writer.documents}
        by_digest = {document.digest: path for path, document in documents.items()}
        held = {str(text.path): text.digest for text in reversed(texts_in(self._writer))}
        digests, uploads = self.values_of(DIGEST), self._writer.manifest.choices.uploads

        def place_of(path: str) -> str | None:
            """Where the bytes are now. A folder's file that is missing may come back."""
            digest = digests.get(path)
            if digest is None or (path in documents and held[path] == digest):
                return path
            if digest in by_digest:
                return by_digest[digest]
            if path in held:
                return path if held[path] in ("", digest) else None
            return None if str(Path(path).parent) in uploads else path

        def successor_at(path: str) -> str | None:
            """A successor stays one when it is edited. One that has gone gives way to its own."""
            passed = set()
            while (place := place_of(path)) not in documents and path not in passed:
                if path in held:
                    return path if path in documents else by_digest.get(held[path], path)
                if path not in self.successors:
                    break
                passed.add(path)
                path = self.successors[path]
            return place

        links = [(place_of(old), successor_at(new)) for old, new in self.successors.items()]
        self.successors = {old: new for old, new in links if old and new and old != new}
        self._stated = {place: e for path, e in self._stated.items() if (place := place_of(path))}
        for path in documents.keys() & self.successors.values():
            self.say(documents[path])


@dataclass(frozen=True, kw_only=True)
class Replacement:
    """An upload that takes the place of a document. A build records it once it has been read."""

    old: StoredDocument
    digest: str  # of the upload
    keeps: bool  # the old text stays, as the earlier edition
    has_copies: bool  # of the old text, which stay in force unless that is kept
    effective: date | None  # None: the upload's own date if that is later, or else today
    today: date


def after_reading(
    writer: Writer, before: Mapping[Path, FileState], replacement: Replacement | None
) -> None:
    """A build's part: statements follow their files, and an upload replaces its predecessor."""
    statements = Statements(writer, before)
    if replacement:
        _record(replacement, statements, {d.digest: d for d in writer.documents})
    statements.save()
    if replacement:
        _keep_as_rivals(writer, replacement.old.digest)


def _record(
    replacement: Replacement, statements: Statements, by_digest: Mapping[str, StoredDocument]
) -> None:
    old, new = replacement.old, by_digest.get(replacement.digest)
    if new is None:  # it could not be read
        return
    statements.successors.pop(str(new.path), None)  # an earlier edition has been uploaded again
    kept = by_digest.get(old.digest)
    if kept and (replacement.keeps or not replacement.has_copies):
        statements.link(kept, new)
    if policy := old.said.get("policy"):
        statements.say(new, policy=policy)
    if kept and (last_day := _unsure_until(replacement, new)):
        statements.say(kept, **{UNSURE_UNTIL: last_day.isoformat()})
        statements.date(new, old.effective)
    else:
        statements.date(new, replacement.effective or _first_day(replacement, new))


def _unsure_until(replacement: Replacement, new: StoredDocument) -> date | None:
    """Two texts that give one first day are a correction, or an amendment that kept the old date.

    Either way the new one holds from today. Before that, only an admin can say which did.
    """
    old = replacement.old
    if replacement.effective or not (replacement.keeps and old.effective and new.effective):
        return None
    in_old_text, _ = effective_day(old.name, old.facts, {})
    if is_draft(old) or is_draft(new) or new.effective not in (old.effective, in_old_text):
        return None
    end = min(replacement.today, end_of(old) or date.max)
    return end - timedelta(1) if new.effective <= old.effective < end else None


def _keep_as_rivals(writer: Writer, digest: str) -> None:
    """Files that differ in title or wording would pass for two rules, and each would be sure."""
    for old, new in maybe_corrected(writer.documents):
        if old.digest != digest or not old.effective:
            continue
        editions, statements = Editions(writer.documents), Statements(writer)
        if new not in (*editions.rivals_of(old, old.effective), *editions.editions_of(old)):
            policy = old.policy or secrets.token_hex(8)
            for edition in (old, new, *editions.editions_of(old)):
                statements.say(edition, policy=policy)
            statements.save()


def _first_day(replacement: Replacement, new: StoredDocument) -> date | None:
    """For an upload whose own date, if it has one, would leave an earlier edition no days."""
    old = replacement.old
    if is_draft(new) or (new.effective or date.min) > (old.effective or date.min):
        return None
    if replacement.keeps:
        return max(replacement.today, old.effective or date.min)
    return old.effective if "effective" in old.said else None


# What the page's forms say. Each takes names as its viewer knows them.


@contextmanager
def _stating(
    store: Store, names: Sequence[str], viewer: Viewer | None
) -> Iterator[tuple[Statements, list[StoredDocument], Writer]]:
    if not store.exists():
        raise NoIndex(Note("indexing.no_index_yet"))
    with store.writer() as writer:
        with store.snapshot(viewer, may_be_empty=True) as shown:
            named = [find_document(shown, name).id for name in names]
        by_id = {document.id: document for document in writer.documents}
        statements = Statements(writer)
        yield statements, [by_id[number] for number in named], writer
        statements.save()


def state_successor(
    store: Store, old: str, new: str, effective: date | None, viewer: Viewer | None
) -> None:
    """With no day, from the successor's own date, or else on every day.

    So a successor with the same first day is a correction, unless it is given a later one.
    """
    with _stating(store, [old, new], viewer) as (statements, (earlier, later), writer):
        if is_draft(later):
            raise UsageError(Note("indexing.successor_is_draft", file=new))
        if statements.successors.get(str(later.path)) == str(earlier.path):
            del statements.successors[str(later.path)]
        if not statements.link(earlier, later):
            raise UsageError(Note("indexing.would_replace_itself", new=new, old=old))
        statements.date(later, effective)
        inherit_from(earlier, later, store, writer)
        statements.save()
        follow_predecessors(store, writer)


def take_back_successor(store: Store, old: str, viewer: Viewer | None) -> None:
    """The successor loses its stated date too, unless it still replaces another document."""
    with _stating(store, [old], viewer) as (statements, (earlier,), _):
        later = statements.successors.pop(str(earlier.path), None)
        if later and later not in statements.successors.values():
            statements.take_back(later, "effective")


def state_effective(store: Store, file: str, effective: date, viewer: Viewer | None) -> None:
    """The first day of a document that replaces none."""
    with _stating(store, [file], viewer) as (statements, (document,), _):
        statements.date(document, effective)


def state_standing(
    store: Store,
    file: str,
    standing: StatedStanding,
    since: date | None,
    today: date,
    viewer: Viewer | None,
) -> None:
    """`since` is the first day on which it is in force, or on which it is repealed."""
    with _stating(store, [file], viewer) as (statements, (document,), _):
        statements.say(document, draft=str(standing == "draft").lower())
        if standing == "repealed":
            if since and since <= (begins := document.effective or date.min):
                raise UsageError(Note("indexing.repealed_too_early", day=begins.isoformat()))
            last_day = (since - timedelta(1)).isoformat() if since else ""
            statements.say(document, repealed="true", ends=last_day)
        elif standing == "current":
            statements.date(document, since)
            # An end that the document sets itself, and that lies ahead, still comes.
            if "repealed" in document.said or (end_of(document) or date.min) <= today:
                statements.say(document, repealed="false", ends="")


def state_different_rules(store: Store, files: Sequence[str], viewer: Viewer | None) -> None:
    """Each becomes a policy of its own, together with the editions that it is known to have."""
    with _stating(store, files, viewer) as (statements, documents, writer):
        editions, occasion, policies = Editions(writer.documents), secrets.token_hex(8), set()
        for number, document in enumerate(documents):
            policy = document.policy
            if policy is None or policy in policies:
                policy = f"{occasion}/{number}"
                others = (e for e in editions.editions_of(document) if e not in documents)
                for edition in (document, *others):
                    statements.say(edition, policy=policy)
            policies.add(policy)


def take_back(store: Store, file: str, viewer: Viewer | None) -> None:
    """All but what replaces it. The rules that were told apart from it are in doubt again too."""
    with _stating(store, [file], viewer) as (statements, (document,), _):
        occasion = document.said.get("policy", "").partition("/")[0]
        for path, policy in statements.values_of("policy").items():
            if policy.partition("/")[0] == occasion:
                statements.take_back(path, "policy")
        statements.take_back(str(document.path))
