"""Reads a question with no language model: its parts, the figure it asks for, and what it follows
up.
"""

import re
from collections.abc import Sequence

from rag.search.cases import Case, asks, read_case
from rag.text.figures.units import COUNTS, CURRENCY_SIGNS, PERIODS
from rag.text.morphemes import words_of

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
_THE_LAW = re.compile(
    r"(?<![방해비])법(?:적|정|상|에|으로|대로|률|령)|[가-힣]{2}법(?<!방법)(?![가-힣]{2})"
    r"|\b(?:law|legal|statut)"
)
_COMPARES = re.compile(
    r"가장 |제일 |몇 ?(?:곳|군데|가지|종류)"
    r"|\b(?:(?<!at )(?:most|least)|(?:high|low|cheap|long|short|larg|small)est)\b",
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


def asks_for_the_law(question: str) -> bool:
    """Whether it wants what a statute says, and not what the organisation's own rule does."""
    return bool(_THE_LAW.search(question.lower()))


def compares_rows(question: str) -> bool:
    """Whether it asks for the most, the least or a count, which no one row can show."""
    return bool(_COMPARES.search(question))


def parts_of(question: str) -> list[str]:
    """Each part that asks something. One that only tells the asker's case joins the next."""
    if pair := _PAIR.fullmatch(question):
        return [f"{pair['before']}{pair[side]} {pair['asks']}" for side in ("one", "other")]
    parts, pending = [], ""
    for piece in _BETWEEN_PARTS.split(question):
        pending = f"{pending} {piece}".strip()
        if asks(piece):
            parts.append(pending)
            pending = ""
    return parts if 1 < len(parts) <= _MOST_PARTS and not pending else [question]


def without_summary(question: str) -> str | None:
    """What is to be summarised, or None if the question asks for no summary."""
    rest = _SUMMARY.sub("", question)
    return None if rest == question else rest


# Understands "그럼 배송비는요?" without a language model, from the question before it.

_CONNECTIVE = re.compile(
    r"^(?:(?:그럼|그러면|그렇다면|그[건거걸게것]|이[건거걸]|거기|그때|그 경우"
    r"|그리고|이 경우|근데|그런데)\S?,?\s*"
    r"|(?:and|then|so|in that case|what about|how about)\b,?\s*)+",
    re.IGNORECASE,
)
_ELLIPTIC = re.compile(r"(?:[은는]요?|[이라]면요?|도요)\W*$")
_FEW_NOUNS = 2


def without_repeat(question: str, earlier: Sequence[str]) -> str:
    """The page sends one of `choices` in brackets after the last question. It is a follow-up."""
    if earlier and question.startswith(f"{earlier[-1]} (") and question.endswith(")"):
        return f"Then {question[len(earlier[-1]) + 2 : -1]}"
    return question


def case_of(question: str, earlier: Sequence[str]) -> Case:
    """The question's case, with the turns that it follows up, back to one that stands alone."""
    turns: list[str] = []
    if follows_up(question):
        for turn in reversed(earlier):
            turns.insert(0, _CONNECTIVE.sub("", turn))
            if not follows_up(turn):
                break
    return read_case(_CONNECTIVE.sub("", question) or question, turns)


def surely_follows_up(question: str) -> bool:
    """Whether it says so, as "그럼 배송비는요?" does. "제주 배송비는?" may be a new question."""
    return bool(_CONNECTIVE.match(question))


def follows_up(question: str) -> bool:
    """Whether it may lean on the turn before it."""
    is_short = sum(word.is_noun for word in words_of(question)) <= _FEW_NOUNS
    return is_short or surely_follows_up(question) or bool(_ELLIPTIC.search(question[-8:]))
