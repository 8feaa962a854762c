"""Tells a statute from an organisation's own rule, by how it opens. Its file's name is no sign."""

import re
from contextlib import suppress

from rag.store.protocol import Snapshot
from rag.store.stored import StoredDocument
from rag.text.strings import nfc, one_line, squash

_OPENING, _HEADER = 12, 5  # sentences
_LONGEST = 400  # characters of a sentence that are read
_FRONT_MATTER_BYTES = 4096

# A ministry's 훈령, 예규 or 고시 is printed with the same header, but is that body's own rule.
_KIND = (
    r"(?:헌법|법률|대통령령|총리령|[가-힣]{0,12}부령|[가-힣]{0,16}조례"
    r"|(?:국회|대법원|헌법재판소|중앙선거관리위원회|감사원)규칙)"
)
# These three are matched against text without its spaces.
_KOREAN_HEADER = re.compile(rf"\[시행[\d.]{{8,11}}\]\[{_KIND}제\d{{1,6}}호[,\]]")
_CITES = re.compile(r"다\.|제\d{1,4}조|근거|참[고조]|발췌|관[련계]법[령규]|(?<!약칭)[:：]")
_NAMES_ITSELF = re.compile(
    r"(?:법|법률)(?:제1[편장]총칙){0,2}제1조\(목적\)이법은"
    r"|(?:법|법률)시행(?:령|규칙)(?:제1[편장]총칙){0,2}제1조\(목적\)이(?:영|규칙)은"
)
_FRONT_MATTER = re.compile(
    rf"\A\ufeff?---\r?\n(?:(?!---)[^\n]{{0,300}}\n){{0,30}}법령구분: ?['\"]?{_KIND}['\"]?\r?\n"
)
_ENGLISH_HEADER = re.compile(
    r"^\[Enforcement Date [^\]]{6,24}\] ?\[(?:Act|Presidential Decree) No\. ?\d"
    r"|^STATUTORY INSTRUMENTS\s\d{4} No\. ?\d"
    r"|^(?:REGULATION|DIRECTIVE) [(\d][()\w/ ]{5,24} OF THE EUROPEAN PARLIAMENT AND OF THE COUNCIL"
    r"|^Public Law \d{2,3}[-–]\d{1,3}\s\d{2,3}(?:st|n?d|rd|th) Congress",
    re.MULTILINE,
)
_ENACTS = re.compile(
    r"be it enacted by the (?:(?:king|queen)['’]s most excellent majesty"
    r"|senate and house of representatives|(?:legislature|general assembly|people) of the state)"
    r"|the parliament of (?:australia|new zealand) enacts",
    re.IGNORECASE,
)


def opens_as_statute(snapshot: Snapshot, document: StoredDocument) -> bool:
    """By its first stored sentences, or by a Markdown file's front matter, which is not stored."""
    opening = snapshot.sentences(document.id, 0, _OPENING)
    lines = [one_line(sentence.text[:_LONGEST]) for sentence in opening if not sentence.running]
    return _is_statutes_opening(lines) or _has_statutes_front_matter(snapshot, document)


def _is_statutes_opening(lines: list[str]) -> bool:
    top = squash("".join(lines[:_HEADER]))
    if header := _KOREAN_HEADER.search(top):
        return not _CITES.search(top, 0, header.start())
    return bool(
        _NAMES_ITSELF.search(squash("".join(lines)))
        or _ENGLISH_HEADER.search("\n".join(lines[:3]))
        or any(map(_ENACTS.match, lines))
    )


def _has_statutes_front_matter(snapshot: Snapshot, document: StoredDocument) -> bool:
    """As legalize-kr writes it. It counts only while the file is the one that was indexed."""
    if document.path.suffix.lower() in (".md", ".markdown"):
        with suppress(OSError), snapshot.open_file(document) as file:
            start = nfc(file.read(_FRONT_MATTER_BYTES).decode(errors="ignore"))
            return bool(_FRONT_MATTER.match(start)) and not snapshot.file_change(document)
    return False
