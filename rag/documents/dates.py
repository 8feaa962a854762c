"""Reads the day on which a document takes effect, and the clauses that have a later day of their
own.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from rag.documents.content import Sentence, circled_number, place_in_outline
from rag.documents.names import Void, valid_date
from rag.text.figures.numerals import MONTHS
from rag.text.figures.units import months_after
from rag.text.markers import ends_sentence, labels_in

_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,20}}\.?"
_DATE = (
    r"(?:(?:19|20|['’‘`])\d\d\s*(?:년도?|[./-])\s*\d{1,2}\s*[월./-]\s*\d{1,2}(?!\d)\s*+[일.]?"
    rf"|{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}}|\d{{1,2}}(?:st|nd|rd|th)? {_MONTH},? \d{{4}})"
)


def dated(text: str) -> re.Pattern[str]:
    """A pattern in which DATE stands for a date, written in any usual way."""
    return re.compile(text.replace("DATE", f"(?P<date>{_DATE})"), re.IGNORECASE)


_ANY_DATE = dated("DATE")
_STATUTE = dated(r"^\[\s*시행\s*DATE\s*\]")
_LABEL = (
    r"(?:(?:최종\s?|개정\s?)?(?:시\s?행|적\s?용|발\s?효)\s?(?:일자?)?"
    r"|commencement(?: date)?"
    r"|effective(?: date| from| as of| on)?|(?:in force|valid|with effect) from)"
    r"\s*+[:：|]?\s*DATE"
)
_LABELLED = dated(rf"(?:^|[(\[<|·,/]\s*|\d[.일]?\s+|\(current\) |^\W+){_LABEL}")
_IN_MARGIN = dated(_LABEL)
_SUFFIXED = dated(r"DATE\s*(?:부터\s?)?(?:[개제]정[\s·ㆍ및]{0,3})?(?:시행|적용)\s*(?:$|[)\]>])")
# A sentence that is only this can speak of nothing but its document.
_WITHOUT_SUBJECT = dated(
    r"^\W{0,3}(?:\(시행일\)\s?)?DATE\s*(?:부터|[부자]로)\s?(?:시행|적용)(?:한다|합니다|함)\.?$"
)
_TERM_BEGINS = dated(
    r"(?:^|\s)(?:이|본)\s?\w{0,8}(?:[규협]약|규정|지침|약관)의\s(?:유효|적용|시행)\s?기간은\s?DATE\s?부터"
)
_COMMENCES = dated(
    r"(?:^|[\s)])(?:이|본)\s?(?:(?!중\s|제\s?\d+조)[^,.]){0,30}?"
    r"(?:[법영령칙]|규정|내규|지침|약관|정책|방침|기준|정관|조례|고시|[규협계특]약|매뉴얼|개정안?)"
    r"[은는]\s*(?:(?:[^\d.,]{1,20}(?:[일날]\s?\(|(?:후|거쳐|얻어)\s))?"
    r"DATE\)?\s*(?:자?로?부터|[부자]로)\s*(?:개정\s?)?(?:시\s?행|적\s?용|효력|실시)"
    r"|(?P<year>20\d\d)\s?(?:년도?\s?(?:(?P<month>\d{1,2})\s?월)?"
    r"|(?P<academic>학년도)\s?(?:제?(?P<term>[12])\s?학기)?)\s?부터\s?(?:시\s?행|적\s?용)"
    r"|공포\s?(?:한\s?날|일|후\s?(?P<months>\d{1,2})개월이\s?(?:경과한|지난)\s?날)로?부터\s?시행)"
)
_COMMENCES_IN_ENGLISH = dated(
    r"\b(?:this|these) (?:\w+ ){0,3}?"
    r"(?:policy|terms|agreement|rules|regulations?|handbook|act|code|conditions|notice|document"
    r"|guidelines?|edition|version)(?: (?:and|of) \w+)? "
    r"(?:(?:is|are|becomes?) effective|takes? effect|appl(?:y|ies)|runs?"
    r"|(?:comes?|enters?) into (?:force|effect))(?: from| on| as of)? DATE"
)
_ANNOUNCED = dated(r"공고\s?일자?[\s:：)|(은]*DATE")
_REVISED = (
    dated(
        r"(?:^\W{0,3}|[/|·,(] ?|\d\. )"
        r"(?:(?:최종|일부|전부)? ?(?:개정|수정)일?자?|last (?:updated|revised"
        r"|modified)|revised|updated)(?: on)? ?[:：|]? ?DATE"
    ),
    dated(r"^\W{0,3}DATE ?(?:일부|전부)?개정\W?$"),
)
_COVER = re.compile(r"\(((?:19|20)\d\d)\.\s?(\d{1,2})\.?\)$")
_ON_DATES = re.compile(
    r"시\s?행(?![령규세])|효력|발효|부\s?칙|이력|연혁|문서\s?(?:정보|관리|개요)|effective|commencement"
    r"|history|(?:document|version|policy) (?:control|information|details)|about this",
    re.IGNORECASE,
)
# What follows one of these is cited, or is an example.
_CITING = re.compile(
    r"근거|참[고조]|관[련계]\s?(?:법|규)|법령|상위|발췌|예시|예문|(?<![가-힣])예\s?[:：)]"
    r"|예를 들|견본|작성\s?예|(?:이전|종전|기존)\s"
    r"|\b(?:see|laws|legal basis|legislation|references?|related|examples?"
    r"|e\.g|sample|template|previous|former|replaces|supersedes)\b",
    re.IGNORECASE,
)
_LAW = r"[^방\s]법|법률|시행령|시행규칙|고시|조례|\b(?:Act|Law|Directive|Decree|[A-Z]{2,5}[AR])"
_NAMES_A_LAW = re.compile(rf"(?:{_LAW})\W{{0,3}}(?:\([^()]{{0,40}}\)|\d{{4}})?\W{{0,3}}$")
_NAMES_A_RULE = re.compile(
    rf"(?:{_LAW}|규정|규칙|내규|지침|약관|정책|방침|기준|[규협]약|[학세]칙"
    r"|\b(?:Policy|Rules|Regulations?|Terms|Code|Standard|Handbook|Agreement))\W{0,4}$"
)
_THIS_LAW = re.compile(r"\W?(?:이|본)\s?(?:법|영)은|this act", re.IGNORECASE)
_QUOTE_OPENS = re.compile(r"[\"“‘「『]\s?$")
_COLUMN_OF_DATES = re.compile(
    r"(?:시행|적용|발효)\s?일자?|effective(?: date| from)?", re.IGNORECASE
)
_COLUMN_OF_EDITIONS = re.compile(
    r"버전|차수|[제개]정|문서\s?번호|작성|승인|version|\brev|issued|approved|owner", re.IGNORECASE
)
_FRONT = 15  # sentences; further on, "시행일" is more likely that of something else
_TAIL = 3  # sentences, among which a date signs the document off
_SHORT_LINE = 40
_SOURCES = ("statute", "text", "header", "tail", "notice", "revision", "cover")  # best first


class _Found(NamedTuple):
    """A date that may be the document's."""

    source: str
    day: date
    number: int  # of its sentence
    of: str  # the rule or the section that it stands by, which must be the document itself


