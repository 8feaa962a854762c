"""A year in a name yields to the file's own words, and a number that names a thing is no year."""

import json
from datetime import MAXYEAR

import pytest

from rag.documents.names import date_in_name
from rag.documents.reservations import says_unapproved, start_in, year_of_start
from tests.support.editions import documents_of, rules, standings, write_rules

LEAVE = "연차휴가는 며칠인가요?"
OLD, NEW = rules(15, None), rules(20, None)


def policy(amount, *more):
    lines = [
        "Heating policy",
        "1. This policy explains the heating allowance.",
        f"2. The heating allowance is ${amount} a month.",
        "3. Claims for the heating allowance go to payroll by the fifth day.",
        "4. A heating allowance paid in error is recovered.",
    ]
    return "\n\n".join([*lines, *more])


UNAPPROVED = """\
※ 본 문서는 이사회 승인 전이며 확정되지 않았습니다.
이 규정은 아직 이사회 의결을 거치지 않았다.
본 개정 내용은 대표이사 결재 대기 중입니다.
이번 개정안은 노사 협의 중이며 변경될 수 있습니다.
위 내용은 확정된 사항이 아닙니다.
본 자료는 승인되지 않은 문서입니다.
이 지침은 검토용 초안입니다.
※ 이사회 승인 전
아직 확정되지 않았습니다.
(이사회 의결 예정)
본 안은 총회에서 부결되었습니다.
This version has not yet been approved by the Board.
This policy is still awaiting Board approval.
These changes haven't been formally adopted.
The Board has not yet approved this policy.
This document is subject to approval by the trustees.
These rates are provisional.
This is a working draft.
This revision has yet to be ratified.
Approval of this policy is still pending.
Note: not yet approved by the Board.
Pending Board approval"""
ABOUT_SOMETHING_ELSE = """\
승인 전에 지출한 비용은 지급하지 않는다.
이 규정은 이사회의 승인을 받아 개정한다.
이 규정은 승인 전의 출장에는 적용하지 않는다.
이 규정은 예산이 확정되지 않은 경우에도 적용한다.
이 지침은 결재 대기 문서의 처리 절차를 정한다.
이 신청서는 승인 전이면 철회할 수 있다.
아직 승인되지 않은 휴가는 사용할 수 없다.
※ 승인 전 사용 금지
승인 대기
Expenses that have not yet been approved are not paid.
This policy covers software that is not approved.
This policy was approved by the Board.
This policy is subject to annual review.
Changes to this policy are subject to approval by the Board.
Any amendment of these rules is subject to Board approval.
Requests pending approval are listed weekly."""


def test_what_says_that_its_document_is_unapproved():
    lines = [*UNAPPROVED.splitlines(), *ABOUT_SOMETHING_ELSE.splitlines()]
    assert list(filter(says_unapproved, lines)) == UNAPPROVED.splitlines()


@pytest.mark.parametrize("effective", [None, "2026년 3월 1일"])
def test_an_unapproved_file_settles_nothing(library, docs, effective):
    new = f"{rules(20, effective)}\n제9조(복장) 복장은 자유롭다.\n{UNAPPROVED.splitlines()[0]}"
    library.index(write_rules(docs, {"규정_2025.txt": OLD, "규정_2026.txt": new}))
    assert [(d.status, d.name_suggests) for d in library.documents()] == [
        ("current", None),
        ("current", "draft"),
    ]
    assert library.ask(LEAVE).certainty == "likely"
    (finding,) = library.check("연차휴가는 20일로 한다.")
    assert (finding.verdict, finding.reason.code) == ("no_source", "audit.editions_differ")


@pytest.mark.parametrize("row", ["|Status|Pending approval|", "|문서 상태|승인 대기|"])
def test_a_table_at_its_end_may_say_so(tmp_path, row):
    text = policy(1, *["Keep the receipt."] * 8, f"|Owner|HR|\n|-|-|\n{row}")
    assert documents_of(tmp_path, {"a.md": text})[0].facts.suggests == "draft"


def test_the_year_by_which_a_start_has_passed():
    expected = {
        "The new rates start in April.": 0,
        "These changes take effect in the second quarter.": 0,
        "The revised allowance applies from 1 April.": 0,
        "From April, the allowance will be higher.": 0,
        "Effective from the spring term": 0,
        "The increase will come into force in March 2028.": 2028,
        "This policy starts next year.": MAXYEAR,
        "Effective date: to be confirmed": MAXYEAR,
        "인상된 금액은 4월부터 적용한다.": 0,
        "이 규정은 하반기 중 시행할 예정이다.": 0,
        "※ 7월 1일부터 적용": 0,
        "변경된 기준은 2028년 2분기부터 적용됩니다.": 2028,
        "이 규정은 대표이사가 따로 정하는 날부터 시행한다.": MAXYEAR,
        "시행일: 추후 공지": MAXYEAR,
        "The new rates start on 1 January.": None,
        "The leave year starts in April.": None,
        "New employees start on a Monday.": None,
        "This policy applies to staff who may work from home.": None,
        "The new rates start in April each year.": None,
        "회계연도는 3월부터 시작한다.": None,
        "인상된 임금은 매년 4월부터 적용한다.": None,
        "변경된 주소는 신고한 달의 다음 달부터 적용한다.": None,
    }
    assert {text: year_of_start(start_in(text) or "") for text in expected} == expected


