"""Reads files in a process of its own, so that a crash or a hang in a parser costs one file.

Requests and replies are JSON lines. Content goes to a spool file, a piece a line, so that neither
process holds a whole document.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from queue import Empty, Queue
from typing import IO, Any, Self

from rag import messages
from rag.documents.blocks import MAX_MEMORY_BYTES, SECONDS_A_FILE, SECONDS_A_PAGE, ReadOptions
from rag.documents.content import Content, Facts, Page, Passage, Sentence, to_json
from rag.documents.notices import NO_TEXT, listed
from rag.errors import DocumentError, PasswordNeeded, system_cause
from rag.messages import Note
from rag.text.strings import one_line, shorten

_GIGABYTES = MAX_MEMORY_BYTES >> 30


class ReaderStopped(DocumentError):
    """A timeout or a crash, which may be the machine's fault and not the file's."""


class FileReader:
    """Reads one file after another in a child process, which it replaces if it dies."""

    def __init__(self, folder: Path) -> None:
        """The spool goes in `folder`, where the next build clears what a killed one left."""
        self._process: subprocess.Popen[str] | None = None
        self._replies: Queue[str] = Queue()
        self._folder = folder.resolve()
        self._spool = self._folder / f"reading-{os.getpid()}.spool"
        self._contents: Generator[Content, None, None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        if self._contents:  # Windows deletes no file that is open, as it is after Ctrl+C
            self._contents.close()
        for spool in self._folder.glob("reading-*.spool"):
            with suppress(PermissionError):  # a virus scanner has it; the next build will
                spool.unlink(missing_ok=True)

    def read(self, path: Path, options: ReadOptions) -> Iterator[Content]:
        """The file's content, facts first. It is read whole, or refused, before this returns."""
        process = self._process or self._start()
        request = {"path": str(path), "spool": str(self._spool), "options": asdict(options)}
        assert process.stdin
        with suppress(OSError):  # its death is reported by the reply
            print(json.dumps(request), file=process.stdin, flush=True)
        deadline = time.monotonic() + SECONDS_A_FILE
        while "page" in (reply := self._reply(deadline)):
            pass  # a sign of life
        if "error" in reply:
            (refusal,) = messages.from_json(reply["error"])
            raise (PasswordNeeded if reply["password"] else DocumentError)(refusal)
        if "errno" in reply:
            raise OSError(reply["errno"], os.strerror(reply["errno"]), str(self._folder))
        self._contents = _spooled(Facts(**reply["facts"]), self._spool)
        return self._contents

    def _reply(self, deadline: float) -> dict[str, Any]:
        left = deadline - time.monotonic()
        try:
            line = self._replies.get(timeout=max(0, min(SECONDS_A_PAGE, left)))
        except Empty:
            self._stop()
            raise ReaderStopped(
                Note("documents.file_too_slow", seconds=SECONDS_A_FILE)
                if left < SECONDS_A_PAGE
                else Note("documents.page_too_slow", seconds=SECONDS_A_PAGE)
            ) from None
        if not line:
            self._stop()
            raise ReaderStopped(Note("documents.reader_crashed", gigabytes=_GIGABYTES))
        return dict(json.loads(line))

    def _start(self) -> subprocess.Popen[str]:
        # It imports from exactly where this process does.
        search_path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[2])])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
            text=True,
        )
        self._replies = Queue()
        arguments = (self._process.stdout, self._replies)
        threading.Thread(target=_relay, args=arguments, daemon=True).start()
        return self._process

    def _stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.kill()
            self._process.wait()
            with suppress(OSError):  # on Windows a broken pipe is EINVAL
                self._process.stdin.close()
        self._process = None


def _relay(stream: IO[str], replies: Queue[str]) -> None:
    with stream:
        for line in stream:
            replies.put(line)
    replies.put("")


def _spooled(facts: Facts, spool: Path) -> Generator[Content, None, None]:
    yield facts
    with spool.open(encoding="utf-8", newline="\n") as lines:
        for line in lines:
            kind, fields = json.loads(line)
            if kind == "Passage":
                fields["sentences"] = [Sentence.from_json(item) for item in fields["sentences"]]
                yield Passage(**fields)
            else:
                yield Page.from_json(fields)


def _serve() -> None:
    # Libraries may print; only this copy of stdout reaches the parent.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    if sys.platform == "linux":  # macOS does not enforce this limit, and Windows has none
        import resource

        with suppress(ValueError):  # a lower one is already set
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))

    def reply(**fields: object) -> None:
        print(json.dumps(fields), file=replies, flush=True)

    for line in sys.stdin:
        request = json.loads(line)
        options = ReadOptions(**request["options"])
        try:
            with Path(request["spool"]).open("w", encoding="utf-8") as spool:
                for content in _contents(Path(request["path"]), options, lambda: reply(page=True)):
                    if isinstance(content, Facts):
                        facts = content
                    else:
                        print(to_json([type(content).__name__, content]), file=spool)
            reply(facts=asdict(facts))
        except DocumentError as error:
            reply(error=messages.to_json([error.note]), password=isinstance(error, PasswordNeeded))
        except OSError as error:
            reply(errno=error.errno)


def _contents(path: Path, options: ReadOptions, on_page: Callable[[], None]) -> Iterator[Content]:
    from rag.documents.blocks import RawPage
    from rag.documents.read.readers import read_pages
    from rag.documents.split.splitter import split

    notices: dict[Note, None] = {}

    def raw_pages() -> Iterator[RawPage]:
        for raw_page in read_pages(path, options):
            on_page()
            notices.update(dict.fromkeys(raw_page.notices))
            yield raw_page

    has_text = False
    try:
        for content in split(raw_pages()):
            has_text = has_text or isinstance(content, Passage)
            yield content
    except DocumentError:
        raise
    except MemoryError:
        raise DocumentError(Note("documents.out_of_memory", gigabytes=_GIGABYTES)) from None
    except OSError as error:
        raise DocumentError(Note("documents.unreadable", cause=system_cause(error))) from error
    except Exception as error:  # parsers fail in their own ways on damaged files
        cause = shorten(one_line(f"{type(error).__name__}: {error}"), 100)
        raise DocumentError(Note("documents.unparsed", cause=cause)) from error
    if not has_text:
        if causes := [notice for notice in notices if notice.code != NO_TEXT.code]:
            raise DocumentError(Note("documents.no_text_because", notices=listed(causes)))
        raise DocumentError(Note("documents.no_text"))


if __name__ == "__main__":
    _serve()
