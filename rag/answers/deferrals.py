"""Notes that a clause leaves its details to a decree, a separate rule or an absent annex."""

import re
from collections.abc import Iterator

from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.store.protocol import Snapshot
from rag.text.references import labels_in

_DEFERS = re.compile(
    r"(?P<where>(?:별도의 )?[가-힣]{0,40}(?:령|규칙|세칙|정관|지침|내규|조례|고시|규정|약관))"
    r"(?:으로|로|에서|에|이)\s?(?:따로\s?|별도로\s?)?정(?:한다|합니다|하는|할 수|하며)"
    r"|(?:따로|별도로)\s?정(?:한다|합니다|하는|할 수|하며)"
    r"|\b(?:set out|set|specified|prescribed|defined|governed|determined) (?:in|by) "
    r"(?P<english>(?:a |the )?separate(?: [\w-]+){1,4}?(?=[.,;]| that| which| and)"
    r"|(?:presidential )?decree)",
    re.IGNORECASE,
)
_THIS = re.compile(r"(?<!\S)[이본] ")  # "이 규정" is the document itself


def deferrals(snapshot: Snapshot, evidence: Evidence) -> Iterator[Note]:
    """A note for each other text that the evidence defers to."""
    if evidence.origin is None:
        return
    document = evidence.origin.document
    for found in _DEFERS.finditer(evidence.quote):
        where = found["where"] or found["english"]
        if not where:
            yield Note("answers.deferred_separately")
        elif not _THIS.fullmatch(evidence.quote, max(0, found.start() - 2), found.start()):
            yield Note("answers.deferred", where=where)
    for label in labels_in(evidence.quote, own_only=True):
        is_annex = not label.startswith(("제", "Section")) and " " in label
        if is_annex and not snapshot.openings(document.id, label):
            yield Note("answers.absent_annex", where=label, file=document.name)
