"""The tick is for the asker's case. The fit here is certain of everything, so that only the
case can withhold it.
"""

import pytest

from tests.support.certainty import with_chances

FILES = {
    "복무규정.md": """\
# 복무규정

## 제1조(경조휴가)
경조휴가는 다음 표와 같다.

| 사유 | 일수 |
|---|---|
| 본인 결혼 | 6일 |
| 자녀 결혼 | 2일 |
| 조부모 사망 | 3일 |
| 배우자의 부모 사망 | 4일 |
| 부모 또는 자녀 사망 | 7일 |

## 제2조(구매 결재)
구매 결재권자는 다음 표와 같다.

| 금액 | 결재권자 |
|---|---|
| 100만원 미만 | 팀장 |
| 100만원 이상 500만원 미만 | 본부장 |
| 500만원 이상 | 사장 |

## 제3조(근속 포상)
근속 포상금은 다음 각 호와 같다.

1. 근속 5년 이상 : 30만원
2. 근속 10년 이상 : 60만원
3. 근속 20년 이상 : 90만원

## 제4조(교육비)
① 교육비는 회사가 부담한다. 다만, 수료하지 못하면 직원이 부담한다.

② 사외 강의는 부서장에게 신고한다.

③ 제2항에도 불구하고 정부가 요청한 강의는 알리지 아니할 수 있다.

## 제5조(정규직 여름휴가)
정규직의 여름휴가는 5일로 한다.

## 제6조(계약직 여름휴가)
계약직의 여름휴가는 3일로 한다.

## 제7조(정규직 복지포인트)
정규직의 복지포인트는 연 120만 원으로 한다.

## 제8조(계약직 복지포인트)
계약직의 복지포인트는 연 60만 원으로 한다.

## 제9조(이의 신청)
① 이의 신청은 10일 이내에 하여야 한다.

② 위원회는 30일 이내에 이의를 의결한다.

## 제10조(휴게)
휴게시간은 90분으로 한다.

## 제11조(통신비)
① 임원에게는 통신비를 월 9만 원 지급한다.

② 팀원에게는 통신비를 월 4만 원 지급한다.

③ 제1항 및 제2항에도 불구하고 법인 전화를 받으면 지급하지 아니한다.

## 제12조(지연 보상)
① 급여가 늦어지면 지연 보상금 1만 원을 준다.

② 다음 각 호의 사유에는 제1항을 적용하지 아니한다.

1. 정전, 홍수 등 천재지변

## 제13조(검진)
① 만 40세 이상 직원의 검진비는 50만 원까지 지원한다.

② 만 40세 미만 직원의 검진비는 20만 원까지 지원한다.

## 제14조(사택)
사택 보증금은 3천만 원까지 빌려준다.

## 제15조(적용 제외)
제14조는 수습 직원에게 적용하지 아니한다.

## 제16조(숙소)
입주 전 숙소 취소 수수료는 2만 원이다.

## 부칙
제1조(경과조치) 종전의 구매 결재와 근속 포상은 이 규정에 따른 것으로 본다.
""",
    "박물관규정.md": "# 박물관규정\n\n## 제1조(변상)\n"
    "비품을 파손한 직원은 시가의 2배를 변상한다.\n",
    "휴게법.md": "# 휴게 보장법\n\n[시행 2020. 1. 1.] [법률 제100호, 2019. 1. 1., 제정]\n\n"
    "## 제1조(휴게)\n휴게시간은 60분 이상으로 한다.\n",
    "refunds.md": "# Refunds\n\n## 1. Receipts\nA guest who cancels with a receipt gets 80%.\n",
    "약국.md": "# 제휴 약국\n\n| 제휴 약국 | 지역 |\n|---|---|\n| 밝은약국 | 수원 |\n"
    "| 온누리 | 수원 |\n| 새봄 | 전주 |\n",
    "glossary.csv": "효도휴가,경조휴가\n",
}


