"""Reading a message: its whole words, what it negates, asks and assumes, and what it follows up."""

import pytest

from rag.answers.quoting.question import asks_for_the_law, case_of, compares_rows
from rag.search.cases import Case, read_case
from rag.search.query import query_of
from rag.search.scopes import scopes_of, unnamed_scopes
from rag.text.morphemes import vocabulary_of, words_of


@pytest.mark.parametrize(
    ("word", "text", "is_there"),
    [
        ("부모", "본인의 부모가 사망한 때", True),
        ("부모", "조부모 또는 외조부모", False),
        ("부모", "시부모", False),
        ("정규직", "비정규직 근로자", False),
        ("휴가", "경조휴가는", True),
        ("제주", "제주도 전역", True),
        ("계약직", "계약직원의 보수", True),
        ("refund", "No refunds are given", True),
        ("fund", "No refunds are given", False),
    ],
)
def test_words_are_matched_whole(word, text, is_there):
    assert vocabulary_of(text).has(word) is is_there


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("정규직이 아닌 직원의 휴가", ["정규직"]),
        ("영수증 없이 청구하면", ["영수증"]),
        ("승인을 받지 않은 경비는 본인이 낸다.", ["승인"]),
        ("신고 안 했는데 괜찮나요?", ["신고"]),
        ("수당을 지급하지 아니한다.", []),
        ("환불 안 되나요?", []),
        ("a stay without breakfast, by train", ["breakfast"]),
    ],
)
def test_a_negated_case_is_told_from_a_negative_outcome(text, negated):
    assert [word.stem for word in words_of(text) if word.is_negated] == negated


@pytest.mark.parametrize("text", ["\0 휴가\ud800", "ㅋㅋ ?!", "１２３ 休暇　가", " ", "a\tb\n다"])
def test_any_text_can_be_read(text):
    assert query_of(read_case(text)).coverage("휴가") >= 0


def test_the_question_is_told_from_its_story():
    case = read_case(
        "안녕하세요 지난주에 이사했어요 전입 지원금은 얼마인가요? 부서는 그대로입니다."
    )
    assert case.asking == "전입 지원금은 얼마인가요?"
    assert case.story == ("지난주에 이사했어요", "부서는 그대로입니다.")


@pytest.mark.parametrize(
    ("message", "assumed", "own"),
    [
        ("신고는 30일 안에만 하면 되죠?", ["30일"], []),
        ("3년 일했으면 휴가 15일 맞죠?", ["15일"], ["3년"]),
        ("상여금은 1월이랑 7월에 나오는 거 맞나요?", ["7월", "1월"], []),
        ("The notice period is 2 weeks, right?", ["2 weeks"], []),
        ("20일 지났는데 반품 되나요?", [], ["20일"]),
    ],
)
def test_an_assumed_figure_is_not_searched_for(message, assumed, own):
    case = read_case(message)
    assert [figure.text for figure in case.assumed] == assumed
    assert [figure.text for figure in case.figures] == own
    assert not any(figure in case.whole for figure in assumed)


@pytest.mark.parametrize(
    ("turns", "meant", "not_meant"),
    [
        (["노트북 대여 기간은?", "그럼 연체료는요?"], "노트북", "그럼"),
        (["노트북 대여는 며칠?", "카메라 대여는?", "그럼 연체료는요?"], "카메라", "노트북"),
        (
            ["주차 요금 얼마?", "사내 도서관 대출 권수와 기간을 알려주세요", "연장은요?"],
            "도서관",
            "주차",
        ),
        (["주차 요금 얼마?", "사내 도서관 대출 기간 연장 방법"], "도서관", "주차"),
    ],
)
def test_a_follow_up_is_read_with_the_latest_topic(turns, meant, not_meant):
    searched = case_of(turns[-1], turns[:-1]).whole
    assert meant in searched
    assert not_meant not in searched


@pytest.mark.parametrize(
    ("title", "scopes"),
    [
        ("교원인사규정", ("교원",)),
        ("박물관 소장품 관리규정", ("박물관",)),
        ("산학협력단 취업규칙", ("산학협력단",)),
        ("Contractor Travel Policy", ("contractor",)),
        ("교직원 보수규정", ()),
        ("정관", ()),
        ("International Shipping", ()),
    ],
)
def test_a_title_says_whom_a_rule_covers(title, scopes):
    assert scopes_of(title) == scopes


def test_an_asker_may_name_their_scope_in_everyday_words():
    assert unnamed_scopes("교원인사규정", query_of(Case("교수 정년은?"))) == []
    assert unnamed_scopes("교원인사규정", query_of(Case("정년은?"))) == ["교원"]


@pytest.mark.parametrize(
    ("question", "law", "compares"),
    [
        ("근로기준법상 휴게시간은?", True, False),
        ("법적으로 며칠이에요?", True, False),
        ("What is the statutory minimum?", True, False),
        ("신청 방법은?", False, False),
        ("법인카드 한도", False, False),
        ("할인율이 가장 높은 곳은?", False, True),
        ("협약 병원은 몇 곳인가요?", False, True),
        ("Do I need at least two quotes?", False, False),
        ("가족수당은 몇 명까지?", False, False),
    ],
)
def test_what_a_question_wants(question, law, compares):
    assert (asks_for_the_law(question), compares_rows(question)) == (law, compares)
