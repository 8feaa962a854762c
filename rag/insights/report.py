"""What the question log says of a period: volume, topics, gaps and the clauses most cited."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from rag.engine import Engine
from rag.errors import StoreError, UsageError
from rag.insights.entries import entries_by_question
from rag.insights.topics import MOST_BY_WORDS, grouped, kept_vectors
from rag.library import Library, engine_of
from rag.messages import Note
from rag.settings import current_day
from rag.store.protocol import Snapshot, Store
from rag.store.service.question_log import (
    MOST_LOG_DAYS,
    LogEntry,
    LoggedQuote,
    QuestionLog,
    QuestionOutcome,
)
from rag.text.strings import one_line, shorten, squash

# The last so many days, as the calendar of a time zone has them.


@dataclass(frozen=True)
class LogPeriod:
    """The days that are read of the log. The last is today."""

    days: tuple[date, ...]
    zone: ZoneInfo | None  # None: the machine's own

    @property
    def start(self) -> datetime:
        return datetime.combine(self.days[0], time(), self.zone).astimezone(self.zone)

    def local(self, hour: datetime) -> datetime:
        """What the clocks of this time zone showed."""
        return hour.astimezone(self.zone)


def last_days(count: int, timezone: str | None) -> LogPeriod:
    """It ends on the clock's day, whatever --today says, as entries have the clock's time."""
    if not 1 <= count <= MOST_LOG_DAYS:
        raise UsageError(Note("insights.bad_period", most=MOST_LOG_DAYS, days=count))
    today = current_day(timezone)
    days = tuple(today - timedelta(days=back) for back in reversed(range(count)))
    return LogPeriod(days, ZoneInfo(timezone) if timezone else None)


# A logged quote's place, held against the index as it is now.

_COMPARED = 30  # characters


def placed_now(quotes: list[LoggedQuote], store: Store) -> dict[LoggedQuote, LoggedQuote]:
    """Each loses its sentence numbers unless they still name its words: an edit shifts them."""
    try:
        with store.snapshot() as snapshot:
            ids = {document.name: document.id for document in snapshot.documents}
            holding = {q for q in quotes if q.file in ids and _holds(q, ids[q.file], snapshot)}
    except StoreError:  # the log outlives a missing or damaged index
        holding = set()
    return {q: q if q in holding else replace(q, sentence=None, last_sentence=None) for q in quotes}


def _holds(quote: LoggedQuote, document: int, snapshot: Snapshot) -> bool:
    if quote.sentence is None:
        return False
    logged = squash(quote.text).removesuffix("…")
    for sentence in snapshot.sentences(document, quote.sentence, quote.sentence):
        present = squash(one_line(sentence.text))
        return present[:_COMPARED] in logged or logged in present
    return False


# What the question log says: volume, topics, gaps and the clauses most cited.

_log = logging.getLogger(__name__)

_MOST_LISTED = 20  # topics, gaps and cited clauses
_MOST_QUESTIONS = 10  # of one topic or gap
_MOST_COMMENTS = 5  # and names, of one question
_LONGEST_LABEL = 80


@dataclass(frozen=True, kw_only=True)
class OutcomeCounts:
    """How many questions ended in each way."""

    sure: int = 0
    partial: int = 0
    likely: int = 0
    none: int = 0
    failed: int = 0


@dataclass(frozen=True, kw_only=True)
class DayCounts(OutcomeCounts):
    """The outcomes of one day."""

    day: str  # ISO 8601


@dataclass(frozen=True)
class ThumbCounts:
    """How many answers were liked and disliked."""

    up: int
    down: int


@dataclass(frozen=True, kw_only=True)
class Topic:
    """Questions that ask the same thing."""

    label: str  # the most asked of them, and of equals the most typical
    count: int
    unanswered: int  # those whose outcome was neither "sure" nor "failed"
    questions: list[str]  # the most asked first


@dataclass(frozen=True, kw_only=True)
class GapQuestion:
    """One wording of a question that went unanswered or was disliked."""

    question: str
    count: int
    outcome: QuestionOutcome  # the latest
    comments: list[str]
    names: list[str]


@dataclass(frozen=True, kw_only=True)
class Gap:
    """Those of a topic's questions that went unanswered or were disliked."""

    label: str
    count: int
    disliked: int
    questions: list[GapQuestion]
    nearest: LoggedQuote | None  # what search most often put first for them


@dataclass(frozen=True, kw_only=True)
class CitedClause:
    """A clause, with its most cited sentence."""

    file: str
    page: int | None
    section: str | None
    quote: str
    sentence: int | None
    count: int  # of answers


@dataclass(frozen=True, kw_only=True)
class Insights:
    """What `rag insights --json` prints."""

    days: int
    total: int
    outcomes: OutcomeCounts
    thumbs: ThumbCounts
    by_day: list[DayCounts]
    topics: list[Topic]
    gaps: list[Gap]
    cited: list[CitedClause]