class DateFinder:
    """Sees each sentence once. A date counts only where the document gives it of itself."""

    def __init__(self) -> None:
        self._found: list[_Found] = []
        self._heading = ""  # with its amendment note, which the path leaves out
        self._last: Sentence | None = None
        self._has_begun = False  # a whole sentence has stood under a heading
        self.history: set[date] = set()

    def result(self, title: str | None) -> tuple[str | None, str | None]:
        """The date, and where it was found. Every amendment adds a 부칙; the latest counts."""
        count = self._last.number if self._last else 0
        own = [found for found in self._found if _is_the_title(found.of, title)]
        in_sections = [found for found in own if found.source == "tail"]
        if any(found.number <= count - _TAIL for found in in_sections):  # they are the sections'
            own = [found for found in own if found.source != "tail"]
        self.history = {found.day for found in own}
        for source in _SOURCES:
            if days := [found.day for found in own if found.source == source]:
                return max(days).isoformat(), "text" if source in ("statute", "tail") else source
        return None, None

    def see(self, sentence: Sentence) -> None:
        text, place = sentence.text, place_in_outline(sentence)
        if sentence.kind == "heading" and place.depth == len(sentence.path):
            self._heading = text
        heading = sentence.path[-1] if sentence.path else ""
        is_on_dates = place.kind == "addendum" or bool(_ON_DATES.search(heading))
        if is_on_dates or not _CITING.search(heading):
            self._see_labels(sentence, is_on_dates=is_on_dates)
            if len(text) < 300 and not text.startswith(("다만", "단,")):
                self._see_statement(sentence, is_on_dates=is_on_dates)
        self._has_begun |= bool(sentence.path) and ends_sentence(text)
        self._last = sentence

    def see_running(self, text: str) -> None:
        text = text[:300]
        for pattern in (_STATUTE, _IN_MARGIN, _SUFFIXED, _COMMENCES_IN_ENGLISH):
            if (found := pattern.search(text)) and not _CITING.search(text, 0, found.start()):
                before = text[: found.start()]
                self._keep("header", found, before if _NAMES_A_LAW.search(before) else "")

    def _see_labels(self, sentence: Sentence, *, is_on_dates: bool) -> None:
        """A date under a label, as in "시행일: …", is that of whatever it stands by."""
        text, kind = sentence.text, place_in_outline(sentence).kind
        is_front = sentence.number <= _FRONT and (kind != "article" or is_on_dates)
        is_own_place = is_on_dates or (is_front and not self._has_begun)
        if any(header for header, _ in sentence.cells) and len(sentence.cells) > 2:
            if is_own_place:
                self._see_row(sentence)
            return
        labelled = []
        if is_front:
            labelled = [*_STATUTE.finditer(text), *_LABELLED.finditer(text)]
            labelled += _SUFFIXED.finditer(text)
            for pattern in _REVISED if len(text) < 80 else ():
                for found in pattern.finditer(text):
                    self._keep_label("revision", found, sentence)
            self._keep("notice", _ANNOUNCED.search(sentence.reading))
            if (cover := _COVER.search(text)) and not _CITING.search(text):
                self._keep_day("cover", valid_date(int(cover[1]), int(cover[2]), 1))
        elif len(text) < _SHORT_LINE and kind != "annex" and not re.search(r"\]\s?제\d", text):
            labelled = list(filter(None, [_LABELLED.match(text), _SUFFIXED.match(text)]))
        for found in labelled:
            if is_own_place:
                self._keep_label("statute" if found.re is _STATUTE else "text", found, sentence)
            else:
                self._keep_label("tail", found, sentence)
                if sentence.path:  # the title may be printed again, above the rule itself
                    self._keep("text", found, sentence.path[-1])

    def _keep_label(self, source: str, found: re.Match[str], sentence: Sentence) -> None:
        before, last = sentence.text[: found.start()], self._last
        is_close = last is not None and len(last.text) < 2 * _SHORT_LINE
        if last and is_close and not any(map(str.isalpha, before)) and not ends_sentence(last.text):
            # The line above says what it is the date of, unless that has a date of its own.
            is_dated = _ANY_DATE.search(last.text) or last.kind == "row"
            before = "" if is_dated or (last.number == 0 and last.kind == "heading") else last.text
        if _CITING.search(before) or (ends_sentence(sentence.text) and len(before) > _SHORT_LINE):
            of = before
        else:
            # At the very top a rule's name is its own, even if something else became the title.
            is_top = sentence.number < _TAIL and sentence.kind != "row"
            is_sentence = ends_sentence(sentence.text) and not _ANY_DATE.match(sentence.text)
            names = _NAMES_A_LAW if is_top and not is_sentence else _NAMES_A_RULE
            of = before if names.search(before) else ""
        self._keep(source, found, of)

    def _see_row(self, row: Sentence) -> None:
        """Only a table of the document's own editions dates it."""
        headers = " ".join(header for header, _ in row.cells)
        if _COLUMN_OF_EDITIONS.search(headers):
            of = next((value for _, value in row.cells if _NAMES_A_RULE.search(value)), "")
            for header, value in row.cells:
                if _COLUMN_OF_DATES.fullmatch(header):
                    self._keep("text", _ANY_DATE.search(value), of)

    def _see_statement(self, sentence: Sentence, *, is_on_dates: bool) -> None:
        """As in "이 규정은 …부터 시행한다", unless it is quoted, or a law's or a form's."""
        text = sentence.text
        if is_on_dates or place_in_outline(sentence).kind != "annex":
            for pattern in (_COMMENCES_IN_ENGLISH, _COMMENCES, _TERM_BEGINS):
                if not (found := pattern.search(text)):
                    continue
                before = text[: found.start()]
                if _QUOTE_OPENS.search(before) or (not is_on_dates and _CITING.search(before)):
                    continue
                of = _A_LAW if _THIS_LAW.match(found[0]) else ""
                day = _commencement(found, [self._heading, *sentence.path, text])
                self._keep_day("text", day, of)
            self._keep("text" if is_on_dates else "tail", _WITHOUT_SUBJECT.match(text))

    def _keep(self, source: str, found: re.Match[str] | None, of: str = "") -> None:
        self._keep_day(source, parse_date(found["date"]) if found else None, of)

    def _keep_day(self, source: str, day: date | None, of: str = "") -> None:
        if day:
            self._found.append(_Found(source, day, self._last.number + 1 if self._last else 0, of))


