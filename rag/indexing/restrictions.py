"""Gives each text that a build takes in its access record, before any of it is stored.

A text does not lose its restriction by being edited, renamed, moved, copied or uploaded anew.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from rag.access.folders import is_there
from rag.access.records import (
    FOLDER,
    NO_RECORD,
    AccessRecord,
    AccessRecords,
    FileText,
    newest_of,
    when_absent,
)
from rag.access.review import AccessReview
from rag.access.rule_file import own_rule_of
from rag.access.viewer import OPEN, Needs, is_as_strict
from rag.editions.families import Relatives, bare_name, is_only_a_namesake, likeness, name_words
from rag.indexing.folders.comparison import Comparison, path_after
from rag.indexing.folders.files import StoredFiles, display_name
from rag.indexing.following import after_moves
from rag.store.access import texts_in
from rag.store.access_decisions import with_groups
from rag.store.protocol import Catalogue, Store
from rag.store.stored import Manifest, StoredDocument
from rag.store.uploads import UPLOADS

K = TypeVar("K")


def record_access(
    store: Store, index: Catalogue, comparison: Comparison, planned: Manifest, held: StoredFiles
) -> None:
    """`planned` is the manifest that the build is about to store."""
    ours = [root for root in map(Path, planned.paths) if root not in held.roots]
    stored = index.stored_access()
    states = [*comparison.indexed.items(), *comparison.to_read.items()]
    states += [(path, file.state) for path, file in comparison.left_out.items()]
    texts = [FileText(path, state.digest or "") for path, state in states]
    texts += [FileText(Path(path), "") for path in planned.glossaries]
    review = store.access.review(index, stored, manifest=planned, ours=ours)
    if renamed := _rules_of_renamed_folders(review, stored.records, texts):
        stored = replace(stored, records={**stored.records, **renamed})
        review = store.access.review(index, stored, manifest=planned, ours=ours)
    new = _Inheritance(review, stored.records, comparison.moved).records(texts)
    changed = newest_of(review.changes(), renamed) | new
    before = [*review.records, *_forgotten_in(index.manifest)]
    now = [*texts, *_forgotten_in(planned)]
    changed |= after_moves({**stored.records, **changed}, before, now, comparison.moved)
    store.access.save(changed, now_ours=ours)


def _forgotten_in(manifest: Manifest) -> list[FileText]:
    return [FileText(Path(path), digest) for path, digest in manifest.choices.forgotten.items()]


def _rules_of_renamed_folders(
    review: AccessReview, stored: AccessRecords, found: Iterable[FileText]
) -> dict[FileText, AccessRecord]:
    """A folder that has lost its rule on the way to a new name is in doubt there, as a whole."""
    left = _grouped((text.digest, text) for text in review.missing if text.digest)
    arrived = [text for text in found if text.digest in left and text not in review.records]
    in_use = {folder for text in review.records for folder in text.path.parents} if arrived else ()
    rules = {}
    for text in arrived:
        for old in left[text.digest]:
            for before, now in zip(old.path.parents, text.path.parents, strict=False):
                rule, key = stored.get(FileText(before, FOLDER), NO_RECORD), FileText(now, FOLDER)
                is_renamed = rule.needs and now not in in_use and not is_there(before)
                if is_renamed and now not in review.look.rules_of(text.path).by_folder:
                    version = stored.get(key, NO_RECORD).version
                    rules[key] = replace(rule, version=version).as_decided()
    return rules


class _Inheritance:
    """The records of one build's new texts, from those of the texts that they continue."""

    def __init__(
        self,
        review: AccessReview,
        stored: AccessRecords,
        moved: Mapping[Path, Path],
    ) -> None:
        self._review = review
        self._records = {**stored, **review.records}
        self._indexed = _grouped((text.digest, text) for text in review.records if text.digest)
        self._once_indexed = _grouped((text.digest, text) for text in stored if text.digest)
        self._at_path = _grouped((path_after(moved, text.path), text) for text in review.records)
        self._has_restrictions = any(record.in_effect for record in self._records.values())
        left = (text for text in review.missing if text.digest and self._records[text].last_known)
        self._left = _grouped((_name_of(text.path), text) for text in left)

    def records(self, found: Iterable[FileText]) -> dict[FileText, AccessRecord]:
        """For those that the index does not hold yet."""
        records = {}
        for text in (text for text in found if text not in self._review.records):
            is_upload = self._review.is_upload(text.path)
            if is_upload and text.digest:
                record = self._of_upload(text)
            elif self._review.is_ours(text.path) and not is_upload:
                record = self._of_file(text)
            else:
                continue
            records[text] = record
        # A first build takes the folders as they are. Later, a file that continues no text may
        # still be an edited copy of one, which only reading it will tell.
        most_rules = max(map(_rule_count, [*self._records.values(), *records.values()]), default=0)
        for text, record in records.items() if self._review.records else ():
            is_file = text.digest and not self._review.is_upload(text.path)
            if is_file and record.rules < most_rules and not self._predecessors(text):
                records[text] = replace(record, is_undecided=True)
        return {
            text: replace(record, version=self._records.get(text, NO_RECORD).version).as_decided()
            for text, record in records.items()
            if record != NO_RECORD or text in self._records
        }

    def _of_upload(self, text: FileText) -> AccessRecord:
        """It has the groups that were chosen for it, or those of the upload that it replaces.
        With none, it waits until it has been read, and its other editions are known.
        """
        record, earlier = self._records.get(text, NO_RECORD), self._at_path.get(text.path, [])
        if has_moved := [other for other in earlier if other.digest == text.digest]:
            record = replace(self._records[has_moved[0]], doubt=None)
        elif not (record.is_undecided and record.own is not None):
            known = [record, *(self._records[other] for other in earlier)]
            owns = [r.own for r in known if r.own is not None and not r.is_undecided]
            own = OPEN.union(*owns) if owns else None
            has_groups = own is not None or self._review.look.own_rule_of(text.path)
            record = AccessRecord(
                own=own,
                follows=tuple(dict.fromkeys(path for r in known for path in r.follows)),
                inherited=OPEN.union(*(r.inherited for r in known)),
                is_undecided=self._has_restrictions and not has_groups,
            )
        if text.path.parent == UPLOADS:
            return record
        return self._review.in_place(text, record, is_new=True)

    def _of_file(self, text: FileText) -> AccessRecord:
        """Of several that it continues, the least restricted counts: people could read that."""
        if not text.digest and not self._review.look.holds(text.path):  # a folder that is away
            return when_absent(NO_RECORD, self._review.look.rules_of(text.path))
        earlier = [self._continued(record) for record in self._predecessors(text)] or [NO_RECORD]
        records = [self._review.in_place(text, record, is_new=True) for record in earlier]
        return min(records, key=lambda record: len(record.dropped))

    def _predecessors(self, text: FileText) -> list[AccessRecord]:
        own = [self._records[text]] if text in self._records else []
        if same := [self._records[other] for other in self._indexed.get(text.digest, [])]:
            return own if own and own[0].version > max(r.version for r in same) else same
        if once := [self._records[other] for other in self._once_indexed.get(text.digest, [])]:
            return [max(once, key=lambda record: record.version)]
        others = self._at_path.get(text.path) or self._left.get(_name_of(text.path), [])
        if others:
            return [max((self._records[o] for o in others), key=lambda r: len(r.last_known))]
        latest = self._review.latest_by_path.get(text.path)
        return [latest] if latest else []

    def _continued(self, record: AccessRecord) -> AccessRecord:
        if record == NO_RECORD:
            return NO_RECORD
        own = (record.own or OPEN) | record.inherited
        return AccessRecord(
            needs=record.needs | own,
            rules=record.rules + bool(own),
            dropped=record.dropped,
            is_undecided=record.is_undecided,
        )


