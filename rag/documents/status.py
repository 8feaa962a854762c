"""What a document's text says of itself: that it is a draft, is repealed, or whose it is."""

import re
from datetime import date, timedelta

from rag.documents.dates import dated, parse_date
from rag.documents.names import DRAFT_WORDS, REPEAL_WORDS, Reading, Void, reading_of
from rag.text.markers import ends_sentence, without_marker

_STATUS = re.compile(r"(?:문서\s?)?(?:상태|status|구분)\s?[:：|]\s?", re.IGNORECASE)
_STAMP = rf"\W{{0,3}}(?:{_STATUS.pattern}|working |confidential\W{{1,3}})?\W?"
_DRAFT_STAMP = re.compile(
    rf"{_STAMP}(?:(?:이사회|위원회|내부|제?\d차)\s?){{0,2}}(?:{DRAFT_WORDS})", re.IGNORECASE
)
_REPEAL_STAMP = re.compile(
    rf"{_STAMP}(?:{REPEAL_WORDS})(?:일자?)?\s?(?:[)\]】>:：–—-]|$|\(|\d{{2,4}}\s?[.년/-]"
    r"|\d\d? [a-z]{3}|on |as of |effective )|.{0,40}\s(?:폐지|대체)됨(?:\.|$)"
    r"|\[시행[^\]]{8,16}\] ?\[[^\]]{8,50}, ?(?:타법)?폐지\]",
    re.I,
)
# As a heading or a label, the word alone may name a step of a procedure: "폐기", "초안: 담당자".
_BARE_LABEL = re.compile(
    r"(?:\w{1,2}[.)]|[-•○□■]) ?[\w ]{1,12}$|\w{2,10}\s?[:：]\s?[^\W\d]|폐기(?!됨)"
)
_THIS = (
    r"(?:^|\s)(?:이|본)\s?(?:\S{0,12}\s)?\S{0,12}?(?:[법영령칙]|규정|내규|지침|약관|정책|방침"
    r"|기준|정관|조례|고시|공고|[규협특]약|문서|안)[은는을를]\s?"
)
_THIS_IN_ENGLISH = (
    r"\b(?:this|these) (?:\w{1,20} ){0,2}?(?:policy|terms|rules|regulations?|handbook|act|code"
    r"|document|guidelines?|procedure) "
)
_SAYS_DRAFT = re.compile(
    rf"{_THIS}[^.]{{0,40}}?(?:초안|개정안|제정안|검토안)(?:이며|이다|입니다|으로|임)"
    rf"|\bthis (?:\w{{1,20}} ){{0,2}}?is (?:only |still )?an? (?:\w{{1,20}} )?draft\b",
    re.IGNORECASE,
)
_SAYS_REPEALED = dated(
    rf"{_THIS}(?:DATE\s?(?:[을를]\s?기하여|자?로?부터|[부자]?로|에)?\s?)?(?:이를\s)?"
    r"(?:폐지(?:한다|하였|합니다|된다|됩니다|됨|함)|(?:폐지|철회|해제)되[었어])"
)
_SAYS_REPEALED_IN_ENGLISH = dated(
    rf"{_THIS_IN_ENGLISH}(?:is|are|was|were|has been|have been) (?:hereby )?"
    r"(?:repealed|rescinded|withdrawn|revoked|retired)(?! (?:if|when|upon|only))"
    r"(?:(?: with effect)?(?: from| on| as of| effective) DATE)?"
)
_LAST_DAYS = (
    dated(
        rf"{_THIS}(?:[^.]{{0,3}}\d[^까]{{0,30}}?부터\s?(?:시행하[고되며],?\s?)?)?DATE\s?까지만?\s?(?:그\s)?(?:효력|유효|한시)"
    ),
    dated(
        rf"{_THIS_IN_ENGLISH}(?:expires? on|(?:is|are|remains?) (?:valid|in force|in effect) "
        rf"(?:until|through)) DATE"
    ),
)
_PERIOD = dated(
    r"^\W{0,3}(?:적용|시행|유효)\s?기간\s?[:：|]?\s?\d[^~∼]{5,20}(?:[~∼]|부터)\s?DATE\s?(?:까지)?\W{0,3}$"
)
_TERM = re.compile(
    r"(?:^|\s)(?:이|본)\s?[^.]{0,12}?(?:규정|규칙|내규|지침|기준)[은는의][^.]{0,60}?유효\s?기간은\s?"
    r"시행일로?부터\s?(\d{1,2})(년|개월)"
)
# The year is known, so this is no blank form: "2027년 ○월 ○일부터 시행한다".
_UNDECIDED_DAY = re.compile(
    r"20\d\d\s?[년.]\s{0,3}(?:\d{1,2}|[○◯OoXx0_□]{0,3})\s{0,3}[월.]\s{0,3}"
    r"(?:[○◯OoXx_□]{0,3}|00)\s{0,3}[일.]\s?부터\s?시행"
)
_AMENDS = re.compile(
    r"(?:일부를|중) ?다음과 ?같이 ?(?:개정|변경)|amended as follows", re.IGNORECASE
)
_ANY_DATE = dated("DATE")
_REPEALS = re.compile(
    r"[「『“\"‘]([^「」『』“”\"‘’]{2,40})[」』”\"’](?:\([^()]{0,40}\))?[은는을를]\s?(?:이를\s)?폐지(?:한다|합니다|함)"
    r"|종전의 ?[「『]([^「」『』]{2,40})[」』]"
    r"(?:[을를]|의 명칭을 바꾸고 이를) 대체(?:한다|합니다|함)"
    r"|^This (?:\w{1,20} )?(?:replaces|supersedes) the ([A-Z][\w ]{2,60})\.$"
)
_COMPANY = r"(?:주식회사|유한회사|\(주\)|㈜|[사재]단법인|학교법인)"
_OWNERS = re.compile(
    rf"(?:^|(?<=[은는이] )|(?<=\(구 ))\W?{_COMPANY}\s?(\w{{2,20}})"
    rf"|(?<!\w)(\w{{1,20}})(?<![은는])(?<!\(구)\s?{_COMPANY}"
    r"|(?<!\w)(\w{1,20}?(?:대학교|고등학교|병원|은행|재단|공단|협회|지점|지사|공장|아파트|연구소|센터|조합))"
    r"|(?<!\w)(\w{2,20})\s?\(이하 [“\"‘']?(?:회사|당사)|(?<![\w제] )(?<!\w)([A-Z]사|\d{1,5}[호동])"
    r"|\b([A-Z]\w{1,20})(?: [A-Z]\w{1,20})?,? (?:Inc|Ltd|LLC|Limited|Corp|Corporation|GmbH|plc)\b"
)
# A remark above the rule itself, in freer words than a stamp's.
_REMARK = r"^\W{0,3}(?:(?:문서\s?)?(?:상태|status)\s?[:：|]\s?)?"
_REMARKS: dict[Void, re.Pattern[str]] = {
    "draft": re.compile(
        rf"{_REMARK}(?:(?:결재|승인|심의|검토)\s?(?:대기|중|예정)(?![가-힣])|시행일\s?[:：]?\s?미정"
        r"|(?:pending|awaiting) (?:approval|review)|tentative agreement|(?:under|in) review)"
        r"|subject to ratification",
        re.IGNORECASE,
    ),
    "repealed": re.compile(
        rf"{_REMARK}(?:no longer (?:in (?:effect|force|use)|applies|valid)|suspended (?:pending"
        r"|until)|(?:revoked|repealed|superseded|replaced) by|(?:당분간 )?(?:운영|적용|시행) ?"
        r"(?:종료|중[지단]|보류)(?![가-힣]| [시후]))|this page (?:is|may be) out of date"
        r"|(?:실효|폐지|만료)된 \w{1,4}(?:임|입니다)|(?:이|본) \w{1,6}[은는] .{0,30}"
        r"(?:효력을 (?:상실하였|잃었)|무효[이입]|더 이상 적용)",
        re.IGNORECASE,
    ),
}
# A remark that has such a word at all, however it is put, unless it is of the rule before this one.
_STATUS_WORDS: dict[Void, re.Pattern[str]] = {
    "draft": re.compile(
        r"확정(?:할|될)? ?예정|아직 (?:적용|시행|확정)|부결|재상정|의결 ?주문|심의하여 주시"
        r"|for discussion|nothing .{0,20}agreed|once approved"
        r"|(?:approved by|effective): \W?tb[acd]",
        re.IGNORECASE,
    ),
    "repealed": re.compile(
        r"(?:폐지|철회|대체|통합|흡수)(?:되[었어]|됐|됨|함| ?여부)|없어졌"
        r"|더 이상 (?:적용|사용|유효)"
        r"|\b(?:been|was|were) (?:replaced|superseded|withdrawn|discontinued)\b"
        r"|stopped using (?:this|these)|no longer (?:used|appl(?:y|ies))\W{0,3}$",
        re.IGNORECASE,
    ),
}
_OF_THE_PAST = re.compile(
    r"종전|기존|이전|구 ?[「(규]|제 ?\d+ ?조|다시 (?:제정|시행)|시행 ?중"
    r"|\b(?:previous|former|old|reinstated)\b",
    re.IGNORECASE,
)
_ADOPTED = re.compile(
    r"^\W{0,3}(?:\w{2,8} )?(?:승인|의결|공포)\s?[:：(]?\s?\d{4}|^(?:adopted|approved) (?:by|on)\b",
    re.I,
)
_PARTICLE = re.compile("(?<=..)(?:에서|[의에은는])$")
_LONGEST_STAMP, _LONGEST_STATEMENT = 80, 300


