"""What people have asked: the log of their questions, and the counts that the cap goes by."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from rag.errors import UsageError
from rag.messages import Note
from rag.text.strings import nfc, one_line, shorten

# What people have asked, kept apart from the index for a limited time.

QuestionOutcome = Literal["sure", "partial", "likely", "none", "failed"]
Thumb = Literal["up", "down"]

DEFAULT_LOG_DAYS = 90
MOST_LOG_DAYS = 3650
LONGEST_COMMENT = 1000


@dataclass(frozen=True, kw_only=True)
class LoggedQuote:
    """Words of a document, and where they stood when the question was asked."""

    file: str
    page: int | None
    section: str | None
    text: str
    sentence: int | None = None  # the number of the first, in its document
    last_sentence: int | None = None


@dataclass(frozen=True, kw_only=True)
class LogEntry:
    """One question, what became of it, and what its asker thought of that."""

    id: str
    hour: datetime  # in UTC; nothing finer is kept
    question: str
    outcome: QuestionOutcome
    cited: tuple[LoggedQuote, ...] = ()
    nearest: LoggedQuote | None = None  # the best clause that was found but not cited
    name: str | None = None  # only if the operator asked for names
    thumb: Thumb | None = None
    comment: str = ""


@dataclass(frozen=True)
class LogDump:
    """All that a log holds."""

    days: int
    entries: Sequence[LogEntry]  # by hour, then id
    vectors: Mapping[str, tuple[str, bytes]]  # by question: the embedder's key, and the vector


class QuestionLog(Protocol):
    """Many threads and processes may share it. Only `keep_for`, `add` and `load` make it.

    A failure of the log itself is a StoreError.
    """

    def exists(self) -> bool:
        """Whether it has been made."""

    def losses(self) -> list[Note]:
        """What it has lately lost by being restored apart from its index."""

    def keep_for(self, days: int) -> None:
        """Stores the retention period, which every later reader and writer obeys, and purges."""

    def days_kept(self) -> int:
        """The retention period."""

    def purge(self) -> None:
        """Deletes all that is past the retention period. Adding and reading do so too."""

    def add(self, entry: LogEntry) -> None:
        """Of two entries with one id, the first is kept."""

    def rate(self, id: str, thumb: Thumb | None, comment: str | None = "") -> bool:
        """Replaces an entry's thumb and comment. False if no entry has this id."""

    def entries(self, since: datetime) -> list[LogEntry]:
        """Those from that time on, by their hour, oldest first."""

    def vectors(self, embedder: str) -> dict[str, bytes]:
        """By question, the vectors that were kept under this embedder's key."""

    def without_vectors(self, embedder: str, limit: int) -> list[str]:
        """Distinct questions that have no vector under this key, the latest first."""

    def keep_vectors(self, embedder: str, vectors: Mapping[str, bytes]) -> None:
        """A question has one vector, which is deleted with its last entry."""

    def dump(self) -> LogDump | None:
        """As it is at one moment. None if it has not been made."""

    def load(self, dump: LogDump) -> None:
        """Adds the entries that it lacks, all or nothing."""


def check_log_days(days: int) -> None:
    """UsageError unless it can be a retention period."""
    if not 1 <= days <= MOST_LOG_DAYS:
        raise UsageError(Note("records.bad_period", most=MOST_LOG_DAYS, days=days))


def loggable(text: str, limit: int) -> str:
    """One line of bounded length, which any store can hold and no terminal acts on."""
    return shorten(one_line(nfc(text)), limit)


# How many questions each person has just asked, of all the servers on one index.


class QuestionCounts(Protocol):
    """Many threads may share it."""

    def count(self, asker: str, most: int, seconds: int) -> float:
        """Counts a question and returns 0, unless they have asked `most` in the last `seconds`.

        Then it counts nothing, and returns how many seconds they have to wait.
        """


class CountsInMemory:
    """`QuestionCounts` of one process."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._asked: dict[str, deque[float]] = {}  # the latest asker last

    def count(self, asker: str, most: int, seconds: int) -> float:
        with self._lock:
            now, asked = self._clock(), self._asked
            while asked and asked[idlest := next(iter(asked))][-1] <= now - seconds:
                del asked[idlest]
            times = asked.get(asker, deque(maxlen=min(most, sys.maxsize)))
            if len(times) == most and (wait := times[0] + seconds - now) > 0:
                return wait
            times.append(now)
            asked.pop(asker, None)
            asked[asker] = times
            return 0
