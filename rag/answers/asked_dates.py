"""A date in the question chooses the edition: "2025년 5월 1일 기준으로 …", "as of 1 May 2025".

A date that belongs to the asker's story chooses nothing. Where it could be either, it is taken for
story, since an answer from today's edition already says which of its clauses were amended.
"""

import calendar
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from rag.answers.amendments.comparison import changes_in
from rag.answers.answer import Answer
from rag.answers.answering import Request, Run, Services
from rag.answers.assembly import Outcome, assemble
from rag.answers.quoting.question import surely_follows_up
from rag.documents.dates import OwnDate
from rag.documents.names import valid_date
from rag.editions.standing import Standing
from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.search.cases import asks, sentences_in
from rag.settings import MAX_QUESTION_LENGTH
from rag.store.stored import Filter, StoredDocument
from rag.text.figures.numerals import MONTHS
from rag.text.markers import without_notes
from rag.text.morphemes import morphemes_of, topic_words, words_of
from rag.text.strings import one_line
from rag.text.terms import terms_of


class Period(NamedTuple):
    """A day, a month or a year. Both ends are in it."""

    first: date
    last: date

    def day(self, today: date) -> date:
        """The day to answer as of."""
        return today if self.first <= today <= self.last else self.last


# Reads the date of one message.

_YEARS_AGO = {"재작년": 2, "작년": 1, "지난해": 1, "올해": 0, "금년": 0, "내년": -1}
_YEARS_AGO |= {"last year": 1, "this year": 0, "next year": -1}
_YEAR = r"(?:19|20)\d\d"
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WHEN = re.compile(
    rf"(?<![\w.-])(?:{_YEAR}[./-] ?\d\d?(?:[./-] ?\d\d?)?(?!\d)\.?"
    rf"|(?:{_YEAR} ?년도?|\d\d년(?= ?\d\d?월)|재?작년도?|지난해|올해|금년도?|내년도?)"
    r"(?: ?\d\d?월(?: ?\d\d?일)?)?(?: ?(?:말|[상하]반기))?"
    rf"|(?:{_DAY} (?:of )?)?{_MONTH}\.?(?: {_DAY})?,? {_YEAR}\b"
    rf"|(?:last|this|next) year\b|{_YEAR}\b(?![.,-]\d))",
    re.IGNORECASE,
)
_RULES = r"(?:규정|규칙|약관|내규|지침|학칙|정책|법)"
_BY_THE_RULES = rf"{_RULES}(?: ?기준(?:으로|으론)?|으?로|으?론|에서|에|상)는?(?: 따르면| 보면)?"
_END = r"(?:요(?=\W|$))?(?![가-힣])"
# "기준 중위소득" and "기준 금리" are terms, and the year before them says which figure is meant.
_AS_OF = re.compile(
    r" ?자? ?(?:(?:(?:당시|시점) ?)?기준(?! ?(?:중위|금리|시가|소득))"
    r"(?:으로[는도]?(?: 하면| 보면)?|으론|이면|이라면|에서는?|은|입니다|이에요)?"
    rf"|(?:당시의? ?)?{_BY_THE_RULES}|당시(?:에[는도]?|엔|의|는)?"
    rf"|시점(?:에는?|에서|으로)|현재){_END}"
)
_DURING = re.compile(rf" ?(?:에[는도]?|엔|때는?|[은는])?{_END}")
_BACK_THEN = re.compile(
    rf"(?<![가-힣])(?:그 ?)?(?:당시|그때)의? ?(?:{_BY_THE_RULES}|기준(?:으로는?|으론)){_END}"
)
_AS_OF_IN_ENGLISH = re.compile(r"\bas (?:of|at|on) $", re.IGNORECASE)
_UNDER = re.compile(r"\b(?:under|according to|in|by) (?:the )?$", re.IGNORECASE)
_RULES_IN_ENGLISH = re.compile(r"(?:['’]s)? (?:rules|policy|terms|edition|version|handbook)\b")
_DURING_IN_ENGLISH = re.compile(r"(?:\b(?:(?:back )?in|on|during) )?$", re.IGNORECASE)
_NOW = re.compile(
    rf"(?<![가-힣])(?:지금|현재|현행|오늘|요즘)(?: ?기준)?(?:으로)?[은는]?{_END}(?! ?(?:말고|아니))"
    r"|\b(?:as of )?(?:now|today|currently|nowadays)\b",
    re.IGNORECASE,
)