def says_draft(text: str) -> Reading:
    """Whether a line at a document's top, or in its margin, calls the document a draft."""
    if len(text) < _LONGEST_STATEMENT and _SAYS_DRAFT.search(text):
        return "yes"
    if len(text) >= _LONGEST_STAMP or not _DRAFT_STAMP.match(text):
        return "no"
    reading = reading_of("draft", [], text)
    return "no" if reading == "doubt" and ends_sentence(text) else reading


def suggested_by(text: str) -> Void | None:
    """What a remark at a document's top suggests of it. That is never enough to settle it."""
    text = text[:_LONGEST_STATEMENT]
    is_a_remark = len(text) < 1.5 * _LONGEST_STAMP and not _OF_THE_PAST.search(text)
    patterns = [*_REMARKS.items(), *(_STATUS_WORDS.items() if is_a_remark else ())]
    return next((void for void, pattern in patterns if pattern.search(text)), None)


def says_adopted(text: str) -> bool:
    """Whether a line at a document's top records its approval."""
    return bool(_ADOPTED.match(text))


def is_a_bare_label(text: str) -> bool:
    """Whether a line that looks like a stamp may as well be a step of the rule's own procedure."""
    return bool(_BARE_LABEL.match(text)) and not _STATUS.match(text)


def leaves_its_day_blank(text: str) -> bool:
    """Whether a sentence of a 부칙 has yet to be given the day on which the rule begins."""
    return bool(_UNDECIDED_DAY.search(text[:_LONGEST_STATEMENT]))


