from datetime import date, timedelta
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag.documents.content import Facts
from rag.documents.names import date_in_name
from rag.editions import families
from rag.editions.standing import Editions
from rag.store.stored import StoredDocument
from rag.text.markers import labels_in
from tests.support.reading import Read

QUESTION = "반품은 며칠 이내에 신청하나요?"


def policy(path, days, effective=None, title="환불 정책"):
    path.parent.mkdir(exist_ok=True)
    addendum = f"부칙\n이 정책은 {effective}부터 시행한다." if effective else ""
    text = f"{title}\n제1조(반품) 반품은 수령일로부터 {days}일 이내에 신청한다.\n{addendum}"
    path.write_text(text, encoding="utf-8")


@pytest.fixture
def three_editions(library, docs):
    for year, days in ((2023, 7), (2025, 14), (2099, 30)):
        policy(docs / f"환불정책_{year}.txt", days, f"{year}년 3월 1일")
    library.index(docs)
    return library


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("국민연금법\n[시행 2024. 12. 20.] [법률 제1호, 2024. 1. 2., 일부개정]", "2024-12-20"),
        ("규정\n시행일: 2025-03-01", "2025-03-01"),
        ("규정\n제정 2020. 1. 1. / 시행 2020. 2. 1.", "2020-02-01"),
        ("규정\n(2025. 3. 1. 시행)", "2025-03-01"),
        (
            "부칙\n이 지침은 2023년 7월 4일부터 시행한다.\n"
            "부칙\n이 개정 지침은 2024년도 9월 1일부터 개정 시행한다.",
            "2024-09-01",
        ),
        (
            "부칙\n이 영은 2024년 1월 1일부터 시행한다. 다만, 이 조는 2025년 1월 1일부터 시행한다.",
            "2024-01-01",
        ),
        ("부칙 <제20호, 2024. 12. 20.>\n이 법은 공포한 날부터 시행한다.", "2024-12-20"),
        (
            "부칙 <제20호, 2024. 12. 20.>\n이 법은 공포 후 6개월이 경과한 날부터 시행한다.",
            "2025-06-21",
        ),
        ("모집 공고\n[ 모집공고일 : 2025. 03. 28. ]", "2025-03-28"),
        ("Terms\nEffective from 1 March 2025", "2025-03-01"),
        ("Terms\nThis policy takes effect on Sept. 5, 2024.", "2024-09-05"),
        ("규정\n시행일: 2024. 1. 1.\n\n이 쿠폰은 2027년 3월 1일부터 적용됩니다.", "2024-01-01"),
        ("규정\n이 규정 중 제5조의 개정규정은 2027년 3월 1일부터 시행한다.", None),
        ("규정\n교육은 2025년 3월 1일부터 시행한다.", None),
        ("규정\n시행일: 2025년 2월 30일", None),
    ],
)
def test_effective_dates(tmp_path, text, expected):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert Read(tmp_path / "a.txt").facts.effective == expected


