"""rag diff, and what is answered from it."""

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag.editions.changes import Edition, changes_between, edits_between, pieces_of
from tests.support import SHARED, needs_shared
from tests.support.editions import rules, write_rules
from tests.support.office import policy_source, write_policy
from tests.support.reading import Read

OLD = rules(15, "2024년 3월 1일")
NEW = (
    OLD.replace("직원의 복무", "임직원의 복무")
    .replace("7일 이내에 정산한다.", "14일 이내에 정산한다. <개정 2026. 3. 1.>")
    .replace("15일로 한다.", "15일로 한다. <개정 2026. 3. 1.>")
    .replace("제4조(겸직) 직원은 허가 없이 다른 직무를 겸하지 못한다.\n제5조", "제4조")
    .replace("부칙", "제5조(재택) <b>재택근무</b>는 주 2회까지 할 수 있다.\n부칙")
    + "\n부칙\n이 규정은 2026년 3월 1일부터 시행한다."
)


@pytest.fixture
def pair(docs):
    write_rules(docs, {"복무규정_2024.txt": OLD, "복무규정_2026.txt": NEW})
    return sorted(docs.iterdir())


def changes(old, new):
    editions = [
        Edition(p.name, r.sentences, r.pages[0].paged) for p in (old, new) for r in [Read(p)]
    ]
    return [(change.kind, change.label) for change in changes_between(*editions)]


def test_every_kind_of_change_with_figures_first_and_no_index(rag, pair, index):
    found = rag("diff", *pair, "--json", "--index", index).json["changes"]
    assert [(change["kind"], change["label"]) for change in found] == [
        ("changed", "제3조"),
        ("changed", "제1조"),
        ("removed", "제4조"),
        ("moved", "제4조"),
        ("added", "제5조"),
        ("added", "부칙"),
    ]
    assert found[0]["new"] == {
        "file": "복무규정_2026.txt",
        "page": None,
        "text": "제3조(출장비) 출장비는 귀임일부터 14일 이내에 정산한다.",
    }
    assert (found[2]["new"], found[4]["old"], index.exists()) == (None, None, False)


def test_in_the_terminal_and_as_tables(rag, library, pair, docs, index, tmp_path):
    library.index(docs)
    names = ("2024", "2026", "--index", index)
    printed = rag("diff", *names).out
    assert all(
        part in printed
        for part in ("제3조: 7일 → 14일", "[-7일-]", "{+임직원의+}", "제5조 → 제4조")
    )
    rag("diff", *names, "-o", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert ("<ins>14일</ins>" in page, "<b>재택" in page, "신구조문대비표" in page) == (
        True,
        False,
        True,
    )
    rag("diff", *names, "-o", tmp_path / "a.docx")
    cells = docx.Document(tmp_path / "a.docx").tables[0].rows[2].cells
    assert [[run.text for run in c.paragraphs[0].runs if run.underline] for c in cells[:2]] == [
        ["7일"],
        ["14일"],
    ]


def test_bad_input(rag, pair, tmp_path):
    rag("diff", pair[0], tmp_path / "none.txt").fails_with("none.txt: no such file", status=2)
    (tmp_path / "b.pdf").write_text("words")
    rag("diff", pair[0], tmp_path / "b.pdf").fails_with("b.pdf: not a PDF")
    rag("diff", *pair, "-o", "a.xlsx").fails_with(".docx or .html", status=2)


@pytest.mark.parametrize("suffix", [".pdf", ".docx", ".hwpx", ".html", ".md"])
def test_one_rule_in_two_formats_shows_no_change(tmp_path, suffix):
    assert changes(write_policy(tmp_path / "a.hwp"), write_policy(tmp_path / f"b{suffix}")) == []


@pytest.mark.parametrize(
    "edits", [{">90<": ">95<"}, {">90<": ">x<", ">300<": ">90<", ">x<": ">300<"}]
)
def test_but_a_changed_or_swapped_cell_shows(tmp_path, edits):
    source = policy_source(".html")
    for old, new in edits.items():
        source = source.replace(old, new)
    (tmp_path / "b.html").write_text(source, encoding="utf-8")
    assert changes(write_policy(tmp_path / "a.pdf"), tmp_path / "b.html") == [("changed", "제3조")]


@given(
    *[st.lists(st.sampled_from(["가", "나", "10일", " ", " ", "\n"]), max_size=20).map("".join)] * 2
)
def test_what_is_not_marked_is_the_same_on_both_sides(old, new):
    edits = edits_between(old, new)
    pieces = [
        pieces_of(text, [edit[side] for edit in edits]) for side, text in enumerate((old, new))
    ]
    assert ["".join(text for text, _ in side) for side in pieces] == [old, new]
    kept = [
        "".join("".join(text.split()) for text, marked in side if not marked) for side in pieces
    ]
    assert kept[0] == kept[1]


def test_what_changed_is_answered_from_it(library, pair, docs):
    library.index(docs)
    answer = library.ask("복무규정에서 뭐가 바뀌었나요?")
    assert (answer.status, len(answer.claims)) == ("answered", 6)
    assert answer.claims[0].text == "제3조 변경: 7일 → 14일"
    assert [(c.file, c.in_force) for c in answer.citations[:2]] == [
        (pair[1].name, True),
        (pair[0].name, False),
    ]
    assert [claim.text[:3] for claim in library.ask("출장비는 어떻게 바뀌었나요?").claims] == [
        "제3조"
    ]


@needs_shared
def test_the_statute():
    found = changes(*sorted((SHARED / "files" / "editions").glob("*.pdf")))
    changed = ["제74조", "제37조", "제43조의2", "제43조의3", "제60조", "제109조"]
    added = [*(f"제43조의{number}" for number in range(4, 9)), "제102조의2", "부칙"]
    assert [label for kind, label in found if kind == "changed"] == changed
    assert [label for kind, label in found if kind == "added"] == added
    assert len(found) == len(changed) + len(added) + 1  # and the old 부칙


@needs_shared
def test_a_real_rule_as_hwp_and_as_pdf():
    (hwp,) = (SHARED / "files" / "office").glob("장학금*")
    assert changes(hwp, next((SHARED / "sets" / "policies-ko" / "docs").glob("장학금*"))) == []


def test_brackets_that_only_begin_like_an_amendment_note(tmp_path):
    files = {f"{n}.txt": OLD.replace("15일로", f"15일[신설 부서는 {n}일]로") for n in (5, 9)}
    assert changes(*sorted(write_rules(tmp_path, files).iterdir())) == [("changed", "제2조")]
