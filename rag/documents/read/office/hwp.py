"""HWP 5. python-hwpx turns its records into HWPX; scripts are never unpacked."""

import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from hwpx.errors import Hwp5Error
from hwpx.hwp5.cfb import CompoundFile
from hwpx.hwp5.docinfo import BinDataItem, decode_docinfo
from hwpx.hwp5.fileheader import FileHeader, parse_file_header
from hwpx.hwp5.header_xml import build_header
from hwpx.hwp5.reader import section_count
from hwpx.hwp5.records import RecordStream, parse_records
from hwpx.hwp5.section_common import ConversionReport
from hwpx.hwp5.section_xml import build_section

from rag.documents.blocks import RawPage, ReadOptions
from rag.documents.read.office.hwpx import read_sections
from rag.documents.read.packages import parse_xml
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import MAX_TEXT_BYTES

_KEY_RECORD = 260  # bytes that open each section of a distribution document


def read_hwp(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    try:
        streams = _Streams(CompoundFile(path.read_bytes()))
        info, names = streams.records("DocInfo"), streams.sections()
        if not names or len(names) < (section_count(info) or 0):
            raise DocumentError(Note("documents.damaged"))
        decoded = decode_docinfo(info)
        header = parse_xml(build_header(decoded, len(names)))
        items = {f"image{number}": item for number, item in enumerate(decoded.bin_data, 1)}
        report = ConversionReport()
        sections = (parse_xml(build_section(streams.records(name), report)) for name in names)
        flow = read_sections(header, sections, lambda key: streams.picture(items.get(key)))
        yield from flow.pages(options)
    except RecursionError as error:
        raise DocumentError(Note("documents.nested_too_deep")) from error
    except (Hwp5Error, zlib.error, struct.error) as error:
        past_limit = isinstance(error, Hwp5Error) and error.code == "hwp5-limit-exceeded"
        raise DocumentError(
            Note("documents.too_large_unpacked" if past_limit else "documents.damaged")
        ) from error


class _Streams:
    """The streams of an HWP file, unpacked within the limits."""

    def __init__(self, compound: CompoundFile) -> None:
        self._compound = compound
        self._header: FileHeader = parse_file_header(compound.read("FileHeader"))
        self._allowance = MAX_TEXT_BYTES  # for all streams together
        if self._header.has("password"):
            raise DocumentError(Note("documents.needs_password"))
        if any(map(self._header.has, ("drm", "cert_encrypted", "cert_drm"))):
            raise DocumentError(Note("documents.drm"))

    def sections(self) -> list[str]:
        # In these two kinds BodyText is a stand-in, such as "a newer viewer is needed".
        if self._header.has("distribution"):
            return self._sections_in("ViewText")
        tracked = self._sections_in("ViewText") if self._header.has("track_changes") else []
        return tracked or self._sections_in("BodyText")

    def _sections_in(self, folder: str) -> list[str]:
        paths = self._compound.stream_paths()
        count = sum(bool(re.fullmatch(rf"{folder}/Section\d+", path)) for path in paths)
        return [f"{folder}/Section{number}" for number in range(count)]

    def picture(self, item: BinDataItem | None) -> bytes | None:
        name = f"BinData/{item.stream_name}" if item else ""
        if not self._compound.has_stream(name):
            return None
        data = self._compound.read(name)
        try:
            return zlib.decompressobj(-15).decompress(data, MAX_TEXT_BYTES)
        except zlib.error:  # it is stored as it is
            return data

    def records(self, name: str) -> RecordStream:
        if not self._compound.has_stream(name):
            raise DocumentError(Note("documents.damaged"))
        data = self._compound.read(name)
        if self._header.has("distribution") and name.startswith("ViewText"):
            data = _unscrambled(data)
        if self._header.compressed:
            inflater = zlib.decompressobj(-15)
            data = inflater.decompress(data, self._allowance + 1)
            if not inflater.eof and len(data) <= self._allowance:
                raise DocumentError(Note("documents.damaged"))
        self._allowance -= len(data)
        if self._allowance < 0:
            raise DocumentError(Note("documents.too_large_unpacked"))
        return parse_records(data, name)


def _unscrambled(data: bytes) -> bytes:
    """A distribution document is readable by anyone: each section carries its own AES key.

    Hancom publishes the scheme. The key is masked with runs of bytes from C's rand().
    """
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    if len(data) <= _KEY_RECORD:
        raise DocumentError(Note("documents.damaged"))
    record, body = data[4:_KEY_RECORD], data[_KEY_RECORD:]
    state, mask = int.from_bytes(record[:4], "little"), b""
    while len(mask) < len(record):
        first = (214013 * state + 2531011) % 2**32
        state = (214013 * first + 2531011) % 2**32
        mask += bytes([first >> 16 & 0xFF]) * ((state >> 16 & 0x0F) + 1)
    start = 4 + (record[0] & 0x0F)
    key = bytes(record[index] ^ mask[index] for index in range(start, start + 16))
    return Cipher(algorithms.AES(key), modes.ECB()).decryptor().update(body)
