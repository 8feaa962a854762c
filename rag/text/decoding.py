"""Bytes to text, in whichever encoding people saved them. charset-normalizer detects which."""

import re
from collections.abc import Iterator
from contextlib import suppress

from rag.errors import DocumentError
from rag.messages import Note

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp949", "cp1252"]
_WITHOUT_BOM = ["utf_16_le", "utf_16_be"]
_MOST_MESS = 3.0  # the library's own limit, 0.2, refuses tables of figures or of box characters
# Taken out by fours, so that UTF-16 and -32 stay aligned. A literal start makes the search quick.
_PADDING = re.compile(b"\0" * 8 + rb"(?:\0{4})*")
_NOT_TEXT = re.compile(r"\x00+|\x1b\[[\d;]*m")  # the rest of it, and a terminal's colour codes
_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python keeps bytes that it could not decode

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_ACCENTS_IN_A_ROW = re.compile(r"[\xa1-\xde][^\x00-\x7f]|[^\x00-\x7f]{3}")
_KOREAN_ENDING = re.compile(r"(?:[은는을를의에로과와]|한다|된다|이다|하여|하는|에서)[\s.]")


def decode(data: bytes, declared: str | None = None) -> str:
    """Text in UTF-8, UTF-16, UTF-32, CP949, CP1252 or the encoding that the file declares.

    DocumentError if the bytes are none of these, or are cut in the middle of a character.
    """
    for encoding, reading in _readings(_PADDING.sub(b"", data), declared):
        text = _NOT_TEXT.sub("", reading)
        if not _is_garbled(text[:100_000], encoding, declared):
            return text.rstrip("\x1a")
    raise DocumentError(Note("documents.unknown_encoding"))


def decode_line(data: bytes) -> str:
    """A file name or a line from a pipe, which is never refused.

    Outside UTF-8 it is taken for CP949, in which Korean Windows writes its archives and pipes.
    """
    with suppress(DocumentError):
        return decode(data, declared="cp949")
    return data.decode("cp949", "replace")


def as_text(name: str) -> str:
    """A file name or a command's argument as text, whatever the locale made of its bytes."""
    if not _UNDECODED.search(name):
        return name
    try:
        return decode_line(name.encode("utf-8", "surrogateescape"))
    except UnicodeEncodeError:  # half a surrogate pair, which stands for no bytes
        return name


def _readings(data: bytes, declared: str | None) -> Iterator[tuple[str, str]]:
    """Each encoding that fits the bytes, with their text in it. The likeliest comes first."""
    # Nearly every file is UTF-8, and those need not wait for the library to load.
    for encoding in filter(None, ("utf-8-sig", declared)) if b"\0" not in data else ():
        with suppress(UnicodeError, LookupError):
            yield encoding, data.decode(encoding)
    from charset_normalizer import from_bytes

    encodings = _ENCODINGS + _WITHOUT_BOM if data.count(0) > 1 else _ENCODINGS
    for match in from_bytes(
        data, cp_isolation=encodings, threshold=_MOST_MESS, preemptive_behaviour=False
    ):
        yield match.encoding, str(match)


def _is_garbled(text: str, encoding: str, declared: str | None) -> bool:
    """Some encodings decode almost any bytes, and the library accepts what comes of them.

    Without this check a UTF-8 file that is cut short, or a Japanese one, is indexed as nonsense.
    """
    if len(_CONTROL.findall(text)) > 0.02 * len(text) + 2:
        return True
    if encoding in _WITHOUT_BOM:  # in the wrong byte order a space, U+0020, becomes U+2000
        points = [ord(c) for c in text if c not in "%─"]  # each is the other in the wrong order
        return sum(point % 256 == 0 for point in points) > sum(point < 256 for point in points)
    if encoding not in ("cp949", "cp1252") or encoding == declared == "cp949":
        return False
    foreign = [character for character in text if not character.isascii()]
    if encoding == "cp1252":
        return len(_ACCENTS_IN_A_ROW.findall(text)) > 0.1 * len(foreign)
    # Real Korean keeps to the syllables of EUC-KR, and has Korean endings among its Hanja.
    rare = sum(len(character.encode("euc-kr", "ignore")) != 2 for character in foreign)
    hangul = sum("가" <= character <= "힣" for character in foreign)
    hanja = sum("一" <= character <= "鿿" for character in foreign)
    lacks_endings = len(_KOREAN_ENDING.findall(text)) < max(1, hanja / 10)
    return rare > 0.1 * len(foreign) or (hangul < 2 * hanja and lacks_endings)
