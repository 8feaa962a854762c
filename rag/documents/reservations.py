"""What a sentence, wherever it stands, says against taking its file's name at its word.

The file may be unapproved, start at a time that is no date, or use the number in its name as a
name. Each of these only raises a doubt, so the wordings are freer than those that settle a thing.
"""

import re
from datetime import MAXYEAR

from rag.documents.names import IDENTIFIER, KIND
from rag.text.figures.numerals import MONTHS

_LONGEST = 400  # characters

_TEXT = rf"(?:{KIND}|문서|문건|자료|파일|버전|내용|사항|개정|개정[본판안]|초안|[안판])"
_ITSELF = (
    rf"(?:(?<![가-힣])(?:(?:이|본|동|이번|금번|현)\s?(?:[가-힣]{{1,10}}\s?){{0,2}}?{_TEXT}"
    r"|(?:위|상기)\s?(?:내용|금액|사항|기준))(?:의 내용)?[은는이가]?,?\s)"
)
_ITSELF_IN_ENGLISH = (
    rf"(?:\b(?:this|these)(?: [\w-]{{1,20}}){{0,2}}? (?:{KIND}|document|version|edition|revision"
    r"|draft|text|agreement|manual|guide|paper|proposals?|changes|amendments?|update|rates|figures"
    r"|amounts)|^\W{0,3}(?:note: )?this)"
)
_APPROVAL = r"(?:승인|의결|결재|재가|확정|심의|인준|비준|합의|공포|동의)"
_UNAPPROVED = (
    rf"(?:{_APPROVAL}\s?(?:이?전(?:이[며고므다어니]|[입임]|으로|의?\s?(?:문서|자료|상태|단계|초안|버전|안)[이입임으]"
    r"|\W{0,3}$)"
    r"|(?:대기|예정|대기\s?중|진행\s?중|중)(?:[이입임]|인 (?:문서|상태|안)[이입임]| 상태|\W{0,3}$))"
    rf"|(?:{_APPROVAL}|통과)[을를이가]?\s?(?:아직\s)?(?:[되받나]지|거치지|얻지|하지)\s?"
    r"(?:않았|못[했하])(?!을|거나|더라도|으면|[는한] (?:경우|때))"
    rf"|{_APPROVAL}[을를]?\s?(?:[되받]지|거치지) 않은 (?:문서|내용|상태|안|것)(?:[이입임]|이?므로)"
    rf"|{_APPROVAL}(?:된|받은) (?:문서|내용|사항|안|것)이 아[니닙닌님]"
    rf"|{_APPROVAL}[을를]\s?(?:기다리|앞두|받을 예정)"
    r"|(?:검토|협의|논의)\s?중(?:[이입임]|인 (?:안|문서))"
    r"|미(?:승인|확정)\s?(?:상태|문서|[본안이입임])|(?:부결|반려)(?:되었|됐|됨)"
    r"|(?:초안|가안|시안|검토안|잠정안)(?:이며|이다|입니다|으로|임|이므로)"
    r"|(?:확정|최종)[본안]이 아[니닙닌님]|효력이 아직|아직 (?:효력이 없|시행되지 않|시행 전))"
)
_APPROVED = r"(?:approved|adopted|ratified|signed|agreed|authori[sz]ed|finali[sz]ed|final|endorsed)"
_CONSENT = r"(?:[\w'’]{1,20} ){0,3}?(?:approval|ratification|adoption|sign-?off|signature|vote)"
_UNAPPROVED_IN_ENGLISH = (
    rf"(?:(?:not|n['’]t|never)(?: yet)?(?: been)?(?: \w{{1,12}}ly)? {_APPROVED}"
    rf"(?! (?:for|as|until|unless|if)\b)|(?:yet|still|remains?|waiting|due) to be {_APPROVED}"
    rf"|(?:awaiting|awaits?|pending|waiting for|submitted for|still (?:needs?|requires?)"
    rf"|not(?: yet)? received) {_CONSENT}|unapproved|(?:under|in) (?:consultation|negotiation)"
    r"|not yet (?:in (?:force|effect)|effective|binding)|(?:rejected|voted down)(?! (?:if|when))"
    r"|(?:a |only a |in )(?:\w{1,12} )?(?:draft|proposal)\b|provisional\b)"
)
_BE = r"(?: (?:is|are|was|were|has|have|been|remains?|still|currently)){0,3} ?"
_LABEL = r"^\W{0,3}(?:(?:참고|주의|비고|(?:문서\s?)?상태|note|nb|status)\s?[:：|]?\s?)?"
_BODY = r"(?:(?:이사회|위원회|대표이사|총회|노사|노조|내부|최종)의?\s?){0,2}"
_SAYS_UNAPPROVED = re.compile(
    rf"{_ITSELF}(?:(?!경우|[으하되]면\s|때|[은는] )[^.]){{0,40}}?{_UNAPPROVED}"
    rf"|{_ITSELF_IN_ENGLISH}{_BE}{_UNAPPROVED_IN_ENGLISH}"
    # "Changes to this policy are subject to approval" is a rule.
    rf"|(?<!to )(?<!of )(?<!from )(?<!under ){_ITSELF_IN_ENGLISH}{_BE}subject to {_CONSENT}"
    rf"|(?:not|n['’]t)(?: yet)? {_APPROVED}(?: off)? {_ITSELF_IN_ENGLISH}"
    rf"|(?:yet|still) to (?:approve|adopt|ratify|sign) {_ITSELF_IN_ENGLISH}"
    rf"|approval of {_ITSELF_IN_ENGLISH} is (?:still )?(?:pending|awaited|outstanding)"
    # A remark with no subject can speak of nothing but its document.
    rf"|{_LABEL}(?:아직\s{_BODY}|(?:(?<=※)|(?<=※ )|(?<=상태: )|(?<=상태 )"
    rf"|(?=이사회|대표이사|총회)){_BODY})"
    rf"{_UNAPPROVED}(?![^.]{{0,60}}(?:[한된는]다|수 [없있]))"
    rf"|{_LABEL}(?:not yet {_APPROVED}|(?:awaiting|pending) {_CONSENT}"
    r"|(?:board|committee|council) approval (?:is )?(?:still )?pending)"
    r"(?: by [\w ]{1,30})?\W{0,3}$",
    re.IGNORECASE,
)
_MAY_SAY_UNAPPROVED = re.compile(
    rf"{_APPROVAL}|통과|부결|반려|[초가시토정종][안본]|아직|[토의]\s?중|this|these|yet|pending|awaiting",
    re.IGNORECASE,
)


