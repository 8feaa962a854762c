"""Shows how far a long command has got."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any


def between_bars() -> AbstractContextManager[object]:
    """A line that is printed inside does not run into a bar."""
    if "tqdm" not in sys.modules:
        return nullcontext()
    from tqdm import tqdm

    return tqdm.external_write_mode(file=sys.stderr)


class Bars:
    """One progress bar a stage, with the time left."""

    def __init__(self) -> None:
        self._stage = ""
        self._bar: Any = None

    def update(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage:
            from tqdm import tqdm

            self.close()
            unit = "passage" if stage == "embedding" else "file"
            pause = 0.2 if sys.stderr.isatty() else 20  # a log file needs few lines
            self._stage = stage
            self._bar = tqdm(desc=stage, total=total, unit=unit, mininterval=pause, smoothing=0.1)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
