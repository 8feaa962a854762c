"""A date in the question chooses the edition. The examples are model-labelled."""

from datetime import date

import pytest

from rag import Library
from rag.answers.answering import Request
from rag.answers.asked_dates import date_in, dated_request
from tests.support.editions import rules, write_rules
from tests.support.scripted import Scripted, answers, call

TODAY = date(2026, 12, 1)
MAY_DAY = "2025-05-01"
ASKED = "연차휴가는 며칠인가요?"

CHOOSE = [  # the message, its period, and what is left of it
    *(
        (f"{when} {ASKED}", MAY_DAY, ASKED)
        for when in (
            *(
                "2025년 5월 1일 기준으로",
                "2025년5월1일 기준,",
                "2025. 5. 1. 기준",
                "2025-05-01 현재",
            ),
            *("25년 5월 1일자 기준으로는", "작년 5월 1일 시점에", "2025년 5월 1일 기준입니다."),
        )
    ),
    (f"2023년 당시 {ASKED}", "2023", ASKED),
    (f"작년 기준 {ASKED}", "2025", ASKED),
    (f"재작년 규정으로는 {ASKED}", "2024", ASKED),
    (f"2024년 당시 규정에 따르면 {ASKED}", "2024", ASKED),
    (f"2024년 말 기준 {ASKED}", "2024-12-31", ASKED),
    (f"2024년 2월 기준 {ASKED}", "2024-02-01 2024-02-29", ASKED),
    (f"2024년 하반기 기준 {ASKED}", "2024-07-01 2024-12-31", ASKED),
    (f"내년에는 {ASKED}", "2027", ASKED),
    ("2024년 기준 연차 일수", "2024", "연차 일수"),
    ("연차는 2024년 기준으로 며칠이에요", "2024", "연차는 며칠이에요"),
    ("2024년에는 연차가 며칠이었나요?", "2024", "연차가 며칠이었나요?"),
    ("작년엔 연차를 며칠 쓸 수 있었나요?", "2025", "연차를 며칠 쓸 수 있었나요?"),
    ("2024년에 숙박비 한도가 얼마였죠", "2024", "숙박비 한도가 얼마였죠"),
    ("2024년 기준으로 불량이면 반품되나요?", "2024", "불량이면 반품되나요?"),
    ("2024년 기준으로 궁금한데 연차 며칠?", "2024", "궁금한데 연차 며칠?"),
    ("2019년에 입사했는데 2024년 기준 연차 며칠?", "2024", "2019년에 입사했는데 연차 며칠?"),
    ("2023년에 퇴사했는데 당시 규정으로는 얼마?", "2023", "2023년에 퇴사했는데 얼마?"),
    ("As of 1 May 2025, how long is leave?", MAY_DAY, "how long is leave?"),
    ("How long is leave as of May 1st, 2025?", MAY_DAY, "How long is leave?"),
    ("How long is leave as at 2025-05-01?", MAY_DAY, "How long is leave?"),
    ("What was the hotel limit in 2024?", "2024", "What was the hotel limit?"),
    ("What was the limit last year?", "2025", "What was the limit?"),
    ("Back in May 2024, was it allowed?", "2024-05-01 2024-05-31", "was it allowed?"),
    ("What is the fee in the 2024 terms?", "2024", "What is the fee?"),
    ("Under the 2024 policy, can I fly?", "2024", "can I fly?"),
]
CHOOSE_NOTHING = [
    "2019년 3월에 입사했는데 연차 며칠?",
    "2020년 입학자의 졸업학점",
    "2020년 입학자의 졸업학점은 몇 학점이었나요?",
    "2020학년도 기준 졸업학점은?",
    "2020년 입사자 기준 연차는?",
    "입사일 2020년 3월 2일 기준으로 연차 며칠?",
    "2024년 12월 31일 기준으로 근속 3년인데 연차 며칠?",
    "2025년 1월 1일 기준 만 19세면 신청할 수 있나요?",
    "2025. 3. 28. 현재 무주택자여야 하나요?",
    "2023년 당시 계약직이었는데 경력으로 인정되나요?",
    "2023년 당시 받은 징계가 승진에 영향을 주나요?",
    "2023년 당시 계약직이었습니다. 경력으로 인정되나요?",
    "작년 기준 연봉이 5천만 원입니다. 대출 한도는요?",
    "작년 기준 연봉이 5천만 원이면 대출 한도는요?",
    "2024년 기준 중위소득 100%는 얼마인가요?",
    "작년에는 연차를 다 못 썼는데 이월되나요?",
    "작년에는 10일을 썼어요. 올해는 며칠인가요?",
    "작년에 못 쓴 연차는 어떻게 됐나요?",
    "작년에 산 물건도 반품되나요?",
    "내년에 결혼하면 휴가가 며칠인가요?",
    "근속 25년 기준 포상금은?",
    "2000원 기준으로 몇 점이 적립되나요?",
    "2025년 2월 30일 기준으로 연차는?",
    "2024년과 2025년 기준으로 각각 며칠인가요?",
    "2024년 기준 말고 지금은 며칠인가요?",
    "2024년에는 며칠이었고 지금은 며칠인가요?",
    "2024년은요?",
    "I joined in March 2019. How much leave do I get?",
    "What was the limit for staff who joined in 2019?",
    "Was leave reduced for staff hired in 2019?",
    "As of 1 May 2025 I have three years of service. How much leave?",
    "As of 1 May 2025, I have three years of service, so how much leave?",
    "Can I return a coat bought on 1 May 2025?",
    "Can I carry over leave from last year?",
    "Was the limit 2025?",
]


