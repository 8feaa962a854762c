"""Seeded changes to real sentences. They use none of the verifier's code to find figures."""

import random
import re

_FIGURE = re.compile(
    r"(?<![\d.,제~∼])(\d{1,3}(?:,\d{3})+|\d+)(영업일|개월|시간|만원|원|일|년|%|회|명|세)(?!\s?\d)"
)
_DATE = re.compile(r"\d\s?[월.]\s?\d|\d{4}\s?년")
_OTHER_UNIT = {"일": "개월", "영업일": "일", "개월": "년", "년": "개월", "시간": "일", "원": "만원"}
_OTHER_UNIT |= {"만원": "원", "%": "원", "회": "명", "명": "회", "세": "년"}
_NEGATED = [
    ("수 있", "수 없"),
    ("수 없", "수 있"),
    ("하지 아니한다", "한다"),
    ("하지 않습니다", "합니다"),
    ("하여야 한다", "하지 않아도 된다"),
    ("합니다", "하지 않습니다"),
    ("한다", "하지 아니한다"),
]
_POLITE = [
    ("하여야 한다", "하셔야 해요"),
    ("할 수 있다", "할 수 있습니다"),
    ("아니한다", "않습니다"),
]
_POLITE += [
    ("한다", "합니다"),
    ("된다", "됩니다"),
    ("본다", "봅니다"),
    ("없다", "없습니다"),
    ("경우에는", "때는"),
]


def figures(text: str) -> list[re.Match[str]]:
    return [] if _DATE.search(text) else list(_FIGURE.finditer(text))


def figure_changed(text: str, evidence: str, rng: random.Random) -> str | None:
    if not (found := figures(text)):
        return None
    figure = rng.choice(found)
    value = int(figure[1].replace(",", ""))
    changed = rng.choice([value + 1, value + 2, value * 2 + 1, value * 10 + 3])
    absent = str(changed) not in evidence.replace(",", "")
    return _replaced(text, figure, f"{changed:,}{figure[2]}") if absent else None


def unit_changed(text: str, evidence: str, rng: random.Random) -> str | None:
    if not (found := figures(text)):
        return None
    figure = rng.choice(found)
    changed = figure[1] + _OTHER_UNIT[figure[2]]
    return None if changed in evidence.replace(" ", "") else _replaced(text, figure, changed)


def borrowed_figure(text: str, other_clause: str) -> str | None:
    for own in figures(text):
        for other in figures(other_clause):
            if own[2] == other[2] and other.group() not in text:
                return _replaced(text, own, other.group())
    return None


def negated(text: str) -> str | None:
    """With its last predicate reversed."""
    for plain, reverse in _NEGATED:
        if plain in text[-14:]:
            start, _, end = text.rpartition(plain)
            return start + reverse + end
    return None


def restated(text: str) -> str:
    """Faithful: polite endings, no asides, figures spelled another way."""
    text = re.sub(r"\([^()]*\)", "", text)
    for formal, polite in _POLITE:
        text = text.replace(formal, polite)
    text = re.sub(r"(?<![\d,])(\d{1,3})0,000원", r"\1만 원", text)
    text = re.sub(r"(?<![\d,억천 .])(\d{1,4})만원", lambda m: f"{int(m[1]) * 10_000:,}원", text)
    return re.sub(r"100분의 (\d+)", r"\1%", text)


def _replaced(text: str, figure: re.Match[str], new: str) -> str:
    return text[: figure.start()] + new + text[figure.end() :]
