import csv
import json
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from rag import Library
from rag.answers.answer import Answer, Excerpt
from rag.answers.excerpts import Paragraph, Words
from rag.errors import ModelError
from rag.evidence.evidence import Citation
from rag.messages import verbatim
from rag.search.results import SearchResult
from tests.support import DEFECT_QUESTION

NEW_COLUMNS = ["certainty", "status", "answer", "sources", "unsure_clauses", "warnings", "error"]
UNKNOWN = "Why do zebras have stripes?"


def saved(path, rows):
    if path.suffix == ".xlsx":
        book = Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)
    return path


def rows_of(path):
    if path.suffix == ".xlsx":
        return [["" if v is None else v for v in row] for row in load_workbook(path).active.values]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.fixture
def batch(rag, sample_index):
    return lambda path, *options: rag("ask", "--batch", path, "--index", sample_index, *options)


@pytest.fixture
def model(monkeypatch):
    """Stands in for answering: a question says what is to happen. Returns those that were asked."""
    asked = []

    def ask(self, question, **_):
        asked.append(question)
        if question.startswith("fail"):
            raise ModelError(verbatim("the model did not reply"))
        if question == "interrupt":
            raise KeyboardInterrupt
        clause = SearchResult(file="a.pdf", page=2, section="제1조", text="Maybe. No.", score=0)
        place = Citation(file="a.pdf", page=2, section="제1조", quote="Maybe.")
        shown = (Paragraph((Words("Maybe.", marked=True),)),)
        return Answer(
            question=question,
            status="not_found",
            certainty="likely",
            before=(verbatim("=HYPERLINK(1)\x1b\uffff"),),
            model="quote",
            to_read=(Excerpt(clause=clause, title="Rules", place=place, shown=shown, whole=()),),
            nearest=(clause,),
            warnings=(verbatim("a page was not read"),),
        )

    monkeypatch.setattr(Library, "ask", ask)
    return asked


@pytest.mark.parametrize("source", ["q.csv", "q.tsv", "q.xlsx"])
@pytest.mark.parametrize("target", ["a.csv", "a.xlsx"])
def test_any_sheet_comes_back_as_either_with_sources(batch, tmp_path, source, target):
    rows = [["12월 문의"], ["번호", "질문"], ["007", DEFECT_QUESTION], ["8", ""], ["9", UNKNOWN]]
    outcome = batch(saved(tmp_path / source, rows), "--out", tmp_path / target)
    assert (outcome.status, outcome.out.split("\n")[0]) == (0, "확실 1건, 찾지 못함 1건")
    _, header, sure, empty, unknown = rows_of(tmp_path / target)
    assert header == ["번호", "질문", *NEW_COLUMNS]
    assert sure[:4] == ["007", DEFECT_QUESTION, "sure", "answered"]
    assert "".join(sure).count("30일 이내") == sure[4].count("30일 이내") == 1
    assert sure[5].startswith(
        "[1] 승승장구몰 환불·교환 정책 제4조(불량·하자) · 환불교환정책.pdf 1쪽"
    )
    assert (any(empty[1:]), unknown[2:4], any(unknown[5:])) == (False, ["none", "not_found"], False)


def test_unsure_clauses_say_so_and_text_stays_text(batch, model, tmp_path):
    path = saved(tmp_path / "q.csv", [["parking"], ["parking"]])
    assert "row 1 is asked too" in batch(path).err
    header, row, _ = rows_of(tmp_path / "q.answered.csv")
    assert (header, model) == (["question", *NEW_COLUMNS], ["parking"])
    assert (row[3][:13], row[4], row[6]) == ("'=HYPERLINK(1", "", "a page was not read")
    assert row[5].startswith("I am not sure")
    assert row[5].endswith("? Rules 제1조 · a.pdf p. 2\nMaybe.")
    batch(saved(tmp_path / "q.xlsx", [["parking"]]))
    sheet = load_workbook(tmp_path / "q.answered.xlsx").active
    assert (sheet["A1"].value, sheet["A2"].value) == ("question", "parking")
    assert (sheet["D2"].value.strip(), sheet["D2"].data_type) == ("=HYPERLINK(1)", "s")


def test_a_failing_row_loses_no_other(batch, model, tmp_path):
    questions = ["fail 1", "x" * 2001, "???", "fail 2", "fine", "fail 3", "fine too"]
    path = saved(tmp_path / "q.csv", [["question"], *([q] for q in questions)])
    outcome = batch(path, "--json")
    assert (outcome.status, "5 of 7 rows failed; row 7: the model" in outcome.err) == (1, True)
    assert [row["row"] for row in outcome.json["rows"] if row["answer"]] == [6, 8]
    errors = [row[-1] for row in rows_of(Path(outcome.json["out"]))[1:]]
    assert [bool(error) for error in errors] == [not q.startswith("fine") for q in questions]
    assert "the limit is 2,000" in errors[1]


