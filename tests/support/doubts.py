"""Rules that match a question well, but must not get the tick."""

from typing import NamedTuple

from rag.errors import ModelError
from rag.messages import verbatim
from rag.models import registry
from tests.support.editions import rules
from tests.support.fakes import FakeEmbedder, FakeReranker
from tests.support.scripted import Scripted, answers, call

QUESTION, CLAIM = "연차휴가는 며칠인가요?", "연차휴가는 15일로 한다."
OLD, NEW = rules(15, "2024년 3월 1일"), rules(20, "2026년 3월 1일")
TODAY = "2026-12-01"


class Lapsed(NamedTuple):
    """Files in which CLAIM is not the rule on TODAY."""

    files: dict[str, str]
    caution: str  # words of the note that says why
    in_force_on: str | None  # a day on which it is the rule
    file: str | None = None  # to ask within, where search would pass over it


LAPSED = {
    "draft": Lapsed({"복무규정_초안.txt": OLD}, "초안", None),
    "repealed": Lapsed(
        {"복무규정.txt": OLD + "\n이 규정은 2026년 9월 1일부로 폐지한다."}, "폐지", "2026-08-31"
    ),
    "upcoming": Lapsed({"복무규정.txt": rules(15, "2027년 3월 1일")}, "부터 시행", "2027-03-01"),
    "deferred article": Lapsed(
        {"복무규정.txt": OLD + " 다만, 제2조의 개정규정은 2027년 1월 1일부터 시행한다."},
        "부터 시행",
        "2027-01-01",
    ),
    "expired article": Lapsed(
        {
            "복무규정.txt": OLD
            + "\n제2조(유효기간) 제2조(연차휴가)는 2026년 6월 30일까지 효력을 가진다."
        },
        "유효기간이 끝나",
        "2026-06-30",
    ),
    "superseded": Lapsed(
        {"복무규정_2024.txt": OLD, "복무규정_2026.txt": NEW},
        "대체된",
        "2025-01-01",
        "복무규정_2024.txt",
    ),
}


def model_that_claims():
    """It finds the article on leave, and answers with CLAIM."""
    return Scripted(steps=[call("search", terms="연차휴가"), answers((CLAIM, "15일로"))])


def without_entailment(monkeypatch):
    """From now on, the model that checks meaning cannot be had. Returns the attempts to load it."""
    attempts = []

    def refuse(settings):
        attempts.append(settings)
        raise ModelError(verbatim("cannot download it"))

    def models(settings, **given):
        fakes = {"local_embedder": FakeEmbedder(), "reranker": FakeReranker()}
        return registry.ModelRegistry(settings, **given, **fakes)

    monkeypatch.setattr(registry, "load_entailment", refuse)
    monkeypatch.setattr("rag.library.ModelRegistry", models)
    return attempts
