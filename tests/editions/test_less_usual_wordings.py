"""Other ways in which a rule says that it has not begun, has ended or is a draft."""

import pytest
from openpyxl import Workbook

from tests.support.editions import rules, write_rules
from tests.support.reading import Read

BODY = "제1조(목적) 수당을 정한다.\n제2조(수당) 수당은 월 3만원으로 한다."


def facts_of(tmp_path, addendum="", top=""):
    text = f"수당 규정\n{top}\n{BODY}\n부칙\n{addendum}"
    return Read(write_rules(tmp_path, {"a.txt": text}) / "a.txt").facts


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("’27. 7. 1.부터", "2027-07-01"),
        ("'98. 3. 2.부터", "1998-03-02"),
        ("2027년 7월 1일자로", "2027-07-01"),
        ("2027년 7월부터", "2027-07-01"),
        ("2027년부터", "2027-01-01"),
        ("2027학년도부터", "2027-03-01"),
        ("2027학년도 제2학기부터", "2027-09-01"),
        ("2027학년도 신입생부터", None),
        ("20○○년 ○월 ○일부터", None),
    ],
)
def test_the_day_on_which_it_begins(tmp_path, words, day):
    facts = facts_of(tmp_path, f"이 규정은 {words} 시행한다.")
    assert (facts.effective, facts.is_draft) == (day, False)


@pytest.mark.parametrize("day", ["2027년 ○월 ○일", "2027년 3월  일", "2027. 00. 00."])
def test_a_rule_whose_day_is_still_blank_is_a_draft(tmp_path, day):
    assert facts_of(tmp_path, f"이 규정은 {day}부터 시행한다.").is_draft


@pytest.mark.parametrize(
    ("top", "addendum", "ends"),
    [
        ("적용기간: 2025. 1. 1. ~ 2025. 12. 31.", "", "2026-01-01"),
        ("접수기간: 2025. 1. 1. ~ 2025. 12. 31.", "", None),
        (
            "",
            "이 규정은 2025년 1월 1일부터 시행하며, 유효기간은 시행일로부터 1년으로 한다.",
            "2026-01-01",
        ),
        (
            "",
            "이 규정은 2025. 1. 1.부터 시행하며, 유효기간은 시행일부터 1년이고 연장된다.",
            None,
        ),
    ],
)
def test_the_first_day_without_force(tmp_path, top, addendum, ends):
    assert facts_of(tmp_path, addendum, top).ends == ends


def test_only_the_clause_that_expires_does(tmp_path):
    facts = facts_of(tmp_path, "제1조(유효기간) 제2조는 2026년 6월 30일까지 효력을 가진다.")
    assert [(own[0], own[3]) for own in facts.own_dates] == [("제2조", "2026-07-01")]


@pytest.mark.parametrize(
    ("name", "title", "caution"),
    [
        ("2028년 개정안", "수당", "초안"),
        ("자격", "자격수당 개정(안)", "초안"),
        ("자격(폐지)", "수당", "폐지"),
        ("개정안(검토 반영)", "수당", "초안일 수"),
        ("자산 폐기", "수당", None),
    ],
)
def test_one_sheet_of_a_workbook(library, docs, name, title, caution):
    book = Workbook()
    for row in (["여비 기준"], ["직급", "숙박비"], ["부장", "12만원"]):
        book.active.append(row)
    sheet = book.create_sheet(name)
    for row in ([title], ["자격증", "자격수당"], ["기술사", "30만원"]):
        sheet.append(row)
    book.save(docs / "수당.xlsx")
    library.index(docs)
    answer = library.ask("기술사 자격수당은 얼마인가요?")
    assert "30만원" in (" ".join(answer.nearest[0].marked) if caution else answer.claims[0].text)
    assert (answer.certainty == "sure") is (caution is None)
    assert (caution or "") in answer.answer
    assert library.find_quote("부장 12만원")[0].in_force
    (finding,) = library.check("기술사 자격수당은 30만원입니다.")
    assert (finding.verdict == "supported") is (caution is None)


def test_a_clause_of_an_earlier_edition_that_is_named_is_that_editions(library, docs):
    old, new = rules(15, "2024년 3월 1일"), rules(20, "2026년 3월 1일")
    library.index(write_rules(docs, {"복무규정_2024.txt": old, "복무규정_2026.txt": new}))
    for name, days, certainty in (
        ("복무규정_2024", "15일", "likely"),
        ("복무규정", "20일", "sure"),
    ):
        answer = library.ask(f"{name} 제2조", as_of="2026-12-01")
        assert (days in answer.answer, answer.certainty) == (True, certainty)