def decide_files(store: Store, index: Catalogue) -> None:
    """Once new files have been read, puts in doubt those that resemble a text under more rules.

    One that is at least as like a text which is no more restricted continues that one instead.
    """
    records, uploads = index.stored_access().records, index.manifest.choices.uploads
    held = texts_in(index)
    undecided = (text for text in held if records.get(text, NO_RECORD).is_undecided)
    waiting = [text for text in undecided if str(text.path.parent) not in uploads]
    if not waiting:
        return
    documents, relatives = {d.digest: d for d in index.documents}, Relatives(index.documents)
    by_digest = _grouped((text.digest, text) for text in held)
    decided = {}
    for text in waiting:
        record, likenesses = records[text], {text.digest: 2.0}
        if own := documents.get(text.digest):
            kin = (other for other in relatives.of(own) if not is_only_a_namesake(own, other))
            likenesses |= {other.digest: likeness(own, other) for other in kin}
        closest_open, stricter = -1.0, []
        for digest, share in likenesses.items():
            for other in (records.get(t, NO_RECORD) for t in by_digest[digest]):
                is_looser = not is_as_strict(record.needs, other.last_known)
                if is_looser and (record.rules < _rule_count(other)):
                    stricter.append((share, other.last_known - record.needs))
                elif not other.is_undecided:
                    closest_open = max(closest_open, share)
        dropped = record.dropped.union(*(n for share, n in stricter if share > closest_open))
        decided[text] = replace(record, dropped=dropped, is_undecided=False).as_decided()
    store.access.save(decided)


