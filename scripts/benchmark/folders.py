"""A folder of real PDFs, of the size that a benchmark wants."""

import shutil
from contextlib import closing
from pathlib import Path

import pypdfium2


def copy_pages(source: Path, target: Path, wanted: int) -> int:
    """Whole files, the longest that still fits first, up to so many pages. Returns their number."""
    lengths = {}
    for path in source.rglob("*.pdf"):
        with closing(pypdfium2.PdfDocument(path)) as document:
            lengths[path] = len(document)
    pages = 0
    target.mkdir()
    for number, path in enumerate(sorted(lengths, key=lambda path: (-lengths[path], path))):
        if pages + lengths[path] <= wanted:
            shutil.copyfile(path, target / f"{number} {path.name}")
            pages += lengths[path]
    return pages
