"""Text files. A form feed ends a page; a file with none has no pages."""

import codecs
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from rag.documents.blocks import BODY_SIZE, Block, Line, Sheet
from rag.documents.cleaning import clean
from rag.documents.flow import as_sheets
from rag.documents.options import MAX_PAGES, MAX_TEXT_BYTES
from rag.errors import DocumentError
from rag.text import nfc, width

_LINE_HEIGHT = 2 * BODY_SIZE  # so that a blank line is a gap between paragraphs
_WIDEST_WRAPPED_LINE = 200
_NOT_TEXT = re.compile(r"\x00+|\x1b\[[\d;]*m")  # padding, and a terminal's colour codes
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> Iterator[Sheet]:
    text = decode(text_bytes(path))
    if "\f" not in text:
        yield from as_sheets(text_lines(text))
        return
    if text.count("\f") > MAX_PAGES:
        raise DocumentError(f"it has more than {MAX_PAGES:,} pages; split it into smaller files")
    pages = text.split("\f")
    for page in pages if pages[-1].strip() else pages[:-1]:
        lines = text_lines(page.strip())
        height = lines[-1].bottom if lines else 0
        yield Sheet(lines, height=height, problem=None if lines else "no text")


def text_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise DocumentError(
            f"the text is larger than {MAX_TEXT_BYTES >> 20} MB; split it into smaller files"
        )
    return path.read_bytes()


def decode(data: bytes, declared: str | None = None) -> str:
    """UTF-8, UTF-16 and CP949 are told apart by their bytes. Anything else is refused."""
    for encoding in _candidates(data, declared):
        try:
            text = data.decode(encoding)
        except (UnicodeError, LookupError):
            continue
        text = _NOT_TEXT.sub("", text)
        if _is_plausible(text, encoding, declared):
            return text.rstrip("\x1a")
    raise DocumentError("not text in UTF-8, UTF-16 or CP949; save it as UTF-8")


def _candidates(data: bytes, declared: str | None) -> list[str]:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return [encoding]
    # UTF-16 without a BOM: spaces put NULs on one side, where padding puts them on both.
    excess = data[1::2].count(0) - data[::2].count(0)
    if abs(excess) > max(1, 0.02 * len(data)):
        return ["utf-16-le" if excess > 0 else "utf-16-be"]
    return ["utf-8", *([declared] if declared else []), "cp949", "cp1252"]


def _is_plausible(text: str, encoding: str, declared: str | None) -> bool:
    """Legacy encodings decode almost any bytes, so the result must look like their language."""
    sample = text[:100_000]
    controls = sum(c < " " and c not in "\t\n\r\f\v\x1a" for c in sample)
    if controls > 0.02 * len(sample) + 2:
        return False
    foreign = [character for character in sample if not character.isascii()]
    if encoding == "cp949" and declared != "cp949":
        # Real Korean keeps almost wholly to the older EUC-KR syllables and symbols.
        common = sum(len(c.encode("euc-kr", "ignore")) == 2 for c in foreign)
        hangul = sum("가" <= c <= "힣" for c in foreign)
        ideographs = sum("一" <= c <= "鿿" for c in foreign)
        return common >= 0.9 * len(foreign) and hangul >= 2 * ideographs
    if encoding == "cp1252":
        # Western text has accents one at a time; damaged UTF-8 or CP949 has them in runs.
        runs = sum(not (a.isascii() or b.isascii()) for a, b in itertools.pairwise(sample))
        return runs <= 0.1 * len(foreign)
    return True


def text_lines(text: str) -> list[Block]:
    lines: list[Block] = []
    for number, raw in enumerate(text.splitlines()):
        if cleaned := clean(raw):
            top = number * _LINE_HEIGHT
            line = Line(cleaned, top=top, bottom=top + BODY_SIZE)
            line.right = width(nfc(raw.rstrip())) * BODY_SIZE / 2
            line.whole = width(cleaned) > _WIDEST_WRAPPED_LINE
            line.ends_in_space = raw.endswith(" ")
            lines.append(line)
    return lines
