"""Glossary words that an admin adds. They are kept with the uploads, and so outlive the index."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rag.errors import DocumentError, NoIndex, NoText, StoreError, UsageError, file_failure
from rag.indexing.build import BuildOptions, build
from rag.indexing.files import GLOSSARIES, display_name
from rag.indexing.glossary import LONGEST_WORD, words_in
from rag.models.registry import ModelRegistry
from rag.store.protocol import Store
from rag.text.strings import nfc, one_line

# It begins with a letter or a digit, so it is neither a comment nor a spreadsheet's formula.
_PLAIN = re.compile(r'[^\W_][^,;|"]*')


@dataclass(frozen=True)
class AddedWords:
    """The glossary in an uploads folder."""

    store: Store
    models: ModelRegistry
    folder: Path

    def listed(self) -> list[tuple[str, str]]:
        """Each word that people type, with a term that it is also searched as."""
        with self._explained() as path:
            words = words_in(path) if path.exists() else {}
        return [(word, term) for word, terms in words.items() for term in terms]

    def add(self, word: str, term: str) -> None:
        self._save([*self.listed(), (_checked(word), _checked(term))])

    def remove(self, word: str, term: str) -> None:
        self._save([pair for pair in self.listed() if pair != (nfc(word), nfc(term))])

    def _save(self, pairs: list[tuple[str, str]]) -> None:
        if not self.store.exists():
            raise NoIndex("there is no index yet")
        text = io.StringIO()
        csv.writer(text).writerows(dict.fromkeys(pairs))
        with self._explained() as path:
            self.folder.mkdir(parents=True, exist_ok=True)
            staged = self.folder / ".glossary.part"
            staged.write_bytes(text.getvalue().encode("utf-8-sig"))
            staged.replace(path)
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
            raise StoreError(f"{display_name(path)}: {error}") from error


def _checked(word: str) -> str:
    plain = one_line(nfc(word))
    if len(plain) > LONGEST_WORD or not _PLAIN.fullmatch(plain):
        raise UsageError(
            f"a glossary word begins with a letter or a digit, has at most {LONGEST_WORD} "
            "characters, and no comma, semicolon, bar or quotation mark"
        )
    return plain
