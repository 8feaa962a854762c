"""What to say about files that are not read: what each is, and what to do about it."""

import re

from rag.messages import Note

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
