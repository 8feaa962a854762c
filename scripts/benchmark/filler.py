"""Made-up documents with real Korean word frequencies, and vectors that cluster as real ones do."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from rag.documents.blocks import ReadOptions
from rag.documents.content import Content, Facts, Page, Passage, Sentence, Span
from rag.documents.worker import FileReader
from rag.errors import DocumentError
from rag.models.embedders import Vectors

PAGES_A_FILE, PASSAGES_A_PAGE, TOPICS = 100, 5, 100
_SHARES = {"topic": 0.3, "file": 0.15, "chapter": 0.25, "passage": 0.3}  # of the variance
_PASSAGES_A_CHAPTER = 20


def words_in(folders: Sequence[Path]) -> list[str]:
    """The running text of real files."""
    words: list[str] = []
    with tempfile.TemporaryDirectory() as spool, FileReader(Path(spool)) as reader:
        for path in sorted(path for folder in folders for path in folder.iterdir()):
            with suppress(DocumentError):
                for content in reader.read(path, ReadOptions()):
                    words += content.text.split() if isinstance(content, Passage) else []
    return words


def document(words: list[str], number: int) -> Iterator[Content]:
    """Each passage is three runs of those words."""
    rng = random.Random(number)

    def phrase(length: int) -> str:
        start = rng.randrange(len(words) - length)
        return " ".join(words[start : start + length])

    yield Facts(title=f"{phrase(3)} {number}")
    for page in range(1, PAGES_A_FILE + 1):
        texts = [" ".join(phrase(15) for _ in range(3)) for _ in range(PASSAGES_A_PAGE)]
        yield Page(number=page, text="\n".join(texts), paged=True, printed=None, ocr=False)
        for position, text in enumerate(texts, page * PASSAGES_A_PAGE):
            path, spans = [phrase(2)], [Span(page, 0, len(text), text)]
            sentence = Sentence(
                number=position,
                kind="text",
                text=text,
                spans=spans,
                path=path,
                section=path[0],
                paragraph=position,
            )
            yield Passage(page=page, path=path, section=path[0], text=text, sentences=[sentence])


class Clusters:
    """Vectors with the mean and the spread of real ones, grouped by topic, file and chapter."""

    def __init__(self, real: Vectors) -> None:
        self._mean = real.mean(axis=0)
        _, sizes, directions = np.linalg.svd(real - self._mean, full_matrices=False)
        self._spread = sizes[:, None] * directions / np.sqrt(len(real))

    def of_file(self, number: int, count: int, *, draw: int = 0) -> Vectors:
        """Another `draw` gives other passages of the same chapters, to ask with."""

        def part(level: int, name: str, rows: int, *seed: int) -> np.ndarray:
            rng = np.random.default_rng([level, *seed])
            return rng.normal(0, _SHARES[name] ** 0.5, (rows, len(self._spread)))

        chapters = part(2, "chapter", count // _PASSAGES_A_CHAPTER + 1, number)
        drawn = part(0, "topic", 1, number % TOPICS) + part(1, "file", 1, number)
        drawn = drawn + chapters.repeat(_PASSAGES_A_CHAPTER, axis=0)[:count]
        vectors = self._mean + (drawn + part(3, "passage", count, number, draw)) @ self._spread
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)
