"""Whether a sentence forbids or allows. The entailment model often takes one for the other."""

import re

from rag.text.figures.bounds import NEGATION
from rag.text.figures.finding import normalised
from rag.text.language import is_korean
from rag.text.markers import without_notes

_PREDICATE = 14  # characters
_DENIES = re.compile(r"제한|거절|거부|결격|\b(?:prohibit|forbid|exclud)")
# "입주제한은 다음 각 호와 같다": the verb says nothing, and the subject denies.
_LISTS_DENIALS = re.compile(r"(?:제한|금지|제외|결격)(?: ?[가-힣]{2})?[은는] (?:다음|아래)")
_PERMITS = re.compile(
    r"(?:수 ?있|(?<!불)가능[하합한해](?!지)|허용[되된됩돼](?!지)|제한[이은]? ?없"
    r"|도 ?(?:[되된됩돼]|괜찮|상관 ?없|문제[가는 ]{0,2}(?:없|되지)))[가-힣 ]{0,8}\W{0,3}$"
    r"|\b(?:can|may|allowed|permitted)\b"
)
_DENIES_A_DENIAL = re.compile(r"(?:제외|제한|금지|아니)[하되]지 (?:않|아니)[가-힣]{1,5}\W{0,3}$")
_LIMITS = re.compile(r"[지에는야때]만 |까지 |\b(?:only|up to)\b")  # these restate "no more than"
_LEAVE = re.compile(
    r"수 ?있|(?<!불)가능|허용[한합된됩]|\b(?:can|may|is allowed|are allowed)\b(?! n|['’])"
)


def denies(sentence: str) -> bool:
    """Whether something may not be done, or is not given. Korean says so at the end."""
    text = _plain(sentence)
    if is_korean(text):
        if _LISTS_DENIALS.search(text):
            return True
        if _PERMITS.search(text) or _DENIES_A_DENIAL.search(text):
            return False
        text = text[-_PREDICATE:]
    return bool(NEGATION.search(text) or _DENIES.search(text))


def permits(sentence: str) -> bool:
    """Whether it says that something may be done, and sets no limit to that."""
    text = _plain(sentence)
    return bool(_PERMITS.search(text)) and not _LIMITS.search(text) and not denies(sentence)


def mentions_leave(text: str) -> bool:
    """Whether any part of it allows something, whatever its end says."""
    return bool(_LEAVE.search(_plain(text)))


def _plain(sentence: str) -> str:
    return normalised(re.sub(r"\([^()]*\)", "", without_notes(sentence)))
