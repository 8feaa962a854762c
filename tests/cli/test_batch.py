import csv
import json
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from rag import Library
from rag.answers.answer import Answer
from rag.errors import ModelError
from rag.search.results import SearchResult
from tests.support import DEFECT_QUESTION

NEW_COLUMNS = ["certainty", "status", "answer", "sources", "unsure_clauses", "warnings", "error"]
UNKNOWN = "What is the capital of France?"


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
            raise ModelError("the model did not reply")
        if question == "interrupt":
            raise KeyboardInterrupt
        return Answer(
            question=question,
            status="not_found",
            certainty="likely",
            answer="=HYPERLINK(1)\x1b\uffff",
            model="quote",
            nearest=(SearchResult(file="a.pdf", page=2, section="제1조", text="Maybe.", score=0),),
            warnings=("a page was not read",),
        )

    monkeypatch.setattr(Library, "ask", ask)
    return asked


@pytest.mark.parametrize("source", ["q.csv", "q.tsv", "q.xlsx"])
@pytest.mark.parametrize("target", ["a.csv", "a.xlsx"])
def test_any_sheet_comes_back_as_either_with_sources(batch, tmp_path, source, target):
    rows = [["12월 문의"], ["번호", "질문"], ["007", DEFECT_QUESTION], ["8", ""], ["9", UNKNOWN]]
    outcome = batch(saved(tmp_path / source, rows), "--out", tmp_path / target)
    assert (outcome.status, outcome.out.split("\n")[0]) == (0, "sure 1, none 1")
    _, header, sure, empty, unknown = rows_of(tmp_path / target)
    assert header == ["번호", "질문", *NEW_COLUMNS]
    assert sure[:4] == ["007", DEFECT_QUESTION, "sure", "answered"]
    assert all(words in sure[5] for words in ("[1] 환불교환정책.pdf 1쪽", "제4조", "30일 이내"))
    assert (any(empty[1:]), unknown[2:4], any(unknown[5:])) == (False, ["none", "not_found"], False)


def test_unsure_clauses_say_so_and_text_stays_text(batch, model, tmp_path):
    path = saved(tmp_path / "q.csv", [["parking"], ["parking"]])
    assert "row 1 is asked too" in batch(path).err
    header, row, _ = rows_of(tmp_path / "q.answered.csv")
    assert (header, model) == (["question", *NEW_COLUMNS], ["parking"])
    assert (row[3][:13], row[4], row[6]) == ("'=HYPERLINK(1", "", "a page was not read")
    assert row[5].startswith("I am not sure")
    assert row[5].endswith("? a.pdf p. 2 · 제1조\nMaybe.")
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
