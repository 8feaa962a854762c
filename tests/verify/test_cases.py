"""A claim answers to the statement that fits its case, whichever it cites."""

import pytest

from rag.answers.answering import Run
from rag.evidence.grounds import grounds_of
from rag.library import engine_of
from rag.models.cross_encoders import Chances
from rag.text.polarity import denies
from rag.verify.meaning import worded
from tests.support.editions import write_rules
from tests.support.fakes import FakeEntailment

RULES = """# 차량규정

## 제1조(대여)

직원은 업무용 차량을 빌릴 수 있다. 다만, 다음 각 호의 직원은 제외한다.

1. 면허가 정지된 직원
2. 인턴으로 근무하는 직원

## 제2조(유류비)

| 거리 | 유류비 |
|---|---|
| 100km 미만 | 1만 원 |
| 100km 이상 300km 미만 | 3만 원 |
| 300km 이상 | 6만 원 |

## 제3조(승인)

평일 운행은 팀장의, 휴일 운행은 본부장의 승인을 받는다.

## 제4조(반납)

차량은 7일 이내에 반납한다. 정비에는 3~5일이 걸린다.

## 제5조(장거리)

근속 2년 이상인 직원은 장거리 운행을 신청할 수 있다.

## 제6조(숙박)

국외 운행에는 숙박비를 지급한다.

## 제7조(보험)

자기부담금은 20만 원(음주운전의 경우에는 50만 원)으로 한다.

## 제8조(세차)

승용 차량의 세차비는 2만 원을 준다. 다만, 승합차와 화물차는 제외한다.

## 제9조(열쇠)

열쇠는 반납 후 24시간이 지나면 폐기한다.

## 제10조(좌석)

팀장은 우등석을 탄다. 견습생은 일반석을 탄다.

## 제11조(위원회)

차량위원회는 위원장 1명과 위원 6명 이내로 구성한다.

## 제12조(통행료)

통행료는 지급하지 아니한다. 다만, 긴급 수송을 위하여 운행한 경우에는 지급합니다.
"""


@pytest.fixture
def judge(library, docs, monkeypatch):
    """Its model passes whatever it is shown, unless just one of the two texts denies."""

    def chances(_, premise, claim):
        is_reverse = denies(premise) != denies(claim) and "2년" not in claim
        return Chances(0, 0, 1) if is_reverse else Chances(0.9, 0.1, 0)

    monkeypatch.setattr(FakeEntailment, "chances", chances)
    library.index(write_rules(docs, {"한빛렌터카 차량규정.md": RULES}))
    with engine_of(library).services(Run()) as services:
        (document,), reader = services.snapshot.documents, services.reader
        sentences = reader.read(document, services.snapshot.sentences(document.id, 0, 99))

        def grounds(*cited):
            return grounds_of(reader, [next(e for e in sentences if w in e.text) for w in cited])

        def fault(claim, *cited):
            found = services.verifier.verify(claim, grounds(*cited)).fault
            return found and found.reason.code.removeprefix("verify.")

        fault.wording = lambda claim, *cited: worded(claim, grounds(*cited))
        yield fault


def test_a_rule_does_not_cover_a_case_that_it_excludes(judge):
    assert judge("인턴도 차량을 빌릴 수 있습니다.", "빌릴 수") == "better_sentence"
    assert judge("인턴은 차량을 빌릴 수 없습니다.", "인턴") is None
    assert judge("직원은 차량을 빌릴 수 있습니다.", "빌릴 수") is None
    assert judge("인턴이 아닌 직원은 차량을 빌릴 수 있습니다.", "빌릴 수") is None
    assert judge("차량을 대여합니다.", "제1조") == "only_a_heading"


def test_a_case_that_an_exception_names_or_may_mean_is_not_the_rules(judge):
    assert judge("승합차의 세차비는 2만 원을 줍니다.", "세차비") == "better_sentence"
    assert judge("견습생은 우등석을 탑니다.", "우등석") == "better_sentence"
    assert judge("승용 차량의 세차비는 2만 원입니다.", "세차비") is None
    assert judge("만취 사고의 자기부담금은 20만 원입니다.", "자기부담금") == "mixes_cases"
    assert judge("자기부담금은 20만 원입니다.", "자기부담금") is None


def test_a_later_limit_is_not_a_case_within_the_band(judge):
    assert judge("열쇠는 반납 후 25시간이 지나면 폐기합니다.", "폐기") == "figure_differs"


def test_a_changed_figure_is_not_a_case_within_its_neighbours_band(judge):
    claim = "차량위원회는 위원장 {}명과 위원 6명 이내로 구성합니다."
    assert judge(claim.format(1), "위원장") is None
    assert judge(claim.format(2), "위원장") == "figure_differs"


def test_a_denied_exception_does_not_pass_for_its_rule(judge, monkeypatch):
    monkeypatch.setattr(FakeEntailment, "chances", lambda *_: Chances(0.99, 0.01, 0))
    claim = "다만, 긴급 수송을 위하여 운행한 경우에는 지급하지 않습니다."
    assert judge(claim, "통행료는", "긴급 수송") == "reversed"


def test_a_claims_own_figure_is_placed_in_its_band(judge):
    assert judge("250km를 가면 유류비는 3만 원입니다.", "3만 원") is None
    assert judge("300km를 가면 유류비는 3만 원입니다.", "3만 원") == "outside_row"
    assert judge("5일째에 반납해도 됩니다.", "7일 이내") is None
    assert judge("근속 1년인 직원은 장거리 운행을 신청할 수 없습니다.", "근속") is None
    for claim, cited in [
        ("9일째에 반납해도 됩니다.", "7일 이내"),
        ("반납 기한은 5일입니다.", "7일 이내"),
        ("5일 이내에 반납하면 됩니다.", "7일 이내"),
        ("정비는 4일이면 끝납니다.", "정비"),
        ("근속 1년인 직원은 장거리 운행을 신청할 수 있습니다.", "근속"),
    ]:
        assert judge(claim, cited) == "figure_differs", claim


def test_each_case_of_a_claim_keeps_its_own_outcome(judge):
    rows = "1만 원", "6만 원"
    assert judge("유류비는 50km면 1만 원, 400km면 6만 원입니다.", *rows) is None
    assert judge("유류비는 50km면 6만 원, 400km면 1만 원입니다.", *rows)
    assert judge("휴일 운행은 본부장이 승인합니다.", "평일") is None
    assert judge("평일 운행은 본부장이 승인합니다.", "평일") == "mixes_cases"
    assert judge("국내 운행에는 숙박비를 지급합니다.", "국외") == "other_case"


def test_what_the_model_is_shown(judge):
    premise, claim = judge.wording("한빛렌터카는 인턴에게 차를 빌려주지 않습니다.", "인턴")
    assert premise.endswith("] 인턴으로 근무하는 직원은 직원은 업무용 차량을 빌릴 수 없다.")
    assert claim == "인턴에게 차를 빌려주지 않습니다."
    assert "거리: 250km |" in judge.wording("250km를 가면 3만 원입니다.", "3만 원")[0]
    assert "음주" not in judge.wording("자기부담금은 20만 원입니다.", "자기부담금")[0]
    assert "음주" in judge.wording("음주운전도 20만 원입니다.", "자기부담금")[0]


def test_leave_that_is_denied_is_a_denial():
    assert all(map(denies, ["허용되지 않습니다.", "가능하지 않습니다.", "환불은 불가능합니다."]))
    assert not any(map(denies, ["환불이 허용됩니다.", "후기는 제외하지 않습니다."]))
