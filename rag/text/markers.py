"""How policies number their clauses and items, and how sentences mention those numbers."""

import re
from functools import lru_cache
from typing import NamedTuple

from rag.text.marks import NOTE_MARKS, is_option_list

_NUMBER = r"제\s*\d+\s*"
_BRACKETED = r"\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\]|【[^】]*】|（[^）]*）"
# "제6조(통지) 및 제7조" mentions an article; it does not begin one.
_NOT_A_MENTION = (
    r"(?![가-힣,ㆍ·(])"
    r"(?!\s*(?:제\s*\d+\s*[항호](?:\s|$|[,의에를부])"
    r"|(?:및|또는|내지|에서|에|의|를|와|과|부터|단서|본문)\s))"
)
_SUBJECT = (
    r"(?![에의를을와과및또부내은는이가로으제단본각규참중등])[가-힣]{2,12}\([^()]{1,40}\)[은는]\s"
)

_PATTERNS = {
    "annex": r"[\[<(【〈［『「〔《]\s*(?:별\s*표|별\s*지|별\s*첨|붙\s*임|부\s*록)"
    r"[^\]>)】〉］』」〕》]{0,16}[\]>)】〉］』」〕》]"
    r"(?![가-힣])|(?:별\s*표|별\s*첨|붙\s*임)\s*\d+(?:의\d+)?\.?(?=\s|$)"
    r"|부\s*칙(?=\s*(?:$|[(<\[〈]))|(?:Annex|Appendix|Schedule|ANNEX|APPENDIX|SCHEDULE)"
    r"\s+[A-Z\d]{1,3}(?=\s*$|[.:]?\s+[A-Z–—-])",
    "part": _NUMBER + r"편(?=\s|$)|(?:PART|Part)\s+[IVX\d]+\b(?!\s*[,a-z])",
    "chapter": _NUMBER + r"장(?:의\d+)?(?=\s|$)|(?:CHAPTER|Chapter)\s+[IVX\d]+\b(?!\s*[,a-z])",
    "division": _NUMBER + r"[절관](?:의\d+)?(?=\s|$)",
    "article": rf"{_NUMBER}조(?:\s*의\s*\d+)?+(?:\s*(?:{_BRACKETED}))?+{_NOT_A_MENTION}"
    rf"|{_NUMBER}조(?:\s*의\s*\d+)?\s*(?:{_BRACKETED})(?=이\s|[가-힣]{{2,}}[은는]\s|{_SUBJECT})"
    rf"|(?:Article|ARTICLE|Section|SECTION)\s+\d+(?:\.\d+)*+(?:\s*\([A-Z][^()]+\)|[.:]|(?=\s*$|\s+[A-Z]))",
    "roman": r"[Ⅰ-Ⅻ]\.?(?=\s)|[IVX]{1,4}\.(?=\s)",
    "decimal": r"\d{1,2}(?:\.\d{1,2}){1,3}\.?(?=\s+[A-Z가-힣“\"])",
    "number": r"\d{1,2}(?:의\d+)?\.(?=\s+(?!\d{1,2}\.)|[가-힣“「])",
    "circled": r"[①-⑳㉑-㉟➀-➉❶-❿]",
    "syllable": r"[가나다라마바사아자차카타파하]\.(?=\s)",
    "number)": r"\d{1,2}\)",
    "(number)": r"\(\d{1,2}\)(?=\s|[가-힣]{2})|[⑴-⒇]",
    "syllable)": r"\(?[가나다라마바사아자차카타파하]\)(?=\s)|[㉠-㉻]",
    "letter": r"\(?(?:[a-z]|[ivx]{2,4})\)(?=\s)|(?:[a-z]|[ivx]{2,4})\.(?=\s)",
    "square": r"[■□◆◇◈▣◎▶▷►❑❏❖★]",
    "bullet": r"[●○•◦▪▫‣⦁❍⚪∙￭➢✓\ue000-\uf8ff]|[oㅇ·ㆍ](?=\s)",
    "dash": r"[-–―](?=\s|[가-힣])",
    "remark": r"※|\*+(?=\s|[가-힣])|주\d?\)|☞",
}
_MARKERS = {kind: re.compile(pattern) for kind, pattern in _PATTERNS.items()}

LEGAL_HEADINGS = ("annex", "part", "chapter", "division", "article")

