"""The scale that a header or a caption gives to the bare numbers under it: "(단위: 천원)"."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rag.documents.tables import UNIT_CAPTION
from rag.text.figures.numerals import SCALES, value_of
from rag.text.figures.units import CURRENCY_SIGNS, implied_units
from rag.text.strings import nfkc

_KOREAN = r"(?P<scale>[십백천]?[만억조]|[백천]) ?(?P<unit>원|달러|명|건|개)(?![가-힣])"
_CURRENCY = r"[$€£₩]|USD|EUR|GBP|KRW"
_ENGLISH = (
    rf"(?:in )?(?P<before>{_CURRENCY})? ?(?:in )?(?P<words>(?:{'|'.join(SCALES)})s?|['’]?000s?)"
    rf"(?: (?:of )?(?P<after>{_CURRENCY}|won|dollars))?"
)
_SCALE = re.compile(rf"(?<![^\W_])(?<![,.])(?:{_KOREAN}|{_ENGLISH}(?![^\W_]))", re.IGNORECASE)
_BRACKETS = re.compile(r"[(\[](?:단 ?위 ?:? ?|units? ?: ?)?([^()\[\]]{1,40})[)\]]", re.IGNORECASE)
_OWN_UNIT = re.compile(
    r"[(\[](?:단위 ?:? ?)?(?:[원명개건일년회%$]|개월|시간|달러|[A-Za-z]{1,3})[)\]]"
)
_MONEY = re.compile(
    r"[금액료비가]$|이익|손익|수익|예산|실적|연봉|월급|budget|profit", re.IGNORECASE
)
_NO_AMOUNT = re.compile(
    r"(?:[수량율률]|번호|순번|연번|순위|[연년]도|인원|등급|호봉|재고|평가|[년월대]비|휴가|기간)$"
    r"|^[년월일]$|(?<![a-z])(?:no|id|year|month|qty|quantity|count|rank|stock)(?![a-z])",
    re.IGNORECASE,
)
_CURRENCIES = set(CURRENCY_SIGNS.values())


class Scale(NamedTuple):
    """What a bare number is a multiple of: 천원 is 1,000 of 원."""

    factor: int
    unit: str


class Caption(NamedTuple):
    """A line about a whole table that gives a scale."""

    text: str
    scale: Scale | None  # None: it gives several, and does not say where each holds
    is_sole_unit: bool  # unlike "(단위: 명, 천원)"


def scale_in_name(name: str) -> tuple[str, Scale | None]:
    """A header's scale, and the name that fits once it is applied: "금액(천원)" is "금액(원)"."""
    plain = nfkc(name)
    for brackets in _BRACKETS.finditer(plain):
        if found := _SCALE.fullmatch(brackets[1].strip()):
            scale = _scale_of(found)
            unit = f"({scale.unit})" if scale.unit else ""
            return f"{plain[: brackets.start()]}{unit}{plain[brackets.end() :]}".strip(), scale
    found = _SCALE.search(plain)
    if found and found["scale"] and found.start() and found.end() == len(plain):  # 매출_백만원
        return plain[: found.start()] + found["unit"], _scale_of(found)
    return name, None


def caption_in(texts: Iterable[str]) -> Caption | None:
    """The first of these titles and remarks that gives a scale."""
    for text in map(nfkc, texts):
        stated = UNIT_CAPTION.search(text) or _BRACKETS.search(text)
        if stated is None:
            continue
        words = text[stated.start() :] if stated[0][0] == "단" else stated[0]
        is_stated = stated.re is UNIT_CAPTION or _SCALE.fullmatch(stated[1])
        if is_stated and (scales := set(map(_scale_of, _SCALE.finditer(words)))):
            scale = scales.pop() if len(scales) == 1 else None
            return Caption(words, scale, is_sole_unit=not re.search("[,/]", words))
    return None


def may_be_scaled(name: str) -> bool:
    """False for a column that names a unit of its own, or holds no amounts."""
    return not (_OWN_UNIT.search(name) or _NO_AMOUNT.search(name))


def covered_by(caption: Caption, names: Sequence[str]) -> list[str]:
    """Of columns that may be scaled, those of money; or all, if the caption can mean no other."""
    if caption.scale is None:
        return []
    is_count = caption.scale.unit in ("명", "건", "개")
    money = [name for name in names if _is_money(name)]
    if money and not is_count:
        return money
    return [name for name in names if name not in money] if caption.is_sole_unit else []


def _is_money(name: str) -> bool:
    implied = {unit.name for unit in implied_units(name.lower().replace("_", " "))}
    return bool(_MONEY.search(name) or implied & _CURRENCIES)


def _scale_of(found: re.Match[str]) -> Scale:
    if found["scale"]:
        return Scale(int(value_of(f"1{found['scale']}")), found["unit"])
    sign = (found["before"] or found["after"] or "").lower()
    unit = CURRENCY_SIGNS.get(sign) or {"won": "KRW", "dollars": "USD"}.get(sign, "")
    factor = SCALES.get(found["words"].lower().removesuffix("s"), 1000)
    return Scale(factor, "원" if unit == "KRW" else unit)