_A_LAW = "법"  # "이 법은 …" is the document's own word only if that is a law
_TITLE_OF_A_LAW = re.compile(r"법|령|\b(?:act|code)\b", re.IGNORECASE)


def _is_the_title(name: str, title: str | None) -> bool:
    """Whether the name that a date stands by is the document's own. No name is nobody else's."""
    if name == _A_LAW:
        return title is None or bool(_TITLE_OF_A_LAW.search(title))
    own, other = (re.sub(r"\W", "", text).casefold() for text in (title or "", name))
    return not other or bool(own and (other in own or (own in other and not _CITING.search(name))))


def states_a_date(text: str) -> bool:
    """Whether it says when something takes effect."""
    return any(pattern.search(text[:300]) for pattern in (_STATUTE, _IN_MARGIN, _SUFFIXED))


def parse_date(text: str) -> date | None:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if month := re.search(_MONTH, text.lower()):
        return valid_date(numbers[1], MONTHS.index(month.group()[:3]) + 1, numbers[0])
    year, month_number, day = numbers
    return valid_date(year + (0 if year > 99 else 2000 if year < 60 else 1900), month_number, day)


def _commencement(found: re.Match[str], context: list[str]) -> date | None:
    if found["date"]:
        return parse_date(found["date"])
    if found["year"]:  # a Korean academic year begins in March, and its second term in September
        of_term = 9 if found["term"] == "2" else 3
        return valid_date(
            int(found["year"]), of_term if found["academic"] else int(found["month"] or 1), 1
        )
    # "공포한 날부터": the day of promulgation stands in the heading, 부칙 <제1호, 2024. 12. 20.>
    heading = re.search(_DATE, " ".join(context))
    day = parse_date(heading.group()) if heading else None
    if day is None or not found["months"]:
        return day
    return day_past_months(day, int(found["months"]))


