"""What the name of a file, a folder or a title says: a date, or that it is a draft or repealed.

Every question needs this, so it is apart from the many patterns that read a text. data/classifiers/
has examples for and against.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import Literal, NamedTuple

from rag.text.figures.numerals import MONTHS

Void = Literal["draft", "repealed"]
Reading = Literal["yes", "doubt", "no"]  # "doubt": it can be read either way

DRAFT_WORDS = (
    r"(?:일부|전부|전문)?\s?(?:개정|제정|변경|수정|폐지)\s?(?:\(안\)|안(?![내전]))"
    r"|(?:요구|건의|잠정)안|초안|(?<![가-힣])[시가]안(?![내전])|검토[안용]|\([안案]\)|미(?:확정|승인)"
    r"|(?<![가-힣])(?:결재|승인|상정|의결)\s?전(?![가-힣])|작[성업]\s?중(?![가-힣])"
    r"|(?:노조|조합|사측|노측|회사)\s?(?:제시|제출)?안(?![가-힣])"
    r"|(?:입법|행정|개정|사전)\s?예고[문안]?|의견\s?(?:수렴|조회)[용안]?"
    r"|(?<=규정|규칙|조례|법률|약관|지침|학칙)안(?![가-힣])"
    r"|(?<![a-z])(?:drafts?|proposed|proposal|working copy|unapproved|not (?:yet )?approved"
    r"|consultation version)(?![a-z])"
)
REPEAL_WORDS = (
    r"폐지(?:됨|된|본)?|廢止|폐기(?!물)본?|(?<=[(\[])사용\s?금지|(?<=구버전.)사용\s?금지"
    r"|(?<![a-z])(?:repealed|rescinded|withdrawn|revoked|retired)(?![a-z])"
)


class _Vocabulary(NamedTuple):
    """The words by which a name says that a file is a draft, or that it is repealed."""

    words: re.Pattern[str]
    hints: re.Pattern[str]  # these never do more than raise a doubt
    contrary: re.Pattern[str]  # beside one of `words`, these leave it in doubt


def _vocabulary(*patterns: str) -> _Vocabulary:
    return _Vocabulary(*(re.compile(pattern, re.IGNORECASE) for pattern in patterns))


_VOCABULARIES: dict[Void, _Vocabulary] = {
    "draft": _vocabulary(
        DRAFT_WORDS,
        r"임시|잠정|부결|반려|(?:논의|협의|심의|검토|승인|결재)\s?(?:[중용]|요청|대기|예정)|논의"
        r"|검토\s?(?:본|완료|반영|의견)?|의견\s?반영|작업[본용]|신.?구\s?(?:조문\s?)?대[조비]표"
        r"|(?<![a-z])(?:wip|comments|temp|(?:for|in|under)[ -]review"
        r"|reviewed|(?:for|pending)[ -]approval|pending|provisional|tentative|redlined?"
        r"|rejected|rc\d|v0\.\d{1,2})(?![a-z])",
        r"(?<!미)(?:확정|승인(?!\s?(?:전|대기|요청))|의결(?!\s?전)|가결|통과|반영|공포|현행|시행본|최종)"
        r"|(?<!not )(?<!not yet )(?<![a-z])(?:approved|adopted|signed|accepted)",
    ),
    "repealed": _vocabulary(
        REPEAL_WORDS,
        r"구\s?(?:버전|규정|판)|(?<![가-힣])구|(?:이전|과거|지난|옛)\s?(?:자료|버전|규정|문서|판)"
        r"|개정\s?전|삭제\s?예정|사용\s?(?:중[지단]|안\s?함)|효력\s?(?:상실|없음|만료)|미사용|만료|실효"
        r"|안\s?씀|(?:적용|운영|시행)\s?(?:종료|중[지단])"
        r"|(?<![a-z])(?:old|legacy|archived?|obsolete|outdated|deprecated|superseded|expired"
        r"|do not use|to[ -]delete)(?![a-z])",
        r"현행|시행\s?중|취소|보류|(?<![a-z])(?:current|reinstated|not)(?![a-z])",
    ),
}
# These also name things that rules are about: disposal, a design's proof, a former employee.
_HOMONYMS = ("폐기", "시안", "proposal", "retired")
KIND = (
    r"(?:규정집?|규칙|내규|지침|약관|정책|방침|기준|정관|조례|고시|[규협]약|[수세학회]칙|요령|절차서?|매뉴얼"
    r"|polic(?:y|ies)|rules|regulations?|terms|handbook|code|procedures?|guidelines?|standards?)"
)
_AFTER_A_KIND = re.compile(rf"{KIND}[ -]?$", re.IGNORECASE)
_ONLY_A_KIND = re.compile(r"\s?(?:규정|규칙|고시|문서|자료|파일|모음|[령함분용]|policies)$", re.I)
# "초안 작성 지침" and "설치 및 폐지에 관한 내규" say what they are about.
_GOES_ON_AS_SUBJECT = re.compile(
    r"[에의을를와과]\s|\s?(?:[·ㆍ]|및\s|등\s|(?:and|or)\s)"
    r"|\s?(?:작성|검토|승인|관리|운영|처리|신고|신청|심의|제출|업무|review|approval|submission)"
    rf".{{0,20}}{KIND}|\s?(?:절차|방법|procedure|process)",
    re.IGNORECASE,
)
_AFTER_A_CONJUNCTION = re.compile(r"(?:[·ㆍ&]|및|[와과]\s|\s(?:and|or)\s)\s?$", re.IGNORECASE)
_AFTER_A_PERSON = re.compile(r"(?:대리|[과차부팀]장|님|팀|법무|노무사|변호사|내부|legal)\s?$", re.I)
# In "draft-beer-rules" the hyphens stand for spaces.
_DELIMITER = re.compile(r"[_()\[\]【】<>:：,;|/–—]|(?<![a-z])-|-(?![a-z])|\.\s")
# What may stand beside a mark without changing it.
_FILLER = re.compile(
    r"[\d\W]|차|년도?|[월일]자?|최종|공고|전문|신구\w{0,5}|사본"
    r"|\b(?:v|ver|rev|version|copy|only|final|first|second|for comment|of|on|as of)(?![a-z])",
    re.IGNORECASE,
)
# "This draft" and "이 초안" speak of the document itself.
_SUBJECT = re.compile(
    r"(?<!this )(?<!the )(?<!\ba )(?<!\b[이본] )"
    r"(초안|시안|예고|폐지|폐기|\b(?:draft|proposal|withdrawn|revoked|retired))",
    re.IGNORECASE,
)
_LONGEST_NAME = 300


def reading_of(
    void: Void, names: Sequence[str], title: str = "", subjects: Collection[str] = ()
) -> Reading:
    """Whether a document's title, or the names of its folders and then its file, make it void.

    The document breaks a tie: a word of its title is read as the title has it, and one that its
    text uses (`subjects`) is likelier to say what it is about.
    """
    vocabulary = _VOCABULARIES[void]
    texts = [title, *names]
    if not any(vocabulary.words.search(text) or vocabulary.hints.search(text) for text in texts):
        return "no"
    labels = [_without(title, name) for name in names]
    if names and labels[-1] == names[-1]:  # the file's name shortens the title, or rewords it
        for word in (*vocabulary.words.findall(title), *vocabulary.hints.findall(title)):
            labels[-1] = re.sub(re.escape(word), "_", labels[-1], count=1, flags=re.IGNORECASE)
    found = {r for text in (title, *labels) for r in _readings(vocabulary, text, subjects)}
    if "yes" not in found:
        return "doubt" if "doubt" in found else "no"
    is_marked_in_title = "yes" in _readings(vocabulary, title, subjects)
    beside = [*labels, *(_DELIMITER.split(title)[1:] if is_marked_in_title else ())]
    return "doubt" if any(map(vocabulary.contrary.search, beside)) else "yes"


def subjects_in(text: str) -> Iterator[str]:
    """The words for a draft or a repeal that a sentence uses of something else than itself."""
    return (found[1].casefold() for found in _SUBJECT.finditer(text))


def _without(title: str, name: str) -> str:
    """What whoever filed it has added to the title, however they spaced that."""
    letters = [re.escape(letter) for letter in title[:_LONGEST_NAME] if letter.isalnum()]
    if not letters:
        return name
    return re.sub(rf"(?<![a-z]){'[ _.()·-]{0,3}'.join(letters)}(?![a-z])", "_", name, flags=re.I)


def _readings(vocabulary: _Vocabulary, name: str, subjects: Collection[str]) -> Iterator[Reading]:
    name = name.strip()[:_LONGEST_NAME]
    for found in vocabulary.words.finditer(name):
        word, (before, after) = found[0].casefold(), _around(found)
        is_used, is_homonym = any(subject in word for subject in subjects), word in _HOMONYMS
        follows_a_kind, is_last = _AFTER_A_KIND.search(before), _is_blank(after)
        is_set_off = word.endswith(")") or found[0] == "DRAFT"
        is_alone = is_last or (_ONLY_A_KIND.match(after) and not (is_homonym and is_used))
        is_subject = _AFTER_A_CONJUNCTION.search(before) or _GOES_ON_AS_SUBJECT.match(after)
        is_a_thing = is_homonym and (is_used or (is_last and not word.isascii()))  # "자산 폐기"
        if is_set_off or ((follows_a_kind or _is_blank(before)) and is_alone):
            yield "doubt" if is_homonym and (is_used or not is_last) else "yes"
        elif is_subject or is_a_thing:
            yield "no"
        elif is_last and not is_homonym and word != "폐지":  # "학과 폐지" may be its subject
            yield "yes"
        else:
            yield "no" if is_used and not follows_a_kind else "doubt"
    for found in vocabulary.hints.finditer(name):
        before, after = _around(found)
        if _is_blank(after) and (
            _is_blank(before) or _AFTER_A_KIND.search(before) or _AFTER_A_PERSON.search(before)
        ):
            yield "doubt"


def _around(found: re.Match[str]) -> tuple[str, str]:
    """What stands before and after a word, as far as the nearest bracket or the like."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    return _DELIMITER.split(before)[-1], _DELIMITER.split(after)[0]