@given(
    st.dates(date(1950, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["%Y%m%d", "%Y-%m-%d", "%Y.%m.%d."]),
)
def test_a_date_in_a_file_name(day, form):
    assert date_in_name(f"규정(제20584호)({day.strftime(form)})_개정 (1).pdf") == day


def test_the_edition_in_force_answers_and_the_others_are_named(three_editions):
    answer = three_editions.ask(QUESTION)
    assert [(c.file, c.effective_date) for c in answer.citations] == [
        ("환불정책_2025.txt", "2025-03-01")
    ]
    assert "다른 판: 환불정책_2023.txt (2023-03-01 시행), 환불정책_2099.txt" in answer.answer
    assert {result.file for result in three_editions.search("반품", k=20)} == {"환불정책_2025.txt"}


@pytest.mark.parametrize(
    ("day", "days"), [("2025-02-28", "7일"), ("2025-03-01", "14일"), ("2099-03-01", "30일")]
)
def test_as_of_another_day(rag, three_editions, index, day, days):
    answer = rag("ask", QUESTION, "--index", index, "--as-of", day, "--json").json
    assert [days in claim["text"] for claim in answer["claims"]] == [True]


def test_text_that_is_not_in_force_says_so_first(three_editions):
    early = three_editions.ask(QUESTION, as_of="2020-01-01")
    doubt, why, *_ = filter(None, early.answer.splitlines())
    assert "효력이 없는" in doubt
    assert "아직 효력이 없는" in why
    old = three_editions.ask(QUESTION, file="환불정책_2023.txt")
    doubt, why, *_ = filter(None, old.answer.splitlines())
    assert "효력이 없는" in doubt
    assert "대체된 이전 판" in why
    assert not any(citation.in_force for citation in early.citations + old.citations)


def test_rag_docs(rag, three_editions, index):
    listed = rag("docs", "--index", index, "--json").json["documents"]
    assert [(entry["status"], entry["superseded_by"]) for entry in listed] == [
        ("superseded", "환불정책_2025.txt"),
        ("current", None),
        ("upcoming", None),
    ]
    assert "superseded by 환불정책_2025.txt" in rag("docs", "--index", index).out
    rag("docs", "--index", index, "--as-of", "03/01/25").fails_with("not a date", status=2)


@pytest.mark.parametrize(
    ("first", "second", "first_date"),
    [
        ("환불정책.txt", "환불정책_최종.txt", None),
        ("가게/환불정책.txt", "상점/환불정책.txt", "2023년 3월 1일"),
        ("seoul.txt", "busan.txt", "2023년 3월 1일"),
        ("가게 환불정책.txt", "상점 환불정책.txt", "2023년 3월 1일"),
    ],
)
def test_in_doubt_both_are_shown_with_their_dates(library, docs, first, second, first_date):
    policy(docs / first, 7, first_date)
    policy(docs / second, 14, "2025년 3월 1일")
    library.index(docs)
    answer = library.ask(QUESTION)
    assert {source.file for source in answer.citations or answer.nearest} == {first, second}
    assert (answer.certainty == "sure") is ("상점" in second)  # that is a shop of its own
    assert f"{second} (2025-03-01 시행)" in answer.answer
    assert f"{first} ({'2023-03-01 시행' if first_date else '시행일 불명'})" in answer.answer


def test_numbered_titles_are_different_policies(library, docs):
    policy(docs / "a.txt", 7, "2023년 3월 1일", "제1공장 규칙")
    policy(docs / "b.txt", 14, "2025년 3월 1일", "제2공장 규칙")
    library.index(docs)
    assert [document.status for document in library.documents()] == ["current", "current"]


def test_the_sidecar_states_dates_and_editions(rag, library, docs, index):
    policy(docs / "old.txt", 7, "2026년 1월 1일", "반품 안내")
    policy(docs / "새 정책.txt", 14)
    library.index(docs)
    sidecar = docs / "editions.toml"
    entries = '["old.txt"]\neffective = 2020-01-01\npolicy = "환불"\n'
    entries += '["새 정책.txt"]\neffective = "2024-01-01"\npolicy = "환불"\n'
    sidecar.write_text(entries, encoding="cp949")
    assert library.index().skipped == []
    assert [citation.file for citation in library.ask(QUESTION).citations] == ["새 정책.txt"]
    for wrong, words in (
        ("[old.txt]\npolicy = 'a'", "in quotes"),
        ('["old.txt"]\neffective = "soon"', "a date"),
        ("[", "editions.toml"),
    ):
        sidecar.write_text(wrong)
        rag("index", "--index", index).fails_with(words)
    assert library.documents()[0].superseded_by == "새 정책.txt"


@pytest.mark.real_models
def test_a_pointer_brings_its_target_and_a_named_clause_is_found(library, docs):
    filler = "".join(f"제{n}조(기타) 제12조의 {n}번째 준용 규정을 둔다.\n" for n in range(13, 60))
    (docs / "규정.txt").write_text(
        "복무규정\n제3조(출장비) 출장비는 제12조제2항에 따른 금액으로 한다.\n"
        f"제12조(기준) ① 식대는 없다.\n② 하루 5만 원을 준다.\n{filler}",
        encoding="utf-8",
    )
    library.index(docs)
    assert [claim.text for claim in library.ask("출장비는 얼마인가요?").claims][1:] == [
        "하루 5만 원을 준다."
    ]
    assert library.search("제12조")[0].section == "제12조(기준)"
    assert library.ask("복무규정 제12조 내용 알려줘").citations[0].section == "제12조(기준)"


def test_another_laws_article_is_not_ours():
    text = "「민법」 제3조 및 제4조와 이 규정의 별표1, 그리고 이 규정 제5조의2에 따른다."
    assert labels_in(text, own_only=True) == ["별표 1", "제5조의2"]


def stored(number, name, effective):
    """A document of the catalogue, with the title that all of these share."""
    return StoredDocument(
        pages=1,
        reader="",
        id=number,
        path=Path(name),
        name=name,
        digest="",
        title="취업규칙",
        paged=False,
        facts=Facts(title="취업규칙"),
        effective=effective,
        date_source="text",
        policy=None,
    )


@pytest.mark.parametrize(
    ("name", "superseded"), [("지점{0:05}/취업규칙.txt", 0), ("취업규칙 v{0}.txt", 4999)]
)
def test_thousands_of_files_with_one_title(monkeypatch, name, superseded):
    first, essence, reads = date(2000, 1, 1), families._essence, count()
    documents = [stored(n, name.format(n), first + timedelta(n)) for n in range(5000)]

    def counted(*arguments):
        assert next(reads) < 50 * len(documents), "each file is being compared with every other"
        return essence(*arguments)

    monkeypatch.setattr(families, "_essence", counted)
    known, day = Editions(documents), date(2030, 1, 1)
    successors = [known.standing(document, day).superseded_by for document in documents]
    assert [other.id for other in successors if other] == list(range(1, superseded + 1))
    assert len(known.set_aside(day)) == superseded
    reads = count(-400 * len(documents))  # each is compared with a few dozen
    assert not any(known.standing(document, day).rivals for document in documents[-200:])
