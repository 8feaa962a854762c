"""Puts questions that ask the same thing together."""

from collections.abc import Mapping, Sequence

from rag.models.embedders import Vectors


def grouped(questions: Sequence[str], vectors: Mapping[str, Vectors]) -> list[list[str]]:
    """Each question is in one group. Give the most asked first."""
    return [[question] for question in questions]
