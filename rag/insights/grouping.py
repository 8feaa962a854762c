"""Puts questions that ask the same thing together, with a bound on the work."""

from collections.abc import Mapping, Sequence

import numpy as np

from rag.insights.thresholds import SAME_TOPIC_BY_MEANING, SAME_TOPIC_BY_WORDS
from rag.insights.vectors import word_vectors
from rag.models.embedders import Vectors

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
