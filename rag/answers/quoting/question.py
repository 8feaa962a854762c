"""Reads a question with no language model: its parts, the figure it asks for, and what it follows
up.
"""

import re
from collections.abc import Sequence

from rag.text.figures.units import COUNTS, CURRENCY_SIGNS, PERIODS

# What kind of answer a question asks for, and whether it is several questions.

EVENT = "event"  # in place of a unit: "출고 전에만" answers "언제까지?" with no figure
_MONEY = frozenset({*CURRENCY_SIGNS.values(), "percent", "multiple"})
_WANTED: tuple[tuple[str, frozenset[str]], ...] = (
    (r"몇 ?시(?!간)|what time", frozenset({"time"})),
    (r"몇 ?(?:퍼|프로|%)|what percent", frozenset({"percent"})),
    (r"몇 ?(?:살|세)|how old", frozenset({"age"})),
    (
        r"며칠|몇 ?(?:일|주|달|개월|년|시간|분|학기)|얼마 ?(?:동안|만에|나 (?:오래|걸))"
        r"|how (?:long|soon|many (?:\w+ )?(?:day|week|month|year|hour))",
        PERIODS | {"date"},
    ),
    (r"몇|how many", COUNTS | {"percent", "kind"}),
    (r"얼마(?!나)|how much", _MONEY),
    (r"언제(?:까지|부터)?|\bwhen\b|deadline", PERIODS | {"date", "time", EVENT}),
)
_PATTERNS = [(re.compile(pattern, re.IGNORECASE), units) for pattern, units in _WANTED]
_ASKS = re.compile(
    r"며칠|몇|얼마|언제|어떻|어디|무엇|뭐|누가|누구|왜|나요|까요|가요|되는지|있는지|\?"
    r"|\b(?:how|what|when|where|who|which|why)\b",
    re.IGNORECASE,
)
_BETWEEN_PARTS = re.compile(
    r"(?<=\?) (?:그리고 |또 |[Aa]nd |[Aa]lso,? )?|,? 그리고 |(?<=[가-힣][고며]),? |(?<=[요지]), "
    r"|,? and (?=(?:how|what|when|where|who|which|why|can|is|are|do|does) )"
)
_PAIR = re.compile(
    r"(?P<before>(?:\S{1,20} ){0,3}?)(?P<one>[가-힣]{2,12}?)(?:이랑|랑|하고|와|과| 및) "
    r"(?P<other>[가-힣]{2,12}) (?:각각 )?(?P<asks>(?:며칠|몇 ?|얼마|언제)\S{0,8})"
)
_SUMMARY = re.compile(
    r"(?:요약|목차|개요|정리)(?:해|좀|을|를|은|는)?[가-힣 ]{0,8}[?.!]?$"
    r"|\b(?:summar(?:y|i[sz]e)|outline|overview|table of contents)\b",
    re.IGNORECASE,
)
_MOST_PARTS = 3


def wanted_units(question: str) -> frozenset[str]:
    """The units of the figure that it asks for. Empty if it asks for none."""
    return next((units for pattern, units in _PATTERNS if pattern.search(question)), frozenset())


def parts_of(question: str) -> list[str]:
    """Each part that asks something. One that only tells the asker's case joins the next."""
    if pair := _PAIR.fullmatch(question):
        return [f"{pair['before']}{pair[side]} {pair['asks']}" for side in ("one", "other")]
    parts, pending = [], ""
    for piece in _BETWEEN_PARTS.split(question):
        pending = f"{pending} {piece}".strip()
        if _ASKS.search(piece):
            parts.append(pending)
            pending = ""
    return parts if 1 < len(parts) <= _MOST_PARTS and not pending else [question]


def without_summary(question: str) -> str | None:
    """What is to be summarised, or None if the question asks for no summary."""
    rest = _SUMMARY.sub("", question)
    return None if rest == question else rest


# Understands "그럼 배송비는요?" without a language model, from the question before it.

_CONNECTIVE = re.compile(
    r"^(?:(?:그럼|그러면|그렇다면|그건|그거|그때|그 경우|그리고|이 경우)\S?,?\s*"
    r"|(?:and|then|so|in that case|what about|how about)\b,?\s*)+",
    re.IGNORECASE,
)
_ELLIPTIC = re.compile(r"^(?:\S+ )?\S+[은는]요?\?*$")
_ASKING = re.compile(
    r"(?:며칠|몇|얼마|언제|어떻|어디|무엇|뭐|누가|누구|왜).*|(?<!\S)\S+(?:나요|까요|가요)\W*$|[?]"
    r"|\b(?:how(?: many| much| long)?|what|when|where|who|which|why|is|are|do|does|can|may|i)\b",
    re.IGNORECASE,
)


def split_follow_up(question: str, earlier: Sequence[str]) -> tuple[str, str] | None:
    """The topic carried over and the new part, or None if the question stands alone."""
    if not earlier or not _follows_up(question):
        return None
    opening = next((text for text in reversed(earlier) if not _follows_up(text)), earlier[0])
    topic, new = topic_of(opening), re.sub(r"(?<=[은는])요", "", _CONNECTIVE.sub("", question))
    return (topic, new) if topic and new else None


def topic_of(question: str) -> str:
    """A question without its asking words."""
    return " ".join(_ASKING.sub("", question).split())


def surely_follows_up(question: str) -> bool:
    """Whether it says so, as "그럼 배송비는요?" does. "제주 배송비는?" may be a new question."""
    return bool(_CONNECTIVE.match(question))


def _follows_up(question: str) -> bool:
    return bool(_CONNECTIVE.match(question) or _ELLIPTIC.match(question))