def day_past_months(day: date, months: int) -> date:
    """The day on which that many months from a day have passed."""
    return date.fromordinal(months_after(day, months).toordinal() + 1)


# Clauses that begin later than the rest of their document, or end before it.

# A statute prints an article that will change twice, and ends the later wording with this.
OWN_DATE_NOTE = dated(
    r"[\[<(]\s?시행일?\s?[:：]?\s?DATE\s?[\]>)](?P<clauses>\s?제\d[제\d조의항호 ,ㆍ·]{0,200})?"
)
_DEFERRALS = (
    dated(
        r"(?P<clauses>제\s?\d{1,4}\s?조[^.]{0,150}?)[은는]\s?DATE\s?(?:자?로?부터|부로)\s?(?:시행|적용)"
    ),
    dated(
        r"(?P<clauses>\b(?:section|article|clause)s? \d.{0,80}?) (?:shall |will )?"
        r"(?:takes? effect|appl(?:y|ies)|(?:is|are|becomes?) effective|comes? into (?:force"
        r"|effect))"
        r"(?: only)?(?: from| on| as of) DATE"
    ),
)
_SUNSET = dated(
    r"(?P<clauses>제\s?\d{1,4}\s?조[^.]{0,150}?)[은는]\s?DATE\s?까지만?\s?(?:그\s)?(?:효력|유효)"
)
_THIS_ARTICLE = dated(
    r"(?:(?:이|본)\s?조[은는]|this (?:section|article|clause) (?:takes effect|applies) (?:on"
    r"|from))\s?DATE"
)
_CLAUSE_LABELLED = dated(
    r"^\W{0,3}(?:시행일|적용일|effective(?: date| from)?)자?\s?[:：]?\s?DATE\W{0,3}$"
)
_AFTER_PROMULGATION = re.compile(
    r"(제\s?\d{1,4}\s?조[^.]{0,150}?)[은는]\s?(?:공포|시행)(?:한 날부터|일부터| ?후)\s?"
    r"(\d{1,2})(년|개월)이?\s?(?:경과한|지난)\s?날"
)
_CLAUSE = re.compile(r"제\s?\d{1,4}\s?조(?:의\d{1,3})?(?:\([^()]{0,40}\))?(?:\s?제(\d{1,2})항)?")
_RANGE = re.compile(r"제(\d{1,4})조\s?(?:부터|내지)\s?제(\d{1,4})조")
_LONGEST = 600


