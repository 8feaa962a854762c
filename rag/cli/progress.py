"""Shows how far a long command has got."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rag.cli.common import in_words
from rag.messages import Note


def between_bars() -> AbstractContextManager[object]:
    """A line that is printed inside does not run into a bar."""
    if "tqdm" not in sys.modules:
        return nullcontext()
    from tqdm import tqdm

    return tqdm.external_write_mode(file=sys.stderr)


def bar(unit: Note, items: Iterable[Any] | None = None, *, total: int | None = None) -> Any:
    """A bar over `items`, or one that is advanced by `update`. Only a terminal shows it."""
    from tqdm import tqdm

    return tqdm(items, total=total, unit=in_words(unit), disable=not sys.stderr.isatty())


class Bars:
    """One progress bar a stage, with the time left."""

    def __init__(self) -> None:
        self._stage = ""
        self._bar: Any = None

    def update(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage:
            from tqdm import tqdm

            self.close()
            unit = Note("cli.unit_passage" if stage == "embedding" else "cli.unit_file")
            pause = 0.2 if sys.stderr.isatty() else 20  # a log file needs few lines
            self._stage = stage
            self._bar = tqdm(
                desc=in_words(Note(f"cli.stage_{stage}")),
                total=total,
                unit=in_words(unit),
                mininterval=pause,
                smoothing=0.1,
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
