"""Opt-in: the agent on real language models. docs/development.md says how to start the weak one."""

import pytest

from rag import Library, RagError
from rag.answers.figures import figures_in, normalised
from tests.support import DEFECT_QUESTION

QUESTIONS = [
    DEFECT_QUESTION,
    "How heavy may an international parcel be?",
    "What is the capital of France?",
]


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_weak_model_ends_and_prints_nothing_unsupported(
    sample_index, user_environment, monkeypatch, question
):
    if not (url := user_environment.get("RAG_TEST_WEAK_MODEL_URL")):
        pytest.skip("set RAG_TEST_WEAK_MODEL_URL to a server of granite-4.0-350m")
    monkeypatch.setenv("RAG_TIMEOUT", "600")
    monkeypatch.setenv("RAG_MAX_TOKENS", "200")
    monkeypatch.setenv("RAG_MAX_STEPS", "4")
    events = []
    library = Library(sample_index, model="openai:ibm-granite/granite-4.0-350m", base_url=url)
    try:
        answer = library.ask(question, on_event=events.append)
    except RagError as error:  # rambling to the token limit also ends the loop, printing nothing
        print(error)
        assert "cut off" in str(error)
        return
    rejected = [event.detail for event in events if event.kind == "rejected"]
    print(answer, answer.status, answer.usage, *rejected, sep="\n")
    assert answer.usage.model_calls <= 4
    for dropped in answer.dropped:
        assert dropped.text not in [claim.text for claim in answer.claims]
    for claim in answer.claims:
        cited = [answer.citations[number - 1] for number in claim.citations]
        proof = normalised(" ".join(f"{c.section} {c.headers} {c.quote}" for c in cited))
        stated = {figure.number for figure in figures_in(proof)}
        assert cited
        assert {f.number for f in figures_in(normalised(claim.text)) if not f.incidental} <= stated
    if "France" in question:
        assert "Paris" not in str(answer)


def test_gemini(sample_index, user_environment, monkeypatch):
    key = user_environment.get("GOOGLE_API_KEY") or user_environment.get("GEMINI_API_KEY")
    if not key:
        pytest.skip("no Gemini key is set")
    monkeypatch.setenv("GOOGLE_API_KEY", key)
    monkeypatch.setenv("GOOGLE_MODEL", user_environment.get("GOOGLE_MODEL", ""))
    answer = Library(sample_index).ask(DEFECT_QUESTION)
    assert "30일" in answer.answer
    assert ("환불교환정책.pdf", 1) in [(c.file, c.page) for c in answer.citations]
