"""The wording that the entailment model reads, and the patterns that compose it."""

import pytest

from rag.evidence.wording import reversed_outcome, under_its_exception, with_item, with_rule
from rag.text.figures.finding import figures_in, normalised
from rag.text.pairs import mixes_cases, unpaired
from rag.text.polarity import denies, mentions_leave, permits


@pytest.mark.parametrize(
    ("lead_in", "item", "expected"),
    [
        (
            "다음 각 호의 어느 하나에 해당하는 자는 입주할 수 없다.",
            "집을 가진 직원",
            "집을 가진 직원은 입주할 수 없다.",
        ),
        (
            "다음 각 호의 행위를 하여서는 아니 된다.",
            "실내 흡연",
            "실내 흡연을 하여서는 아니 된다.",
        ),
        (
            "다음 각 호의 1에 해당하면 퇴실시킨다.",
            "요금을 미납한 경우",
            "요금을 미납한 경우에 해당하면 퇴실시킨다.",
        ),
        ("임기는 다음 각 호와 같다.", "감사 : 2년", "감사: 임기는 2년."),
        ("Drivers must never:", "take a pool car home", "Drivers must never take a pool car home."),
        ("The following items are not covered:", "tablets;", "tablets are not covered."),
        ("서류는 다음 각 호와 같다.", "신분증", None),
        ("다음 각 호의 요건을 모두 갖추어야 한다.", "성년인 사람", None),
        ("다음 각 호의 구분에 따라 지급한다.", "팀장", None),
        ("다음 각 호의 사항을 지킨다.", "문을 잠근다.", None),
        ("신청은 다음 날 처리한다.", "방문 신청", None),
        ("Things to know:", "Parking is free", None),
    ],
)
def test_an_item_goes_into_its_lead_in_only_where_it_fits(lead_in, item, expected):
    assert with_item(lead_in, item) == expected


@pytest.mark.parametrize(
    ("exception", "rule", "expected"),
    [
        (
            "다만, 병역휴직은 그러하지 아니하다.",
            "휴직기간은 산입하지 아니한다.",
            "병역휴직은 휴직기간은 산입한다.",
        ),
        (
            "다만, 인턴은 제외한다.",
            "직원은 팀장의 승인을 받아 월 2회까지 차량을 빌릴 수 있다.",
            "인턴은 차량을 빌릴 수 없다.",
        ),
        (
            "단, 급한 때에는 예외로 한다.",
            "외출하는 경우에는 신고하여야 한다.",
            "외출하는 경우에는 급한 때에는 신고하지 않아도 된다.",
        ),
        ("다만, 임원은 3년으로 한다.", "임기는 2년으로 한다.", None),
        ("다만, 임원은 제외한다.", "정년은 60세이다.", None),
    ],
)
def test_an_exception_that_only_says_not_so_gets_its_rules_reverse(exception, rule, expected):
    assert with_rule(exception, rule) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("양도하지 못한다.", "양도할 수 있다."),
        ("수당을 받는다.", "수당을 받지 아니한다."),
        ("출근한 것으로 본다.", "출근한 것으로 보지 아니한다."),
        ("환불합니다.", "환불하지 아니한다."),
        ("받지 않습니다.", "받는다."),
        ("누설하여서는 아니 된다.", "누설하여도 된다."),
        ("승인을 받아야 한다.", "승인을 받아야 할 필요가 없다."),
        ("무료입니다.", None),
        ("제출 서류", None),
    ],
)
def test_a_verb_is_turned_round(sentence, expected):
    assert reversed_outcome(sentence) == expected


def test_unless_is_turned_round_only_for_a_claim_that_names_it():
    rule = "Late claims are not paid unless a director approves them."
    named = under_its_exception(rule, "A director can approve a late claim.")
    assert named == "Late claims are paid if a director approves them."
    assert under_its_exception(rule, "Late claims are paid.") == rule
    rule = "상자에 포장한 경우를 제외하고는 주류를 받지 않는다."
    assert under_its_exception(rule, "상자에 포장한 술은 됩니다.").endswith(
        "경우에는 주류를 받는다."
    )
    assert under_its_exception(rule, "상자에 포장한 경우를 제외하고는 술을 받습니다.") == rule


PAIRED = "평일 근무는 팀장의, 휴일 근무는 본부장의 승인을 받는다."


@pytest.mark.parametrize(
    ("sentence", "parts"),
    [
        (PAIRED, ["평일 근무는 팀장의 승인을 받는다.", "휴일 근무는 본부장의 승인을 받는다."]),
        (
            "한도는 서울 9만 원, 부산 7만 원입니다.",
            ["한도는 서울 9만 원입니다.", "부산 7만 원입니다."],
        ),
        ("대여는 무료이고 연체는 유료입니다.", ["대여는 무료이고", "연체는 유료입니다."]),
        ("It is $5 for cars and $9 for vans.", ["It is $5 for cars.", "$9 for vans."]),
        ("직원은 성명, 주소, 연락처를 적는다.", None),
        ("직원은 3년 근무하고 시험에 붙어야 한다.", None),
        ("자격은 근속 20년 이상, 나이 50세 이상입니다.", None),
        ("It takes between 2 days and 4 days to arrive.", None),
    ],
)
def test_a_sentence_of_several_cases_is_taken_apart(sentence, parts):
    assert unpaired(sentence) == (parts or [sentence])


def test_a_claim_may_not_take_one_cases_outcome_for_another():
    assert mixes_cases("평일 근무는 본부장이 승인합니다.", PAIRED)
    assert not mixes_cases("휴일 근무는 본부장이 승인합니다.", PAIRED)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("반입할 수 있습니다.", "permits"),
        ("받아도 문제되지 않습니다.", "permits"),
        ("You may bring it.", "permits"),
        ("반입할 수 없습니다.", "denies"),
        ("이용이 제한된다.", "denies"),
        ("결격 사유는 다음 각 호와 같다.", "denies"),
        ("You may not bring it.", "denies"),
        ("두 번까지만 할 수 있습니다.", None),
        ("승인 없이 나간 직원은 징계한다.", None),
    ],
)
def test_what_a_sentence_allows_or_denies(sentence, expected):
    assert (permits(sentence), denies(sentence)) == (expected == "permits", expected == "denies")


def test_leave_may_stand_before_a_denial():
    assert mentions_leave("개설 가능, 양도 불가")
    assert not mentions_leave("양도 불가능")


@pytest.mark.parametrize(
    ("text", "counted"),
    [
        ("신고를 한 사람은", []),
        ("한 번도 쓰지 않으면", []),
        ("한 사람까지", ["한 사람"]),
        ("3톤", ["3톤"]),
        ("반씩 낸다", ["반"]),
        ("일반씩", []),
    ],
)
def test_ways_of_speaking_are_no_figures(text, counted):
    assert [f.text for f in figures_in(normalised(text)) if not f.incidental] == counted
