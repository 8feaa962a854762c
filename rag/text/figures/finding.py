"""Finds the amounts, periods, percents, dates and codes in a text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from rag.text.figures.numerals import IN_DIGITS, IN_ENGLISH, IN_NATIVE, IN_SINO, MONTHS, value_of
from rag.text.figures.units import CURRENCY_SIGNS, Unit, unit_at
from rag.text.marks import with_decimal_halves, without_note_marks, without_unticked
from rag.text.strings import nfkc

Date = tuple[int | None, int | None, int | None]
Reading = tuple[Fraction | Date | str, str | None]  # value and unit


@dataclass
class Figure:
    """An amount, period, percent, date, time or code, as found in a text."""

    text: str
    start: int  # in the normalised text
    end: int
    readings: set[Reading]  # several where the spelling allows several: "3 times"
    number: Fraction | None = None  # as written, before any unit's factor
    incidental: bool = False  # "하루에", "1인당": a way of speaking, which a claim need not prove
    open_units: set[str] = field(default_factory=set)  # units that a bare number may have
    label: str = ""  # in evidence: its column's header, or its part of the sentence

    @property
    def is_bare(self) -> bool:
        """Whether it was written with no unit."""
        return all(unit is None for _, unit in self.readings)


_MONTH = (
    r"\b(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_Y, _M, _D = r"(?P<y>(?:19|20)\d\d)", r"(?P<m>1[0-2]|0?[1-9])", r"(?P<d>3[01]|[12]\d|0?[1-9])"
_SHORT_Y = r"[‘’'](?P<y>\d\d)"
_DATES = (
    rf"{_Y}\s?년도?\s?{_M}\s?월(?:\s?{_D}\s?일)?",
    rf"(?<![\d.]){_Y}\s?[./-]\s?{_M}\s?[./-]\s?{_D}(?!\d)",
    rf"(?<![\d/]){_M}/{_D}/{_Y}(?!\d)",
    rf"{_SHORT_Y}\s?[.년]\s?{_M}(?!\d)\s?[.월](?:\s?{_D}(?!\d)일?)?",
    rf"(?<![\d.])(?P<y>\d\d)\.{_M}\.{_D}(?!\d|\.\d)",
    rf"(?<!\d){_M}\s?월\s?{_D}\s?일",
    rf"{_MONTH} {_D}(?:st|nd|rd|th)?(?!\d)(?:,? {_Y})?",
    rf"(?<!\d){_D}(?:st|nd|rd|th)? (?:of )?{_MONTH}(?! (?:be|not|only|apply)\b)(?:,? {_Y})?",
    rf"{_MONTH},? {_Y}",
    rf"(?<![\d.]){_Y}(?:\.\s?{_M}\.|-(?=\d\d\b)(?P<m2>1[0-2]|0[1-9]))(?!\d)",
    rf"(?<![\d.]){_M}[./]\s?{_D}\.?(?=\s?\([월화수목금토일]\))",
    rf"(?<=[~∼] ){_M}\.\s?{_D}\.(?!\d)",
    rf"(?<![\d.])(?<!\d\. ){_M}\. {_D}\.(?! ?\d)",
    rf"(?<![\d,.]){_Y}\s?(?:학?년도?)",
    rf"{_SHORT_Y}\s?년(?! ?(?:이[상하내]|미만|초과|간|동안|['’]))",
    rf"(?<![\d.]){_M}\s?월(?!\s?(?:이내|이상|미만|이하|간|을 초과))",
)
_TIMES = (
    r"(?P<half>오전|오후) ?(?P<h>1[0-2]|\d)(?= ?[~∼-] ?\d\d?시(?!간))",
    r"(?:(?P<half>오전|오후|밤|저녁|새벽|아침|낮)\s?)?(?<![\d.])(?P<h>2[0-4]|[01]?\d)"
    r"(?:\s?시(?![간행험])(?:\s?(?P<min>[0-5]?\d)\s?분|\s?(?P<thirty>반)(?![품환송]))?"
    r"|:(?P<min2>[0-5]\d)(?!\d)(?! ?[ap]\.?m\b))",
    r"(?<![\d.])(?P<h>1[0-2]|0?\d)(?::(?P<min>[0-5]\d))? ?(?P<half>[ap])\.?m\b",
)
_CODE = (
    r"https?://[!-~]*[a-z\d/]|[a-z\d._+-]{1,64}@[a-z\d-]+(?:\.[a-z\d-]+)+"
    r"|(?<![a-z\d.-])(?:[a-z\d-]{1,63}\.){1,5}(?:com|net|org|kr|io|example)(?![a-z])"
    r"|(?<![\d,.])(?:\d{2,6}(?:-\d{2,7}){2,}|1[5-8]\d\d-\d{4})(?!\d)"
    r"|(?<![a-z])(?!krw|usd|eur|gbp|jpy|fy|x\d)[a-z]{1,4}\d{3,}[a-z\d]*"
)
# Clause numbers and list numbers are not figures.
_NOT_FIGURES = re.compile(
    r"제\s?\d+\s?(?:조|항|호|장|절|관|편|목)"
    r"(?:\s?의\s?\d++(?![,.]\d| ?(?:일|년|개월|시간|회|[만천]? ?원|%)))?"  # not "제5조의 1일"
    r"|(?<![\d,.])\d+조(?:의\d{1,9})?(?=\s?\(|\s?제?\d+항|에)"
    r"|(?<![\d,.])\d+\s?항(?![가-힣]{2})|(?:별\s?표|별\s?지|붙\s?임|별\s?첨)\s?제?\d+(?:의\d+)?호?"
    r"|\b(?:article|section|clause|paragraph|chapter|annex|appendix|schedule|item|subparagraph)s? "
    r"\(?\d+(?:[.-]\d+)*\)?(?:\(\d+\)\d?)*(?:(?<=\d)(?: and| to) \d+(?= ?[,.]| of| describe|$))?"
    r"|(?:^|(?<=[\s:]))\(\d\)(?=\s)(?! (?:business |working )?"
    r"(?:day|week|month|year|hour))"
)
_FIRST_DAYS = ("하루", "이틀", "사흘", "나흘", "닷새", "엿새", "이레(?!이)", "여드레", "아흐레")
_DAY_WORDS = {
    **{f"열 ?{word}": days for days, word in enumerate(_FIRST_DAYS, 11)},
    **{word: days for days, word in enumerate(_FIRST_DAYS, 1)},
    **{f"{digit}주일": 7 * weeks for weeks, digit in enumerate("일이삼사오육칠팔구", 1)},
    **{"열흘": 10, "보름": 15, "스무날": 20},
}
# Quantities that have no one value. Only the same words bear them out.
_VAGUE = (
    r"(?<![가-힣])(?:(?:수[십백천]+만?|수만|한두|두세|두어|서너|네댓|대여섯|예닐곱) ?"
    r"(?:개월|달|주|년|시간|분|일|만? ?원|번|차례|명|퍼센트|배)"
    r"|수(?:개월|년간|주간|일 ?(?:내|이내))"
    r"|(?:며칠|몇 ?(?:주|달|개월|시간|분))(?= ?(?:안|내|이내|뒤|후|정도|이면|만에))"
    r"|반나절|한나절|달포|사나흘|이삼일|반 ?달)"
    r"|\b(?:(?:a )?few|several|a couple(?: of)?|(?:dozen|hundred|thousand)s of) "
    r"(?:(?:business|working) )?(?:minute|hour|day|week|month|year|time|dollar|won|point)s?\b"
)
_AND_A_HALF = re.compile(r" ?반(?![가-힣])| ?반(?=[이은을의간동까만안내입에])| and a half\b")
_SINO_ALONE = (
    r"(?<![가-힣])[일이삼사오육칠팔구]"
    r"(?=\s?(?:개월|영업일|퍼센트)|(?<!이)\s?(?:일|년|주)\s?(?:이내|이상|이하|이후|간|동안|안에)"
    r"|(?<=[삼오칠팔])년)"
)
_NUMBER = re.compile(
    r"(?!(?<=m)[23](?!\d))"  # of ㎡ and ㎥
    rf"(?:(?P<sign>[₩$€£¥]|(?<![a-z])(?:krw|usd|eur|gbp|jpy))\s?)?"
    rf"(?:(?P<digits>{IN_DIGITS})|(?P<english>{IN_ENGLISH}"
    r"|\ban?(?= (?:day|week|month|year|hour)\b))"
    rf"|(?P<sino>{IN_SINO}(?=\s?(?:원|일|년|개월|영업일|퍼센트|시간|달러))|{_SINO_ALONE})"
    rf"|(?P<native>{IN_NATIVE})"
    r"(?=\s(?:달|시간|번|명|개|살|주|차례|학기|사람|배|장|건)(?![정선별발]|인(?![데가지]))|달|시간|번))"
)
_BEFORE_A_PERIOD = re.compile(r"\b(?:within|after|have|has|for|is|to|takes?|of) $")
_COMPOUND = re.compile(
    r"\d\d?(?:년 ?\d\d?개월|시간 ?\d\d?분"
    r"| years?(?: and)? \d\d? months?| hours?(?: and)? \d\d? minutes?)"
)
_WITHOUT_ITS_MAN = re.compile(r"억 ?[\d,]{1,5}(?:천 ?\d?)?[천백]$|억\d{4}$")  # "3억 5천"
_HOUR = Unit("minute", Fraction(60))
_ABBREVIATED = re.compile(r"(k|m|bn?)(?![a-z])")
_RANGE = re.compile(r"\s?(?:[~∼〜–-]|to|or|and|내지|또는|에서)\s?")
_COUNTS_MONTHS = re.compile(
    r" ?(?:이?전|이?후|마다|동안|[을이] ?(?:경과|지[나난]|넘))"
)  # 퇴직 2월 전
_PARTICLE = re.compile(r"|[은는이가을를의에도만과와간째씩입으까부].*")
_AFTER_ONE_TIME = re.compile(
    r" ?(?:[.,;!]|$)| (?:per|only|for|in|and|within|an? (?:day|week|month|year)|each)\b"
)
# "한 명이라도", "한 번도", "신고를 한 사람은", and the rate in "1년에 여섯 번"
_NOT_A_COUNT = re.compile(
    r"이?라도|도 |(?<=사람)[은이에의]|에 (?:최대 |최소 )?(?:\d|[한두세네] |다섯|여섯|열)"
)
_DISTRIBUTIVE = re.compile(r"\s?(?:당|마다|에(?!만)|\d|최대|기준|평균|한도)")


def normalised(text: str) -> str:
    """The text as `figures_in` needs it: plain characters, lower case, no circled numbers."""
    text = re.sub("[①-⑳⑴-⒇㉑-㉟]", " ", with_decimal_halves(text))
    return " ".join(nfkc(without_note_marks(without_unticked(text))).lower().split())


def figures_in(text: str) -> list[Figure]:
    """The figures of a `normalised` text, in order."""
    found: list[Figure] = []
    rest = _NOT_FIGURES.sub(lambda match: "\0" * len(match.group()), text)
    for pattern, read in _SPECIAL:
        pieces, position = [], 0
        for match in pattern.finditer(rest):
            if readings := read(match):
                incidental = _is_way_of_speaking(match)
                found.append(Figure(match.group(), *match.span(), readings, None, incidental))
                pieces += [rest[position : match.start()], "\0" * len(match.group())]
                position = match.end()
        rest = "".join([*pieces, rest[position:]])
    return _compounded(sorted([*found, *_quantities(rest)], key=lambda figure: figure.start), text)


def _is_way_of_speaking(match: re.Match[str]) -> bool:
    """As in "once it has shipped", "the second half" and "하루에 두 번"."""
    text, word = match.string, match.group()
    if word == "once":
        is_at_once = text.endswith("at ", 0, match.start())
        return is_at_once or not _AFTER_ONE_TIME.match(text, match.end())
    if word == "반기":  # "다음 반기", and the rate in "반기마다"
        return True
    if word == "half":
        return text.endswith(("first ", "second "), 0, match.start())
    return word in ("하루", "일주일") and bool(_DISTRIBUTIVE.match(text, match.end()))


def _compounded(figures: list[Figure], text: str) -> list[Figure]:
    """1년 6개월 and 1시간 30분 are one period each."""
    merged: list[Figure] = []
    for figure in figures:
        last = merged[-1] if merged else None
        if last and _COMPOUND.fullmatch(text, last.start, figure.end):
            parts = [reading for part in (last, figure) for reading in part.readings]
            total = sum((value for value, _ in parts if isinstance(value, Fraction)), Fraction())
            readings: set[Reading] = {(total, parts[0][1])}
            merged[-1] = Figure(text[last.start : figure.end], last.start, figure.end, readings)
        else:
            merged.append(figure)
    return merged


def _date(match: re.Match[str]) -> set[Reading]:
    parts = match.groupdict()
    year = int(parts["y"]) if parts.get("y") else None
    month = parts.get("m") or parts.get("m2")
    number = MONTHS.index(parts["name"][:3]) + 1 if parts.get("name") else month and int(month)
    day = int(parts["d"]) if parts.get("d") else None
    if year is not None and year < 100:
        year += 2000
    readings: set[Reading] = {((year, number or None, day), "date")}
    if number and not (year or day) and _COUNTS_MONTHS.match(match.string, match.end()):
        readings.add((Fraction(number), "month"))
    return readings


def _time(match: re.Match[str]) -> set[Reading]:
    parts = match.groupdict()
    hour = int(parts["h"])
    minute = 30 if parts.get("thirty") else int(parts.get("min") or parts.get("min2") or 0)
    if parts["half"] == "낮":  # 낮 11시 is before noon, 낮 2시 after it
        hours = {hour + 12 if hour < 7 else hour}
    elif parts["half"] in ("오후", "밤", "저녁", "p"):
        hours = {24, 0} if hour == 12 and parts["half"] == "밤" else {hour % 12 + 12}
    elif parts["half"]:
        hours = {hour % 12}
    else:
        hours = {hour, hour + 12} if hour < 12 and not parts.get("min2") else {hour}
    return {(Fraction(60 * h + minute), "time") for h in hours}


def _fraction(match: re.Match[str]) -> set[Reading]:
    whole, part = value_of(match["whole"]), value_of(match["part"])
    if not whole:
        return set()
    readings: set[Reading] = {(100 * part / whole, "percent")}
    if "/" in match.group() and 1 <= part <= 12 and whole <= 31:
        readings.add(((None, int(part), int(whole)), "date"))
    return readings


def _fixed(value: int | Fraction, unit: str) -> Callable[[re.Match[str]], set[Reading]]:
    return lambda _: {(Fraction(value), unit)}


_READERS: tuple[tuple[str, Callable[[re.Match[str]], set[Reading]]], ...] = (
    *((pattern, _date) for pattern in _DATES[:2]),
    (_CODE, lambda match: {(re.sub(r"^https?://|/$", "", match.group()), "code")}),
    (  # statutes write 1년 6월 for a year and a half
        r"(?<![\d‘’'])(?P<years>\d)년 ?(?P<months>1[01]|[1-9])월",
        lambda match: {(Fraction(12 * int(match["years"]) + int(match["months"])), "month")},
    ),
    *((pattern, _date) for pattern in _DATES[2:]),
    *((pattern, _time) for pattern in _TIMES),
    (
        rf"(?P<whole>(?<!\d)(?>{IN_DIGITS})|{IN_SINO})\s?분의\s?(?P<part>{IN_DIGITS}|{IN_SINO})",
        _fraction,
    ),
    (r"(?<![\d/,.])(?P<part>\d{1,3})/(?P<whole>\d{1,4})(?![\d/]|,\d)", _fraction),
    (_VAGUE, lambda match: {(match.group().replace(" ", ""), "vague")}),
    (r"(?<![가-힣])반\s?년|(?<![가-힣])반기|\bhalf a year\b", _fixed(6, "month")),
    (r"\bhalf an hour\b", _fixed(30, "minute")),
    (r"절반|반액|반값|(?<![가-힣])반(?=씩)", _fixed(50, "percent")),
    (r"(?<!and a )\bhalf\b(?![ -](?:a )?day)", _fixed(50, "percent")),
    (r"\bone[ -]third\b(?![ -]part)|\ba third(?= of\b)", _fixed(Fraction(100, 3), "percent")),
    (r"\btwo[ -]thirds\b", _fixed(Fraction(200, 3), "percent")),
    (r"\ba quarter(?= of\b)", _fixed(25, "percent")),
    (r"\b(?:a |one )?fortnight\b", _fixed(14, "day")),
    (r"\b(?:a |one )decade\b", _fixed(120, "month")),
    (r"\ba dozen\b", lambda _: {(Fraction(12), None), (Fraction(12), "item")}),
    (r"\bthrice\b", _fixed(3, "times")),
    (r"\bonce\b", _fixed(1, "times")),
    (r"\btwice\b", lambda _: {(Fraction(2), "times"), (Fraction(2), "multiple")}),
    (r"정오|\bnoon\b", _fixed(720, "time")),
    *((rf"(?<![가-힣]){word}", _fixed(days, "day")) for word, days in _DAY_WORDS.items()),
)
_SPECIAL = [(re.compile(pattern), read) for pattern, read in _READERS]


def _quantities(text: str) -> Iterator[Figure]:
    following: tuple[Figure, Unit | None] | None = None
    for match in reversed(list(_NUMBER.finditer(text))):  # "5~10년": 5 takes the unit of 10
        numeral = match["digits"] or match["english"] or match["sino"] or match["native"]
        number = Fraction(1) if numeral in ("a", "an") else value_of(numeral)
        unit, end = _unit_of(match, text)
        if unit is None and _WITHOUT_ITS_MAN.search(numeral):
            number = value_of(f"{numeral}만")
        if not match["digits"] and (
            unit is None or (numeral.strip() == "만" and unit.name != "KRW")
        ):
            if match["english"] and numeral not in ("a", "an"):  # "two photos", but also "no one"
                yield Figure(
                    numeral, *match.span(), {(number, None)}, number, incidental=number < 2
                )
            continue
        figure = Figure(text[match.start() : end], match.start(), end, set(), number)
        if match["sign"] and (short := _ABBREVIATED.match(text, end)):  # $5m
            number = figure.number = number * {"k": 10**3, "m": 10**6}.get(short[1], 10**9)
        if unit and unit.name in ("month", "minute") and (half := _AND_A_HALF.match(text, end)):
            number = figure.number = number + Fraction(1, 2)
            figure.text, figure.end = text[match.start() : half.end()], half.end()
        values = {number}
        if unit is None and following and _RANGE.fullmatch(text, end, following[0].start):
            unit = following[1]
            if scale := re.search(r"[십백천만억]+", following[0].text):
                values.add(number * value_of(scale.group()))
        figure.readings = {(v * unit.factor, unit.name) if unit else (v, None) for v in values}
        if unit and unit.name == "multiple":
            figure.readings.add((100 * number, "percent"))
        if unit and unit == _HOUR and number >= 24 and number % 24 == 0:
            figure.readings.add((number / 24, "day"))
        if re.search(r"\dp$", figure.text):  # points, or pence
            figure.readings.add((number / 100, "GBP"))
        if figure.text.endswith("times"):
            figure.readings.add((number, "multiple"))
        distributive = _DISTRIBUTIVE.match(text, end)
        figure.incidental = bool(
            number == 1
            and unit
            and distributive
            and (match["native"] or figure.text in ("1인", "1개"))
        )
        if number == 1 and _NOT_A_COUNT.match(text, end) and (match["native"] or text[end] == "에"):
            figure.incidental = True
        if match["native"] and text.startswith("째", end):  # a place in order: 두 번째
            figure.incidental = True
        if numeral in ("a", "an"):  # a period in "within a week", but a rate in "$5 a week"
            start = match.start()
            figure.incidental = not _BEFORE_A_PERIOD.search(text, max(0, start - 16), start)
        following = figure, unit
        yield figure


def _unit_of(match: re.Match[str], text: str) -> tuple[Unit | None, int]:
    end = match.end()
    if match["sign"]:
        return Unit(CURRENCY_SIGNS[match["sign"]]), end
    gap = re.compile(r"\)? ?-?|").match(text, end)
    assert gap
    if re.compile(r"(?:st|nd|rd|th)\b(?! [a-z]+(?<!of)(?<!day)\b)").match(
        text, end
    ):  # "by the 25th"
        return Unit("day"), end + 2
    if text.startswith("월", gap.end()) and match["digits"]:  # statutes write 6월 for 6개월
        return Unit("month"), gap.end() + 1
    if found := unit_at(text, gap.end()):
        unit, unit_end = found
        # After a space, "3 인정" begins another word; "3만 원" and "3 일" do not.
        starts_word = " " in gap.group() and unit_end - gap.end() == 1 and match["digits"]
        word = re.compile(r"[가-힣]*").match(text, unit_end)
        if starts_word and unit.name != "KRW" and word and not _PARTICLE.fullmatch(word.group()):
            return None, end
        if unit.name == "person" and "." in match.group():  # "평점이 3.3인 학생"
            return None, end
        if unit.name == "day" and unit.factor == 1 and _counts_business_days(text, match.start()):
            unit = Unit("business day")
        return unit, unit_end
    if re.search(r"\b(?:aged?|age of) $", text[max(0, match.start() - 8) : match.start()]):
        return Unit("age"), end
    return None, end


def _counts_business_days(text: str, position: int) -> bool:
    before = text[max(0, position - 16) : position]
    return bool(
        re.search(
            r"(?:영업|근무)일\s?(?:기준(?:으로)?|로)?\s?"
            r"(?:(?:최대|최소|길게는|짧게는) )?(?:\d+\s?[~-]\s?)?$",
            before,
        )
    )


def without_figures(text: str) -> str:
    """The words of a text, `normalised`, with a space for each figure."""
    text = normalised(text)
    for figure in reversed(figures_in(text)):
        text = f"{text[: figure.start]} {text[figure.end :]}"
    return " ".join(text.split())
