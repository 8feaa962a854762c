"""Bytes to text, in whichever encoding people saved them."""

import codecs
import itertools
import re

from rag.errors import DocumentError
from rag.messages import Note

_NOT_TEXT = re.compile(r"\x00+|\x1b\[[\d;]*m")  # padding, and a terminal's colour codes
_ENDINGS = re.compile(r"(?:[은는을를의에로과와]|한다|된다|이다|하여|하는|에서)[\s.]")
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    raise DocumentError(Note("documents.unknown_encoding"))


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
        # Chinese and Japanese bytes also decode to both, but with no Korean endings among them.
        has_endings = len(_ENDINGS.findall(sample)) >= max(1, ideographs / 10)
        return common >= 0.9 * len(foreign) and (hangul >= 2 * ideographs or has_endings)
    if encoding == "cp1252":
        # Western text has accents one at a time; damaged UTF-8 or CP949 has them in runs.
        runs = sum(not (a.isascii() or b.isascii()) for a, b in itertools.pairwise(sample))
        return runs <= 0.1 * len(foreign)
    return True