# "<개정 2016. 7. 29.>" is a clause's history, not its content.
AMENDMENT_NOTE = re.compile(
    r"[<\[〈](?:\s*(?:(?:전문|제목|본조|본항|일부)\s*)?(?:개\s*정|신\s*설)"
    r"(?:[\s:·ㆍ,.및]|개정|신설|삭제|일자?){0,12}(?:[\d'’‘`(][^<>\[\]〈〉]*)?|\s*종전[^<>\[\]〈〉]*"
    r"|[\d.,\s]{8,})[>\]〉]"
)
_SENTENCE_END = re.compile(r"(?:[가-힣a-zA-Z%)”\"’]\.|[!?。]|니다|[한된있없]다)[)”\"’]*$")
_INTRODUCES = re.compile(r"다음|아래|각\s*[호목]|:$|\b(?:following|follows|below)\b", re.IGNORECASE)


class Marker(NamedTuple):
    """The number or bullet that opens a clause or an item, such as "제4조(반품)" or "①"."""

    kind: str
    text: str


@lru_cache(maxsize=1024)
def marker_of(text: str) -> Marker | None:
    """The marker that a text begins with, if any."""
    for kind, pattern in _MARKERS.items():
        if found := pattern.match(text):
            return Marker(kind, found.group())
    return None


def without_marker(text: str) -> str:
    """The text without an item's number or bullet. An article's or chapter's stays."""
    marker = marker_of(text)
    if marker is None or marker.kind in LEGAL_HEADINGS or is_option_list(text):
        return text
    return text[len(marker.text) :].lstrip() or text


def without_notes(text: str) -> str:
    """The text without amendment notes such as "<개정 2016. 7. 29.>"."""
    return AMENDMENT_NOTE.sub("", text).strip()


def ends_sentence(text: str) -> bool:
    """Whether the text ends as a sentence does, and not as a heading or a cut line."""
    return bool(_SENTENCE_END.search(without_notes(text[-200:]).rstrip(NOTE_MARKS + " ")))


def introduces_list(text: str) -> bool:
    """Whether the text announces a list, as "다음 각 호" and "the following" do."""
    return bool(_INTRODUCES.search(text))


# Clause labels, in one spelling: as headings bear them and as sentences mention them.

_LABEL = re.compile(
    r"(?:제\s*|(?<![\d,.]))(?P<article>\d{1,4})\s*조(?:\s*의\s*(?P<branch>\d{1,3}+)"
    r"(?![,.]\d| ?(?:일|년|개월|시간|회|[만천]? ?원|%)))?(?!\s*(?:원|\d+억)|대)"
    r"|(?P<annex>별\s*표|별\s*지|별\s*첨|붙\s*임)\s*제?\s*(?P<annex_number>\d{1,3}(?:의\d+)?)?"
    r"|\b(?i:article|section|clause)s?\s+(?P<section>\d{1,3}(?:\.\d{1,3})*)"
    r"|\b(?i:annex|appendix|schedule)\s+(?P<appendix>[A-Z]|\d{1,3})\b"
)
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})*")
# 「민법」 제3조 is another document's article.
_ELSEWHERE = re.compile(r"(?:[」』⌟’”]|법|법률|령|규칙|규정|약관)(?:(?<=[」』⌟])의)?\s*\[?$")
_HERE = re.compile(r"(?:이|본|동)\s*(?:특별약관|법|영|규칙|규정|약관)\s*\[?$")


def labels_in(text: str, *, own_only: bool = False) -> list[str]:
    """The clauses that a text names; with `own_only`, those of its own document."""
    labels = []
    foreign_until = -9
    for found in _LABEL.finditer(text):
        before = text[max(0, found.start() - 12) : found.start()]
        in_foreign_list = found.start() - foreign_until < 8
        if own_only and (
            in_foreign_list or (_ELSEWHERE.search(before) and not _HERE.search(before))
        ):
            foreign_until = found.end()
        elif not (own_only and found["article"] and not found.group().startswith("제")):
            labels.append(_spelling(found))
    return list(dict.fromkeys(labels))


def label_opened(text: str, heading: str, *, is_heading: bool) -> str | None:
    """The label of the clause that a text opens, if it is the one that its `heading` names."""
    opening = text.lstrip("[<(【〈［『「〔《 ")
    if (found := _LABEL.match(opening)) and (is_heading or found["annex"]):
        label = _spelling(found)
        return label if label in labels_in(heading) else None
    numbered = _NUMBERED.match(opening)
    if numbered and _NUMBERED.findall(heading)[:1] == [numbered.group()]:
        opens = is_heading or "." in numbered.group()
        return f"Section {numbered.group()}" if opens else None
    return None


def _spelling(found: re.Match[str]) -> str:
    if found["article"]:
        return f"제{int(found['article'])}조" + (f"의{found['branch']}" if found["branch"] else "")
    if found["annex"]:
        return f"{''.join(found['annex'].split())} {found['annex_number'] or ''}".strip()
    return f"Section {found['section']}" if found["section"] else f"Appendix {found['appendix']}"
