"""A command's dialogue with the terminal: the messages that it reads, and its progress bars."""

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import IO, Any

from rag.cli.output import in_words, language, notice, speak, speak_language_of
from rag.errors import DocumentError, RagError
from rag.messages import Note
from rag.text.bounded import bounded_bytes
from rag.text.decoding import as_text, decode, decode_line

# Reads a conversation's messages from the keyboard or a pipe.

_LONGEST_LINE = 2**20


def conversation() -> Iterator[str]:
    """Each message. While it is answered, the command speaks the message's language."""
    usual = language()
    for message in messages():
        speak_language_of(message)
        yield message
        speak(usual)


def messages() -> Iterator[str]:
    """Each line that is typed or piped in, unless it is empty."""
    lines = _typed() if sys.stdin.isatty() else _piped()
    return filter(None, (line.removeprefix("\ufeff").strip() for line in lines))


def _typed() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 (gives input() its editing keys and history)
    prompt = "> " if sys.stdout.isatty() else ""  # a transcript in a file needs none
    with suppress(EOFError):
        while True:
            yield as_text(input(prompt))


def _piped() -> Iterator[str]:
    """A pipe's encoding is its sender's, whatever this system's code page is."""
    if not isinstance(sys.stdin, io.TextIOWrapper):
        yield from sys.stdin
        return
    stream = sys.stdin.buffer
    lines = _bounded_lines(stream)
    first = next(lines, b"")
    # UTF-16, as PowerShell's ">" writes it, cannot be cut into lines before it is decoded.
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in first:
        yield from _whole_text(first, stream).splitlines()
        return
    if os.name == "nt" and b"?? " in first:
        notice(Note("cli.powershell_encoding"))
    yield decode_line(first)
    yield from map(decode_line, lines)


def _bounded_lines(stream: IO[bytes]) -> Iterator[bytes]:
    while line := stream.readline(_LONGEST_LINE + 1):
        if len(line) > _LONGEST_LINE:
            raise RagError(Note("cli.line_too_long", megabytes=_LONGEST_LINE >> 20))
        yield line


def _whole_text(start: bytes, rest: IO[bytes]) -> str:
    try:
        return decode(start + bounded_bytes(rest))
    except DocumentError as error:
        source = Note("cli.standard_input")
        raise RagError(Note("common.about", subject=source, what=error)) from None


# Shows how far a long command has got.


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
