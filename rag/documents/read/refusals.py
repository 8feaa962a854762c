"""What to say about files that are not read: what each is, and what to do about it."""

import re

DRM = "the file is protected by DRM; have it decrypted, or export a PDF without protection"
DRM_MARK = re.compile(
    rb"SCDSA|.{0,16}(?:DRMONE|Fasoo|NASCA|MarkAny|<DOCUMENT ?SAFER|DocuRay|\x00SoftCamp)",
    re.IGNORECASE | re.DOTALL,
)


def unsupported(what: str, save_as: str) -> str:
    return f"{what} is not a supported format; save it as {save_as}"


ARCHIVE = "an archive is not a supported format; unpack it and index the files inside"
UNKNOWN = (
    "not a supported format; save it as PDF, DOCX, HWP, HWPX, XLSX, PPTX, HTML, Markdown or text"
)

# By how the file begins.
SIGNATURES = {
    rb"HWP Document File V": unsupported("HWP 3 or older", "HWPX or PDF"),
    rb"(?:\xef\xbb\xbf)?<\?xml.{0,600}<HWPML": unsupported("HWPML (.hml)", "HWPX or PDF"),
    rb"(?:\xef\xbb\xbf)?<\?xml.{0,200}<\?mso-application": unsupported("Office XML", "DOCX or PDF"),
    rb"(?:From: <Saved|MIME-Version:).{0,600}multipart/related": unsupported(
        "a web archive (MHTML)", "HTML or PDF"
    ),
    rb".{4}ftyp(?:hei[cx]|avif|mif1)": unsupported("a HEIC or AVIF picture", "JPEG or PNG"),
    rb"Rar!\x1a|7z\xbc\xaf|\x1f\x8b|BZh\d1AY|\xfd7zXZ|ALZ\x01|EGGA\x00|.{257}ustar[ \x00]{2}"
    rb"|.{257}ustar\x0000": ARCHIVE,
}

# By what a PDF's only page says.
STAND_INS = {
    re.compile(
        r"^\W*This (?:PDF )?(?:file|document) is (?:rights[- ])?protected\b.{0,300}"
        r"(?:reader|viewer|Microsoft|Azure|Rights Management)"
        r"|^\W*이 (?:PDF )?(?:파일|문서)[은는] .{0,40}보호(?:되|된|됩)"
        r".{0,200}(?:뷰어|리더|판독기|Microsoft)",
        re.IGNORECASE,
    ): DRM,
    re.compile(r"If this message is not eventually replaced|requires Adobe Reader 8 or higher"): (
        "an XFA form, which only Adobe Reader shows; print it to PDF from there"
    ),
    re.compile(r"open this PDF portfolio in", re.IGNORECASE): (
        "a PDF portfolio; extract the files inside and index those"
    ),
}
