"""editions.toml: where people state or correct effective dates, and say what is one policy."""

import logging
from collections.abc import Mapping
from datetime import date
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePath

from rag.errors import DocumentError, StoreError
from rag.indexing.folders.files import FoundFiles, display_name
from rag.messages import Note
from rag.store.stored import StatedEditions
from rag.text.bounded import bounded_toml
from rag.text.strings import nfc

log = logging.getLogger(__name__)

_KEYS = {"effective", "ends", "draft", "repealed", "statute", "policy", "replaces"}


def read_sidecars(found: FoundFiles, before: StatedEditions) -> StatedEditions:
    """What was stated for a folder that is out of reach now is kept, as its text is."""
    stated = {path: entry for path, entry in before.items() if found.is_unseen(Path(path))}
    paths = {display_name(path): path for path in found.files} if found.sidecars else {}
    for sidecar in found.sidecars:
        where = display_name(sidecar)
        try:
            entries = bounded_toml(sidecar)
        except DocumentError as error:
            if error.note.code in ("documents.not_toml", "documents.values_too_deep"):
                note = Note("indexing.sidecar_not_toml", file=where, cause=error)
            else:
                note = Note("indexing.sidecar_unreadable", file=where, cause=error)
            raise StoreError(note) from error
        for name, entry in entries.items():
            checked = _checked(entry, f"{where}: {name}")
            replaced = entry.get("replaces", [])
            names = [name, *([replaced] if isinstance(replaced, str) else replaced)]
            path, *olds = [_find(str(each), sidecar, paths) for each in names]
            if path:
                stated[str(path)] = {**stated.get(str(path), {}), **checked}
                for old in filter(None, olds):
                    stated[str(old)] = {**stated.get(str(old), {}), "replaced_by": str(path)}
        successors = {old: e["replaced_by"] for old, e in stated.items() if "replaced_by" in e}
        if goes_in_a_circle(successors):
            raise StoreError(Note("indexing.sidecar_circle", file=where))
    return stated


def goes_in_a_circle(successors: Mapping[str, str]) -> bool:
    """Whether following what replaces what would never end."""
    try:
        TopologicalSorter({old: [new] for old, new in successors.items()}).prepare()
    except CycleError:
        return True
    return False


def with_copies(stated: StatedEditions, originals: Mapping[Path, Path]) -> StatedEditions:
    """What is said of a copy, which is not indexed, holds for the file that it equals."""

    def indexed(path: str) -> str:
        return str(originals.get(Path(path), path))

    merged: dict[str, dict[str, str]] = {}
    for path in sorted(stated, key=lambda path: Path(path) not in originals):
        merged.setdefault(indexed(path), {}).update(stated[path])
    for path, entry in merged.items():
        if "replaced_by" in entry and (successor := indexed(entry.pop("replaced_by"))) != path:
            entry["replaced_by"] = successor
    return merged


def _find(name: str, sidecar: Path, paths: Mapping[str, Path]) -> Path | None:
    named = PurePath(display_name(sidecar.parent), name.replace("\\", "/"))
    if (path := paths.get(display_name(named))) is None:
        log.warning(Note("indexing.sidecar_unknown_file", file=display_name(sidecar), name=name))
    return path


def _checked(entry: object, where: str) -> dict[str, str]:
    if not isinstance(entry, dict) or not entry.keys() <= _KEYS:
        raise StoreError(Note("indexing.sidecar_wrong_entry", entry=where))
    if not isinstance(entry.get("replaces", ""), str | list):
        raise StoreError(Note("indexing.sidecar_wrong_replaces", entry=where))
    checked = {key: nfc(str(value)).strip() for key, value in entry.items() if key != "replaces"}
    for key in checked.keys() & {"effective", "ends"}:
        try:
            checked[key] = date.fromisoformat(checked[key]).isoformat()
        except ValueError:
            raise StoreError(Note("indexing.sidecar_wrong_date", entry=where, key=key)) from None
    if checked.get("ends", "9999") < checked.get("effective", ""):
        raise StoreError(Note("indexing.sidecar_ends_early", entry=where))
    for key in sorted(checked.keys() & {"draft", "repealed", "statute"}):
        checked[key] = checked[key].lower()
        if checked[key] not in ("true", "false"):
            raise StoreError(Note("indexing.sidecar_wrong_flag", entry=where, key=key))
    return checked
