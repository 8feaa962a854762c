"""A question as a vector: by its words alone, or by the index's embedder."""

import logging
import zlib
from collections.abc import Sequence

import numpy as np

from rag.engine import Engine
from rag.errors import ModelError, StoreError
from rag.messages import Note
from rag.models.embedders import Embedder, EmbedderId, Vectors
from rag.search.lexicon import built_in
from rag.store.question_log import QuestionLog
from rag.text.terms import terms_of
from rag.text.words import topic_words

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
    return [term for _, terms in built_in().matches(text) for term in terms[:_TERMS_A_FORM]]


def _of_length_one(vectors: Vectors) -> Vectors:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, np.float32)
