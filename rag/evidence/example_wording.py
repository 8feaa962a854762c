"""Turns a clause's heading into a question that a person might ask."""

import re
from collections.abc import Sequence

from rag.text.language import is_hangul, is_korean
from rag.text.markers import marker_of, without_notes
from rag.text.strings import squash, width

_LONGEST_HEADING, _LONGEST_SUBJECT, _LONGEST_TITLE = 80, 32, 30  # in text width
_WORDS = re.compile(r"[가-힣A-Za-z][가-힣A-Za-z ·ㆍ&'’-]+")
# What nearly every policy has, and nobody asks about.
_FORMALITY = re.compile(
    r"목적|정의|총칙|통칙|보칙|부칙|적용|준용|시행|경과조치|세칙|위임|개정|삭제|기타|그밖|목차|차례"
    r"|개요|용어|명칭|유의사항|참고|문의|안내|위원|회의|임원|이사|관장|다른법|해석"
)
_ENGLISH_FORMALITY = re.compile(
    r"\b(?:purpose|scope|definition|introduction|overview|content|general|miscellaneous|other"
    r"|summary|welcome|about|contact|background|interpretation|severability|acknowledge?ment"
    r"|revision|mission|value|next step)s?\b"
    # A heading that speaks to the reader is no noun that a question could be built on.
    r"|\b(?:you|your|we|our|what|how|when|who|why|is|are)\b"
    r"|^(?:upon|after|before|during|in|on|for|to|if) ",
    re.IGNORECASE,
)
_ENDS_AS_A_SENTENCE = re.compile(r"[다요까죠]$")
_FORM = re.compile(r"서식|양식|별지|(?:신청|확인|동의|서약|보고|증명)서$|\bform$", re.IGNORECASE)
_ASKED_BY_ENDING = (
    (("기간", "일수", "연한", "한도"), "얼마나 되나요?"),
    (("금액", "수수료", "배송비"), "얼마인가요?"),
    (("기한", "시기", "지급일"), "언제인가요?"),
)
_FINAL_CONSONANTS = 28  # of Hangul syllables, counting none


def subject_of(heading: str) -> str | None:
    """The heading without its number, if it is a few plain words and no formality."""
    text = without_notes(heading)
    if width(text) > _LONGEST_HEADING:
        return None
    if marker := marker_of(text):
        # An article's marker holds its title: "제4조(반품)".
        titled = re.search(r"[(\[【（]([^\d()\[\]【】（）]{2,40})[)\]】）]$", marker.text)
        text = titled[1] if titled else text[len(marker.text) :]
    subject = text.strip(" .:<>[]").removesuffix(" 등").removesuffix("에 관한 사항")
    if not _WORDS.fullmatch(subject) or width(subject) > _LONGEST_SUBJECT:
        return None
    if _FORMALITY.search(squash(subject)) or _ENGLISH_FORMALITY.search(subject):
        return None
    if _ENDS_AS_A_SENTENCE.search(subject):
        return None
    # The particle after a Latin word depends on how that is read aloud.
    return None if is_korean(subject) and not is_hangul(subject[-1]) else subject


def is_blank_form(path: Sequence[str]) -> bool:
    """Whether these headings are those of a form to fill in."""
    return any(_FORM.search(heading) for heading in path)


def question_about(subject: str, title: str, clause: str) -> str:
    """In the subject's language. A short title says whose rule is meant."""
    is_named = bool(_WORDS.fullmatch(title)) and width(title) <= _LONGEST_TITLE
    if not is_korean(subject):
        words = " ".join(_in_a_sentence(word, subject) for word in subject.split())
        if " " in subject and subject in clause:  # a name, since the text has its capitals too
            words = subject
        if words.endswith((" policy", " rules")):
            return f"What {'is' if words.endswith('policy') else 'are'} the {words}?"
        return f"What is the policy on {words}?"
    asked = next((q for ends, q in _ASKED_BY_ENDING if subject.endswith(ends)), "어떻게 되나요?")
    has_final = (ord(subject[-1]) - ord("가")) % _FINAL_CONSONANTS > 0
    question = f"{subject}{'은' if has_final else '는'} {asked}"
    return f"{title}에서 {question}" if is_named and is_korean(title) else question


def _in_a_sentence(word: str, heading: str) -> str:
    """An abbreviation keeps its capitals, unless the whole heading is in capitals."""
    is_abbreviation = word[1:] != word[1:].lower() and not heading.isupper()
    return word if is_abbreviation else word.lower()