@pytest.mark.parametrize(
    ("trouble", "status"), [(["fail 1", "fail 2", "fail 3"], 1), (["interrupt"], 130)]
)
def test_a_stop_keeps_the_finished_rows(batch, model, tmp_path, trouble, status):
    path = saved(tmp_path / "q.csv", [[q] for q in ["question", "fine", *trouble, "later"]])
    assert (batch(path).status, model) == (status, ["fine", *trouble])
    rows = rows_of(tmp_path / "q.answered.csv")
    assert (rows[1][1], rows[-1][-1][:9]) == ("likely", "not asked")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(("command", "added"), [(["ask", "--batch"], 7), (["check"], 2)])
def test_its_own_output_gets_no_more_columns(rag, sample_index, tmp_path, suffix, command, added):
    def run(path):
        outcome = rag(*command, path, "--index", sample_index, "--json")
        return rows_of(Path(outcome.json["out"]))

    own = [["question", "answer"], [DEFECT_QUESTION, "My own."], [UNKNOWN, "Paris is."]]
    first = run(saved(tmp_path / f"q{suffix}", own))
    assert ([row[:2] for row in first], len(set(first[0]))) == (own, 2 + added)
    first[2][:2] = ["", ""]
    second = run(saved(tmp_path / f"edited{suffix}", [[*row, "note"] for row in first]))
    assert second == [[*first[0], "note"], [*first[1], "note"], [*[""] * (2 + added), "note"]]


def test_so_too_json_lines(rag, sample_index, tmp_path):
    (tmp_path / "r.jsonl").write_text('{"reply": "Thanks!", "verdict": "mine"}')
    for name in ("r.jsonl", "r.checked.jsonl"):
        rag("check", tmp_path / name, "--index", sample_index)
    record = json.loads((tmp_path / "r.checked.checked.jsonl").read_bytes())
    assert list(record) == ["reply", "verdict", "verdict_", "findings"]


def test_several_sheets_become_one_csv(batch, model, tmp_path):
    book = load_workbook(saved(tmp_path / "q.xlsx", [["question"], ["one"]]))
    for row in (["질문"], ["two"]):
        (book["HR"] if "HR" in book else book.create_sheet("HR")).append(row)
    book.create_sheet("Cover", 0).append(["Exported on 2025-03-12"])
    book.save(tmp_path / "q.xlsx")
    outcome = batch(tmp_path / "q.xlsx", "--out", tmp_path / "a.csv")
    assert "sheet Cover has no such column, and is not asked" in outcome.err
    firsts = [row[0] for row in rows_of(tmp_path / "a.csv") if row]
    assert firsts == ["Sheet", "question", "one", "HR", "질문", "two"]


def test_a_file_held_open_by_excel_costs_no_answers(batch, model, tmp_path, monkeypatch):
    replace, locked = Path.replace, tmp_path / "a.csv"

    def refusing(self, target):
        if target == locked:
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refusing)
    batch(saved(tmp_path / "q.csv", [["fine"]]), "--out", locked).fails_with("a.new.csv")
    assert rows_of(tmp_path / "a.new.csv")[1][:2] == ["fine", "likely"]


def test_refusals_come_before_the_work_and_write_nothing(batch, rag, tmp_path):
    path = saved(tmp_path / "q.csv", [["no", "asked"], ["1", UNKNOWN]])
    batch(path).fails_with("choose with --column from: no, asked")
    batch(path, "--column", "asked", "--file", "absent.pdf").fails_with("absent.pdf", 2)
    rag("ask", "--batch", path, "--column", "asked", "--index", tmp_path / "no").fails_with("index")
    batch(path, "--out", path).fails_with("another file", 2)
    batch(path, "--out", tmp_path / "a.pdf").fails_with(".xlsx or .csv", 2)
    batch(path, "--peek").fails_with("--peek", 2)
    batch(tmp_path / "absent.csv").fails_with("absent.csv")
    batch(tmp_path / "q.xls").fails_with("--batch takes", 2)
    rag("ask", UNKNOWN, "--out", "a.csv").fails_with("are for --batch", 2)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("arguments", [[], [UNKNOWN, "--batch", "q.csv"]])
def test_a_question_or_a_batch_but_not_both(rag, arguments):
    with pytest.raises(SystemExit, match="2"):
        rag("ask", *arguments)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("above", "header"),
    [
        ([], ["번호", "유형", "문의 내용"]),
        ([["문의"], []], ["번호", "유형", "문의 내용"]),
        ([["유형:", "문의"]], ["번호", "유형", "문의 내용"]),
        ([["담당", "팀장", "부장"], []], ["번호", "유형", "문의 내용"]),
        ([], ["No.", "어떤 유형인가요?", "질문"]),
    ],
)
def test_a_data_cell_is_not_taken_for_the_header(batch, model, tmp_path, suffix, above, header):
    rows = [*above, header, ["1", "문의", "환불은요?"], ["2", "불만", "배송은요?"]]
    outcome = batch(saved(tmp_path / f"q{suffix}", rows), "--json")
    assert model == ["환불은요?", "배송은요?"]
    assert [row["row"] for row in outcome.json["rows"]] == [len(rows) - 1, len(rows)]
    copy = rows_of(Path(outcome.json["out"]))[len(above) :]
    assert [row[2:4] for row in copy] == [
        [header[2], "certainty"],
        ["환불은요?", "likely"],
        ["배송은요?", "likely"],
    ]


