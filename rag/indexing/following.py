"""Records which files an upload stands in for, so that it is restricted whenever they are.

It follows them whether or not they are restricted yet, until an admin chooses its groups. The
list only grows, so neither removing a file nor taking back a link can open the upload.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from rag.access.records import NO_RECORD, AccessRecord, AccessRecords, FileText
from rag.editions.families import Relatives, are_separate
from rag.indexing.folders.comparison import path_after
from rag.store.access import texts_in
from rag.store.protocol import Catalogue, Store


def follow_predecessors(store: Store, index: Catalogue, arrived: Collection[Path] = ()) -> None:
    """Each upload follows the folders' files that it is said to replace, also through other
    uploads. One that has just `arrived` also follows those that it may be an edition or a copy of.
    """
    choices, stored = index.manifest.choices, index.stored_access().records
    texts = [t for t in texts_in(index) if t.digest and str(t.path.parent) in choices.uploads]
    records = {text: stored.get(text, NO_RECORD) for text in texts}
    unchosen = {text.path: r for text, r in records.items() if not r.has_chosen_groups}
    earlier: defaultdict[Path, list[Path]] = defaultdict(list)
    for old, new in choices.replaced_by.items():
        earlier[Path(new)].append(Path(old))
    for text in (text for text in texts if text.path in arrived):
        earlier[text.path] += _kin_of(text, index)

    def sources_of(upload: Path) -> Iterator[Path]:
        pending, passed = [upload], {upload}
        while pending:
            record = unchosen[path := pending.pop()]
            yield from record.follows
            yield from (p for p in earlier[path] if str(p.parent) not in choices.uploads)
            uploads = (unchosen.keys() & {*earlier[path], *record.follows}) - passed
            pending += sorted(uploads)
            passed |= uploads

    changed = {}
    for text in (text for text in texts if text.path in unchosen):
        following = records[text].also_following(p for p in sources_of(text.path) if p != text.path)
        if following != records[text]:
            changed[text] = following.as_decided()
    if changed:
        store.access.save(changed)


def _kin_of(upload: FileText, index: Catalogue) -> list[Path]:
    kin = [text.path for text in texts_in(index) if text.digest == upload.digest]
    if own := next((d for d in index.documents if d.digest == upload.digest), None):
        relatives = Relatives(index.documents).of(own)
        kin += [other.path for other in relatives if not are_separate(own, other)]
    return kin


def after_moves(
    records: AccessRecords,
    before: Collection[FileText],
    now: Collection[FileText],
    moved_roots: Mapping[Path, Path],
) -> dict[FileText, AccessRecord]:
    """The records of the uploads that follow a file which has moved, with its new place added.

    A file that was edited on the way is known by its name.
    """
    if not (followers := {text: record for text, record in records.items() if record.follows}):
        return {}
    known, present = {text.path for text in before}, {text.path for text in now}
    left = {text.path: text.digest for text in before if text.path not in present}
    places: defaultdict[str, list[Path]] = defaultdict(list)  # by digest, and by name
    for path, digest in (text for text in now if text.digest):
        places[digest].append(path)
        if path not in known:
            places[path.name].append(path)

    def places_of(paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            yield path_after(moved_roots, path)
            if path in left:
                yield from places[left[path]] or places[path.name]

    return {
        text: following.as_decided()
        for text, record in followers.items()
        if (following := record.also_following(places_of(record.follows))) != record
    }