def says_unapproved(text: str) -> bool:
    """Whether a sentence says that its own document has yet to be approved."""
    text = text[:_LONGEST]
    return bool(_MAY_SAY_UNAPPROVED.search(text) and _SAYS_UNAPPROVED.search(text))


_CHANGES = (
    r"(?<![가-힣])(?:(?:개정|변경|인상|인하|조정|신설)(?:된|되는|한)?|새(?:로운)?|바뀐|바뀌는|달라진)\s?"
    r"(?:[가-힣]{1,10}\s?){0,2}?[은는이가]\s"
)
_STARTS = r"(?:시행|적용|발효|실시|효력|시작|지급|반영)"
_SAYS_WHEN = re.compile(
    rf"(?:{_ITSELF}|{_CHANGES}|^\W{{0,3}}(?=\d|내년|올해|다음|[상하]반기|추후))"
    rf"(?P<korean>.{{0,50}}?(?:부터|[부자]로|이?후에?|중에?|[월기]에|추후|즉시))"
    rf"\s?(?:[가-힣]{{1,6}}\s)?{_STARTS}"
    r"|(?:시행|적용|발효)\s?(?:예정)?(?:일자?|시기|시점)\s?(?:[:：|]|[은는]\s)(?P<labelled>.{1,40})"
    rf"|(?:{_ITSELF_IN_ENGLISH}|\b(?:new|revised|updated|amended|increased|higher|lower|reduced)"
    r"(?: [\w-]{1,20}){1,3}?|\b(?:changes?|amendments?|increases?|revisions?)|^the (?:policy|rates)"
    r"|^\W{0,3}(?:it(?= )|(?=effective|start|appl|in force|valid|with effect)))"
    r"(?: (?:will|shall|only|is|are|be|becomes?|due|expected|to)){0,4} ?"
    r"(?:start(?:s|ing)?|begins?|commences?|takes? effect|effective|kicks? in|introduced"
    r"|(?:comes?|goes|go|enters?) in(?:to (?:force|effect))?|(?:appl(?:y|ies)|valid|in force"
    r"|with effect|paid|payable|runs?)(?= (?:only )?(?:from|as of|after|once|starting|next|in)\b))"
    r"\b(?P<english>.{1,60})"
    r"|^(?:from|starting|beginning|as of) (?P<fronted>[^,]{1,40}),? (?:the |a )?(?:new|revised|this"
    r"|these|.{1,40}\b(?:will|rises?|increases?|changes?|goes up)\b)",
    re.IGNORECASE,
)
_MAY_SAY_WHEN = re.compile(
    rf"{_STARTS}|start|begin|commenc|effect|kick|introduc|come|goe?s? |force|from|as of|appl", re.I
)
_MONTH = rf"\b(?:{'|'.join(MONTHS)})(?:[a-z]{{0,3}}(?:uary|ber)|ch|il|e|y|ust|t)?\b"
_A_TIME = re.compile(
    rf"{_MONTH}|\b(?:spring|summer|autumn|fall|winter|easter|quarter|q[1-4]|year|term|semester)\b"
    r"|\d\s?(?:월|분기|학기)|\d[./] ?\d|20\d\d|[상하]반기|연[말초내]|올해|금년"
    r"|봄|여름|가을|겨울|(?<!의 )다음 달",
    re.IGNORECASE,
)
_LEFT_OPEN = re.compile(
    r"내년|명년|익년|차년|다음 ?(?:해|연도|회계|학기|분기)|추후|미정"
    r"|(?:별도로?|따로) ?(?:정|공[지고]|통보|안내)"
    r"|\b(?:next|later|tb[acd]|to be (?:announced|confirmed|decided|determined|set|agreed))\b",
    re.IGNORECASE,
)
_AN_EVENT = re.compile(
    rf"{_APPROVAL}|공[고지]|게시|발령|서명|체결|통과|인가|신고|개통|도입|완료"
    r"|approv|adopt|ratif|sign|publi|announc|\b(?:once|when|after|upon)\b",
    re.IGNORECASE,
)
_RECURS = re.compile(r"매[년월]|\b(?:each|every)\b", re.IGNORECASE)
_FROM_ITS_FIRST_DAY = re.compile(
    r"(?<!\d)(?:0?1월\s?(?:0?1일)?|0?1\. ?0?1\.?)\s?부터"
    r"|(?:\b1(?:st)?|\bin|\bfrom) january(?! \d\d?\b)|january 1(?:st)?\b",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def start_in(text: str) -> str | None:
    """The words in which a sentence says when its document, or what is new in it, starts."""
    text = text[:_LONGEST]
    found = _SAYS_WHEN.search(text) if _MAY_SAY_WHEN.search(text) else None
    when = "".join(found.groups("")) if found else ""
    return None if not when or _RECURS.search(when) else when


def is_an_event(when: str) -> bool:
    """Whether such words wait for something to happen: "공포한 날부터", "upon approval"."""
    return bool(_AN_EVENT.search(when))


def year_of_start(when: str) -> int | None:
    """The year by whose end such words come true: 0 for a bare "April", MAXYEAR for "later".

    None if they name no time, or only New Year's Day, for which a bare year stands.
    """
    if _LEFT_OPEN.search(when):
        return MAXYEAR
    years = [int(year) for year in _YEAR.findall(when)]
    if _FROM_ITS_FIRST_DAY.search(when):
        return max(years) - 1 if years else None
    return max(years, default=0) if _A_TIME.search(when) else None


# A year follows a preposition or a month, and in Korean it carries 년.
_AS_A_NAME = re.compile(
    r"\b(?!(?i:in|for|from|since|until|by|of|during|before|after|through|the|this|our|all|year"
    rf"|fiscal|fy|spring|summer|autumn|fall|winter|version|edition|copyright|{_MONTH}|{KIND}) )"
    r"[A-Z][A-Za-z]{1,20} ((?:19|20)\d\d)(?![\d/-]|[.,]\d|\s?년)"
    r"|(?<![\d.,~-])((?:19|20)\d\d)(?:[은는이가을를의와과]|에서|호|번"
    r"|년도? ?(?:입사|입학|가입|임용)[자생])"  # each intake may keep its own rule
)


def numbers_used_as_names(text: str) -> set[int]:
    """The numbers that look like years, and that a sentence uses as in "Office 2019 is…"."""
    if "19" not in text and "20" not in text:
        return set()
    found = (*_AS_A_NAME.findall(text), *IDENTIFIER.findall(text))
    return {int("".join(groups)) for groups in found}
