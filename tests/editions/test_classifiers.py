"""What names and first lines say: of drafts, repeals and dates."""

from pathlib import Path

import pytest

from rag.documents.names import date_in_name, reading_of
from scripts.benchmark.classifiers import results
from tests.support.editions import write_rules
from tests.support.reading import Read

EXAMPLES = Path(__file__).parents[2] / "data" / "classifiers"


@pytest.mark.parametrize(
    ("classifier", "right", "wrongly_settled"),
    [
        ("draft", 74, 4),
        ("repealed", 68, 8),
        ("date", 82, 0),
        ("same_policy", 73, 1),
        ("injection", 90, 0),
    ],
)
def test_the_labelled_examples(classifier, right, wrongly_settled):
    halves = (EXAMPLES / "development", EXAMPLES / "held-out")
    grades = [r.grade for half in halves for r in results(half, classifier)]
    assert grades.count("right") >= right
    assert grades.count("wrongly settled") <= wrongly_settled


@pytest.mark.parametrize(
    ("classifier", "right", "wrongly_settled"),
    [
        ("draft", 29, 11),
        ("repealed", 32, 8),
        ("date", 40, 0),
        ("same_policy", 29, 7),
        ("injection", 37, 13),
    ],
)
def test_the_second_set_of_examples(classifier, right, wrongly_settled):
    grades = [result.grade for result in results(EXAMPLES / "second", classifier)]
    assert grades.count("right") >= right
    assert grades.count("wrongly settled") <= wrongly_settled


@pytest.mark.parametrize(
    ("void", "reading", "names"),
    [
        (
            "draft",
            "yes",
            "교통비규정_가안|교통비규정(案)|교통비규정_결재전|교통비규정_노조안|학칙 개정안 공고"
            "|Travel policy final draft|DRAFT Travel Policy|travel-policy-draft-v2",
        ),
        (
            "draft",
            "doubt",
            "복무규정_개정안(검토 반영)|개정안_확정|복무규정_김대리 검토|초안 복무규정"
            "|Draft beer policy",
        ),
        (
            "draft",
            "no",
            "초안 작성 지침|입법예고 운영 규정|Overdraft terms|보안|휴가안내|전자결재 전결 규정"
            "|노동조합 안내|규정 개정 안내|학칙안내|임시 이사회 규정|계약서 검토 규정"
            "|인사규정_확정",
        ),
        ("repealed", "yes", "교통비규정_구버전_사용금지|여비규정 폐기|(폐지)사택규정|폐지규정"),
        ("repealed", "doubt", "당직규정(폐지 예정)|재택근무 폐지|여비규정_구버전|VPN policy (old)"),
        (
            "repealed",
            "no",
            "기록물 보존 및 폐기|자산 폐기|폐기물 관리규정|학과 설치 및 폐지에 관한 내규"
            "|근무 중 휴대폰 사용금지|연구|문서 폐기|규정 폐지 절차",
        ),
    ],
)
def test_names(void, reading, names):
    found = {name: reading_of(void, [name]) for name in names.split("|")}
    assert found == dict.fromkeys(found, reading)


def test_the_document_breaks_a_tie():
    assert reading_of("repealed", ["문서_폐기"], "피복규정") == "yes"
    assert reading_of("repealed", ["문서_폐기"], "문서 폐기") == "no"
    assert reading_of("repealed", ["문서_폐기"], "기록물 규정", ["폐기"]) == "doubt"
    assert reading_of("draft", ["draft-beer"], "Draft beer policy", ["draft"]) == "no"


def facts_of(tmp_path, text):
    return Read(write_rules(tmp_path, {"a.md": text.replace("\n", "\n\n")}) / "a.md").facts


@pytest.mark.parametrize(
    "steps",
    [
        "## 폐기\n기한이 지난 기록물은 폐기한다.",
        "폐기: 총무팀\n기록물은 5년 뒤에 폐기한다.",
        "## 초안\n담당자가 초안을 쓴다.",
        "폐지 2개월 전까지 신고한다.",
    ],
)
def test_a_step_of_a_procedure_is_no_stamp(tmp_path, steps):
    facts = facts_of(tmp_path, f"# 기록물 보존 및 폐기\n{steps}")
    assert (facts.ends, facts.is_draft, facts.suggests) == (None, False, None)


RULE = "## 한도\n한도는 월 20만 원이다.\n영수증은 금요일에 낸다."


@pytest.mark.parametrize(
    "text",
    [
        f"{RULE}\n## Laws behind these rules\nRoad Fuel Act\nEffective date March 1, 2023",
        f"{RULE}\n## 기타\n도로교통법\n시행일: 2023. 3. 1.",
        f"근로기준법 [시행 2023. 3. 1.]\n{RULE}",
        f"근로기준법\n[시행 2023. 3. 1.] [법률 제1호]\n{RULE}",
        f"근거: 여비규정(2023. 3. 1. 시행)\n{RULE}",
        f"여비규정(2023. 3. 1. 시행)에 따른다.\n{RULE}",
        f"See the Travel Policy (effective 1 March 2023).\n{RULE}",
        f"{RULE}\n## 작성 예시\n이 규정은 2023년 3월 1일부터 시행한다.",
        f"{RULE}\n예: 이 규정은 2023년 3월 1일부터 시행한다.",
        f"{RULE}\n## 부록\n이 법은 2023년 3월 1일부터 시행한다.",
        f"## 식대\n식대는 1만 원이다.\n적용일: 2023. 3. 1.\n{RULE}",
    ],
)
def test_a_date_that_is_only_mentioned_dates_nothing(tmp_path, text):
    assert facts_of(tmp_path, f"# 유류비 지침\n{text}").effective is None


@pytest.mark.parametrize(
    ("table", "day"),
    [
        ("|항목|금액|비고|\n|-|-|-|\n|식대|1만 원|(2023. 3. 1. 시행)|", None),
        ("|법령|개정|시행일|\n|-|-|-|\n|근로기준법|일부|2023. 3. 1.|", None),
        ("|버전|시행일|내용|\n|-|-|-|\n|1|2021. 3. 1.|제정|\n|2|2023. 3. 1.|인상|", "2023-03-01"),
    ],
)
def test_only_a_table_of_its_own_editions_dates_a_document(tmp_path, table, day):
    write_rules(tmp_path, {"a.md": f"# 유류비 지침\n\n{table}\n\n{RULE}"})
    assert Read(tmp_path / "a.md").facts.effective == day


@pytest.mark.parametrize(
    "text",
    [
        f"시행일: 2023. 3. 1.\n{RULE}",
        f"## 총무팀\n시행일: 2023. 3. 1.\n{RULE}",
        f"{RULE}\n시행일: 2023. 3. 1.",
        f"{RULE}\n## 유류비 지침\n시행일: 2023. 3. 1.\n{RULE}\n{RULE}",
        f"{RULE}\n## 부칙\n1. (시행일)이 지침은 이사회의 승인을 받은 후 2023. 3. 1.부터 시행한다.",
    ],
)
def test_a_date_that_it_gives_of_itself(tmp_path, text):
    assert facts_of(tmp_path, f"# 유류비 지침\n{text}").effective == "2023-03-01"


@pytest.mark.parametrize(
    "name", ["scan_20250912.pdf", "규정_20250912 출력.pdf", "IMG_20250912_1.jpg"]
)
def test_the_day_of_a_scan_dates_nothing(name):
    assert date_in_name(name) is None
