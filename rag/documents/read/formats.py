"""Tells a file's format by its content, and refuses the formats that are not read."""

import re
from pathlib import Path
from typing import Literal, get_args

from rag.documents.blocks import MAX_FILE_BYTES
from rag.errors import DocumentError
from rag.messages import Note

# What to say about files that are not read: what each is, and what to do about it.

DRM_MARK = re.compile(
    rb"SCDSA|.{0,16}(?:DRMONE|Fasoo|NASCA|MarkAny|<DOCUMENT ?SAFER|DocuRay|\x00SoftCamp)",
    re.IGNORECASE | re.DOTALL,
)
_OLD_HWP = re.compile(rb"HWP Document File V")
_HWPML = re.compile(rb"(?:\xef\xbb\xbf)?<\?xml.{0,600}<HWPML", re.DOTALL)
_OFFICE_XML = re.compile(rb"(?:\xef\xbb\xbf)?<\?xml.{0,200}<\?mso-application", re.DOTALL)
_MHTML = re.compile(rb"(?:From: <Saved|MIME-Version:).{0,600}multipart/related", re.DOTALL)
_HEIC = re.compile(rb".{4}ftyp(?:hei[cx]|avif|mif1)", re.DOTALL)
_ARCHIVE = re.compile(
    rb"Rar!\x1a|7z\xbc\xaf|\x1f\x8b|BZh\d1AY|\xfd7zXZ|ALZ\x01|EGGA\x00|.{257}ustar[ \x00]{2}"
    rb"|.{257}ustar\x0000",
    re.DOTALL,
)

# The code of each refusal, by what a PDF's only page says.
STAND_INS = {
    re.compile(
        r"^\W*This (?:PDF )?(?:file|document) is (?:rights[- ])?protected\b.{0,300}"
        r"(?:reader|viewer|Microsoft|Azure|Rights Management)"
        r"|^\W*이 (?:PDF )?(?:파일|문서)[은는] .{0,40}보호(?:되|된|됩)"
        r".{0,200}(?:뷰어|리더|판독기|Microsoft)",
        re.IGNORECASE,
    ): "documents.drm",
    re.compile(
        r"If this message is not eventually replaced|requires Adobe Reader 8 or higher"
    ): "documents.xfa_form",
    re.compile(r"open this PDF portfolio in", re.IGNORECASE): "documents.pdf_portfolio",
}


def unsupported(what: str, *formats: str) -> Note:
    """The refusal of a known format, with the formats to save it as."""
    return Note("documents.unsupported", what=what, formats=formats)


def by_signature(start: bytes) -> Note | None:
    """The refusal of a file that begins as an unsupported format does."""
    if _OLD_HWP.match(start):
        return Note("documents.old_hwp")
    if _HWPML.match(start):
        return unsupported("HWPML (.hml)", "HWPX", "PDF")
    if _OFFICE_XML.match(start):
        return unsupported("Office XML", "DOCX", "PDF")
    if _MHTML.match(start):
        return unsupported(Note("documents.format_mhtml"), "HTML", "PDF")
    if _HEIC.match(start):
        return Note("documents.heic")
    return Note("documents.archive") if _ARCHIVE.match(start) else None


# Tells a file's format by its content. The name decides only among kinds of plain text.

FirstFormat = Literal["pdf", "docx", "hwp", "hwpx", "html", "markdown", "text"]
ConvertedFormat = Literal["doc", "rtf", "odt", "xls", "ods", "ppt", "odp"]
Format = FirstFormat | Literal["xlsx", "csv", "pptx", "image"] | ConvertedFormat