def _is_blank(text: str) -> bool:
    return not _FILLER.sub("", text)


# Dates in a name.

_SHORT_IN_NAME = re.compile(r"(?<![\d.제v])([12]\d)([-._]?)([01]\d)\2([0-3]\d)(?![\d호])")
_MONTH_IN_NAME = re.compile(r"(?<![\d제])(20[0-3]\d)(?:[-._]?([01]\d)|년 ?(\d\d?)월)(?![\d호])")
_NAMED_MONTH = re.compile(
    r"(?:(?<!\w)(\d\d?)(?:st|nd|rd|th)?[ _.-]?)?"
    rf"(?<![a-z])({'|'.join(MONTHS)})(?:[a-z]{{0,3}}(?:uary|ber)|ch|il|e|y|ust|t)?[ _.-]?"
    r"(?:(\d\d?)(?:st|nd|rd|th)?,?[ _.-])?(20[0-3]\d)(?!\d)",
    re.IGNORECASE,
)
_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-._년 ]{0,2}(\d\d|\d(?=\D))[-._월 ]{0,2}(\d\d?)(?![\d호])"
)
_YEAR_IN_NAME = re.compile(
    r"(?<![\d제])(?<!no\.)(?<!no\. )(199\d|20[0-4]\d)(?![\d호동번]|-\d{3})", re.I
)
# What a number is the name of, where it looks like a year.
_NUMBERED = (
    r"(?:(?<![a-z])(?:store|shop|branch|site|plant|unit|room|suite|building|lot|gate|route|line"
    r"|flight|form|model|type|series|part|item|product|project|contract|order|account|no|number"
    r"|sku|iso|iec|ieee|ks|bs|din|rfc|sop)\.?|#|서식|양식|모델|기종|제품|품번|번호|코드|매장|점포|지점"
    r"|호점|객실|회의실|노선|프로젝트)[ _#-]{0,2}"
)
IDENTIFIER = re.compile(
    rf"{_NUMBERED}((?:19|20)\d\d)(?!\d|\s?(?:년|학년)|[-._] ?\d\d?[-._] ?\d)"
    r"|(?<![\d제])((?:19|20)\d\d) ?(?:호점|호실|호기|번지|매장|[점형실]|년[형식])(?![가-힣])",
    re.IGNORECASE,
)
_LONG_IDENTIFIER = re.compile(rf"{_NUMBERED}(?<!_)\d[\d-]{{4,6}}(?![\d.-])", re.IGNORECASE)
# The day on which a file was scanned or printed says nothing of the rule.
_COPYING = (
    r"(?:출력|인쇄|스캔|다운로드|백업|(?<![a-z])(?:scan(?:ned)?|img|kakaotalk|screenshot|printed"
    r"|download(?:ed)?|backup|export(?:ed)?)(?![a-z]))"
)
_DAY_OF_COPYING = re.compile(
    rf"{_COPYING}[본일]?[ _(-]{{0,2}}\d[\d._ -]{{3,20}}|\d[\d.-]{{3,10}}[ _]?{_COPYING}본?(?! ?\w)",
    re.IGNORECASE,
)


