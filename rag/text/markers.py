"""How policies number their clauses and items, and how their sentences end."""

import re
from typing import NamedTuple

from rag.text.boxes import is_option_list
from rag.text.raised import NOTE_MARKS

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
    "annex": r"[\[<(【〈［]\s*(?:별\s*표|별\s*지|별\s*첨|붙\s*임|부\s*록)"
    r"[^\]>)】〉］]{0,16}[\]>)】〉］]"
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
    "letter": r"\(?(?:[a-z]|[ivx]{2,4})\)(?=\s)|[a-z]\.(?=\s)",
    "square": r"[■□◆◇◈▣◎▶▷►❑❏]",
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