def insights_of(log: QuestionLog, library: Library, days: int) -> Insights:
    """The last `days` days. It quotes what any asker was shown, so it is only for an admin."""
    engine = engine_of(library)
    period = last_days(days, engine.settings.timezone)
    entries = log.entries(period.start)
    groups = _by_topic(entries, log, engine)
    gaps = [_gap(group) for group in _largest(list(filter(_is_gap, g)) for g in groups)]
    cited = _by_clause(entry.cited for entry in entries)[:_MOST_LISTED]
    quotes = [*(gap.nearest for gap in gaps if gap.nearest), *(quote for quote, _ in cited)]
    placed = placed_now(quotes, engine.store)
    thumbs = Counter(entry.thumb for entry in entries)
    return Insights(
        days=days,
        total=len(entries),
        outcomes=OutcomeCounts(**Counter[str](entry.outcome for entry in entries)),
        thumbs=ThumbCounts(thumbs["up"], thumbs["down"]),
        by_day=_by_day(entries, period),
        topics=[_topic(group) for group in _largest(groups)],
        gaps=[replace(gap, nearest=placed[gap.nearest]) if gap.nearest else gap for gap in gaps],
        cited=[_cited_clause(placed[quote], count) for quote, count in cited],
    )


def _by_topic(
    entries: Sequence[LogEntry], log: QuestionLog, engine: Engine
) -> list[list[LogEntry]]:
    """Of one wording's entries, the latest comes first."""
    by_question = entries_by_question(reversed(entries))
    questions = sorted(by_question, key=lambda question: -len(by_question[question]))
    vectors = kept_vectors(questions, log, engine)
    if (waiting := len(questions) - len(vectors) - MOST_BY_WORDS) > 0:
        _log.info(Note("insights.not_grouped_yet", count=waiting))
    return [
        [entry for question in group for entry in by_question[question]]
        for group in grouped(questions, vectors)
    ]


def _is_gap(entry: LogEntry) -> bool:
    return _is_unanswered(entry) or entry.thumb == "down"


def _is_unanswered(entry: LogEntry) -> bool:
    """A model's failure says nothing of the documents."""
    return entry.outcome not in ("sure", "failed")


def _largest(groups: Iterable[list[LogEntry]]) -> list[list[LogEntry]]:
    """Of two of a size, the more disliked comes first."""

    def weight(group: list[LogEntry]) -> tuple[int, int]:
        return len(group), _disliked(group)

    return sorted(filter(None, groups), key=weight, reverse=True)[:_MOST_LISTED]


def _disliked(entries: Sequence[LogEntry]) -> int:
    return sum(entry.thumb == "down" for entry in entries)


def _by_day(entries: Sequence[LogEntry], period: LogPeriod) -> list[DayCounts]:
    outcomes = {day: Counter[str]() for day in period.days}
    local = cache(period.local)
    for entry in entries:
        day = min(local(entry.hour).date(), period.days[-1])  # a clock may have been set back
        outcomes[day][entry.outcome] += 1
    return [DayCounts(day=day.isoformat(), **counts) for day, counts in outcomes.items()]


def _topic(entries: Sequence[LogEntry]) -> Topic:
    asked = Counter(entry.question for entry in entries).most_common(_MOST_QUESTIONS)
    return Topic(
        label=shorten(asked[0][0], _LONGEST_LABEL),
        count=len(entries),
        unanswered=sum(map(_is_unanswered, entries)),
        questions=[question for question, _ in asked],
    )


def _gap(entries: Sequence[LogEntry]) -> Gap:
    def interest(own: list[LogEntry]) -> tuple[bool, int]:
        return any(entry.comment for entry in own), len(own)

    listed = sorted(entries_by_question(entries).values(), key=interest, reverse=True)
    found = [entry.cited[0] if entry.cited else entry.nearest for entry in entries]
    clauses = _by_clause([quote] for quote in found if quote)
    return Gap(
        label=_topic(entries).label,
        count=len(entries),
        disliked=_disliked(entries),
        questions=[_gap_question(own) for own in listed[:_MOST_QUESTIONS]],
        nearest=clauses[0][0] if clauses else None,
    )


def _gap_question(latest_first: Sequence[LogEntry]) -> GapQuestion:
    comments = dict.fromkeys(entry.comment for entry in latest_first if entry.comment)
    names = dict.fromkeys(entry.name for entry in latest_first if entry.name)
    return GapQuestion(
        question=latest_first[0].question,
        count=len(latest_first),
        outcome=latest_first[0].outcome,
        comments=list(comments)[:_MOST_COMMENTS],
        names=list(names)[:_MOST_COMMENTS],
    )


def _cited_clause(quote: LoggedQuote, count: int) -> CitedClause:
    return CitedClause(
        file=quote.file,
        page=quote.page,
        section=quote.section,
        quote=quote.text,
        sentence=quote.sentence,
        count=count,
    )


def _by_clause(answers: Iterable[Sequence[LoggedQuote]]) -> list[tuple[LoggedQuote, int]]:
    """Each clause's commonest quote, with how many answers have the clause. The most first."""
    quotes: dict[object, Counter[LoggedQuote]] = defaultdict(Counter)
    counts = Counter[object]()
    for own in answers:
        clauses = [(quote.file, quote.section or quote.page) for quote in own]
        counts.update(dict.fromkeys(clauses, 1))
        for clause, quote in zip(clauses, own, strict=True):
            quotes[clause][quote] += 1
    return [(quotes[clause].most_common(1)[0][0], n) for clause, n in counts.most_common()]
