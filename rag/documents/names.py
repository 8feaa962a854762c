"""What the name of a file, a folder or a title says: a date, or that it is a draft or repealed.

Every question needs this, so it is apart from the many patterns that read a text.
"""

import re
from datetime import date

DRAFT_WORDS = (
    r"(?:일부|전부|전문)?\s?(?:개정|제정|변경|수정|폐지)\s?\(?안\)?|(?:요구|건의|잠정)안|초안|시안|검토[안용]|\([안案]\)"
    r"|(?<![가-힣])(?:가안|결재\s?전)|(?:노조|조합|사측|노측)\s?(?:제시|제출)?안"
    r"|(?:입법|행정|개정|사전)\s?예고[문안]?|의견\s?(?:수렴|조회)[용안]?|(?<=규정|규칙|조례|법률|약관|지침|학칙)안"
    r"|(?<![a-z])(?:drafts?|proposed|proposal)(?![a-z])"
)
REPEAL_WORDS = (
    r"폐지(?:됨|된|본)?|폐기|(?<=[(\[])사용\s?금지|(?<=구버전.)사용\s?금지"
    r"|(?<![a-z])(?:repealed|rescinded|withdrawn|revoked)(?![a-z])"
)
APPROVED_MARK = re.compile(
    r"(?<!미)(?:확정|승인(?!\s?(?:전|대기|요청))|의결본|가결|반영)"
    r"|(?<!not )(?<!not yet )(?<!un)approved",
    re.I,
)
# "초안 작성 지침" is about drafts: the word marks one only where it is set off, or comes last.
_SET_OFF = (
    r"(?:WORDS)\s?"
    r"(?:[)\]】>_:,]|[-–—]|$|\(|v?\d|공고|안내|신구|전문|version|copy|only|for |not |of \d)"
    r"|(?:WORDS)(?<=\))"
)
DRAFT_MARK = re.compile(_SET_OFF.replace("WORDS", DRAFT_WORDS), re.IGNORECASE)
_OPENS_AS_DRAFT = re.compile(
    r"\W{0,3}(?:draft|proposed) (?!beer|review|approval|procedure|process)", re.I
)
_REPEALED = re.compile(
    _SET_OFF.replace("WORDS", REPEAL_WORDS) + r"|폐지\s?(?:규정|규칙|고시|령)$", re.I
)
_SHORT_IN_NAME = re.compile(r"(?<![\d.제v])([12]\d)([-._]?)([01]\d)\2([0-3]\d)(?![\d호])")
_MONTH_IN_NAME = re.compile(r"(?<![\d제])(20[0-3]\d)(?:[-._]?([01]\d)|년 ?(\d\d?)월)(?![\d호])")
_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-._년 ]{0,2}(\d\d|\d(?=\D))[-._월 ]{0,2}(\d\d?)(?!\d)"
)


def names_a_draft(name: str) -> bool:
    """Whether a title, a file's name or a folder's marks a draft."""
    is_marked = DRAFT_MARK.search(name.strip()) or _OPENS_AS_DRAFT.match(name)
    return bool(is_marked) and not APPROVED_MARK.search(name)


def names_a_repeal(name: str) -> bool:
    """Whether a title, a file's name or a folder's marks a rule as repealed."""
    return bool(_REPEALED.search(name.strip()))


def date_in_name(name: str) -> date | None:
    """The latest date in a file's name: 20260301, or else 202603 or 260301."""
    full = [valid_date(*map(int, found.groups())) for found in _IN_NAME.finditer(name)]
    months = [valid_date(int(y), int(a or b), 1) for y, a, b in _MONTH_IN_NAME.findall(name)]
    short = [
        valid_date(2000 + int(y), int(m), int(d)) for y, _, m, d in _SHORT_IN_NAME.findall(name)
    ]
    days = next(filter(any, (full, months, short)), [])
    return max(filter(None, days), default=None)


def valid_date(year: int, month: int, day: int) -> date | None:
    """None if there is no such day."""
    try:
        return date(year, month, day)
    except ValueError:
        return None
