"""Questions to offer on the empty page, made from the headings of the documents in force."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest
from typing import NamedTuple

from rag.documents.content import Sentence, place_in_outline
from rag.evidence.reader import EvidenceReader
from rag.messages import Language
from rag.store.stored import StoredDocument
from rag.text.figures.finding import figures_in, normalised
from rag.text.figures.units import CURRENCY_SIGNS, PERIODS
from rag.text.injection import addresses_a_model
from rag.text.language import is_hangul, is_korean, language_of
from rag.text.markers import marker_of, without_notes
from rag.text.strings import squash, width

# Turns a clause's heading into a question that a person might ask.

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


_EXAMPLES = 4
_MOST_DOCUMENTS = 12  # of each language that are looked into, however many there are
_OPENING = 400  # sentences of each that are read
_SHORTEST_RULE = 40  # in text width
_LONGEST_CLAUSE = 12  # sentences; a question about a longer one has no short answer
_SPECIFIC = 8  # the width from which a subject is likely to be one clause's alone


class _Example(NamedTuple):
    """A question, and how good an example it is."""

    subject: str
    question: str
    clause: Sequence[Sentence]
    merit: tuple[bool, ...]


def example_questions(
    reader: EvidenceReader, language: Language | None, chosen: Sequence[StoredDocument] = ()
) -> list[str]:
    """Up to four, from as many documents as can be. Those in the page's `language` come first."""
    documents = chosen or reader.snapshot.documents
    own = [d for d in documents if language in (None, language_of(d.title))]
    others = [d for d in documents if language not in (None, language_of(d.title))]
    questions: dict[str, str] = {}
    for example in (found for group in (own, others) for found in _in_turns(reader, group)):
        texts = (example.question, *(sentence.reading for sentence in example.clause))
        if not any(map(addresses_a_model, texts)):
            questions.setdefault(squash(example.subject).casefold(), example.question)
        if len(questions) == _EXAMPLES:
            break
    return list(questions.values())


def _in_turns(reader: EvidenceReader, documents: Sequence[StoredDocument]) -> Iterator[_Example]:
    """Each document's best, then each one's second best, and so on."""
    # Neighbours by name are often one folder's, or one policy's, so the choice is spread out.
    step = max(1, len(documents) // _MOST_DOCUMENTS)
    spread = (document for start in range(step) for document in documents[start::step])
    in_force = (document for document in spread if reader.standing(document).in_force)
    found = [_examples_in(reader, document) for document in islice(in_force, _MOST_DOCUMENTS)]
    for turn in zip_longest(*found):
        yield from _best_first([example for example in turn if example])


def _examples_in(reader: EvidenceReader, document: StoredDocument) -> list[_Example]:
    sentences = reader.snapshot.sentences(document.id, 1, _OPENING)
    clauses = [list(group) for path, group in groupby(sentences, key=lambda s: s.path) if path]
    subjects = [subject_of(clause[0].path[-1]) for clause in clauses]
    counts, standing, found = Counter(subjects), reader.standing(document), []
    for subject, clause in zip(subjects, clauses, strict=True):
        # A heading that comes again, as in each of a policy's riders, names no one clause.
        if not subject or counts[subject] > 1 or squash(subject) == squash(document.title):
            continue
        body = [sentence for sentence in clause if sentence.kind in ("text", "row")]
        if _is_a_rule(clause, body) and standing.in_force_at(clause[0].number):
            question = question_about(subject, document.title, " ".join(s.text for s in body))
            found.append(_Example(subject, question, clause, _merit(subject, body)))
    return _best_first(found)


def _is_a_rule(clause: Sequence[Sentence], body: Sequence[Sentence]) -> bool:
    opening = clause[0]
    if place_in_outline(opening).kind in ("addendum", "annex") or is_blank_form(opening.path):
        return False
    return sum(width(without_notes(sentence.text)) for sentence in body) >= _SHORTEST_RULE


def _merit(subject: str, body: Sequence[Sentence]) -> tuple[bool, ...]:
    """People ask how long and how much, so a clause that opens with such a figure is best."""
    return (
        _states_a_quantity(body[0]),
        len(body) <= _LONGEST_CLAUSE,
        width(subject) >= _SPECIFIC,
    )


def _states_a_quantity(sentence: Sentence) -> bool:
    figures = figures_in(normalised(without_notes(sentence.text)))
    units = {unit for figure in figures if not figure.incidental for _, unit in figure.readings}
    return not units.isdisjoint({*PERIODS, *CURRENCY_SIGNS.values(), "percent"})


def _best_first(examples: Sequence[_Example]) -> list[_Example]:
    return sorted(examples, key=lambda example: example.merit, reverse=True)
