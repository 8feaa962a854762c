"""Groups the questions that ask the same thing, by their meaning or else by their words."""

import logging
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from rag.engine import Engine
from rag.errors import ModelError, StoreError
from rag.messages import Note
from rag.models.embedders import Embedder, EmbedderId, Vectors
from rag.search.query import built_in
from rag.store.service.question_log import QuestionLog
from rag.text.morphemes import topic_words
from rag.text.terms import terms_of

# How alike two groups of questions must be, on average, to count as one topic.
#
# Both are cosines. scripts/benchmark/topics.py shows how each does, and which value would do best.

# Between the embedder's vectors, less what all questions share. It holds for the default embedder.
SAME_TOPIC_BY_MEANING = 0.5

# Between sets of terms, for questions that have no such vector.
SAME_TOPIC_BY_WORDS = 0.22


# A question as a vector: by its words alone, or by the index's embedder.

_log = logging.getLogger(__name__)

MOST_NEW = 200  # questions that one call embeds
_READ_LENGTH = 200  # characters of a question
_TERMS_A_FORM = 3
_WORD_DIMENSIONS = 1024
_STORED_TYPE = "<f2"
_RECIPE = 1  # raise it when `meaning_vectors` changes, so that kept vectors are made again

# On unrelated subjects, so that their mean is what an embedder gives any question.
_ANY_QUESTIONS = (
    "내일 비 오나요?",
    "김치찌개 끓이는 법",
    "전기요금 얼마나 나와요",
    "여권 갱신하려면 어디로 가야 하나요",
    "축구 경기 몇 시에 해요?",
    "고양이 예방접종 주기",
    "도서관 책 연장 가능한가요",
    "이삿짐 보관 비용이 궁금합니다",
    "운전면허 시험 언제 봐요",
    "세탁기 고장났는데 어떻게 해요",
    "회의실 예약 방법 알려주세요",
    "대출 이자 며칠까지 내야 돼요?",
    "How do I repot a plant?",
    "what time does the museum open",
    "can I recycle glass here",
    "train ticket price",
)


def word_vectors(questions: Sequence[str]) -> Vectors:
    """A row for each, with the terms of its topic words and of their formal names."""
    vectors = np.zeros((len(questions), _WORD_DIMENSIONS), np.float32)
    for row, question in enumerate(questions):
        text = question[:_READ_LENGTH]
        for term in {t for word in topic_words(text) + _formal_terms(text) for t in terms_of(word)}:
            sign, column = divmod(zlib.crc32(term.encode()), _WORD_DIMENSIONS)
            vectors[row, column] += 1 if sign % 2 else -1  # so that collisions cancel out
    return _of_length_one(vectors)


def meaning_vectors(questions: Sequence[str], embedder: Embedder) -> Vectors:
    """A row for each. Unrelated questions come out near a cosine of 0, whatever the embedder."""
    texts = [question[:_READ_LENGTH] for question in questions]
    rows = embedder.passages([*(" ".join([t, *_formal_terms(t)]) for t in texts), *_ANY_QUESTIONS])
    return _of_length_one(rows[: len(texts)] - rows[len(texts) :].mean(axis=0))


def kept_vectors(questions: Sequence[str], log: QuestionLog, engine: Engine) -> dict[str, Vectors]:
    """The log's vectors by meaning, after adding some for the first questions that have none."""
    identity = _embedder_of(engine) if questions else None
    if identity is None:
        return {}
    kept = log.vectors(key_of(identity))
    new = [question for question in questions if question not in kept][:MOST_NEW]
    kept |= _embed_and_keep(new, log, engine, identity)
    size = len(next(reversed(kept.values()), b""))  # a served model may change under its name
    usable = (question for question in questions if len(kept.get(question, b"")) == size > 0)
    return {question: np.frombuffer(kept[question], _STORED_TYPE) for question in usable}


def embed_waiting(log: QuestionLog, engine: Engine) -> int:
    """Embeds some of the questions that have no vector, ahead of a report. Returns how many."""
    identity = _embedder_of(engine) if log.exists() else None
    if identity is None:
        return 0
    waiting = log.without_vectors(key_of(identity), MOST_NEW)
    return len(_embed_and_keep(waiting, log, engine, identity))


def _embed_and_keep(
    questions: Sequence[str], log: QuestionLog, engine: Engine, identity: EmbedderId
) -> dict[str, bytes]:
    """Empty if they could not be made or kept."""
    if not questions:
        return {}
    try:
        rows = meaning_vectors(questions, engine.models.embedder(identity)).astype(_STORED_TYPE)
        packed = {question: row.tobytes() for question, row in zip(questions, rows, strict=True)}
        log.keep_vectors(key_of(identity), packed)
    except (ModelError, StoreError) as error:
        # A model's server may quote a question in its error, which must not reach a log.
        may_quote = isinstance(error, ModelError) and not identity.is_local
        cause = type(error).__name__ if may_quote else error
        _log.warning(Note("insights.grouped_by_words", cause=cause))
        return {}
    return packed