def months_of_force(text: str) -> int | None:
    """For how long a sentence says that its document holds, from the day that it begins."""
    found = _TERM.search(text[:_LONGEST_STATEMENT])
    return int(found[1]) * (12 if found[2] == "년" else 1) if found else None


def amends_in_part(text: str) -> bool:
    """Whether a document opens as one that only amends another."""
    return bool(_AMENDS.search(text[:_LONGEST_STATEMENT]))


def end_stated(text: str, *, at_top: bool) -> date | None:
    """The first day without force that a sentence gives its document; `date.min` for "repealed"."""
    if len(text) > _LONGEST_STATEMENT:
        return None
    if at_top and len(text) < _LONGEST_STAMP and _REPEAL_STAMP.match(text):
        return _day_in(_ANY_DATE.search(text)) or date.min
    text = without_marker(text)
    if found := _SAYS_REPEALED.search(text) or _SAYS_REPEALED_IN_ENGLISH.search(text):
        return _day_in(found) or date.min
    patterns = [*_LAST_DAYS, _PERIOD] if at_top else _LAST_DAYS
    last = next(filter(None, (_day_in(pattern.search(text)) for pattern in patterns)), None)
    return last + timedelta(1) if last and last < date.max else None


def repealed_by(text: str) -> list[str]:
    """The titles of the other documents that a sentence repeals."""
    may_repeal = text.startswith("This ") or "폐지" in text or "대체" in text
    return ["".join(titles) for titles in _REPEALS.findall(text)] if may_repeal else []


def owners_in(text: str) -> list[str]:
    """The organisations, branches and flats that a text names."""
    names = ("".join(groups) for groups in _OWNERS.findall(text[:_LONGEST_STATEMENT]))
    return [_PARTICLE.sub("", name).casefold() for name in names]


def _day_in(found: re.Match[str] | None) -> date | None:
    return parse_date(found["date"]) if found and found["date"] else None
