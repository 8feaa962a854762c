"""Glossary words that an admin adds. They are kept with the uploads, and so outlive the index."""

import csv
import io
import re
from contextlib import suppress
from pathlib import Path

from rag.errors import DocumentError, NoIndex, NoText, StoreError, UsageError, file_failure
from rag.indexing.build import BuildOptions, build
from rag.indexing.files import GLOSSARIES, display_name
from rag.indexing.glossary import LONGEST_WORD, words_in
from rag.indexing.roots import default_uploads
from rag.models.registry import ModelRegistry
from rag.store.protocol import Store
from rag.text.strings import nfc, one_line

# It begins with a letter or a digit, so it is neither a comment nor a spreadsheet's formula.
_PLAIN = re.compile(r'[^\W_][^,;|"]*')


def add_word(
    store: Store, models: ModelRegistry, word: str, term: str, uploads: Path | None
) -> None:
    """From now on, a question with `word` is also searched for `term`."""
    word, term = _checked(word), _checked(term)
    if not store.exists():
        raise NoIndex("there is no index yet")
    folder = uploads or default_uploads(store.workspace)
    path = folder / GLOSSARIES[0]
    try:
        words = words_in(path) if path.exists() else {}
        words[word] = list(dict.fromkeys([*words.get(word, []), term]))
        text = io.StringIO()
        csv.writer(text).writerows((typed, one) for typed, terms in words.items() for one in terms)
        folder.mkdir(parents=True, exist_ok=True)
        (staged := folder / ".glossary.part").write_bytes(text.getvalue().encode("utf-8-sig"))
        staged.replace(path)
    except OSError as error:
        raise file_failure(error, path) from error
    except DocumentError as error:
        raise StoreError(f"{display_name(path)}: {error}") from error
    with suppress(NoText):
        build(store, models, BuildOptions(paths=[folder], uploads=folder))


def _checked(word: str) -> str:
    plain = one_line(nfc(word))
    if len(plain) > LONGEST_WORD or not _PLAIN.fullmatch(plain):
        raise UsageError(
            f"a glossary word begins with a letter or a digit, has at most {LONGEST_WORD} "
            "characters, and no comma, semicolon, bar or quotation mark"
        )
    return plain
