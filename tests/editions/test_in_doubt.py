"""Files of which nothing says which is in force: years in names, and what gets no tick."""

from dataclasses import replace
from datetime import date

import pytest

from rag import Library
from rag.access.viewer import Viewer
from rag.editions.standing import Editions
from tests.support.editions import documents_of, rules, standings, write_rules
from tests.support.scripted import Scripted, answers, call

LEAVE, EXPENSES = "연차휴가는 며칠인가요?", "출장비는 언제까지 정산하나요?"
OLD, NEW = rules(15, None), rules(20, None)
CLAIM = "연차휴가는 15일입니다."
REAL, REVIEWED = "복무규정.txt", "복무규정_개정안(검토 반영).txt"


@pytest.mark.parametrize(
    ("files", "is_superseded"),
    [
        ({"규정_2024.txt": OLD, "규정_2026.txt": NEW}, True),
        ({"2024/복무규정.txt": OLD, "2026/복무규정.txt": NEW}, True),
        ({"복무규정.txt": rules(15, "2024년 3월 1일"), "복무규정_2026.txt": NEW}, True),
        ({f"규정_{y}.txt": rules(y, "2020년 3월 1일") for y in (2024, 2026)}, True),
        ({"규정_2026.txt": OLD, "규정_2027.txt": NEW}, False),
        ({"규정_2026.txt": OLD, "규정.txt": rules(20, "2026년 3월 1일")}, False),
        ({"규정.txt": OLD, "규정_2026.txt": NEW}, False),
        ({"규정_2024.txt": OLD, "규정_2026.txt": "복무규정\n제1조(복장) 복장은 자유롭다."}, False),
        ({f"{y}학년도 복무규정.txt": rules(y, None) for y in (2024, 2026)}, False),
        ({f"{y}.txt": rules(y, None, f"{y}년 휴가 안내") for y in (2024, 2026)}, False),
        ({"서울 규정_2024.txt": OLD, "부산 규정_2026.txt": NEW}, False),
        (
            {
                "규정_2026.txt": rules(20, "2015년 6월 1일"),
                "규정_2024.txt": rules(15, "2023년 3월 1일"),
            },
            False,
        ),
    ],
)
def test_a_bare_year_orders_editions_of_one_wording(tmp_path, files, is_superseded):
    first, second = files
    expected = {first: second if is_superseded else "in force", second: "in force"}
    assert standings(tmp_path, files) == expected


def test_a_year_that_has_not_begun_waits(library, docs):
    library.index(write_rules(docs, {"규정_2026.txt": OLD, "규정_2027.txt": NEW}))
    for day, days in (("2026-12-31", "15일"), ("2027-01-01", "20일")):
        assert [days in claim.text for claim in library.ask(LEAVE, as_of=day).claims] == [True]
    assert "2027-01-01부터" in library.ask(LEAVE, as_of="2026-12-31", file="2027").answer


def test_a_year_in_a_title_may_be_its_subject(library, docs):
    library.index(write_rules(docs, {"비전 2049.txt": rules(15, None, "비전 2049")}))
    assert library.documents()[0].status == "current"


@pytest.fixture
def reviewed(library, docs):
    new = rules(20, "2026년 3월 1일").replace(
        "제5조", "제5조(재택근무) 재택근무는 주 2회까지 할 수 있다.\n제6조"
    )
    library.index(write_rules(docs, {REAL: rules(15, "2024년 3월 1일"), REVIEWED: new}))
    return library


def test_a_name_that_reads_two_ways_settles_nothing(rag, reviewed, index):
    assert [(d.status, d.in_doubt_with, d.name_suggests) for d in reviewed.documents()] == [
        ("current", (REVIEWED,), None),
        ("current", (REAL,), "draft"),
    ]
    assert f"may be an edition of {REVIEWED}" in rag("docs", "--index", index).out
    for file in (None, REAL, REVIEWED):
        answer = reviewed.ask(LEAVE, file=file)
        assert (answer.certainty, answer.doubt, answer.claims) == ("likely", "edition", ())
    assert all(days in reviewed.ask(LEAVE).answer for days in ("15일", "20일"))
    assert reviewed.ask("재택근무는 주 몇 회까지 할 수 있나요?").doubt == "edition"
    assert reviewed.ask("출장비는 며칠 이내에 정산하나요?").certainty == "sure"


def test_a_check_neither_confirms_nor_refutes_where_they_differ(reviewed):
    text = "연차휴가는 15일로 한다. 연차휴가는 20일로 한다. 재택근무는 주 2회까지 할 수 있다."
    findings = reviewed.check(f"{text} 출장비는 귀임일부터 7일 이내에 정산한다.")
    assert [f.verdict for f in findings] == ["no_source"] * 3 + ["supported"]
    assert {f.reason.code for f in findings[:3]} == {"audit.editions_differ"}


def agents_answer(index, question):
    steps = [call("search", terms="연차휴가"), answers((CLAIM, "연차휴가는 15일"))]
    return Library(index, model=Scripted(steps=steps)).ask(question)


def test_nor_is_the_agent_sure(reviewed, index):
    answer = agents_answer(index, LEAVE)
    assert (answer.certainty, answer.doubt) == ("likely", "edition")


