"""The times of each person's latest questions, by the database's clock."""

import hashlib
from datetime import timedelta

from rag.location import DatabaseUrl
from rag.store.postgres.database import database_at

# It locks the asker's row, so two servers cannot both give them the last question.
_RECENT = """
INSERT INTO recent_questions AS known VALUES (%(asker)s, '{}') ON CONFLICT (asker) DO UPDATE
SET times = ARRAY(
    SELECT time FROM unnest(known.times) AS time
    WHERE time > clock_timestamp() - %(period)s ORDER BY time DESC
)
RETURNING cardinality(times), extract(epoch FROM times[%(most)s] + %(period)s - clock_timestamp())
"""
_COUNT = "UPDATE recent_questions SET times = clock_timestamp() || times WHERE asker = %(asker)s"
_FORGET = """
DELETE FROM recent_questions WHERE asker IN (
    SELECT asker FROM recent_questions WHERE times[1] <= now() - %(period)s FOR UPDATE SKIP LOCKED
)
"""
_LARGEST_INTEGER = 2**31 - 1
_SHORTEST_WAIT = 0.001  # since 0 would say that the question was counted


class PostgresQuestionCounts:
    """`QuestionCounts` in one table: a row an asker, with the latest time first."""

    def __init__(self, url: DatabaseUrl) -> None:
        self._database = database_at(url)

    def count(self, asker: str, most: int, seconds: int) -> float:
        values = {
            "asker": hashlib.sha256(asker.encode(errors="surrogatepass")).digest(),
            "most": min(most, _LARGEST_INTEGER),
            "period": timedelta(seconds=seconds),
        }
        with self._database.transaction() as connection:
            asked, wait = connection.execute(_RECENT, values).fetchall()[0]
            if asked >= most:
                return max(float(wait), _SHORTEST_WAIT)
            connection.execute(_COUNT, values)
            connection.execute(_FORGET, values)
        return 0
