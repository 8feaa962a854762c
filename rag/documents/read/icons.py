"""Small pictures that stand for a tick or a cross, told by their descriptions and file names."""

import re
from collections.abc import Iterable
from itertools import islice

from rag.documents.read.packages import Element

UNREAD_ICON = "[?]"  # stands where a picture may say yes or no
_LARGEST = 72  # points
_SMALLEST = 4
_LONGEST_CELL = 300  # characters; a picture in a longer text illustrates it

_MEANINGS = {
    name.strip(): mark
    for mark, names in {
        "✓": "tick, check, checkmark, yes, ok, true, done, included, allowed, permitted, available,"
        " supported, eligible, 2713, 2714, 2705, 체크, 확인, 예, 가능, 허용, 있음, 해당, 포함",
        "✗": "cross, x, xmark, no, false, error, close, times, multiply, multiplication x, cancel,"
        " ban, no entry, prohibited, forbidden, excluded, unavailable, unsupported, ineligible,"
        " not included, not allowed, not permitted, not available, not supported, not eligible,"
        " 2716, 2717, 2718, 274c, 274e, 엑스, 가위표, 닫기, 아니오, 아니요, 불가, 불가능, 불허,"
        " 금지, 없음, 해당 없음, 해당없음, 미포함, 제외",
        "☑": "checked, checkbox checked, checkbox on, check box checked, check square,"
        " square check, ballot box check, 2611, 선택됨, 확인란 선택됨",
        "☐": "unchecked, checkbox unchecked, checkbox off, checkbox empty, empty checkbox,"
        " check box unchecked, check box outline blank, check off, ballot box, 2610, 선택 안 됨",
    }.items()
    for name in names.split(",")
}
# Words that say how an icon is drawn or whose set it is of, and not what it means.
_FILLER = re.compile(
    r"a|an|the|with|icons?|ico|ic|img|image|emoji|emoticon|mark|sign|symbol|button|badge|circle"
    r"|green|red|black|white|blue|gr[ae]y|heavy|bold|small|large|lg|sm|solid|fill(?:ed)?|outlined"
    r"|fa|bi|mdi|glyphicon|dashicons|octicon|png|gif|svg|jpe?g|webp|bmp|[ew]mf|\d{1,3}(?:px)?"
    r"|아이콘|표시|이미지|그림|기호|단색으로|채워진|윤곽선"
)
_DECORATION = re.compile(
    r"bul(?:let)?|blt|bu|dot|spacer?|blank|pixel|arrow|arr|logo|line|corner|bg|btn|avatar"
    r"|pdf|hwp|docx?|xlsx?|download|attach(?:ment)?|link|로고|불릿|블릿|화살표|첨부파일|다운로드"
)
_WORD = re.compile(r"(?<![a-z\d])2[67][\da-f]{2}(?![a-z\d])|\d+(?:px)?|[^\W\d_]+")
_EMOJI = re.compile("[×\u2190-\u2bff\U0001f000-\U0001faff]{1,4}")


def is_icon(width: float, height: float) -> bool:
    """Whether a picture of this many points is too small to hold a statement."""
    return 0 < height < 9 or (0 < width < _LARGEST and height < _LARGEST)


def mark_of(names: Iterable[str | None], width: float = 0, height: float = 0) -> str:
    """What a picture says in its place in the text, where a size of 0 is one that is not known.

    That is a mark, or UNREAD_ICON, or nothing if it is decoration or too large for a mark.
    """
    if any(side and not _SMALLEST <= side < _LARGEST for side in (width, height)):
        return ""
    given = [name.strip().replace("\ufe0f", "")[-200:] for name in names if name]
    if emoji := next(filter(_EMOJI.fullmatch, given), None):
        return emoji
    words = [_words_in(name) for name in given]
    if marks := {mark for mark in map(_meaning, words) if mark}:
        return marks.pop() if len(marks) == 1 else UNREAD_ICON
    is_decoration = any(_DECORATION.fullmatch(word) for name in words for word in name)
    return "" if is_decoration else UNREAD_ICON


def counts_in_cell(mark: str, picture: Element) -> bool:
    """Whether it stands in a table's cell as a value may, and not as a part of a frame."""
    cell = next(picture.iterancestors("tc", "td", "th"), None)
    if cell is None or mark != UNREAD_ICON:
        return cell is not None
    row = next(cell.iterancestors("tr"), cell)
    if sum(len(text.strip()) for text in islice(cell.itertext(), 500)) > _LONGEST_CELL:
        return False
    above, below = (next(row.itersiblings("tr", preceding=up), None) for up in (True, False))
    has_label = any(_has_text(other) for other in row if other is not cell)
    if has_label and (_has_text(above) or _has_text(below) or _is_under_head(row)):
        return True
    return above is not None and sum(map(_has_text, above)) > 1


def _has_text(element: Element | None) -> bool:
    """A picture's own description is no text of its cell."""
    pieces = () if element is None else element.iter()
    return any(
        (piece.text or "").strip() or (piece.tail or "").strip()
        for piece in pieces
        if piece.tag not in ("shapeComment", "posOffset", "align")
    )


def _is_under_head(row: Element) -> bool:
    group = row.getparent()
    return group is not None and group.tag == "tbody" and _has_text(group.getprevious())


def _words_in(name: str) -> list[str]:
    file = re.split(r"[/\\]", name.partition("?")[0])[-1]
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", file)
    return [word for word in _WORD.findall(spaced.lower()) if not _FILLER.fullmatch(word)]


def _meaning(words: list[str]) -> str | None:
    """All of a name must say it: "no smoking" and "check-in desk" are other pictures."""
    return _MEANINGS.get(" ".join(words))
