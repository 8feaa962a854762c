"""Gathers what is known of a document as a whole, while its sentences pass."""

from rag.documents.content import Facts, Sentence
from rag.documents.dates import DateFinder


class FactFinder:
    """Sees each sentence once, in order."""

    def __init__(self) -> None:
        self._dates = DateFinder()

    def see(self, sentence: Sentence) -> None:
        self._dates.see(sentence)

    def see_running(self, text: str) -> None:
        """Takes a line of a page's header or footer, or a watermark."""
        self._dates.see_running(text)

    def result(self, title: str | None) -> Facts:
        effective, source = self._dates.result
        return Facts(title=title, effective=effective, date_source=source)
