"""Glossary words that an admin adds. They are kept with the uploads, and so outlive the index."""

import csv
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rag.errors import DocumentError, NoIndex, NoText, StoreError, UsageError, file_failure
from rag.indexing.build import BuildOptions, build
from rag.indexing.files import GLOSSARIES, display_name
from rag.indexing.glossary import LONGEST_WORD, words_in
from rag.messages import Note
from rag.models.registry import ModelRegistry
from rag.paths import make_private_folder, replace_privately
from rag.store.protocol import Store
from rag.store.sharing import UPLOADS
from rag.text.strings import nfc, one_line

# It begins with a letter or a digit, so it is neither a comment nor a spreadsheet's formula.
_PLAIN = re.compile(r'[^\W_][^,;|"]*')


WORDS_IN_STORE = UPLOADS / GLOSSARIES[0]

Pairs = list[tuple[str, str]]


class AddedWords(ABC):
    """The glossary that is kept with the uploads."""

    store: Store

    def listed(self) -> Pairs:
        """Each word that people type, with a term that it is also searched as."""
        return pairs_in(self._words())

    def add(self, word: str, term: str) -> None:
        new = _checked(word), _checked(term)
        self._change_if_indexed(lambda pairs: list(dict.fromkeys([*pairs, new])))

    def remove(self, word: str, term: str) -> None:
        self._change_if_indexed(lambda pairs: [p for p in pairs if p != (nfc(word), nfc(term))])

    def _change_if_indexed(self, changed: Callable[[Pairs], Pairs]) -> None:
        if not self.store.exists():
            raise NoIndex(Note("sheets.glossary_no_index"))
        self._change(changed)

    @abstractmethod
    def _words(self) -> Mapping[str, Sequence[str]]: ...

    @abstractmethod
    def _change(self, changed: Callable[[Pairs], Pairs]) -> None: ...


@dataclass(frozen=True)
class WordsInStore(AddedWords):
    """In a shared store's manifest, as if read from a file among its uploads."""

    store: Store

    def _words(self) -> Mapping[str, Sequence[str]]:
        with suppress(NoIndex), self.store.snapshot(may_be_empty=True) as snapshot:
            return snapshot.manifest.glossaries.get(str(WORDS_IN_STORE), {})
        return {}

    def _change(self, changed: Callable[[Pairs], Pairs]) -> None:
        with self.store.writer() as writer:
            before = writer.manifest
            words: dict[str, list[str]] = {}
            for word, term in changed(pairs_in(before.glossaries.get(str(WORDS_IN_STORE), {}))):
                words.setdefault(word, []).append(term)
            writer.remember(
                paths=before.paths,
                excluded=before.excluded,
                stated=before.stated,
                glossaries={**before.glossaries, str(WORDS_IN_STORE): words},
                embedder=before.embedder,
            )


@dataclass(frozen=True)
class WordsInFolder(AddedWords):
    """In the uploads folder's glossary.csv."""

    store: Store
    models: ModelRegistry
    folder: Path

    def _words(self) -> Mapping[str, Sequence[str]]:
        with self._explained() as path:
            return words_in(path) if path.exists() else {}

    def _change(self, changed: Callable[[Pairs], Pairs]) -> None:
        pairs = changed(self.listed())
        with self._explained() as path:
            write_pairs(path, pairs)
        with suppress(NoText):
            build(self.store, self.models, BuildOptions(paths=[self.folder], uploads=self.folder))

    @contextmanager
    def _explained(self) -> Iterator[Path]:
        path = self.folder / GLOSSARIES[0]
        try:
            yield path
        except OSError as error:
            raise file_failure(error, path) from error
        except DocumentError as error:
            raise StoreError(
                Note("sheets.glossary_unreadable", file=display_name(path), cause=error)
            ) from error


def pairs_in(words: Mapping[str, Sequence[str]]) -> Pairs:
    return [(word, term) for word, terms in words.items() for term in terms]


def glossary_bytes(pairs: Pairs) -> bytes:
    """A glossary file with these rows."""
    text = io.StringIO()
    csv.writer(text).writerows(pairs)
    return text.getvalue().encode("utf-8-sig")


def write_pairs(path: Path, pairs: Pairs) -> None:
    """Replaces a glossary file in one step."""
    make_private_folder(path.parent)
    replace_privately(path, glossary_bytes(pairs))


def _checked(word: str) -> str:
    plain = one_line(nfc(word))
    if len(plain) > LONGEST_WORD or not _PLAIN.fullmatch(plain):
        raise UsageError(Note("sheets.glossary_bad_word", most=LONGEST_WORD))
    return plain
