"""Whether a sentence forbids or allows. The entailment model often takes one for the other."""

import re
from collections.abc import Sequence

from rag.text.figures.bounds import NEGATION
from rag.text.figures.finding import normalised
from rag.text.language import is_korean
from rag.text.markers import ends_sentence, without_notes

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


# A heading, a column's header or a lead-in may turn round all that stands under it.

_MYTH = re.compile(r"오해|잘못된 (?:상식|정보|생각|예)|\b(?:myth|misconception)s?\b")
_DENYING_LABEL = re.compile(
    r"(?:금지(?:되는|하는|된)?|금기|불허|불가|제외|결격|면책|부적격|^\W*미(?:지원|지급|적용|보장))"
    r"(?: ?(?:대상|사항|사유|항목|품목|행위|물품|조항|업종)자?){0,2}\W*$"
    r"|(?:않|아니하|안 ?되|수 ?없|말아야 ?하?)[는은할](?: [가-힣]{1,4}){1,2}\W*$"
    r"|\b(?:never|do not|don['’]?ts?|prohibit\w+|forbidden|banned|exclusions?|excluded|ineligible"
    rf"|unacceptable|not (?:to|be|[a-z]+ed|eligible|[a-z]+able))\b|{_MYTH.pattern}"
)
_ALLOWING_LABEL = re.compile(
    r"(?<![미불])(?:허용|가능|권장|보장|포함)(?: ?(?:대상|사항|항목|품목|행위))?(?![하되]지| ?제외)"
    r"|^do(?:['’]?s)?\b(?! not)"
    r"|(?<!not )\b(?:allowed|permitted|covered|included|eligible|facts?)\b"
)
_LONGEST_LABEL = 50  # characters
_SAVES = re.compile(r"제외하[고면]|외에는|(?:아니|않으|없으)면|그러하지|\b(?:unless|except|only)\b")
_HAS_A_VERDICT = re.compile(r"[가-힣]다\W*$|\b(?:must|shall|should|will)\b")


def is_denying_label(label: str) -> bool:
    """As "금지 사항", "Not permitted" and "Myths" are, and "Dos and don'ts" is not."""
    text = _plain(label) if len(label) <= _LONGEST_LABEL else ""
    return bool(_DENYING_LABEL.search(text)) and not _ALLOWING_LABEL.search(text)


def are_opposite_labels(labels: Sequence[str]) -> bool:
    """Whether they set what is allowed against what is not: "Do" and "Don't"."""
    allowing = (_ALLOWING_LABEL.fullmatch(normalised(label)) for label in labels)
    return any(map(is_denying_label, labels)) and any(allowing)


def is_denied_by(lead_in: str, item: str) -> bool:
    """Whether an item is what may not be done or is not so, though it does not say that itself."""
    is_label = not ends_sentence(lead_in) and is_denying_label(lead_in)
    if is_label and _MYTH.search(_plain(lead_in)):
        return True
    if denies(item) or mentions_leave(item) or _HAS_A_VERDICT.search(_plain(item)):
        return False
    return (is_label or denies(lead_in)) and not _SAVES.search(_plain(lead_in))


def _plain(sentence: str) -> str:
    return normalised(re.sub(r"\([^()]*\)", "", without_notes(sentence)))
