"""The audit's sentences, verdicts and files. scripts/benchmark/claims.py has its rates."""

import csv
import json

import pytest
from openpyxl import Workbook, load_workbook

from rag import RagError
from rag.answers.audit import is_a_heading, sentences_of
from tests.support.editions import write_rules

RIGHT = "상품 불량·하자로 인한 반품은 수령일로부터 30일 이내에 신청하세요."
WRONG = RIGHT.replace("30", "61")


@pytest.mark.parametrize(
    "courtesy",
    [
        "안녕하세요, 한빛몰입니다.",
        "네, 고객님.",
        "이용에 불편을 드려 죄송합니다.",
        "다른 궁금한 점이 있으시면 편하게 문의해 주세요.",
        "도움이 되셨길 바랍니다!",
        "Thanks for getting in touch!",
        "If you have any other questions, feel free to ask.",
    ],
)
def test_courtesies_are_passed_over(courtesy):
    assert sentences_of(f"{courtesy}\n{RIGHT}") == [RIGHT]


@pytest.mark.parametrize(
    "statement",
    [
        "죄송하지만 환불은 어렵습니다.",
        "환불이 안 되는 점 양해 부탁드립니다.",
        "안녕하세요, 반품은 무료입니다.",
        "배송비는 전액 보상해 드립니다.",
        "Sorry, sale items are final.",
        "Sorry that we cannot refund it.",
    ],
)
def test_a_polite_statement_is_still_checked(statement):
    assert sentences_of(statement) == [statement]


def test_a_smile_ends_a_sentence_and_nothing_goes_unchecked_in_silence():
    assert sentences_of("안녕하세요 😊 반품은 무료예요 😊 배송비는 🚚 3,000원입니다.") == [
        "반품은 무료예요",
        "배송비는 🚚 3,000원입니다.",
    ]
    with pytest.raises(RagError, match="at most 10,000"):
        sentences_of(f"{RIGHT}{' ' * 10_000}{WRONG}")


def test_strict_passes_a_right_reply_with_its_greeting(rag, sample_index, tmp_path):
    (path := tmp_path / "a.txt").write_text(f"안녕하세요, 고객님! {RIGHT}", encoding="utf-8")
    assert rag("check", path, "--strict", "--index", sample_index).status == 0


@pytest.mark.real_models
def test_a_subject_alone_is_related_not_confirmed(samples):
    (finding,) = samples.check("불량 상품을 반품하시면 사과 편지도 함께 보내 드립니다.")
    assert (finding.verdict, finding.citations) == ("no_source", ())
    assert finding.related[0].file == "환불교환정책.pdf"


@pytest.mark.real_models
def test_in_that_case_is_held_to_the_case_before(samples):
    before = "단순 변심은 상품 수령일로부터 7일 이내에 청약철회를 할 수 있습니다."
    findings = samples.check(f"{before} 이 경우 반품 배송비는 회사가 전액 부담합니다.")
    assert [finding.verdict == "supported" for finding in findings] == [True, False]


@pytest.mark.real_models
def test_another_rows_figure_is_not_confirmed_across_languages(samples):
    findings = samples.check(
        " ".join(f"Debit card refunds take {days} business days." for days in ("2 to 4", "3 to 5"))
    )
    assert [finding.verdict == "supported" for finding in findings] == [True, False]


@pytest.mark.real_models
def test_a_sentence_is_held_to_the_statement_for_its_case(samples):
    wrong = [
        "밀봉 포장을 개봉한 화장품도 청약철회를 할 수 있습니다.",
        "냉동식품도 청약철회를 할 수 있습니다.",
        "수습 기간 중에도 재택근무를 할 수 있습니다.",
        "국내 출장은 대표이사의 승인을 받아야 합니다.",
        "제주 추가 배송비도 면제됩니다.",
    ]
    findings = samples.check(" ".join([*wrong, "수습 기간 중에는 재택근무를 할 수 없습니다."]))
    assert [finding.verdict == "supported" for finding in findings] == [False] * 5 + [True]
    assert "수습 기간 중인 직원" in " ".join(citation.quote for citation in findings[-1].citations)


