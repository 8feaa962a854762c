"""Glossary words that an admin adds. They are kept with the uploads, and so outlive the index."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rag.errors import DocumentError, NoIndex, NoText, StoreError, UsageError, file_failure
from rag.indexing.build import BuildOptions, build
from rag.indexing.folders.files import GLOSSARIES, display_name
from rag.indexing.glossary import LONGEST_WORD, words_in
from rag.messages import Note
from rag.models.registry import ModelRegistry
from rag.store.protocol import Store
from rag.store.stored import Glossaries
from rag.text.strings import nfc, one_line

# It begins with a letter or a digit, so it is neither a comment nor a spreadsheet's formula.
_PLAIN = re.compile(r'[^\W_][^,;|"]*')

Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class AddedWords:
    """The glossary that is kept with the uploads.

    Where uploads are files, it is a glossary.csv among them. The manifest always has its words.
    """

    store: Store
    models: ModelRegistry
    folder: Path  # of the uploads

    def listed(self) -> Pairs:
        """Each word that people type, with a term that it is also searched as."""
        known: Glossaries = {}
        with suppress(NoIndex), self.store.snapshot(may_be_empty=True) as snapshot:
            known = snapshot.manifest.glossaries
        return self._pairs(known)

    def add(self, word: str, term: str) -> None:
        """From now on, a question with `word` is also searched for `term`."""
        new = _checked(word), _checked(term)
        self._change(lambda pairs: list(dict.fromkeys([*pairs, new])))

    def remove(self, word: str, term: str) -> None:
        """Takes back what `add` did."""
        self._change(lambda pairs: [p for p in pairs if p != (nfc(word), nfc(term))])

    def _pairs(self, known: Glossaries) -> Pairs:
        """The file comes first, since someone may have edited it after the last build."""
        with self._explained() as path:
            return pairs_in(words_in(path) if path.exists() else known.get(str(path), {}))

    def _change(self, changed: Callable[[Pairs], Pairs]) -> None:
        if not self.store.exists():
            raise NoIndex(Note("sheets.glossary_no_index"))
        with self.store.writer() as writer, self._explained() as path:
            before = writer.manifest
            pairs = changed(self._pairs(before.glossaries))
            self.store.uploads().write(path, glossary_bytes(pairs))
            words: dict[str, list[str]] = {}
            for word, term in pairs:
                words.setdefault(word, []).append(term)
            writer.remember(
                paths=before.paths,
                excluded=before.excluded,
                stated=before.stated,
                glossaries={**before.glossaries, str(path): words},
                embedder=before.embedder,
            )
        if path.exists():  # its folder must be indexed, or the next build would drop its words
            options = BuildOptions(paths=[self.folder], uploads=self.folder)
            with suppress(NoText):
                build(self.store, self.models, options)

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
    """A glossary's words, one pair for each term."""
    return [(word, term) for word, terms in words.items() for term in terms]


def glossary_bytes(pairs: Pairs) -> bytes:
    """A glossary file with these rows."""
    text = io.StringIO()
    csv.writer(text).writerows(pairs)
    return text.getvalue().encode("utf-8-sig")


def _checked(word: str) -> str:
    plain = one_line(nfc(word))
    if len(plain) > LONGEST_WORD or not _PLAIN.fullmatch(plain):
        raise UsageError(Note("sheets.glossary_bad_word", most=LONGEST_WORD))
    return plain