# What shows a date to be the asker's own, or one of several.
_OWN_BEFORE = re.compile(
    r"(?:(?:입사|퇴사|퇴직|입학|가입|계약|구매|구입|결제|출생|생년월|공고)일자?[이은]?|제가|저는|내가"
    r"|(?:년|기준|당시)(?:[과와]|이랑|하고|부터|보다|,)|[~∼]) ?$"
)
_OWN_AFTER = re.compile(
    r",? ?(?:만 ?\d|\d{1,3} ?(?:세|살|년 ?차)|(?:근속|재직|경력)\S{0,3} \d|나이|무주택|말고|아니"
    r"|(?:입사|퇴사|입학|가입|계약|구매|졸업|출생)(?:[자생한했]|하[였신]|\s)|신입생|학번"
    r"|(?:연봉|연?소득|매출액?|자산|재산|평점|실적|잔액)[이가은는]? \d"
    r"|(?:I|we|my|our)\b)",
    re.IGNORECASE,
)
_BACKGROUND = re.compile(r"(?:[는인은한던]데요?|지만|[었였았했]고|이고|니까)(?![가-힣])")
_WANTS = re.compile(r"알려|답(?:해|변)|궁금|알고 싶|질문|문의|\b(?:answer|tell)\b", re.IGNORECASE)
_ASKS_OF_THE_PAST = re.compile(r"[었였았했됐](?:나|어|죠|지|습니까|는지|을까|던가|니)요?\W*$")
_ASKS_OF_THE_PAST_IN_ENGLISH = re.compile(
    r"\W*(?:(?:how|what|when|where|who|which)\b[\w ]{0,40}?)?\b(?:was|were|did)\b", re.IGNORECASE
)
_STORY_IN_ENGLISH = re.compile(
    r"\w (?:who|that|if|when|because|since|but|and|or)\b"
    r"|\b(?:(?!allowed|required|permitted|entitled)[a-z]{2,12}ed|born|bought|left|began)"
    r"(?: (?:it|them|here|us))? $",
    re.IGNORECASE,
)
_ONLY_LEADS_IN = re.compile(
    r"\W{0,9}(?:(?:그럼|그러면|그렇다면|그리고|and|then|so|what about|how about)\W{1,3}){0,2}"
    r"(?:어때요?|어땠[가-힣]{1,3}|어떤가요)?\W{0,9}",
    re.IGNORECASE,
)
_REACH = 200  # characters on either side of a date


class DatedMessage(NamedTuple):
    """A message that names a date to answer as of."""

    period: Period
    before: str
    after: str

    @property
    def rest(self) -> str:
        """The message without the date's words."""
        text = one_line(f"{self.before} {self.after.lstrip(' ,')}").lstrip(".,: ")
        return re.sub(r",? (?=[?.](?: |$))", "", text)


def date_in(message: str, today: date, *, may_be_bare: bool = False) -> DatedMessage | None:
    """None unless just one date is asked about. `may_be_bare` allows "그럼 2024년은요?"."""
    dates = [
        DatedMessage(period, message[: found.start()], message[found.end() :])
        for found in _WHEN.finditer(message)
        if (period := _period(found[0].lower(), today))
    ]
    # In "2023년에 퇴사했는데 당시 규정으로는 …", the story's date is asked about after all.
    then = _BACK_THEN.search(message) if len(dates) == 1 else None
    if then and words_of(message[len(message) - len(dates[0].after) : then.start()]):
        return DatedMessage(dates[0].period, message[: then.start()], message[then.end() :])
    read = (_as_of(d) or _during(d, message, today, may_be_bare) for d in dates)
    asked = [d for d in read if d and not _OWN_BEFORE.search(d.before[-_REACH:])]
    return asked[0] if len(asked) == 1 else None


def _period(when: str, today: date) -> Period | None:
    numbers = [int(digits) for digits in re.findall(r"\d+", when)]
    if named := re.search(_MONTH, when):
        numbers = [numbers[-1], MONTHS.index(named[0][:3]) + 1, *numbers[:-1]][:3]
    elif word := next((word for word in _YEARS_AGO if when.startswith(word)), None):
        numbers.insert(0, today.year - _YEARS_AGO[word])
    year, *rest = numbers
    year += 2000 if year < 100 else 0
    months = (1, 6) if "상반기" in when else (7, 12) if "하반기" in when else (1, 12)
    months = (rest[0], rest[0]) if rest else months
    if not (first := valid_date(year, months[0], rest[1] if rest[1:] else 1)):
        return None
    last = first if rest[1:] else date(year, months[1], calendar.monthrange(year, months[1])[1])
    return Period(last if when.endswith("말") else first, last)