@pytest.fixture
def ask(library, docs, index):
    for name, text in FILES.items():
        (docs / name).write_text(text, encoding="utf-8")
    library.index(docs)
    certain = with_chances(index, 9, 9)
    return lambda *turns: certain.ask(turns[-1], history=[(turn, "") for turn in turns[:-1]])


def ticked(answer):
    assert answer.certainty == "sure"
    return " ".join(claim.text for claim in answer.claims)


def test_one_row_or_band_is_ticked_alone(ask):
    outcomes = ["6일", "2일", "3일", "4일", "7일", "팀장", "본부장", "사장", "30만", "60만", "90만"]
    for question, outcome in {
        "부모 사망 경조휴가는 며칠인가요?": "7일",
        "자녀 결혼 경조휴가는 며칠인가요?": "2일",
        "할머니가 돌아가셨는데 경조휴가 며칠?": "3일",
        "장인어른이 돌아가셨는데 경조휴가 며칠?": "4일",
        "자녀 결혼 효도휴가는 며칠인가요?": "2일",
        "결혼 경조휴가는 며칠인가요?": "6일",
        "450만원 구매 결재권자는?": "본부장",
        "100만원 구매 결재권자는?": "본부장",
        "500만원 구매 결재권자는?": "사장",
        "근속 12년이면 포상금 얼마?": "60만",
        "근속 10년이 안 됐는데 포상금 얼마?": "30만",
        "500만원 미만 구매 결재권자는?": "본부장",
    }.items():
        words = ticked(ask(question))
        assert [own for own in outcomes if own in words] == [outcome], question


def test_a_question_that_names_no_case_gets_every_row(ask):
    words = ticked(ask("경조휴가는 며칠인가요?"))
    assert all(f"{days}일" in words for days in (6, 2, 3, 4, 7))


def test_several_rows_or_none_are_only_likely(ask):
    several = ask("사망 경조휴가는 며칠인가요?")
    assert several.certainty == "likely"
    assert several.choices == ("조부모 사망", "배우자의 부모 사망", "부모 또는 자녀 사망")
    assert "3일" in ticked(ask(several.question, f"{several.question} (조부모 사망)"))
    assert ask("동생 결혼 경조휴가는 며칠인가요?").certainty == "likely"
    unlisted = ask("삼촌이 돌아가셨는데 경조휴가 며칠?")
    assert unlisted.certainty == "likely"
    assert "나오지 않는 말입니다: 삼촌" in unlisted.answer
    assert ask("근속 2년이면 포상금 얼마?").certainty == "likely"


def test_an_exception_comes_from_another_paragraph_or_clause(ask):
    assert "천재지변" in ticked(ask("급여 지연 보상금은 얼마인가요?"))
    assert "수습 직원에게" in ticked(ask("사택 보증금은 얼마까지 빌려주나요?"))


def test_an_exception_to_two_twins_brings_only_the_askers(ask):
    words = ticked(ask("팀원 통신비는 얼마인가요?"))
    assert ("4만" in words, "법인 전화" in words, "9만" in words) == (True, True, False)


def test_a_rule_for_those_with_a_thing_is_not_for_those_without(ask):
    assert "80%" in ticked(ask("How much does a guest who cancels with a receipt get back?"))
    assert ask("How much does a guest who cancels without a receipt get?").certainty == "likely"


def test_a_name_that_holds_the_columns_word_does_not_win_by_it(ask):
    answer = ask("수원에 있는 제휴 약국은 어디인가요?")
    assert answer.certainty == "likely"
    assert [row.split()[2] for row in answer.nearest[0].marked] == ["밝은약국", "온누리"]


def test_an_age_in_words_falls_in_its_band(ask):
    assert "50만" in ticked(ask("마흔 살인데 검진비 얼마까지 지원하나요?"))