def date_in_name(name: str) -> date | None:
    """The latest date in a file's name: 20260301, or else 202603, Mar 2026 or 260301."""
    name = _LONG_IDENTIFIER.sub("_", _DAY_OF_COPYING.sub("_", name))
    full = [valid_date(*map(int, found.groups())) for found in _IN_NAME.finditer(name)]
    months = [valid_date(int(y), int(a or b), 1) for y, a, b in _MONTH_IN_NAME.findall(name)]
    months += [
        valid_date(int(year), MONTHS.index(month.lower()) + 1, int(before or after or 1))
        for before, month, after, year in _NAMED_MONTH.findall(name)
    ]
    short = [
        valid_date(2000 + int(y), int(m), int(d)) for y, _, m, d in _SHORT_IN_NAME.findall(name)
    ]
    days = next(filter(any, (full, months, short)), [])
    return max(filter(None, days), default=None)


def year_in_name(name: str, identifiers: Collection[int] = ()) -> int | None:
    """The year in a name, if it has just one. It orders editions, but gives none its day."""
    years = set(map(int, _YEAR_IN_NAME.findall(_DAY_OF_COPYING.sub("_", name))))
    years.difference_update(identifiers)
    return years.pop() if len(years) == 1 else None


def valid_date(year: int, month: int, day: int) -> date | None:
    """None if there is no such day."""
    try:
        return date(year, month, day)
    except ValueError:
        return None
