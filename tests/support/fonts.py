"""Reads PDFs in a process whose PDFium knows only one folder of fonts, and prints the result.

python -m tests.support.fonts FONTS PDF...
"""

import ctypes
import json
import struct
import sys
from contextlib import closing
from pathlib import Path

import pypdfium2
import pypdfium2.raw as raw
import reportlab

from rag.documents.read.pdf.highlight import layout_of
from tests.support.reading import Read

_KOREAN_CODE_PAGE, _CODE_PAGES_AT = 1 << 19, 78  # in the OS/2 table


def write_inkless_font(path):
    """Like Debian's Droid Sans Fallback, it claims Korean and draws none of it."""
    font = bytearray(Path(reportlab.__file__).with_name("fonts").joinpath("Vera.ttf").read_bytes())
    (count,) = struct.unpack_from(">H", font, 4)
    for tag, _, start, length in struct.iter_unpack(">4sIII", bytes(font[12 : 12 + 16 * count])):
        if tag == b"loca":  # where each outline begins, so that all are now empty
            font[start : start + length] = bytes(length)
        elif tag == b"OS/2":
            struct.pack_into(">I", font, start + _CODE_PAGES_AT, _KOREAN_CODE_PAGE)
    path.write_bytes(font)


def _use_only(folder):
    paths = (ctypes.c_char_p * 2)(folder.encode(), None)
    pointer = ctypes.cast(paths, ctypes.POINTER(ctypes.POINTER(ctypes.c_char)))
    raw.FPDF_DestroyLibrary()
    raw.FPDF_InitLibraryWithConfig(raw.FPDF_LIBRARY_CONFIG(version=2, m_pUserFontPaths=pointer))
    return paths


def _reading_of(path):
    with closing(pypdfium2.PdfDocument(path)) as document:
        unaided = document[0].get_textpage().count_chars()
    with path.open("rb") as file:
        lines = [line.text for line in layout_of(file, 1, "", with_pictures=False).blocks]
    (page,) = Read(path).pages
    return {"text": page.text, "notices": page.notices, "lines": lines, "unaided": unaided}


if __name__ == "__main__":
    _kept_alive = _use_only(sys.argv[1])
    print(json.dumps({path.stem: _reading_of(path) for path in map(Path, sys.argv[2:])}))