def _as_of(dated: DatedMessage) -> DatedMessage | None:
    """A date that is marked as the one to go by, unless the asker tells what was so on it."""
    period, before, after = dated
    if marker := _AS_OF.match(after):
        after = after[marker.end() :]
    elif marker := _AS_OF_IN_ENGLISH.search(before):
        before = before[: marker.start()]
    elif (rules := _RULES_IN_ENGLISH.match(after)) and (marker := _UNDER.search(before)):
        return DatedMessage(period, before[: marker.start()], after[rules.end() :])
    else:
        return None
    opening, clause = _sentence_around(before, after)
    if re.search(_RULES, marker[0]) and not _NOW.search(clause):
        return DatedMessage(period, before, after)
    if _OWN_AFTER.match(clause) or _NOW.search(clause):
        return None
    is_of_a_time = marker[0].lstrip(" 자").startswith(("당시", "시점")) and "기준" not in marker[0]
    if is_of_a_time and _has_a_second_clause(clause) and not _ASKS_OF_THE_PAST.search(clause):
        return None
    is_set_off = clause.startswith(",") or not words_of(opening + clause)
    if background := _BACKGROUND.search(clause):
        is_asked = bool(_WANTS.search(clause, 0, background.end()))
    else:
        sentence = f"{opening} {clause}".strip()
        is_asked = not _tells(sentence) or bool(_WANTS.search(sentence))
    return DatedMessage(period, before, after) if is_set_off or is_asked else None


def _during(
    dated: DatedMessage, message: str, today: date, may_be_bare: bool
) -> DatedMessage | None:
    """An unmarked date counts only in a plain question on how things were, or will be, then."""
    period, before, after = dated
    if not (particle := _DURING.match(after)):
        return None
    preposition = _DURING_IN_ENGLISH.search(before)
    assert preposition
    before, after = before[: preposition.start()], after[particle.end() :]
    opening, clause = _sentence_around(before, after)
    sentence = f"{opening} {clause}".strip()
    if _ONLY_LEADS_IN.fullmatch(before + after):
        is_asked = may_be_bare
    elif _OWN_AFTER.match(clause) or _NOW.search(sentence) or _WHEN.search(sentence):
        is_asked = False
    elif not re.search("[가-힣]", dated.before[-1:] + sentence):
        is_at_an_end = not (opening.strip() and re.search(r"\w", clause))
        is_dated = bool(preposition[0]) or "last year" in message.lower()
        is_asked = bool(is_at_an_end and is_dated and _ASKS_OF_THE_PAST_IN_ENGLISH.match(sentence))
        is_asked = is_asked and not _STORY_IN_ENGLISH.search(opening + clause.rstrip("?"))
    else:
        is_to_come = period.first > today and particle[0].strip() in ("에는", "엔")
        is_then = is_to_come or bool(_ASKS_OF_THE_PAST.search(sentence))
        is_asked = is_then and asks(sentence) and not _has_a_second_clause(clause)
    return DatedMessage(period, before, after) if is_asked else None


def _sentence_around(before: str, after: str) -> tuple[str, str]:
    opening = re.split(r"[.?!] ", before[-_REACH:])[-1]
    return opening, "".join(sentences_in(after[:_REACH])[:1]) if after[:1] not in ".?" else after[
        :1
    ]


def _tells(sentence: str) -> bool:
    """Whether it is a statement. "2024년 기준 연차 일수" is neither that nor a question."""
    is_finished = re.search(r"(?:[요다음임함]\W*|\.)$", sentence)
    return bool(is_finished) and not asks(sentence)


def _has_a_second_clause(clause: str) -> bool:
    """A verb before the question's own, as in "작년에 산 물건은 …", is what the date belongs to."""
    words, analysed = clause.split(), morphemes_of(clause)
    return any(
        morphemes
        and morphemes[-1].last_tag in ("EC", "ETM")
        and following not in ("수", "건가요?")
        and not word.endswith(("야", "게", "떤"))
        for word, morphemes, following in zip(words, analysed, words[1:], strict=False)
    )


# Reads the date of a conversation.

_ELLIPTIC = re.compile(r"(?:\S{1,20} ){0,2}\S{1,20}(?:[은는면]요?|도요)\W{0,3}")  # "병가는요?"


@dataclass(frozen=True)
class DatedRequest:
    """The period that a request asks about, and the request without the words that say so."""

    period: Period | None
    request: Request


def dated_request(request: Request, today: date) -> DatedRequest:
    """A follow-up keeps the date of the turn before it, unless it names another or says "now"."""
    period: Period | None = None
    turns: list[tuple[str, str]] = []
    for message, told in (*request.history, (request.question, "")):
        last = turns[-1][0][:MAX_QUESTION_LENGTH] if turns else ""
        # After "2020년 입학자는 …?", "2024년은요?" is another year of entry.
        may_be_bare = bool(last) and not _WHEN.search(last)
        rest = message = message[:MAX_QUESTION_LENGTH]
        if dated := date_in(message, today, may_be_bare=may_be_bare):
            period, rest = dated.period, dated.rest
        elif period and _NOW.search(message):
            period, rest = None, one_line(_NOW.sub(" ", message))
        elif period and not _goes_on(message, last):
            period = None
        if rest != message and _ONLY_LEADS_IN.fullmatch(rest):  # the same question, on another day
            rest = turns.pop()[0] if turns else message
        turns.append((rest, told))
    *history, (question, _) = turns
    undated = replace(request, question=question, history=tuple(history), typed=request.question)
    return DatedRequest(period, undated)


