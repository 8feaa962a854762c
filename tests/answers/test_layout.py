"""An answer can be forwarded: its words once, then its source. A table is shown as a table."""

from dataclasses import replace

import pytest

from rag import Library
from rag.answers.answer import render
from rag.answers.answering import Request, Run
from rag.answers.assembly import Outcome, Supported, assemble, quoted
from rag.answers.excerpts import Row, Table, folded
from rag.answers.plain_tables import lines_of_table
from rag.library import engine_of
from rag.messages import Note
from rag.sources.computed import calculation
from rag.text.columns import columns, wrapped
from tests.support.scripted import Scripted, answers, call

FLOORS = "\n".join(f"| {n}층 | {n * 10}석 |" for n in range(1, 13))
RULES = f"""\
# 도서관 규정

제1조(대출) ① 회원은 도서관에서 회원증을 만든다.

② 도서는 14일 동안 대출한다. 다만, 신간은 7일로 한다.

③ 연장은 한 번만 한다.

제2조(요금) 요금은 아래와 같다.

| 구분 | 흑백 | 컬러 |
|---|---|---|
| 복사 | 50원 | 300원 |
| 스캔 | | 100원 |
| 출력 | 70원 | 400원 |

제3조(좌석) 좌석은 아래와 같다.

| 층 | 좌석 |
|---|---|
{FLOORS}

제4조(열람) 누구나 열람할 수 있다. 다만, 다음 각 호의 사람은 제외한다.

1. 술에 취한 사람
2. 동물을 데려온 사람
"""
LOAN, EXCEPTION = "도서는 14일 동안 대출한다.", "다만, 신간은 7일로 한다."


@pytest.fixture
def answered(library, docs):
    """Assembles a outcome, which is given a way to find a sentence by its words."""
    (docs / "library.md").write_text(RULES, encoding="utf-8")
    library.index(docs)

    def answer(conclude):
        with engine_of(library).services(run := Run()) as services:
            (document,) = services.documents
            every = services.reader.read(document, services.snapshot.sentences(document.id, 0, 99))
            outcome = conclude(lambda words: next(e for e in every if words in e.quote))
            return assemble(outcome, Request("질문"), run, services)

    return answer


def quoting(*words):
    return lambda find: Outcome([quoted(find(part)) for part in words])


def texts(answer):
    return [claim.text for claim in answer.claims]


def test_a_sure_answer_gives_its_words_once_and_then_their_source(answered):
    answer = answered(quoting("연장은"))
    assert answer.answer == "연장은 한 번만 한다. [1]"
    lines = str(answer).splitlines()
    assert lines[:-1] == [answer.answer, "", "근거: library.md", "[1] 도서관 규정 제1조(대출)", ""]
    assert answer.to_dict()["sources"] == ["[1] 도서관 규정 제1조(대출) · library.md"]
    assert LOAN in " ".join(block.text for block in answer.sources[0].whole)


@pytest.mark.parametrize("cited", [["14일"], ["신간"], ["신간", "14일"], ["14일", "신간"]])
def test_a_rule_and_its_exception_stand_together_in_order(answered, cited):
    assert texts(answered(quoting(*cited, "연장은"))) == [LOAN, EXCEPTION, "연장은 한 번만 한다."]


def test_an_added_exception_brings_its_list_but_a_cited_one_keeps_to_its_items(answered):
    assert [text[:2] for text in texts(answered(quoting("누구나")))] == ["누구", "다만", "1.", "2."]
    chosen = answered(quoting("누구나", "각 호의", "동물"))
    assert [text[:2] for text in texts(chosen)] == ["누구", "다만", "2."]


def test_a_row_is_ticked_in_its_table_and_forwarded_alone(answered):
    answer = answered(quoting("스캔"))
    assert str(answer).splitlines()[:5] == [
        "  구분 | 흑백 | 컬러",
        "  -----+------+------",
        "  복사 | 50원 | 300원",
        "➤ 스캔 |      | 100원 [1]",
        "  출력 | 70원 | 400원",
    ]
    assert answer.answer == "구분: 스캔 | 컬러: 100원 [1]"
    assert [citation.quote for citation in answer.citations] == ["스캔 100원"]


def test_of_a_long_table_only_the_neighbours_are_shown(answered):
    (table,) = answered(quoting("3층", "9층")).body
    shown = [row.cells[0] for row in table.rows]
    assert shown == ["…", "2층", "3층", "4층", "…", "8층", "9층", "10층", "…"]
    assert [row.citations for row in table.rows if row.marked] == [(1,), (2,)]


def test_wordy_rows_are_folded_however_few_they_are():
    rows = tuple(Row((f"{n}등급", "설명 " * 25), marked=n == 3) for n in range(1, 6))
    (table,) = folded([Table(("구분", "내용"), rows)])
    assert [row.cells[0] for row in table.rows] == ["…", "3등급", "…"]


