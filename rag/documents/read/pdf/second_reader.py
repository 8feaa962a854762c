"""What pypdf adds: page labels, the outline, and text where PDFium fails."""

import logging
from collections import defaultdict
from contextlib import suppress
from typing import IO, Any

from pypdf import PdfReader

logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class SecondReader:
    """pypdf raises many kinds of error on damaged files. None of them may cost a page."""

    def __init__(self, stream: IO[bytes], password: str | None) -> None:
        self._reader: PdfReader | None = None
        self.page_count = 0
        with suppress(Exception):
            reader = PdfReader(stream)
            if reader.is_encrypted and not reader.decrypt(""):
                reader.decrypt(password or "")
            self.page_count = len(reader.pages)
            self._reader = reader

    def labels(self) -> list[str]:
        with suppress(Exception):
            if self._reader and "/PageLabels" in self._reader.root_object:
                return self._reader.page_labels
        return []

    def bookmarks(self) -> dict[int, list[str]]:
        """The outline's titles by page index."""
        titles: defaultdict[int, list[str]] = defaultdict(list)
        with suppress(Exception):
            pending: list[Any] = list(self._reader.outline) if self._reader else []
            while pending and self._reader:
                item = pending.pop()
                if isinstance(item, list):
                    pending += item
                elif (index := self._reader.get_destination_page_number(item)) is not None:
                    titles[index].append(str(item.title))
        return titles

    def has_layers(self) -> bool:
        """Whether parts of the pages can be switched off."""
        with suppress(Exception):
            return bool(self._reader and "/OCProperties" in self._reader.root_object)
        return False

    def annotations(self, index: int) -> list[Any] | None:
        with suppress(Exception):
            if self._reader:
                return [item.get_object() for item in self._reader.pages[index].annotations or []]
        return None

    def text(self, index: int) -> str | None:
        with suppress(Exception):
            if self._reader:
                return self._reader.pages[index].extract_text()
        return None
