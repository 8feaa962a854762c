"""An admin's decisions about access, as the records for `IndexAccess.save`.

They are saved after the snapshot has ended, since on a network drive a reader blocks a writer.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rag.access.problems import AccessProblem
from rag.access.records import FOLDER, NO_RECORD, AccessRecord, AccessRecords, FileText
from rag.access.rule_file import write_own_rule
from rag.access.viewer import OPEN, Needs
from rag.errors import UsageError, file_failure
from rag.messages import Note
from rag.store.access import IndexAccess, texts_in
from rag.store.protocol import Catalogue
from rag.store.service.accounts import checked_groups
from rag.store.uploads import UPLOADS


def needing_one_of(groups: Sequence[str]) -> Needs:
    """What an upload for these groups needs; with none it is open. UsageError for a bad name."""
    return frozenset([frozenset(checked_groups(groups))]) if groups else OPEN


def with_groups(access: IndexAccess, index: Catalogue, upload: Path, needs: Needs) -> AccessRecords:
    """The records to save when an admin says who may read an upload. It writes the upload's
    own rule first, since a look in between would otherwise put the old groups back.
    """
    records, held = access.of(index).records, texts_in(index)
    texts = [text for text in held if text.path == upload]
    # An uploaded copy that nobody has decided about would keep the same text public.
    digests, uploads = {text.digest for text in texts} - {""}, index.manifest.choices.uploads
    copies = (t for t in held if t.digest in digests and str(t.path.parent) in uploads)
    texts += [t for t in copies if needs and records.get(t, NO_RECORD).own is None]
    try:
        for path in {text.path for text in texts if text.path.parent != UPLOADS}:
            write_own_rule(path, needs)
    except OSError as error:
        raise file_failure(error, upload) from error
    decided = {}
    for text in texts:
        before = records.get(text, NO_RECORD)
        doubt = before.doubt if before.doubt and before.doubt.place != upload else None
        record = replace(before.with_groups(needs), doubt=doubt)
        decided[text] = record.as_decided()
    return decided


def opening(
    access: IndexAccess, index: Catalogue, problems: Sequence[AccessProblem]
) -> AccessRecords:
    """The records to save when an admin says that the rules are meant as they now stand."""
    records, opened = access.of(index).records, dict[FileText, AccessRecord]()
    for problem in problems:
        if not problem.can_be_opened:
            raise UsageError(problem.line(access.index_option))
    for problem in problems:
        rule = FileText(problem.place, FOLDER)
        own = {text: replace(records[text], doubt=None) for text in problem.texts}
        if problem.kind == "groups":
            opened |= with_groups(access, index, problem.place, OPEN)
        elif problem.kind == "vanished":
            opened |= {text: _without_rule(text, r, rule, records) for text, r in own.items()}
            opened[rule] = replace(records.get(rule, NO_RECORD), needs=OPEN, rule_time=0)
        elif problem.kind == "older":
            opened |= own | {rule: replace(records[rule], rule_time=0)}
        else:
            opened |= {text: replace(record, dropped=OPEN) for text, record in own.items()}
    return {text: record.as_decided() for text, record in opened.items()}


def opening_folder(access: IndexAccess, index: Catalogue, folder: Path) -> AccessRecords:
    """`opening`, for a place that no indexed text is in doubt about, such as one of tables."""
    above = access.review(index, index.stored_access(), texts=[]).look.rules_of(folder)
    if above.doubt and above.doubt.place == folder:
        return opening(access, index, [AccessProblem(*above.doubt)])
    if above.doubt:
        raise UsageError(AccessProblem(*above.doubt).line(access.index_option))
    if above.by_folder:
        ruled = max(above.by_folder, key=lambda place: len(place.parts))
        raise UsageError(Note("store.rule_still_there", folder=folder, ruled=ruled))
    raise UsageError(Note("store.nothing_in_doubt", folder=folder, index=access.index_option))


def _without_rule(
    text: FileText, record: AccessRecord, rule: FileText, records: AccessRecords
) -> AccessRecord:
    """Lifts a vanished rule from a record, except for groups that another folder above names."""
    others = (FileText(folder, FOLDER) for folder in text.path.parents if folder != rule.path)
    kept = OPEN.union(*(records.get(other, NO_RECORD).needs for other in others))
    lifted = records.get(rule, NO_RECORD).needs - kept
    return replace(record, needs=record.needs - lifted, rules=max(0, record.rules - 1))
