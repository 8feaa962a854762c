"""The last so many days, as the calendar of a time zone has them."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from rag.errors import UsageError
from rag.messages import Note
from rag.settings import current_day
from rag.store.question_log import MOST_LOG_DAYS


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