# A file with one of these names that holds text is a failed download, or at best a web page.
BINARY_SUFFIXES = (".pdf", ".docx", ".hwp", ".hwpx")
_OFFICE_SUFFIXES = (*BINARY_SUFFIXES, ".doc", ".xls", ".xlsx", ".ppt", ".pptx")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd")
_CSV_SUFFIXES = (".csv", ".tsv")
_TEXT_SUFFIXES = (".txt", ".text", "")
_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|BM.{4}\x00{4}|RIFF.{4}WEBP", re.DOTALL
)
_OPEN_DOCUMENT: dict[bytes, Format] = {
    b"text": "odt",
    b"spreadsheet": "ods",
    b"presentation": "odp",
}
_OLD_OFFICE: dict[str, Format] = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
}
_PROLOGUE = r"(?:\s|<\?xml[^>]*>|<%(?:(?!%>).)*+%>|<!--(?:(?!-->).)*+-->)*+"
_HTML_PAGE = re.compile(_PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_HTML_PART = re.compile(_PROLOGUE + r"<(?:meta|table|div|p|h[1-6]|style|title)[\s>]", re.I | re.S)


def format_of(path: Path) -> Format:
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise DocumentError(Note("documents.file_too_large", megabytes=MAX_FILE_BYTES >> 20))
    with path.open("rb") as file:
        start = file.read(8192)
        file.seek(max(0, size - 2048))
        end = file.read(2048)
    if not start:
        raise DocumentError(Note("documents.empty"))
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_format(path)
    if start.startswith(_COMPOUND):
        return _compound_format(path)
    if _IMAGE.match(start):
        return "image"
    if start.startswith(b"{\\rtf"):
        return "rtf"
    if refusal := by_signature(start):
        raise DocumentError(refusal)
    suffix = _suffix(path)
    binary = _is_binary(start)
    if DRM_MARK.match(start) and (binary or suffix in _OFFICE_SUFFIXES):
        raise DocumentError(Note("documents.drm"))
    if _is_pdf(start, end, suffix):
        return "pdf"
    if binary and suffix in _OFFICE_SUFFIXES:
        raise DocumentError(Note("documents.drm_or_damaged", format=suffix[1:].upper()))
    if binary and suffix not in (
        ".txt",
        ".text",
        *_HTML_SUFFIXES,
        *_MARKDOWN_SUFFIXES,
        *_CSV_SUFFIXES,
    ):
        raise DocumentError(Note("documents.unknown_format"))
    return _text_format(start, suffix)


def is_later_format(path: Path) -> bool:
    """Whether index format 1 skipped its kind: a sheet, slides, a picture or old Office."""
    try:
        return format_of(path) not in get_args(FirstFormat)
    except (DocumentError, OSError):
        return False


def _suffix(path: Path) -> str:
    """The end of "규정 2024.12.26" or "v1.2 개정안" is no extension."""
    suffix = path.suffix.lower()
    return suffix if re.fullmatch(r"\.\d?[a-z][a-z\d+_-]{0,11}", suffix) else ""


def _is_pdf(start: bytes, end: bytes, suffix: str) -> bool:
    """Viewers allow bytes before the header, but a text that mentions it is not a PDF."""
    if b"%PDF-" not in start[:1024]:
        return False
    if suffix == ".pdf" or re.match(rb"\s*%PDF-\d\.\d[ \t]*[\r\n%]", start):
        return True
    return bool(re.search(rb"startxref\s+\d+\s+%%EOF", end))


def _is_binary(start: bytes) -> bool:
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return False
    return len(re.findall(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]", start)) > 0.02 * len(start)


def _text_format(start: bytes, suffix: str) -> Format:
    # Tags are ASCII, so dropping every other byte finds them in UTF-16 as well.
    opening = start.replace(b"\0", b"").decode("ascii", "replace")
    opening = re.sub("^\ufffd{2,3}", "", opening)
    if suffix in _MARKDOWN_SUFFIXES:
        return "markdown"
    if suffix in _HTML_SUFFIXES:
        return "html"
    if suffix in _CSV_SUFFIXES or (suffix == ".xls" and "\t" in opening.partition("\n")[0]):
        return "csv"  # many sites export tab-separated text as .xls
    if suffix not in (*_TEXT_SUFFIXES, *_OFFICE_SUFFIXES):
        raise DocumentError(Note("documents.unknown_suffix", suffix=suffix))
    if _HTML_PAGE.match(opening) or (suffix in (".doc", ".xls") and _HTML_PART.match(opening)):
        return "html"
    if suffix in _OFFICE_SUFFIXES:
        raise DocumentError(Note("documents.failed_download", format=suffix[1:].upper()))
    if not suffix and re.match(r'#!|<\?|\s*(?:\{|\[\s*\{)\s*"', opening):
        raise DocumentError(Note("documents.script_or_data"))
    return "text"


def _zip_format(path: Path) -> Format:
    from rag.documents.read.packages import Package

    with Package(path) as package:
        folders = {name.partition("/")[0] for name in package.names}
        mimetype = package.read("mimetype") if "mimetype" in package.names else b""
        if b"hwp" in mimetype or "Contents/section0.xml" in package.names:
            return "hwpx"
        if any(re.fullmatch(r"word/document\d*\.xml", name) for name in package.names):
            return "docx"
        if "xl/workbook.xml" in package.names:
            return "xlsx"
        if "ppt/presentation.xml" in package.names:
            return "pptx"
    if kind := _OPEN_DOCUMENT.get(mimetype.partition(b"opendocument.")[2].strip()):
        return kind
    if b"epub" in mimetype:
        raise DocumentError(unsupported("EPUB", "PDF"))
    if "[Content_Types].xml" not in folders:
        raise DocumentError(Note("documents.archive"))
    if "xl" in folders:
        raise DocumentError(unsupported(Note("documents.format_xlsb"), "XLSX"))
    raise DocumentError(Note("documents.unknown_format"))


def _compound_format(path: Path) -> Format:
    from hwpx.errors import Hwp5Error
    from hwpx.hwp5.cfb import CompoundFile

    try:
        streams = CompoundFile(path.read_bytes()).stream_paths()
    except Hwp5Error as error:
        raise DocumentError(Note("documents.damaged")) from error
    if "FileHeader" in streams:
        return "hwp"
    if any("DRMEncrypted" in stream for stream in streams):
        raise DocumentError(Note("documents.drm"))
    if "EncryptedPackage" in streams:
        raise DocumentError(Note("documents.needs_password"))
    for stream, kind in _OLD_OFFICE.items():
        if stream in streams:
            return kind
    raise DocumentError(Note("documents.unknown_format"))
