"""Cuts a reply into the sentences that are worth auditing."""

import re

from rag.errors import UsageError
from rag.messages import Note
from rag.text.cleaning import clean
from rag.text.courtesies import is_courtesy
from rag.text.markers import without_marker
from rag.text.sentences import sentence_ranges

# The models read each sentence beside some forty others: a second or more, and five for a long one.
MOST_SENTENCES, LONGEST_TEXT = 500, 10_000
_PICTURES = "\U0001f000-\U0001faff\u2600-\u27bf\u2b50\ufe0f"
# A smile ends a sentence only after one: "배송비는 🚚 3,000원" goes on.
_SMILE = re.compile(
    r"(?:(?<=[가-힣][요다죠까])|(?<=[.!?])|(?<=고객님)) ?"
    rf"(?:[{_PICTURES}]|\^\^|[ㅎㅠ]{{2}}|~(?!\s?\d))++ ?"
    rf"|(?<=[a-z\d]) ?[{_PICTURES}]++ (?=[A-Z])"
)
_EMPHASIS = re.compile(r"\*\*|^#{1,6} ")


def sentences_of(text: str) -> list[str]:
    """The sentences, without courtesies and list markers. A long text is refused, not cut."""
    if len(text) > LONGEST_TEXT:
        raise UsageError(Note("audit.long_text", count=len(text), most=LONGEST_TEXT))
    lines = [without_marker(_EMPHASIS.sub("", clean(line))) for line in text.splitlines()]
    pieces = [piece for line in lines for piece in _SMILE.split(line)]
    sentences = [piece[start:end] for piece in pieces for start, end in sentence_ranges(piece)]
    sentences = [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
    if not sentences:
        raise UsageError(Note("audit.no_sentences", most=MOST_SENTENCES))
    if len(sentences) > MOST_SENTENCES:
        raise UsageError(Note("audit.many_sentences", count=len(sentences), most=MOST_SENTENCES))
    return [sentence for sentence in sentences if not is_courtesy(sentence)]
