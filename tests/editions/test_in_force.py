"""Which edition applies, from the content, with names and folders as further evidence."""

import pytest

from rag.documents.status import end_stated
from tests.support.editions import rules, standings, write_rules
from tests.support.reading import Read

QUESTION = "연차휴가는 며칠인가요?"
OLD, NEW = rules(15, "2024년 3월 1일"), rules(20, "2026년 3월 1일")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(
            ("복무규정.txt", f"복무규정{mark}.txt")
            for mark in ("_260301", "_202603", "(26.03.01)", "_수정", " updated", "_김대리")
        ),
        ("복무규정.txt", "scan0012.txt"),
        ("규정집/복무규정.txt", "받은 파일/복무규정.txt"),
        ("지난 것/복무규정.txt", "복무규정.txt"),
    ],
)
def test_careless_names_do_not_keep_editions_apart(tmp_path, old, new):
    assert standings(tmp_path, {old: OLD, new: NEW}) == {old: new, new: "in force"}


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.txt": OLD.replace("복무규정", "제1호 펀드 약관"),
            "a (1).txt": NEW.replace("복무규정", "제2호 펀드 약관"),
        },
        {"101호 복무규정.txt": OLD, "102호 복무규정.txt": NEW},
        {"복무규정.txt": OLD, "부산지점 복무규정.txt": NEW},
        {"복무규정.txt": OLD, "복무규정_계약직.txt": NEW},
        {"복무규정.txt": OLD, "복무규정_판교.txt": NEW},
        {"복무규정.txt": OLD, "판교/복무규정.txt": NEW},
        {
            "복무규정.txt": OLD,
            "복무규정 일부개정.txt": NEW.replace(
                "\n", "\n복무규정 일부를 다음과 같이 개정한다.\n", 1
            ),
        },
        {
            "가게/복무규정.txt": OLD,
            "상점/복무규정.txt": NEW,
            "복무규정.txt": rules(9, "2025년 3월 1일"),
        },
        {
            "복무규정_2024.txt": OLD.replace("회사", "주식회사 한빛", 1),
            "복무규정_2026.txt": NEW.replace("회사", "주식회사 누리", 1),
        },
    ],
)
def test_different_owners_or_numbers_never_replace_each_other(tmp_path, files):
    assert set(standings(tmp_path, files).values()) == {"in force"}


def test_two_indexed_folders_are_two_owners(library, tmp_path):
    write_rules(tmp_path, {"A사/복무규정_2024.txt": OLD, "B사/복무규정_2026.txt": NEW})
    assert library.index(tmp_path / "A사", tmp_path / "B사").set_aside == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("복무규정(20261201)_개정안.txt", NEW),
        ("초안/복무규정.txt", NEW),
        ("b.txt", NEW.replace("복무규정", "복무규정 일부개정(안)")),
        ("b.txt", NEW.replace("복무규정", "복무규정\nDRAFT - not yet approved")),
    ],
)
def test_a_draft_is_never_in_force(tmp_path, name, text):
    assert standings(tmp_path, {"복무규정.txt": OLD, name: text}) == {
        "복무규정.txt": "in force",
        name: "draft",
    }


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("이 규정은 2025년 3월 1일부로 폐지한다.", "2025-03-01"),
        ("이 지침은 2025년 12월 31일까지 효력을 가진다.", "2026-01-01"),
        ("This policy was repealed on 1 March 2025.", "2025-03-01"),
        ("이 규정 시행과 동시에 종전의 여비규정은 폐지한다.", "None"),
        ("이 규정은 이사회의 의결로 폐지할 수 있다.", "None"),
    ],
)
def test_a_stated_end(text, end):
    assert str(end_stated(text, at_top=False)) == end


def test_a_repeal_does_not_bring_back_the_edition_before(tmp_path):
    files = {
        "복무규정_2024.txt": OLD,
        "복무규정_2026.txt": NEW + "\n이 규정은 2026년 9월 1일부로 폐지한다.",
    }
    assert list(standings(tmp_path, files).values()) == ["복무규정_2026.txt", "repealed"]
    assert standings(tmp_path, files, "2026-08-31")["복무규정_2026.txt"] == "in force"