@pytest.mark.parametrize(
    ("words", "day", "is_superseded"),
    [
        ("인상된 일수는 4월부터 적용한다.", "2026-12-31", False),
        ("인상된 일수는 4월부터 적용한다.", "2027-01-01", True),
        ("부칙\n이 규정은 공포한 날부터 시행한다.", "2026-06-01", False),
        ("부칙\n이 규정은 공포한 날부터 시행한다.", "2027-01-01", True),
        ("새 기준은 2027년 하반기부터 적용한다.", "2027-03-01", False),
        ("새 기준은 2019년 하반기부터 적용한다.", "2026-03-01", True),
        ("새 기준은 2026년 1월 1일부터 적용한다.", "2026-03-01", True),
        ("새 기준은 2019년 7월부터 적용한다.\n인상분은 4월부터 적용한다.", "2026-03-01", False),
        ("시행일: 추후 공지", "2030-01-01", False),
    ],
)
def test_a_start_that_is_no_date_holds_a_bare_year_back(tmp_path, words, day, is_superseded):
    found = standings(tmp_path, {"규정_2025.txt": OLD, "규정_2026.txt": f"{NEW}\n{words}"}, day)
    assert list(found.values()) == ["규정_2026.txt" if is_superseded else "in force", "in force"]


def test_an_unread_start_is_not_sure_until_someone_dates_it(library, docs):
    question, new = "How much is the heating allowance?", "Heating policy 2026.txt"
    library.index(write_rules(docs, {new: policy(45, "The new rates start in April.")}))
    assert library.documents(as_of="2026-01-04")[0].start_in_doubt
    assert "may not apply yet" in library.ask(question, as_of="2026-01-04").answer
    library.index(write_rules(docs, {"Heating policy 2025.txt": policy(32)}))
    assert library.ask(question, as_of="2026-01-04").doubt == "edition"
    library.index(write_rules(docs, {"editions.toml": f'["{new}"]\neffective = 2026-04-01'}))
    for day, amount in (("2026-01-04", "$32"), ("2026-04-01", "$45")):
        answer = library.ask(question, as_of=day)
        assert (answer.certainty, amount in answer.answer) == ("sure", True)


@pytest.mark.parametrize(
    ("name", "words", "is_a_year"),
    [
        ("Store {} rules", "", False),
        ("Rules for room {}", "", False),
        ("ISO_{}", "", False),
        ("Falcon {} heating", "", False),
        ("Store {}/heating", "", False),
        ("서식 {}", "", False),
        ("{}점 난방비", "", False),
        ("Falcon {}", "The Falcon {} has its own heater.", False),
        ("{} heating", "Store {} has its own heater.", False),
        ("누리 {}", "누리 {}에서 근무하는 직원에게 적용한다.", False),
        ("Heating {}", "Prices rose in {}.", True),
        ("{} Heating policy", "", True),
        ("Heating policy {} final", "", True),
        ("Heating ({}) policy", "", True),
        ("한빛 {}년 난방비", "", True),
        ("Store 2001 rules {}", "", True),
        ("Acme {} heating", "This policy takes effect on 1 March {}.", True),
    ],
)
def test_a_number_that_may_name_a_thing_settles_nothing(tmp_path, name, words, is_a_year):
    files = {f"{name.format(n)}.txt": policy(n % 100, words.format(n)) for n in (2014, 2021)}
    first, second = files
    assert standings(tmp_path, files)[first] == (second if is_a_year else "in force")


def test_dates_do_not_make_editions_of_two_stores_rules(tmp_path):
    files = {
        f"Store {number} rules.txt": policy(17, f"This policy takes effect on 1 March {year}.")
        for number, year in ((2014, 2024), (2021, 2025))
    }
    assert set(standings(tmp_path, files).values()) == {"in force"}


def test_a_longer_number_of_a_form_is_no_month():
    names = ("Form 2010-01 guide", "Model 250101", "Expense form 2026-03-01")
    assert [bool(date_in_name(name)) for name in names] == [False, False, True]


def test_the_build_and_the_list_say_what_needs_settling(rag, docs, index):
    write_rules(docs, {"규정_최종.txt": OLD, "규정_진짜최종.txt": NEW, "난방.txt": policy(1)})
    build = ("index", docs, "--index", index)
    said = rag(*build).out
    assert "in doubt 규정_최종.txt: may be an edition of 규정_진짜최종.txt" in said
    assert 'replaces = "older.docx"' in said
    assert set(json.loads(rag(*build, "--json").out)["in_doubt"]) == {
        "규정_최종.txt",
        "규정_진짜최종.txt",
    }
    rows = [row for row in rag("docs", "--index", index).out.splitlines()[1:] if row[0] != " "]
    assert [row[:8] for row in rows] == ["in doubt", "in doubt", "current "]
    write_rules(docs, {"editions.toml": '["규정_진짜최종.txt"]\nreplaces = "규정_최종.txt"'})
    assert "doubt" not in rag(*build).out.replace(str(docs), "")


def test_notes_name_an_item_and_do_not_call_a_year_undated(library, docs):
    library.index(write_rules(docs, {"Heat 2024.txt": policy(31), "Heat 2026.txt": policy(32)}))
    answer = library.ask("How much is the heating allowance?").answer
    assert "Note: item 2 changed in this edition. The one before is Heat 2024.txt." in answer
    assert "undated" not in answer
