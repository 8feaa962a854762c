"""Clauses that take effect on a day of their own, later than the rest of their document."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from rag.documents.clause import circled_number, place_in_outline
from rag.documents.content import Sentence
from rag.documents.dates import dated, months_after, parse_date
from rag.text.references import labels_in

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
_ANY_DATE = dated("DATE")
_CLAUSE = re.compile(r"제\s?\d{1,4}\s?조(?:의\d{1,3})?(?:\([^()]{0,40}\))?(?:\s?제(\d{1,2})항)?")
_RANGE = re.compile(r"제(\d{1,4})조\s?(?:부터|내지)\s?제(\d{1,4})조")
_LONGEST = 600


class OwnDate(NamedTuple):
    """Sentences that apply from a day; or, as the wording that a later one replaces, until it."""

    label: str
    first: int
    last: int
    day: str  # an ISO date
    is_until: bool
    has_twin: bool  # the document prints the clause twice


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
                    (label, paragraph, months_after(min(start, date(9000, 1, 1)), months))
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