def test_indexing_listing_and_answers_say_what_each_is(rag, library, docs, index):
    write_rules(
        docs,
        {
            "복무규정_2024.txt": OLD,
            "복무규정_2026.txt": NEW,
            "복무규정_개정안.txt": rules(25, "2026년 6월 1일"),
        },
    )
    said = rag("index", docs, "--index", index).out
    assert "set aside 복무규정_2024.txt: superseded by 복무규정_2026.txt" in said
    assert "set aside 복무규정_개정안.txt: a draft" in said
    assert [d["standing"] for d in rag("docs", "--index", index, "--json").json["documents"]] == [
        None,
        None,
        "draft",
    ]
    answer = library.ask(QUESTION)
    assert {citation.file for citation in answer.citations} == {"복무규정_2026.txt"}
    assert "제2조는 이번 판에서 바뀐 조항" in answer.answer
    assert "바뀐 조항" not in library.ask("출장비는 언제까지 정산하나요?").answer
    drafted = library.ask(QUESTION, file="개정안")
    doubt, why, *_ = filter(None, drafted.answer.splitlines())
    assert "효력이 없는" in doubt
    assert "초안" in why
    assert not drafted.nearest[0].in_force


def test_a_draft_confirms_no_claim(library, docs):
    library.index(write_rules(docs, {"복무규정_초안.txt": NEW}))
    (finding,) = library.check("연차휴가는 20일로 한다.")
    assert (finding.verdict, finding.reason) == ("no_source", "복무규정_초안.txt is a draft")


def test_editions_toml_marks_drafts_ends_and_replacements(rag, library, docs, index):
    files = {
        "a.txt": OLD,
        "b.txt": rules(1, None, "취업규칙"),
        "c.txt": rules(2, None, "학칙"),
        "d.txt": rules(3, None, "내규"),
    }
    write_rules(docs, files | {"d 사본.txt": files["d.txt"]})
    entries = '["b.txt"]\nreplaces = "a.txt"\n["c.txt"]\nends = 2025-12-31\n'
    entries += '["d 사본.txt"]\ndraft = true\n'
    (docs / "editions.toml").write_text(entries, encoding="utf-8")
    assert library.index(docs).set_aside == {
        "a.txt": "superseded by b.txt",
        "c.txt": "repealed",
        "d.txt": "a draft",
    }
    assert library.documents(as_of="2025-12-31")[2].status == "current"
    (docs / "editions.toml").write_text(entries + '["a.txt"]\nreplaces = "b.txt"', encoding="utf-8")
    rag("index", "--index", index).fails_with("in a circle")


@pytest.mark.parametrize(("day", "days"), [("2026-06-30", "20일"), ("2026-07-01", "25일")])
def test_an_article_printed_twice_applies_by_its_own_date(library, docs, day, days):
    later = "제2조(연차휴가) 연차휴가는 25일로 한다.\n[시행일: 2026. 7. 1.] 제2조\n제3조"
    library.index(write_rules(docs, {"a.txt": NEW.replace("제3조", later)}))
    assert [claim.text for claim in library.ask(QUESTION, as_of=day).claims] == [
        f"연차휴가는 {days}로 한다."
    ]


def test_until_a_deferred_article_begins_the_earlier_edition_has_it(library, docs):
    deferred = NEW + " 다만, 제2조의 개정규정은 2027년 1월 1일부터 시행한다."
    library.index(write_rules(docs, {"복무규정_2024.txt": OLD, "복무규정_2026.txt": deferred}))
    answer = library.ask(QUESTION, as_of="2026-12-31")
    assert "2027-01-01부터 시행" in answer.answer.splitlines()[0]
    assert [("15일" in c.quote, c.in_force) for c in answer.citations] == [
        (True, True),
        (False, False),
    ]
    assert [c.in_force for c in library.ask(QUESTION, as_of="2027-01-01").citations] == [True]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        (NEW.replace("제3조", "적용일: 2027. 3. 1.\n제3조"), "2027-03-01"),
        (NEW + " 다만, 제2조는 공포 후 2년이 경과한 날부터 시행한다.", "2028-03-02"),
        (
            OLD + "\n부칙 <2026. 3. 1.>\n이 규정은 공포한 날부터 시행한다. "
            "다만, 제2조는 공포 후 6개월이 경과한 날부터 시행한다.",
            "2026-09-02",
        ),
    ],
)
def test_an_articles_date_is_not_the_documents(tmp_path, text, day):
    facts = Read(write_rules(tmp_path, {"a.txt": text}) / "a.txt").facts
    assert (facts.effective, [(own[0], own[3]) for own in facts.own_dates]) == (
        "2026-03-01",
        [("제2조", day)],
    )
