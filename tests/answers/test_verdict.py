"""Only a checked claim about a rule in force is sure. Any other is shown, and says it is unsure."""

import pytest

from rag import Library
from tests.support.doubts import (
    CLAIM,
    LAPSED,
    NEW,
    OLD,
    QUESTION,
    TODAY,
    model_that_claims,
    without_entailment,
)
from tests.support.editions import write_rules
from tests.support.scripted import Scripted, answers, call

EACH_LAPSED = pytest.mark.parametrize("case", LAPSED.values(), ids=LAPSED)
UNSURE = "확실하지 않습니다"


@EACH_LAPSED
@pytest.mark.parametrize("model", [lambda: "quote", model_that_claims], ids=["quoting", "agent"])
def test_text_that_is_not_in_force_is_likely_with_its_words(library, docs, index, case, model):
    library.index(write_rules(docs, case.files))
    answer = Library(index, model=model()).ask(QUESTION, file=case.file, as_of=TODAY)
    assert (answer.certainty, answer.doubt) == ("likely", "lapsed")
    assert (answer.claims, answer.citations, answer.status) == ((), (), "not_found")
    assert [(clause.marked, clause.in_force) for clause in answer.nearest] == [((CLAIM,), False)]
    written = [] if answer.model == "quote" else [CLAIM]
    assert [claim.text for claim in answer.unconfirmed] == written
    assert answer.answer.endswith(f"효력 없음\n{CLAIM}")
    opening, caution, *_ = answer.answer.splitlines()
    assert opening.startswith(UNSURE)
    assert case.caution in caution
    if case.in_force_on:
        then = Library(index, model=model()).ask(QUESTION, file=case.file, as_of=case.in_force_on)
        assert (then.certainty, then.doubt, then.before) == ("sure", None, ())


@EACH_LAPSED
def test_the_command_shows_it_as_unsure(library, docs, index, rag, case):
    library.index(write_rules(docs, case.files))
    asking = ["ask", QUESTION, "--index", index, "--as-of", TODAY, "--file", case.file or ""]
    sent = rag(*asking, "--json").json
    assert (sent["certainty"], sent["claims"], sent["citations"]) == ("likely", [], [])
    said = rag(*asking).out
    assert said.startswith(UNSURE)
    assert all(words in said for words in (CLAIM, case.caution, "? 복무규정 제2조"))
    assert "[1]" not in said


@EACH_LAPSED
def test_a_check_confirms_nothing_from_it(library, docs, index, rag, tmp_path, case):
    library.index(write_rules(docs, case.files))
    assert [f.verdict for f in library.check(CLAIM, as_of=TODAY)] != ["supported"]
    (reply := tmp_path / "reply.txt").write_text(CLAIM, encoding="utf-8")
    outcome = rag("check", reply, "--index", index, "--as-of", TODAY, "--strict")
    assert outcome.status == 1
    assert not outcome.out.startswith("✓")
    if case.in_force_on:
        assert [f.verdict for f in library.check(CLAIM, as_of=case.in_force_on)] == ["supported"]


def test_a_draft_refutes_nothing_either(library, docs):
    library.index(write_rules(docs, LAPSED["draft"].files))
    (finding,) = library.check(CLAIM.replace("15", "20"))
    assert (finding.verdict, finding.reason) == ("no_source", "복무규정_초안.txt is a draft")


def test_a_claim_whose_meaning_was_not_checked_is_likely(library, docs, index, rag, monkeypatch):
    library.index(write_rules(docs, {"복무규정.txt": OLD}))
    without_entailment(monkeypatch)
    answer = Library(index, model=model_that_claims()).ask(QUESTION)
    assert (answer.certainty, answer.doubt, answer.claims) == ("likely", "unchecked", ())
    assert (answer.unconfirmed[0].text, answer.nearest[0].marked) == (CLAIM, (CLAIM,))
    assert Library(index).ask(QUESTION).certainty == "sure"  # a quote has no meaning to check
    monkeypatch.setattr("rag.models.registry.ModelRegistry.chat", lambda _: model_that_claims())
    outcome = rag("ask", QUESTION, "--index", index)
    assert outcome.out.startswith(UNSURE)
    assert f"\n{CLAIM}\n\n? 복무규정 제2조" in outcome.out
    assert "뜻이 근거와 맞는지는 확인하지 못했습니다" in outcome.err


