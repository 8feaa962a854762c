"""Reads a file as an edition to compare, with no index."""

from pathlib import Path
from tempfile import TemporaryDirectory

from rag.documents.content import Facts, Page, Passage, Sentence
from rag.documents.options import ReadOptions
from rag.documents.worker import FileReader
from rag.editions.changes import Edition
from rag.errors import DocumentError
from rag.messages import Note
from rag.store.stored import effective_day
from rag.text.decoding import as_text
from rag.text.strings import nfc, one_line


def edition_from(path: Path, options: ReadOptions) -> Edition:
    """DocumentError, naming the file, if it cannot be read."""
    name = one_line(nfc(as_text(path.name)))
    sentences: list[Sentence] = []
    pages: list[Page] = []
    day = None
    with TemporaryDirectory(prefix="policy-rag-") as folder, FileReader(Path(folder)) as reader:
        try:
            contents = reader.read(path.absolute(), options)
        except DocumentError as error:
            raise type(error)(Note("common.about", subject=name, what=error)) from error
        for content in contents:
            if isinstance(content, Facts):
                day, _ = effective_day(name, content, {})
            elif isinstance(content, Passage):
                sentences += content.sentences
            else:
                pages.append(content)
    notices = [(page.number, notice) for page in pages for notice in page.notices]
    return Edition(name, sentences, pages[0].paged, day.isoformat() if day else None, notices)