def _goes_on(message: str, last: str) -> bool:
    is_elliptic = surely_follows_up(message) or bool(_ELLIPTIC.fullmatch(message))
    return is_elliptic or not set(topic_words(last)).isdisjoint(topic_words(message))


# What the date changes.

_PASSAGES = 3  # in which a question's year is looked for
_DATES_AN_EDITION = re.compile("시행|개정|제정|신설|effect|updated|revised", re.IGNORECASE)


def on_the_day(period: Period, services: Services, run: Run) -> Services:
    """The services as of the period, with a warning, if anything stands otherwise then."""
    then = services.on(period.day(services.day))
    if then.day == services.day or all(
        _what_applies(services.reader.standing(d)) == _what_applies(then.reader.standing(d))
        for d in services.documents
    ):
        return services
    run.warn(Note("answers.as_of_question", day=then.day))
    return then


def _what_applies(standing: Standing) -> tuple[bool, ...]:
    own_days = (OwnDate(*own).day for own in standing.document.facts.own_dates)
    passed = (day <= standing.day.isoformat() for day in own_days)
    return standing.in_force, standing.set_aside, *passed


def to_search_for(dated: DatedRequest, services: Services) -> Request:
    """The request without its date. It stays if the text goes by years, as a table may."""
    request, snapshot = dated.request, services.snapshot
    if dated.period is None:
        return request
    year = str(dated.period.first.year)
    among = Filter(
        without=frozenset(d.id for d in services.reader.editions.set_aside(services.day))
    )
    among = Filter.within(request.within) if request.within else among
    best = snapshot.by_keywords(terms_of(request.question), _PASSAGES, among)
    goes_by_years = year not in request.question and any(
        year in without_notes(s.reading) and s.kind in ("text", "row")
        for passage in snapshot.passages(list(best))
        for s in snapshot.sentences(
            passage.document.id, passage.first_sentence, passage.last_sentence
        )
        if not _DATES_AN_EDITION.search(without_notes(s.reading))
    )
    if not goes_by_years:
        return request
    if year in request.typed and set(topic_words(request.question)) <= set(
        topic_words(request.typed)
    ):
        return replace(request, question=request.typed)
    named = f"{year}년" if request.language == "ko" else year
    return replace(request, question=f"{named} {request.question}")


def for_the_whole_period(
    answer: Answer, period: Period, request: Request, run: Run, services: Services
) -> Answer:
    """The answer, if what it ticks held all through the period. Else each wording, to be read."""
    if answer.certainty != "sure" or period.first == period.last:
        return answer
    documents = {document.name: document for document in services.snapshot.documents}
    cited: list[Evidence] = []
    others: list[Evidence] = []
    changed: dict[str, None] = {}
    for citation in answer.citations:
        document, number = documents.get(citation.file or ""), citation.sentence
        if document is None or number is None:
            continue
        cited += _read(document, [number], services)
        for wording in _other_wordings(document, number, period, services):
            changed[document.title] = None
            others += wording
    if not changed:
        return answer
    clauses: dict[tuple[str | None, str | None], dict[Hashable, Evidence]] = {}
    for item in (*cited, *others):
        place = item.citations[0]
        clauses.setdefault((place.file, place.section), {})[item.key] = item
    note = Note("editions.changed_within", titles=list(changed), **period._asdict())
    to_read = [list(marks.values()) for marks in clauses.values()]
    outcome = Outcome(to_read=to_read, before=[note], fallback=answer.fallback)
    return assemble(outcome, request, run, services)


def _other_wordings(
    document: StoredDocument, sentence: int, period: Period, services: Services
) -> Iterator[list[Evidence]]:
    """For each time in the period when a sentence did not hold, what stood there, if known."""
    editions = services.reader.editions
    others = editions.editions_of(document)
    turning = [date.fromisoformat(OwnDate(*own).day) for own in document.facts.own_dates]
    turning += filter(None, map(editions.first_day_of, others))
    for day in sorted({*period, *(d for d in turning if period.first <= d <= period.last)}):
        if editions.standing(document, day).in_force_at(sentence):
            continue
        other = next((o for o in others if editions.standing(o, day).in_force), None)
        if other is None:
            yield []
            continue
        for change in changes_in(services.snapshot, other, document):
            if change.kind != "moved" and change.new and sentence in change.new.sentences:
                number = change.old.sentence if change.old else None
                yield _read(other, [] if number is None else [number], services)


def _read(document: StoredDocument, numbers: Sequence[int], services: Services) -> list[Evidence]:
    sentences = (s for n in numbers for s in services.snapshot.sentences(document.id, n, n))
    return services.reader.read(document, sentences)
