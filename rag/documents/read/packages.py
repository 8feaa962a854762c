"""ZIP packages of XML, as DOCX and HWPX are, opened within limits."""

import posixpath
import zipfile
import zlib
from pathlib import Path
from typing import Self

from lxml import etree

from rag.documents.blocks import MAX_UNPACKED_BYTES
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import MAX_TEXT_BYTES

Element = etree._Element

# A parsed tree takes many times the size of its source.
MAX_XML_BYTES = min(3 * MAX_TEXT_BYTES, MAX_UNPACKED_BYTES)
MAX_TAGS = 6_000_000
EMU = 12700  # Office's unit of length, to a point
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


class Package:
    """An open ZIP file, which refuses to unpack more than the limit."""

    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except _ZIP_ERRORS as error:
            raise DocumentError(Note("documents.damaged")) from error
        self.names = set(self._zip.namelist())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def check_size(self) -> None:
        if sum(entry.file_size for entry in self._zip.infolist()) > MAX_UNPACKED_BYTES:
            raise DocumentError(Note("documents.too_large_unpacked"))

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise DocumentError(Note("documents.damaged"))
        entry = self._zip.getinfo(name)
        if entry.flag_bits & 1:
            raise DocumentError(Note("documents.needs_password"))
        if entry.file_size > MAX_XML_BYTES:
            raise DocumentError(Note("documents.too_large_unpacked"))
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise DocumentError(
                Note("documents.damaged")
            )  # no word processor uses others, and they are unbounded
        try:
            with self._zip.open(entry) as part:
                return part.read(entry.file_size + 1)  # with a size, so that a false one is safe
        except _ZIP_ERRORS as error:
            raise DocumentError(Note("documents.damaged")) from error

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name))


def parse_xml(data: bytes) -> Element:
    """The tree with namespaces taken off its tags, since each edition of a format has its own."""
    if data.count(b"<") > MAX_TAGS:
        raise DocumentError(Note("documents.too_large_unpacked"))
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if "depth" in str(error):
            raise DocumentError(Note("documents.nested_too_deep")) from error
        raise DocumentError(Note("documents.damaged")) from error
    if root.getroottree().docinfo.internalDTD is not None:
        raise DocumentError(Note("documents.xml_entities"))
    for element in root.iter():
        element.tag = str(element.tag).rpartition("}")[2]
    return root


def attribute(element: Element | None, name: str) -> str | None:
    """In whatever namespace."""
    for key, value in element.items() if element is not None else ():
        if key.rpartition("}")[2] == name:
            return value
    return None


def integer(text: str | None, default: int) -> int:
    try:
        return int((text or "")[:18])
    except ValueError:
        return default


def relations(package: Package, part: str) -> list[tuple[str, str, str]]:
    """The id, role and name of each part that this one refers to."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in package.names:
        return []
    return [
        (
            link.get("Id", ""),
            posixpath.basename(link.get("Type", "")),
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
        )
        for link in package.xml(listing)
    ]