@pytest.mark.parametrize("field", [["출력일", "2026-01-02"], ["작성자", "인사팀"]])
def test_a_form_field_as_wide_as_the_header(batch, model, tmp_path, field):
    batch(saved(tmp_path / "q.csv", [field, ["구분", "질문"], ["휴가", "연차 안내"]]))
    assert model == ["연차 안내"]


def test_any_row_of_words_just_above_a_header_of_questions(batch, model, tmp_path):
    batch(saved(tmp_path / "q.csv", [["부서", "인사팀"], ["구분", "질문"], ["휴가", "연차는요?"]]))
    assert model == ["연차는요?"]


@pytest.mark.parametrize("options", [[], ["--column", "문의"]])
@pytest.mark.parametrize("first", ["1", "김"])
def test_nor_when_no_header_has_the_name(batch, model, tmp_path, options, first):
    rows = [["접수", "유형", "내용"], [first, "문의", "환불 방법"], [first, "불만", "배송 지연"]]
    outcome = batch(saved(tmp_path / "q.csv", rows), *options)
    outcome.fails_with("choose with --column from: 접수, 유형, 내용")


@pytest.mark.parametrize(
    ("lines", "asked"),
    [
        (["12월 문의", "질문", "환불은요?"], ["환불은요?"]),
        (["환불은요?", "문의", "배송은요?"], ["환불은요?", "문의", "배송은요?"]),
        (["질문", "환불은요?", "질문", "배송은요?"], ["환불은요?", "배송은요?"]),
    ],
)
def test_a_lone_column(batch, model, tmp_path, lines, asked):
    batch(saved(tmp_path / "q.csv", [[line] for line in lines]))
    assert model == asked


@pytest.mark.parametrize("header", [[], [["질문"]]])
def test_what_a_sheet_does_not_show_is_not_asked_but_kept(batch, model, tmp_path, header):
    rows = [*header, ["숨긴 질문은요?"], ["지운 질문은요?"], ["x"], ["배송은요?"], []]
    book, top = load_workbook(saved(tmp_path / "q.xlsx", rows)), len(header)
    sheet = book.active
    sheet.row_dimensions[top + 1].hidden = True
    sheet.cell(top + 2, 1).font = Font(strike=True)
    sheet.cell(top + 3, 1, CellRichText(TextBlock(InlineFont(strike=True), "교환"), "환불은요?"))
    sheet.merge_cells(f"A{top + 4}:A{top + 5}")
    book.save(tmp_path / "q.xlsx")
    outcome = batch(tmp_path / "q.xlsx")
    assert model == ["환불은요?", "배송은요?"]
    assert f"숨겨진 행은 제외했습니다. 행 번호: {top + 1}" in outcome.err
    assert f"취소선이 그어진 행은 제외했습니다. 행 번호: {top + 2}" in outcome.err
    copy = load_workbook(tmp_path / "q.answered.xlsx", rich_text=True).active
    assert [(str(a), b) for a, b, *_ in copy.values][:5] == [
        ("질문", "certainty"),
        ("숨긴 질문은요?", None),
        ("지운 질문은요?", None),
        ("교환환불은요?", "likely"),
        ("배송은요?", "likely"),
    ]
    assert [n for n, row in copy.row_dimensions.items() if row.hidden] == [2]
    assert (copy["A4"].value[0].font.strike, str(copy.merged_cells)) == (True, "A5:A6")
    batch(tmp_path / "q.xlsx", "--out", tmp_path / "a.csv")
    assert rows_of(tmp_path / "a.csv")[1] == ["숨긴 질문은요?"]


def test_a_row_that_is_left_out_keeps_its_earlier_answer(batch, model, tmp_path):
    batch(saved(tmp_path / "q.xlsx", [["question"], ["one"], ["two"]]))
    book = load_workbook(path := tmp_path / "q.answered.xlsx")
    book.active.row_dimensions[2].hidden = book.active.column_dimensions["C"].hidden = True
    book.save(path)
    assert rows_of(Path(batch(path, "--json").json["out"])) == rows_of(path)


def test_korean_questions_get_korean_cells_but_the_same_json(batch, model, tmp_path):
    rows = [["질문"], ["환불은요?"], ["가" * 2001], ["interrupt"], ["배송은요?"]]
    outcome = batch(saved(tmp_path / "q.csv", rows), "--json")
    header, asked, too_long, _, last = rows_of(tmp_path / "q.answered.csv")
    assert (header, asked[1:3]) == (["질문", *NEW_COLUMNS], ["likely", "not_found"])
    assert asked[5].endswith("? Rules 제1조 · a.pdf 2쪽\nMaybe.")
    assert last[-1] == "묻지 않음: 이 행에 이르기 전에 작업이 중단되었습니다"
    assert "2,000자" in too_long[-1]
    assert outcome.json["rows"][-1]["error"] == "not asked: the batch stopped before this row"