def days(period):
    first, last = (day.isoformat() for day in period)
    is_year = (first[4:], last[4:]) == ("-01-01", "-12-31")
    return first[:4] if is_year else " ".join(dict.fromkeys([first, last]))


@pytest.mark.parametrize(("message", "period", "rest"), CHOOSE)
def test_a_date_to_answer_as_of(message, period, rest):
    dated = date_in(message, TODAY)
    assert dated
    assert (days(dated.period), dated.rest) == (period, rest)


@pytest.mark.parametrize("message", CHOOSE_NOTHING)
def test_a_date_that_chooses_nothing(message):
    assert date_in(message, TODAY) is None


@pytest.mark.parametrize(
    ("turns", "period", "question"),
    [
        ([f"2024년 기준 {ASKED}", "그럼 병가는요?"], "2024", "그럼 병가는요?"),
        ([f"2024년 기준 {ASKED}", "그럼 병가는요?", "그럼 공가는?"], "2024", "그럼 공가는?"),
        ([f"2024년 기준 {ASKED}", "연차휴가는 이월되나요?"], "2024", "연차휴가는 이월되나요?"),
        ([f"2024년 기준 {ASKED}", "겸직을 해도 되나요?"], None, "겸직을 해도 되나요?"),
        ([f"2024년 기준 {ASKED}", "그럼 지금은요?"], None, ASKED),
        ([f"2024년 기준 {ASKED}", "지금은?", "그럼 병가는?"], None, "그럼 병가는?"),
        ([f"2024년 기준 {ASKED}", "그럼 2023년은요?"], "2023", ASKED),
        ([f"2024년 기준 {ASKED}", "병가는요?"], "2024", "병가는요?"),
        ([ASKED, "작년 기준으로는요?"], "2025", ASKED),
        (["What was the limit in 2024?", "And now?"], None, "What was the limit?"),
        (["What is the limit?", "What about in 2024?"], "2024", "What is the limit?"),
        (["2020년 입학자의 졸업학점은?", "그럼 2024년은요?"], None, "그럼 2024년은요?"),
    ],
)
def test_a_follow_up_keeps_the_date(turns, period, question):
    history = tuple((turn, "") for turn in turns[:-1])
    dated = dated_request(Request(turns[-1], history=history), TODAY)
    assert (dated.period and days(dated.period), dated.request.question) == (period, question)


@pytest.fixture
def editions(library, docs):
    old, new = rules(15, "2023년 3월 1일"), rules(20, "2025년 7월 1일")
    library.index(write_rules(docs, {"복무규정_2023.txt": old, "복무규정_2025.txt": new}))
    return library


def ticked(answer):
    return " ".join(claim.text for claim in answer.claims) if answer.certainty == "sure" else ""


def test_the_date_chooses_the_edition_and_the_answer_says_so(editions):
    answer = editions.ask(question := f"2025년 5월 1일 기준으로 {ASKED}")
    assert "15일" in ticked(answer)
    assert (answer.question, answer.searches) == (question, (ASKED,))
    assert "answers.as_of_question" in [warning.code for warning in answer.warnings]
    assert "20일" in ticked(editions.ask("그럼 지금은요?", history=[answer]))
    assert "15일" in ticked(editions.ask(f"2024년 기준 {ASKED}"))


def test_nothing_is_said_where_the_date_changes_nothing(editions):
    for answer in (
        editions.ask(f"2025년 8월 1일 기준 {ASKED}"),
        editions.ask(f"2025년 5월 1일 기준 {ASKED}", as_of="2026-01-01"),
    ):
        assert "20일" in ticked(answer)
        assert "answers.as_of_question" not in [warning.code for warning in answer.warnings]


def test_a_year_in_which_the_clause_changed_shows_both_wordings(editions):
    answer = editions.ask(f"2025년 기준 {ASKED}")
    assert answer.certainty == "likely"
    assert [clause.file for clause in answer.nearest] == ["복무규정_2025.txt", "복무규정_2023.txt"]
    assert "editions.changed_within" in [note.code for note in answer.before]
    assert "7일" in ticked(editions.ask("2025년 기준 출장비는 며칠 이내에 정산하나요?"))


@pytest.mark.parametrize("when", ["2020년 1월 1일", "2023년"])
def test_before_the_first_edition_its_text_is_shown_without_a_tick(editions, when):
    answer = editions.ask(f"{when} 기준 {ASKED}")
    assert answer.certainty == "likely"
    assert (answer.citations or answer.nearest)[0].file == "복무규정_2023.txt"


def test_what_changed_is_answered_whatever_its_date(editions):
    assert "15일 → 20일" in editions.ask("작년에는 뭐가 바뀌었나요?").answer


def test_the_year_is_searched_for_where_the_text_goes_by_years(library, docs):
    table = "# 수당표\n\n| 연도 | 식대 |\n|---|---|\n| 2023년 | 8만 원 |\n| 2024년 | 9만 원 |\n"
    library.index(write_rules(docs, {"수당표.md": table}))
    first = library.ask("2024년 기준 식대는 얼마인가요?")
    assert first.searches == (first.question,)
    assert library.ask("그럼 2023년은요?", history=[first]).searches == (
        "2023년 식대는 얼마인가요?",
    )


def test_the_agent_reads_the_edition_of_that_day(editions, index):
    steps = [call("search", terms="연차휴가"), answers(("연차휴가는 15일입니다.", "15일"))]
    model = Scripted(steps=steps)
    answer = Library(index, model=model).ask(question := f"2024년 기준 {ASKED}")
    assert [citation.file for citation in answer.citations] == ["복무규정_2023.txt"]
    assert question in model.seen[0]
    assert "20일" not in model.seen[-1]