@pytest.mark.parametrize(
    ("stated", "days"),
    [("draft = true", "15일"), ("replaces = '복무규정.txt'", "20일")],
)
def test_people_settle_it(reviewed, docs, stated, days):
    (docs / "editions.toml").write_text(f'["{REVIEWED}"]\n{stated}', encoding="utf-8")
    reviewed.index()
    assert [days in claim.text for claim in reviewed.ask(LEAVE).claims] == [True]
    assert not any(d.in_doubt_with or d.name_suggests for d in reviewed.documents())


@pytest.mark.parametrize(
    ("name", "stated", "expected"),
    [
        ("규정_구버전.txt", {}, (None, "repealed")),
        ("규정_구버전.txt", {"repealed": "false"}, (None, None)),
        ("규정(폐지).txt", {"repealed": "false"}, (None, None)),
        ("규정.txt", {"repealed": "true"}, ("repealed", None)),
        (REVIEWED, {"draft": "false"}, (None, None)),
    ],
)
def test_what_people_state_overrules_a_name(tmp_path, name, stated, expected):
    (document,) = documents_of(tmp_path, {name: OLD})
    document = replace(document, stated=stated)
    standing = Editions([document]).standing(document, date(2026, 12, 1))
    assert (standing.void, standing.name_suggests) == expected


def test_a_later_edition_replaces_what_may_be_a_draft(tmp_path):
    files = {"복무규정_검토.txt": rules(15, "2024년 3월 1일"), REAL: rules(20, "2026년 3월 1일")}
    assert list(standings(tmp_path, files).values()) == [REAL, "in force"]


def test_alone_it_is_not_sure_either(library, docs):
    library.index(write_rules(docs, {REVIEWED: NEW}))
    answer = library.ask(LEAVE)
    assert (answer.doubt, "초안일 수" in answer.answer) == ("edition", True)


LIST = "제6조(경조휴가) 경조휴가는 다음 각 호와 같다.\n1. 본인 결혼: 5일\n2. 부모 사망: 6일"


@pytest.mark.parametrize(
    ("question", "old", "new", "certainty"),
    [
        (LEAVE, "15일로 한다.", "15일로 한다. 다만, 수습 직원은 제외한다.", "likely"),
        (LEAVE, "제2조(연차휴가) 연차휴가는 15일로 한다.\n", "", "likely"),
        (LEAVE, "제2조(연차휴가) 연차휴가는", "제2조의2(연차휴가) 연차 휴가는", "sure"),
        ("본인 결혼 경조휴가는 며칠인가요?", "사망: 6일", "사망: 7일", "sure"),
        ("경조휴가는 며칠인가요?", "사망: 6일", "사망: 6일\n3. 자녀 결혼: 1일", "likely"),
    ],
)
def test_what_counts_as_a_difference(library, docs, question, old, new, certainty):
    text = f"{OLD}\n{LIST}"
    library.index(write_rules(docs, {REAL: text, "복무규정_최종.txt": text.replace(old, new)}))
    assert library.ask(question, file=REAL).certainty == certainty


@pytest.mark.parametrize(("days", "certainty"), [(15, "sure"), (20, "likely")])
def test_one_edition_in_two_formats_needs_no_ruling(library, docs, days, certainty):
    other = "# " + rules(days, "2024년 3월 1일").replace("\n", "\n\n")
    library.index(write_rules(docs, {REAL: rules(15, "2024년 3월 1일"), "복무규정.md": other}))
    assert not any(document.in_doubt_with for document in library.documents())
    assert library.ask(LEAVE, file=REAL).certainty == certainty


def test_what_an_amendment_leaves_out_stays_sure(library, docs):
    amendment = (
        "복무규정\n복무규정 일부를 다음과 같이 개정한다.\n제2조(연차휴가) 연차휴가는 20일로 한다."
    )
    library.index(write_rules(docs, {REAL: OLD, "복무규정 일부개정.txt": amendment}))
    assert [library.ask(q).certainty for q in (LEAVE, EXPENSES)] == ["likely", "sure"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.txt": OLD.replace("회사", "주식회사 한빛", 1),
            "b.txt": NEW.replace("회사", "주식회사 누리", 1),
        },
        {
            "한빛/규정.txt": OLD.replace("회사", "한빛"),
            "누리/규정.txt": NEW.replace("회사", "누리"),
        },
    ],
)
def test_two_owners_rules_are_no_editions_of_each_other(library, docs, index, files):
    library.index(write_rules(docs, files))
    assert not any(document.in_doubt_with for document in library.documents())
    answer = agents_answer(index, LEAVE)
    assert (answer.certainty, len(answer.citations)) == ("sure", 2)
    assert "다른 판" not in answer.answer
    assert [c.text for c in agents_answer(index, f"한빛 {LEAVE}").claims] == [CLAIM]


def test_a_hidden_file_raises_no_doubt(library, docs):
    (docs / "숨김").mkdir()
    (docs / "숨김" / "access.toml").write_text('groups = ["hr"]')
    library.index(write_rules(docs, {REAL: OLD, f"숨김/{REVIEWED}": NEW}))
    assert library.ask(LEAVE).doubt == "edition"
    seen = library.seen_by(Viewer())
    assert [(d.file, d.in_doubt_with) for d in seen.documents()] == [(REAL, ())]
    answer = seen.ask(LEAVE)
    assert (answer.certainty, "검토" in str(answer.to_dict())) == ("sure", False)