def decide_uploads(store: Store, index: Catalogue) -> None:
    """Once they have been read, gives the waiting uploads their groups.

    It also writes again any file in access.groups that has been lost.
    """
    records, uploads = index.stored_access().records, index.manifest.choices.uploads
    held = texts_in(index)
    texts = [t for t in held if t in records and str(t.path.parent) in uploads]
    if not texts:
        return
    readable = {FileText(d.path, d.digest) for d in index.documents}
    readable |= {FileText(f.path, f.state.digest or "") for f in index.left_out() if f.copy_of}
    waiting = [t for t in texts if records[t].is_undecided and records[t].own is None]
    editions = _earlier_editions(waiting, set(held), index, records) if waiting else {}
    decided = {}
    for text in texts:
        record = records[text]
        if record.is_undecided:
            record = _following(record, editions.get(text, {}))
            decided[text] = record = replace(record, is_undecided=False).as_decided()
        is_due = text in decided or (record.own and not is_there(own_rule_of(text.path)))
        if is_due and text in readable:
            store.uploads().write_groups(text.path, record.own or OPEN)
    if decided:
        store.access.save(decided)


def choose_groups(store: Store, upload: FileText, needs: Needs) -> None:
    """Before its file is in place, so that no build after a crash takes it for an open one."""
    with store.writer() as writer:
        before = writer.stored_access().records.get(upload, NO_RECORD)
        store.access.save(
            {upload: replace(before.with_groups(needs), is_undecided=True).as_decided()}
        )


def take_groups(store: Store, upload: FileText, source: FileText) -> None:
    """As `choose_groups`, for an upload that replaces a text, or that is its copy to keep."""
    with store.writer() as writer:
        permissions = store.access.of(writer)
        needs, record = permissions.needs[source.path], permissions.records.get(source, NO_RECORD)
        before = permissions.records.get(upload, NO_RECORD)
        if upload.digest == source.digest:  # the source's path is about to hold another text
            own, follows = needs or record.own, record.follows
        elif before.own is None or upload not in texts_in(writer):
            is_upload = str(source.path.parent) in writer.manifest.choices.uploads
            own = needs or None
            follows = (*record.follows, source.path) if needs or not is_upload else record.follows
        else:
            return
        taken = AccessRecord(own=own, follows=follows, is_undecided=own is not None)
        store.access.save({upload: replace(taken, version=before.version).as_decided()})


def inherit_from(old: StoredDocument, new: StoredDocument, store: Store, index: Catalogue) -> None:
    """An upload that is said to replace a restricted document takes its groups, if it has none."""
    permissions = store.access.of(index)
    before = permissions.records.get(FileText(new.path, new.digest), NO_RECORD)
    if new.is_upload and before.own is None and (needs := permissions.needs[old.path]):
        taken, follows = with_groups(store.access, index, new.path, needs), before.follows
        store.access.save({t: r.also_following([*follows, old.path]) for t, r in taken.items()})


def _following(upload: AccessRecord, editions: Mapping[Path, AccessRecord]) -> AccessRecord:
    needs = OPEN.union(*(record.last_known for record in editions.values()))
    return replace(upload.also_following(editions), own=needs) if needs else upload


def _earlier_editions(
    uploads: Iterable[FileText], held: set[FileText], index: Catalogue, records: AccessRecords
) -> dict[FileText, dict[Path, AccessRecord]]:
    """The restricted texts that each may continue, also those that have been removed."""
    relatives, editions = Relatives(index.documents), {}
    for upload in uploads:
        digests = {upload.digest}
        if own := next((d for d in index.documents if d.digest == upload.digest), None):
            digests |= {other.digest for other in relatives.of(own)}
            digests |= {other.digest for other in index.documents if other.replaced_by == own.path}
        editions[upload] = _restricted_kin(upload, digests, held, records)
    return editions


def _restricted_kin(
    upload: FileText, digests: set[str], held: set[FileText], records: AccessRecords
) -> dict[Path, AccessRecord]:
    """The latest record at each path that has one of these digests, or a name like the upload's."""
    name, words = _name_of(upload.path), name_words(display_name(Path(upload.path.name)))
    held_paths = {text.path for text in held if text != upload}
    latest: dict[Path, AccessRecord] = {}
    for text, record in sorted(records.items(), key=lambda item: item[1].version):
        is_current = text in held or text.digest == upload.digest or text.path not in held_paths
        if text == upload or text.digest in ("", FOLDER) or record.is_undecided or not is_current:
            continue
        # "지침_홍길동검토" and "지침2" begin as "지침" does.
        other_words = name_words(display_name(Path(text.path.name)))
        is_named_so = other_words and words[: len(other_words)] == other_words
        if text.digest in digests or is_named_so or _name_of(text.path) == name:
            latest[text.path] = record
    return {path: record for path, record in latest.items() if record.last_known}


def _rule_count(record: AccessRecord) -> int:
    """An upload's own groups count as one more rule, and so does a restriction in doubt."""
    return record.rules + bool(record.own or record.inherited or record.dropped)


def _name_of(path: Path) -> str:
    name = display_name(Path(path.name))
    return bare_name(name) or name


def _grouped(pairs: Iterable[tuple[K, FileText]]) -> dict[K, list[FileText]]:
    groups: defaultdict[K, list[FileText]] = defaultdict(list)
    for key, text in pairs:
        groups[key].append(text)
    return dict(groups)