class OwnDate(NamedTuple):
    """Sentences that apply from a day, or until it: a wording that is replaced, or that expires."""

    label: str
    first: int
    last: int
    day: str  # an ISO date
    is_until: bool
    is_printed_twice: bool  # the document prints the clause twice

    @property
    def void(self) -> Void | None:
        """A part that is a draft never begins, and a repealed one ended before any day."""
        if self.day == date.max.isoformat() and not self.is_until:
            return "draft"
        return "repealed" if self.day == date.min.isoformat() else None


@dataclass
class _Printing:
    """An article as it stands once in a document."""

    first: int
    last: int
    paragraphs: dict[int, int] = field(default_factory=dict)  # each one's first sentence

    def range_of(self, paragraph: int | None) -> tuple[int, int]:
        if paragraph not in self.paragraphs:
            return self.first, self.last
        return self.paragraphs[paragraph], self.paragraphs.get(paragraph + 1, self.last + 1) - 1


class OwnDateFinder:
    """Sees each sentence once, in order."""

    def __init__(self) -> None:
        self._printings: defaultdict[str, list[_Printing]] = defaultdict(list)
        self._deferred: list[tuple[str, int | None, date]] = []  # label, paragraph, day
        # The same, with the day of promulgation if it is printed, and the months after it.
        self._counted: list[tuple[str, int | None, date | None, int]] = []
        self._promulgated: date | None = None
        self._last_days: dict[tuple[str, int | None], date] = {}  # a later 부칙 may extend one

    def see(self, sentence: Sentence) -> None:
        place = place_in_outline(sentence)
        label = place.label if place.kind in ("article", "section") else None
        if label:
            self._extend(self._printings[label], sentence)
        text = sentence.text[:_LONGEST]
        if (
            place.kind == "addendum"
            and sentence.kind == "heading"
            and place.depth == len(sentence.path)
        ):
            printed = _ANY_DATE.search(text)
            self._promulgated = parse_date(printed["date"]) if printed else None
        for clauses, count, unit in _AFTER_PROMULGATION.findall(text) if "날" in text else ():
            months = int(count) * (12 if unit == "년" else 1)
            self._counted += [
                (*clause, self._promulgated, months) for clause in _clauses_in(clauses)
            ]
        for sunset in _SUNSET.finditer(text) if place.kind == "addendum" else ():
            if (last := parse_date(sunset["date"])) and last < date.max:
                for clause in _clauses_in(sunset["clauses"]):
                    self._last_days[clause] = max(last, self._last_days.get(clause, last))
        if not re.search("시행|적용|effect|appl|force", text):
            return
        found = (
            OWN_DATE_NOTE.search(text) or _THIS_ARTICLE.search(text) or _CLAUSE_LABELLED.match(text)
        )
        if label and found and (day := parse_date(found["date"])):
            named = _clauses_in(found.groupdict().get("clauses") or "")
            self._deferred += [(label, n, day) for _, n in named or [(label, None)]]
        for pattern in _DEFERRALS:
            for found in pattern.finditer(text):
                if day := parse_date(found["date"]):
                    self._deferred += [(*clause, day) for clause in _clauses_in(found["clauses"])]

    def result(self, effective: str | None) -> list[OwnDate]:
        found = []
        deferred = list(self._deferred)
        for label, paragraph, promulgated, months in self._counted:
            # Where that day is not printed, it was at the latest when the document took effect.
            if start := promulgated or (date.fromisoformat(effective) if effective else None):
                deferred.append(
                    (label, paragraph, day_past_months(min(start, date(9000, 1, 1)), months))
                )
        for label, paragraph, day in deferred:
            printings, when = self._printings.get(label, []), day.isoformat()
            if not printings or when <= (effective or ""):
                continue
            if len(printings) == 2 and printings[0].last + 1 == printings[1].first:
                found.append(OwnDate(label, *printings[0].range_of(None), when, True, True))
                found.append(OwnDate(label, *printings[1].range_of(None), when, False, True))
            else:
                found.append(OwnDate(label, *printings[0].range_of(paragraph), when, False, False))
        for (label, paragraph), last in self._last_days.items():
            ends = (last + timedelta(1)).isoformat()
            if (printings := self._printings.get(label, [])) and ends > (effective or ""):
                found.append(OwnDate(label, *printings[0].range_of(paragraph), ends, True, False))
        return list(dict.fromkeys(found))

    @staticmethod
    def _extend(printings: list[_Printing], sentence: Sentence) -> None:
        opens = sentence.kind == "heading" and sentence.label == place_in_outline(sentence).label
        if opens or not printings:
            printings.append(_Printing(sentence.number, sentence.number))
        printings[-1].last = sentence.number
        if number := circled_number(sentence):
            printings[-1].paragraphs.setdefault(number, sentence.number)


def _clauses_in(text: str) -> list[tuple[str, int | None]]:
    """Each label, with its paragraph if one is named."""
    own = labels_in(text, own_only=True)
    named = [
        (labels_in(m.group())[0], int(m[1]) if m[1] else None)
        for m in _CLAUSE.finditer(text)
        if labels_in(m.group())
    ]
    for first, last in _RANGE.findall(text):
        named += [(f"제{number}조", None) for number in range(int(first) + 1, int(last))]
        own += [label for label, _ in named]
    return [clause for clause in named if clause[0] in own] or [(label, None) for label in own]