def test_nor_does_it_pass_a_strict_check(library, docs, index, rag, tmp_path, monkeypatch):
    library.index(write_rules(docs, {"복무규정.txt": OLD}))
    (reply := tmp_path / "reply.txt").write_text(CLAIM, encoding="utf-8")
    assert rag("check", reply, "--index", index, "--strict").status == 0
    without_entailment(monkeypatch)
    outcome = rag("check", reply, "--index", index, "--strict")
    assert (outcome.status, outcome.out[0]) == (1, "~")


def test_one_claim_from_a_draft_takes_the_tick_from_the_whole_answer(library, docs, index):
    parking = "주차지침\n제1조(주차) 주차 요금은 월 30,000원으로 한다."
    library.index(write_rules(docs, {"복무규정.txt": OLD, "주차지침_초안.txt": parking}))
    searches = [call("search", terms="연차휴가"), call("search", terms="주차 요금")]
    both = answers((CLAIM, "15일로"), ("주차 요금은 월 30,000원입니다.", "30,000원"))
    answer = Library(index, model=Scripted(steps=[searches, both])).ask("연차휴가와 주차 요금은?")
    assert (answer.certainty, [c.in_force for c in answer.nearest]) == ("likely", [True, False])


def test_a_coming_wording_beside_the_one_in_force_stays_sure(library, docs):
    deferred = NEW + " 다만, 제2조의 개정규정은 2027년 1월 1일부터 시행한다."
    library.index(write_rules(docs, {"복무규정_2024.txt": OLD, "복무규정_2026.txt": deferred}))
    answer = library.ask(QUESTION, as_of=TODAY)
    assert (answer.certainty, [c.in_force for c in answer.citations]) == ("sure", [True, False])


def test_so_does_an_article_that_is_printed_twice(library, docs, index):
    later = "제2조(연차휴가) 연차휴가는 25일로 한다.\n[시행일: 2027. 7. 1.] 제2조\n제3조"
    library.index(write_rules(docs, {"a.txt": OLD.replace("제3조", later)}))
    now, coming = (CLAIM, "15일로"), ("연차휴가는 25일로 한다.", "25일로")

    def certainty(*claims):
        model = Scripted(steps=[call("read_page", file="a.txt", page=1), answers(*claims)])
        answer = Library(index, model=model).ask(QUESTION, as_of=TODAY)
        assert len(answer.claims or answer.unconfirmed) == len(claims)
        return answer.certainty

    assert [certainty(now), certainty(now, coming), certainty(coming)] == ["sure", "sure", "likely"]


def test_an_account_of_what_changed_stays_sure(library, docs):
    library.index(write_rules(docs, LAPSED["superseded"].files))
    assert library.ask("뭐가 바뀌었나요?", as_of=TODAY).certainty == "sure"


def test_the_page_gets_the_parts_in_its_own_language(library, docs):
    library.index(write_rules(docs, LAPSED["draft"].files))
    answer = library.ask(QUESTION)
    sent = answer.for_page(lambda note: note.for_page("en"))
    assert list(sent) == [*answer.to_dict(), "parts"]
    assert sent["parts"]["before"][1] == "Note: 복무규정_초안.txt is a draft, and is not in force."
    place = "? 복무규정 제2조(연차휴가) · 복무규정_초안.txt · effective 2024-03-01 · not in force"
    assert sent["answer"].splitlines() == [*sent["parts"]["before"], "", place, CLAIM]


def test_a_check_gives_its_reasons_in_korean_but_not_in_json(library, docs, index, rag, tmp_path):
    library.index(write_rules(docs, {"복무규정.txt": OLD}))
    (reply := tmp_path / "reply.txt").write_text(CLAIM.replace("15", "20"), encoding="utf-8")
    said = rag("check", reply, "--index", index).out
    assert "문서에 없는 수치입니다: “20일”. 문서에 적힌 것은 15일입니다." in said
    (finding,) = rag("check", reply, "--index", index, "--json").json["findings"]
    assert finding["reason"] == '"20일" is not in the evidence, which says 15일'
