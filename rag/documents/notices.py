"""What a reader says of a page that it did not take in full. An answer citing it says so too."""

from collections.abc import Iterable, Iterator

from rag.documents.blocks import ReadingDoubt
from rag.messages import Note

STRUCK_OUT = Note("notices.struck_out")
HIDDEN = Note("notices.hidden")
HIDDEN_SHEET = Note("notices.hidden_sheet")
HIDDEN_SLIDE = Note("notices.hidden_slide")
NO_TEXT = Note("notices.no_text")
UNKNOWN_SYMBOL = Note("notices.unknown_symbol")
UNREAD_PICTURE = Note("notices.unread_picture")
UNSURE_OCR = Note("notices.unsure_ocr")
UNREAD_OBJECT = Note("notices.unread_object")
UNREAD_FIELD = Note("notices.unread_field")
UNPAIRED_LINES = Note("notices.unpaired_lines")
NO_VALUE = Note("notices.no_value")

_NEEDS_OCR = {"notices.scan_needs_ocr", "notices.garbled_needs_ocr", "notices.picture_needs_ocr"}


def notice_of(doubt: ReadingDoubt) -> Note:
    """What is said of a page on which a reader had this doubt."""
    return UNPAIRED_LINES if doubt == "pairing" else Note(f"notices.unsure_{doubt}")


def listed(notices: Iterable[Note]) -> Note:
    """Several notices or refusals as one note, which says each of them once."""
    distinct = list(dict.fromkeys(notices))
    return distinct[0] if len(distinct) == 1 else Note("notices.listed", notices=distinct)


def waits_for_ocr(notices: Iterable[Note]) -> bool:
    """Whether a page's notices, or a file's refusal, say that it must be read again with OCR."""
    return not _NEEDS_OCR.isdisjoint(_codes_in(notices))


def waits_for_libreoffice(notices: Iterable[Note]) -> bool:
    """Whether a file's refusal says that LibreOffice would read it."""
    return "documents.needs_libreoffice" in _codes_in(notices)


def _codes_in(values: Iterable[object]) -> Iterator[str]:
    """The codes of these notes, and of the notes nested in them."""
    for value in values:
        if isinstance(value, Note):
            yield value.code
            yield from _codes_in(value.values.values())
        elif isinstance(value, list):
            yield from _codes_in(value)
