"""Questions to offer on the empty page, made from the headings of the documents in force."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest
from typing import NamedTuple

from rag.documents.clause import place_in_outline
from rag.documents.content import Sentence
from rag.evidence.example_wording import is_blank_form, question_about, subject_of
from rag.evidence.reader import EvidenceReader
from rag.messages import Language
from rag.store.stored import StoredDocument
from rag.text.figures.finding import figures_in, normalised
from rag.text.figures.units import CURRENCY_SIGNS, PERIODS
from rag.text.injection import addresses_a_model
from rag.text.language import language_of
from rag.text.markers import without_notes
from rag.text.strings import squash, width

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
