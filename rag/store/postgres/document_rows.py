"""Writes and deletes the rows of one document."""

from pathlib import Path

import numpy as np

from rag.documents.content import Page, to_json
from rag.errors import StoreError
from rag.messages import Note
from rag.store.postgres.connecting import Connection
from rag.store.postgres.document_table import LENGTH
from rag.store.postgres.segments import NewSegment
from rag.store.postgres.values import passage_ids, storable_row, stored_path
from rag.store.stored import NewDocument, NewPassage, text_digest
from rag.store.stored_notes import notices_to_column

_BUFFERED_ROWS = 5000


class DocumentRows:
    """A new document. Its content is written first, which takes no lock; `enter` makes it count."""

    def __init__(self, connection: Connection, document: NewDocument) -> None:
        self._connection, self._document = connection, document
        self._id = connection.execute("SELECT nextval('document_ids')").fetchall()[0][0]
        self._segment = NewSegment(self._id)
        self._rows: dict[str, list[list[object]]] = {"pages": [], "passages": [], "sentences": []}
        self._pages, self._paged, self._ids = 0, True, iter(passage_ids(self._id))

    def write_content(self) -> None:
        for content in self._document.content:
            if isinstance(content, Page):
                self._add_page(content)
            else:
                self._add_passage(content)
            if sum(map(len, self._rows.values())) > _BUFFERED_ROWS:
                self._flush()
        self._flush()
        self._segment.write(self._connection)

    def is_there_from(self, build: str) -> bool:
        """Whether that build has already entered a document from the same path."""
        query = "SELECT FROM documents WHERE path = %s AND build = %s"
        return bool(
            self._connection.execute(query, [stored_path(self._document.path), build]).rowcount
        )

    def enter(self, build: str) -> None:
        """In place of any document from the same path. It needs the lock."""
        document, lengths = self._document, self._segment.lengths
        delete_document(self._connection, document.path)
        named = [self._id, stored_path(document.path), *document.state, document.title]
        content = [self._pages, self._paged, to_json(document.facts)]
        self._connection.execute(
            "INSERT INTO documents VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
            storable_row(*named, *content, self._id, lengths, build),
        )
        _count(self._connection, lengths, 1)

    def _add_page(self, page: Page) -> None:
        notices = notices_to_column(page.notices)
        self._rows["pages"].append(
            storable_row(self._id, page.number, page.printed, page.ocr, notices, page.text)
        )
        self._pages, self._paged = self._pages + 1, page.paged

    def _add_passage(self, new: NewPassage) -> None:
        if (passage_id := next(self._ids, None)) is None:
            raise StoreError(Note("store.too_many_passages", file=self._document.state.name))
        passage, sentences = new.passage, new.passage.sentences
        texts = [new.heading, passage.text, text_digest(new.heading, passage.text)]
        numbers = [sentences[0].number, sentences[-1].number]
        self._rows["passages"].append(
            storable_row(passage_id, passage.page, passage.section, *texts, *numbers)
        )
        self._rows["sentences"] += [
            storable_row(self._id, s.number, s.spans[0].page, s.spans[-1].page, s.label, to_json(s))
            for s in sentences
        ]
        self._segment.add(passage_id, new.heading_terms, new.text_terms)

    def _flush(self) -> None:
        for table, rows in self._rows.items():
            with self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            rows.clear()


def delete_document(connection: Connection, path: Path) -> None:
    """If there is one. Its terms stay in their segment until that is tidied. It needs the lock."""
    found = connection.execute(
        "DELETE FROM documents WHERE path = %s RETURNING id, segment, lengths", [stored_path(path)]
    ).fetchone()
    if found is None:
        return
    document, segment, lengths = found
    ids = passage_ids(document)
    for table in ("pages", "sentences"):
        connection.execute(f"DELETE FROM {table} WHERE document = %s", [document])
    connection.execute("DELETE FROM passages WHERE id >= %s AND id < %s", [ids.start, ids.stop])
    embedded = connection.execute(
        "DELETE FROM published WHERE generation = (SELECT generation FROM state) "
        "AND passage >= %s AND passage < %s",
        [ids.start, ids.stop],
    ).rowcount
    connection.execute("UPDATE state SET embedded = embedded - %s", [embedded])
    connection.execute(
        "UPDATE segments SET live = live - %s WHERE id = %s",
        [len(lengths) // LENGTH.itemsize, segment],
    )
    _count(connection, lengths, -1)


def _count(connection: Connection, lengths: bytes, sign: int) -> None:
    terms = np.frombuffer(lengths, LENGTH)
    connection.execute(
        "UPDATE state SET passages = passages + %s, terms = terms + %s, vectors_current = false",
        [sign * len(terms), sign * int(terms.sum())],
    )