def test_a_likely_answer_marks_its_sentences_and_folds_the_rest(answered):
    def conclude(find):
        to_read = [[find("출력"), find("복사")], [find("14일"), find("신간")]]
        return Outcome(to_read=to_read, before=[Note("answers.several_fit")])

    answer = answered(conclude)
    assert (answer.certainty, answer.claims, answer.citations) == ("likely", (), ())
    rows, loan = answer.nearest
    assert [row[:6] for row in rows.marked] == ["구분: 복사", "구분: 출력"]
    assert (loan.marked, "연장은" in loan.text) == ((f"② {LOAN}", EXCEPTION), True)
    said = str(answer)
    assert "\n  > 복사 | 50원 | 300원\n    스캔 |" in said
    assert f"? 도서관 규정 제1조(대출) · library.md\n    … ② {LOAN} {EXCEPTION} …\n" in said
    assert "rag show library.md 제2조" in said
    assert not any(words in said for words in ("➤", "연장은"))
    assert [words in answer.answer for words in ("경우에 따라", LOAN, "스캔")] == [
        True,
        True,
        False,
    ]


def test_the_law_is_shown_beside_the_answer_and_is_no_part_of_it(answered):
    answer = answered(lambda find: Outcome([quoted(find("연장은"))], beside=[[find("누구나")]]))
    assert (answer.certainty, len(answer.citations), answer.nearest) == ("sure", 1, ())
    assert "관련 법령 (참고용):\n§ 도서관 규정 제4조(열람)" in str(answer)
    assert "누구나" not in answer.answer
    assert answer.to_dict()["beside"][0]["marked"] == ["누구나 열람할 수 있다."]


def test_an_unchecked_claim_loses_its_tick_and_none_of_its_grounds(answered):
    def conclude(find):
        grounds = [find("복사"), calculation("50 × 4 = 200")]
        return Outcome([Supported("네 장은 200원입니다.", grounds, checks=("figures",))])

    answer = answered(conclude)
    assert (answer.doubt, answer.claims, answer.citations) == ("unchecked", (), ())
    shown = ("\n네 장은 200원입니다.\n", '? 계산\n    "50 × 4 = 200"', "> 복사 | 50원")
    assert [words for words in shown if words not in str(answer)] == []


def test_a_models_claim_keeps_its_quote(answered, index):
    made = answers(("연장은 한 번만 됩니다.", "연장은"), ("흑백 복사는 50원입니다.", "구분: 복사"))
    model = Scripted(steps=[call("read_page", file="library.md", page=1), made])
    said = str(Library(index, model=model).ask("연장과 복사는요?"))
    assert '[1] 도서관 규정 제1조(대출)\n    "③ 연장은 한 번만 한다."' in said
    assert "복사 | 50원 | 300원 [2]" in said


def test_rag_show_draws_a_table_too(answered, rag, index):
    assert "\n  스캔 |      | 100원\n" in rag("show", "library", "2", "--index", index).out


def test_a_files_name_is_quoted_in_the_command_that_is_offered(answered):
    answer = answered(lambda find: Outcome(to_read=[[find("연장은")]]))
    (clause,) = answer.to_read
    odd = replace(clause, place=replace(clause.place, file="a $(b).md"))
    assert "rag show 'a $(b).md' 제1조" in render(replace(answer, to_read=(odd,)))


@pytest.mark.parametrize("width", [40, 80, 100])
@pytest.mark.parametrize("count", [2, 4, 12])
def test_a_table_fits_its_width_and_cuts_no_figure(width, count):
    cells = ("아주 긴 설명이 여러 낱말로 이어지는 칸 " * 3, *["1,250,000원"] * (count - 1))
    rows = (Row(cells), Row(cells, marked=True, citations=(1,)))
    lines = lines_of_table(Table(tuple(f"열 {n}" for n in range(count)), rows), width, "➤")
    assert max(map(columns, lines)) <= width
    (marked,) = (index for index, line in enumerate(lines) if line.startswith("➤"))
    assert " ".join(lines[marked:]).count("1,250,000원") == count - 1


def test_text_is_wrapped_by_the_columns_that_it_fills():
    assert wrapped("가나 abc 다라마바사", 8) == ["가나 abc", "다라마바", "사"]


def test_the_mark_of_a_sure_row_is_no_tick_that_a_cell_could_hold(library, docs):
    table = "# Benefits\n\n| Benefit | Staff | Interns |\n|---|---|---|\n| Gym | ✓ | ✗ |\n"
    (docs / "benefits.md").write_text(f"{table}| Lunch | ✓ | ✓ |\n", encoding="utf-8")
    library.index(docs)
    answer = library.ask("Do interns get the gym benefit?")
    assert answer.certainty == "sure"
    (row,) = (line for line in str(answer).splitlines() if line.endswith("[1]"))
    assert (row[:5], row.count("✓")) == ("➤ Gym", 1)
