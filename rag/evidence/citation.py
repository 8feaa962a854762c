"""Where a quote stands."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Citation:
    """A quote and its place. Code looks both up; no model writes them."""

    kind: str = "document"  # or "row", "calculation", "web"
    file: str | None = None
    page: int | None = None  # 1-based position in the file; None where a format has no pages
    section: str | None = None
    quote: str
    printed_page: str | None = None  # only where it differs from `page`
    headers: str | None = None  # a table row's values under their column headers, with its unit
    ocr: bool = False  # the quote was recognised from a picture, and may be misread
    effective_date: str | None = None
    in_force: bool = True  # False: superseded, or not yet in force, on the day asked about
    url: str | None = None  # of a web result
    sentence: int | None = None  # its number in the document, until that is indexed again
