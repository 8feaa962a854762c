"""How many questions each person has just asked, of all the servers on one index."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol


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
