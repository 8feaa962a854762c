"""Chooses a file's reader by its content."""

from collections.abc import Iterator
from pathlib import Path

from rag.documents.blocks import Sheet
from rag.errors import DocumentError


def read_sheets(path: Path) -> Iterator[Sheet]:
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise DocumentError("the file is empty (0 bytes), so no text was found")
    if b"%PDF-" in start:
        from rag.documents.pdf.reader import read_pdf

        return read_pdf(path)
    if path.suffix.lower() in (".txt", ".text"):
        from rag.documents.plain import read_text

        return read_text(path)
    if path.suffix.lower() == ".pdf":
        raise DocumentError("not a PDF inside; save it as PDF again")
    raise DocumentError("this format is not read yet; save it as PDF or text")