def test_an_in_law_or_the_other_side_of_an_event_gets_no_tick(ask):
    assert ask("배우자의 형제 결혼 경조휴가는 며칠인가요?").certainty == "likely"
    assert "2만" in ticked(ask("입주 전 숙소 취소 수수료는 얼마인가요?"))
    assert ask("입주 후 숙소 취소 수수료는 얼마인가요?").certainty == "likely"


def test_a_rule_and_its_exception_come_together_and_in_order(ask):
    both = "교육비는 회사가 부담한다. 다만, 수료하지 못하면 직원이 부담한다."
    assert (
        ticked(ask("교육비는 회사가 부담하나요?"))
        == ticked(ask("수료하지 못하면 직원이 부담하나요?"))
        == both
    )
    for question in ("사외 강의는 부서장에게 신고하나요?", "정부가 요청한 강의는?"):
        words = ticked(ask(question))
        assert words.startswith("사외 강의는")
        assert words.endswith("알리지 아니할 수 있다.")


def test_a_negated_case_never_gets_the_clause_that_it_denies(ask):
    answer = ask("정규직이 아닌 직원의 여름휴가는 며칠인가요?")
    assert "5일" not in " ".join(claim.text for claim in answer.claims)


def test_an_assumed_figure_does_not_choose_its_clause(ask):
    assert (
        ticked(ask("이의 신청은 30일 이내에 하면 되죠?")) == "이의 신청은 10일 이내에 하여야 한다."
    )


def test_a_follow_up_keeps_what_it_does_not_replace(ask):
    turns = ["계약직 여름휴가는 며칠인가요?", "그럼 복지포인트는요?", "정규직은요?"]
    assert "연 60만 원" in ticked(ask(*turns[:2]))
    assert ticked(ask(*turns)) == "정규직의 복지포인트는 연 120만 원으로 한다."


def test_a_follow_up_gets_no_tick_for_the_last_answer_again(ask):
    first = "계약직 여름휴가는 며칠인가요?"
    assert ask(first, "계약직이 아프면요?").certainty == "likely"
    assert ask(first, "B는요?").certainty == "likely"
    assert "3일" in ticked(ask("계약직도 여름휴가가 있나요?", "그럼 며칠인가요?"))


def test_a_question_that_names_one_rule_gets_no_tick_from_another(ask, library, docs):
    text = "# 호텔 이용약관\n\n## 제1조(조식)\n호텔 조식은 로비에서 제공한다.\n"
    (docs / "hotel.md").write_text(text, encoding="utf-8")
    library.index(docs)
    question = "만 45세 직원의 검진비는 회사가 지원하는 대상에 들어가나요?"
    assert "50만 원" in ticked(ask(question))
    assert ask(f"호텔 {question}").certainty == "likely"


def test_a_count_of_what_the_rule_does_not_count_gets_no_tick(ask):
    story = "올해 만 45세인 직원입니다. 검진비 지원은 "
    assert "50만 원" in ticked(ask(f"{story}몇 만 원까지 되나요?"))
    assert ask(f"{story}몇 항목까지 되나요?").certainty == "likely"


def test_a_rule_for_some_people_is_sure_only_for_them(ask):
    answer = ask("비품을 파손한 직원은 변상하나요?")
    assert answer.certainty == "likely"
    assert "박물관에만 적용됩니다" in answer.answer
    assert "2배" in ticked(ask("박물관 비품을 파손하면 변상하나요?"))


def test_the_own_rule_comes_first_and_the_statute_beside_it(ask):
    answer = ask("휴게시간은 몇 분인가요?")
    assert ticked(answer) == "휴게시간은 90분으로 한다."
    assert [law.file for law in answer.beside] == ["휴게법.md"]
    assert "60분" in ticked(ask("휴게 보장법상 휴게시간은 몇 분인가요?"))


def test_the_addenda_come_only_when_asked_for(ask):
    assert "종전" not in ask("결혼 경조휴가 근속 포상 구매 결재").answer
    assert "종전" in ask("경과조치는?").answer