@pytest.mark.real_models
def test_one_partys_period_does_not_confirm_anothers(library, docs):
    rules = (
        "재심규정\n제2조(청구) 재심의 청구는 처분서를 받은 날부터 10일 이내에 하여야 한다.\n"
        "제4조(심사) 재심위원회는 재심청구서를 접수한 때에는 30일 이내에 이를 심사하여야 한다."
    )
    library.index(write_rules(docs, {"재심규정.txt": rules}))
    findings = library.check(" ".join(f"재심 청구는 {n}일 이내에 하여야 한다." for n in (30, 10)))
    assert [finding.verdict == "supported" for finding in findings] == [False, True]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, True) for text in ("반품 안내", "청약철회의 제한", "배송비:", "Return policy")),
        *(
            (text, False)
            for text in ("배송비 무료", "반품 기간 7일", "반품은 안 돼요", "담당: 총무팀")
        ),
        *((text, False) for text in ("Returns are free", "Refunds take time.")),
    ],
)
def test_a_heading_only_names_a_subject(text, expected):
    assert is_a_heading(text) is expected


def test_a_heading_gets_no_tick(samples):
    (finding,) = samples.check("## 상품 불량·하자로 인한 반품")
    assert (finding.verdict, finding.reason.code) == ("no_source", "audit.only_a_heading")


def test_a_source_that_is_not_in_force_says_so(rag, sample_index, tmp_path):
    (path := tmp_path / "reply.txt").write_text(RIGHT, encoding="utf-8")
    assert "효력 없음" not in rag("check", path, "--index", sample_index).out
    assert "효력 없음" in rag("check", path, "--as-of", "2020-01-01", "--index", sample_index).out


@pytest.mark.parametrize(("encoding", "separator"), [("cp949", ","), ("utf-16", "\t")])
def test_a_csv_comes_back_with_verdicts(rag, sample_index, tmp_path, encoding, separator):
    rows = [
        ["12월 상담"],
        ["번호", "답변"],
        ["=1+1", f"안녕하세요.\n{RIGHT}"],
        ["-5", WRONG],
        ["7", ""],
    ]
    with (path := tmp_path / "상담.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    before = path.read_bytes()
    outcome = rag("check", path, "--index", sample_index, "--json", "--strict")
    assert (outcome.status, [f["row"] for f in outcome.json["findings"]]) == (1, [3, 4])
    with (tmp_path / "상담.checked.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.reader(file, delimiter=separator))
    assert [row[:3] for row in written[1:]] == [
        ["번호", "답변", "verdict"],
        ["'=1+1", rows[2][1], "supported"],
        ["-5", WRONG, "disagrees"],
        ["7", ""],
    ]
    assert ("환불교환정책.pdf 1쪽" in written[3][3], path.read_bytes()) == (True, before)


def test_a_workbook_keeps_its_cells(rag, sample_index, tmp_path):
    book = Workbook()
    for row in (["no", "Bot said"], ["=1+1", WRONG]):
        book.active.append(row)
    book.create_sheet("notes").append(["a", "b"])
    book.save(path := tmp_path / "log.xlsx")
    rag("check", path, "--index", sample_index).fails_with("--column from: no, Bot said")
    out = tmp_path / "out.xlsx"
    outcome = rag("check", path, "--column", "bot said", "--out", out, "--index", sample_index)
    assert "notes 시트에는 답변 열이 없어" in outcome.err
    saved = load_workbook(out)
    assert [(c.value, c.data_type) for c in saved.active[2][:3]] == [
        ("=1+1", "f"),
        (WRONG, "s"),
        ("disagrees", "s"),
    ]
    assert list(saved["notes"].values) == [("a", "b")]


def test_json_lines_and_their_refusals(rag, sample_index, tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text(json.dumps({"reply": RIGHT, "verdict": "mine"}) + '\n{"reply": "Thanks!"}\n')
    assert rag("check", path, "--index", sample_index).status == 0
    first, second = map(json.loads, (tmp_path / "log.checked.jsonl").read_bytes().splitlines())
    assert (first["verdict"], first["verdict_"]) == ("mine", "supported")
    assert (second["verdict"], second["findings"]) == ("nothing_to_check", [])
    assert "log.checked-2.jsonl" in rag("check", path, "--index", sample_index).out
    nowhere = tmp_path / "absent" / "x.jsonl"
    refused = rag("check", path, "--out", nowhere, "--index", sample_index)
    assert (refused.status, refused.out) == (1, "")
    assert refused.err == f"오류: {nowhere}: 그런 파일이나 폴더가 없습니다\n"
    rag("check", path, "--out", path, "--index", sample_index).fails_with("another .jsonl", 2)
    path.write_text('{"reply": "a"}\n{"reply": 3}\n')
    rag("check", path, "--index", sample_index).fails_with('log.jsonl: line 2: "reply" is not text')