def key_of(identity: EmbedderId) -> str:
    """What the log keeps this embedder's vectors under."""
    return f"{identity.key}/{_RECIPE}"


def _embedder_of(engine: Engine) -> EmbedderId | None:
    try:
        with engine.store.snapshot() as snapshot:
            return snapshot.manifest.embedder
    except StoreError:  # the log outlives a missing or damaged index
        return None


def _formal_terms(text: str) -> list[str]:
    found = (term for _, terms in built_in().matches(text) for term in terms[:_TERMS_A_FORM])
    return [term.removeprefix("=") for term in found]


def _of_length_one(vectors: Vectors) -> Vectors:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, np.float32)


# Puts questions that ask the same thing together, with a bound on the work.

MOST_BY_WORDS = 3000  # questions with no vector that are grouped; the rest stand alone
_LINKED_AT_ONCE = 1000  # questions that are compared each with each
_ROUNDS = 3
_TYPICAL = 3  # questions of a group, whose words stand for it
_JOINING_AT_ONCE = 5000

QuestionGroups = list[list[str]]


def grouped(questions: Sequence[str], by_meaning: Mapping[str, Vectors]) -> QuestionGroups:
    """Each question is in one group, whose most typical is first. Give the most asked first."""
    groups: QuestionGroups = []
    embedded = [question for question in questions if question in by_meaning]
    others = [question for question in questions if question not in by_meaning]
    alone = _gather(groups, embedded, by_meaning, SAME_TOPIC_BY_MEANING)
    if waiting := others[:MOST_BY_WORDS]:
        read = [*(question for group in groups for question in group[:_TYPICAL]), *waiting]
        by_words = dict(zip(read, word_vectors(read), strict=True))
        waiting = _join(groups, waiting, by_words, SAME_TOPIC_BY_WORDS)
        alone += _gather(groups, waiting, by_words, SAME_TOPIC_BY_WORDS)
    return groups + [[question] for question in (*alone, *others[MOST_BY_WORDS:])]


def _gather(
    groups: QuestionGroups, waiting: list[str], vectors: Mapping[str, Vectors], cutoff: float
) -> list[str]:
    """The first questions form new groups, which the rest may join. Returns those left over."""
    for _ in range(_ROUNDS):
        if not waiting:
            break
        first, waiting = waiting[:_LINKED_AT_ONCE], waiting[_LINKED_AT_ONCE:]
        new = [[first[row] for row in rows] for rows in linked(_matrix(first, vectors), cutoff)]
        waiting = _join(new, waiting, vectors, cutoff)
        groups += new
    return waiting


def _join(
    groups: QuestionGroups, waiting: list[str], vectors: Mapping[str, Vectors], cutoff: float
) -> list[str]:
    """Adds each question to the group that it is most like. Returns those that fit none."""
    if not (groups and waiting):
        return waiting
    known = ([question for question in group if question in vectors] for group in groups)
    means = np.stack([_matrix(group, vectors).mean(axis=0) for group in known])
    left = []
    for start in range(0, len(waiting), _JOINING_AT_ONCE):
        joining = waiting[start : start + _JOINING_AT_ONCE]
        cosines = _matrix(joining, vectors) @ means.T
        for question, best, cosine in zip(joining, cosines.argmax(1), cosines.max(1), strict=True):
            if cosine >= cutoff:
                groups[best].append(question)
            else:
                left.append(question)
    return left


def _matrix(questions: Sequence[str], vectors: Mapping[str, Vectors]) -> Vectors:
    return np.array([vectors[question] for question in questions], np.float32)


def linked(vectors: Vectors, cutoff: float) -> list[list[int]]:
    """Groups of rows, merged while their mean cosine reaches the cut-off: average linkage.

    It follows a chain of nearest neighbours until two are each other's, which takes quadratic time.
    """
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    growing = {row: [row] for row in range(len(vectors))}
    finished: list[list[int]] = []
    chain: list[int] = []
    while growing:
        chain = chain or [next(iter(growing))]
        last = chain[-1]
        nearest = int(cosines[last].argmax())
        if cosines[last, nearest] < cutoff:
            finished.append(growing.pop(chain.pop()))
            cosines[:, last] = -np.inf
        elif nearest in chain:
            kept, chain = chain[-2], chain[:-2]
            share = len(growing[last]) / (len(growing[last]) + len(growing[kept]))
            cosines[kept] = cosines[:, kept] = share * cosines[last] + (1 - share) * cosines[kept]
            cosines[:, last] = -np.inf
            growing[kept] += growing.pop(last)
        else:
            chain.append(nearest)
    return [_most_typical_first(rows, vectors) for rows in sorted(finished, key=min)]


def _most_typical_first(rows: list[int], vectors: Vectors) -> list[int]:
    typical = dict(zip(rows, vectors[rows] @ vectors[rows].mean(axis=0), strict=True))
    return sorted(rows, key=lambda row: (-round(float(typical[row]), 4), row))
