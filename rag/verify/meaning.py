"""The estimated check: does the claim follow from its evidence?"""

from rag.evidence.grounds import Grounds
from rag.messages import Note
from rag.models.entailment import Chances
from rag.search.thresholds import CONTRADICTED, ENTAILED
from rag.text.figures.finding import without_figures
from rag.text.language import is_korean
from rag.text.strings import shorten, squash
from rag.text.words import topic_words
from rag.verify.outcome import Fault

_MOST_WORDS, _QUOTED = 5, 200


def not_entailed(claim: str, premise: str, grounds: Grounds, chances: Chances) -> Fault | None:
    """Why the claim does not follow, or None."""
    quote = shorten(grounds.cited[-1].text, _QUOTED)
    # A sum or a query's row is no prose: it may rule a claim out, but can hardly spell one out.
    is_data = any(item.citations[0].kind in ("row", "calculation") for item in grounds.cited)
    if chances.entailment >= ENTAILED or (is_data and chances.contradiction < CONTRADICTED):
        return None
    if chances.contradiction >= CONTRADICTED:
        advice = "Check who, which case, and may or may not"
        return Fault("meaning", Note("verify.contradicted", quote=quote), True, advice)
    absent = [w for w in topic_words(without_figures(claim)) if w not in squash(premise)]
    if absent and is_korean(claim) == is_korean(premise):
        advice = "Cite the sentence that does, or keep to its words and conditions"
        reason = Note("verify.words_lacking", words=absent[:_MOST_WORDS])
        return Fault("meaning", reason, advice=advice)
    advice = "Keep its conditions, and add nothing"
    return Fault("meaning", Note("verify.does_not_follow", quote=quote), advice=advice)
