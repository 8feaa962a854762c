import unicodedata

import pytest

from rag import Library
from rag.search import query
from rag.search.cases import is_opposite
from rag.search.query import Lexicon
from rag.text.morphemes import topic_words
from tests.support.scripted import Scripted, call

RULES = """\
복무규정
제1조(목적) 이 규정은 한빛전자 주식회사(이하 "회사"라 한다)의 복무에 관한 사항을 정한다.
제2조(임금) 임금은 매월 25일에 지급한다.
제3조(육아휴직) 육아휴직은 1년 이내로 한다.
제4조(통근) 통근 버스는 오전 7시에 출발한다.
제5조(체력단련비) 체력단련비는 월 50,000원으로 한다.
제6조(문의) 인사팀 전화는 02-555-0141이다. Reimbursement is paid monthly.
[별지 제1호 서식] 육아휴직 신청서
육아휴직 기간 육아휴직 사유 성명 서명
"""


@pytest.fixture
def rules(library, docs):
    (docs / "rules.txt").write_text(RULES, encoding="utf-8")
    library.index(docs)
    return library


@pytest.mark.parametrize(
    ("question", "added"),
    [
        ("월급 들어오는 날", ("임금",)),  # not 급여 or 보수, which these rules never say
        ("parental leave", ("육아휴직",)),
        ("육아휴짘", ("육아휴직",)),
        ("reinbursement", ("reimbursement",)),
        ("한빛전자의 복무", ("회사",)),
        ("025550141", ("02-555-0141",)),
        ("통금", ()),  # one jamo from 통근, but a word of its own
        ("육아휴직", ()),
    ],
)
def test_what_is_also_searched(rules, question, added):
    assert rules.ask(question).also_searched == added


def test_the_answer_and_the_agent_are_told(rules, index):
    assert "함께 검색한 말: 임금" in str(rules.ask("월급 지급"))
    model = Scripted(steps=[call("search", terms="월급"), call("answer", claims=[])])
    Library(index, model=model).ask("월급 지급")
    assert "매월 25일" in model.seen[1]
    assert "Also searched: 임금." in model.seen[1]


def test_a_word_is_not_learnt_from_a_file_that_is_not_asked(rules, docs):
    (docs / "gym.txt").write_text("헬스장은 오전 6시에 연다.", encoding="utf-8")
    rules.index()
    assert rules.ask("월급 육아휴짘", file="gym.txt").also_searched == ()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('우리말,규정 용어\r\n"몸짱비, 운동비",체력단련비\r\n', "cp949"),
        ("몸짱비,체력단련비,없는말\n", "utf-8-sig"),
        ("sep=;\r\n몸짱비;체력단련비\r\n;\r\n", "utf-8"),
        (unicodedata.normalize("NFD", "# 사내 용어\n몸짱비\t체력단련비\n"), "utf-16"),
    ],
)
def test_a_glossary_as_spreadsheets_save_it(rules, docs, text, encoding):
    (docs / "glossary.csv").write_bytes(text.encode(encoding))
    report = rules.index()
    assert (report.skipped, report.added, report.embedded) == ([], [], 0)
    assert rules.search("몸짱비는?", k=1)[0].section == "제5조(체력단련비)"
    assert "체력단련비" in rules.ask("몸짱비는?").also_searched
    (docs / "glossary.csv").unlink()
    rules.index()
    assert "체력단련비" not in rules.ask("몸짱비는?").also_searched


def test_a_faulty_glossary_is_named_and_stops_no_build(rules, docs, caplog):
    (docs / "glossary.csv").write_text("몸짱비,체력단련비\n", encoding="utf-8")
    rules.index()
    (docs / "glossary.csv").write_text("운동비,체력단련비\n몸짱비\n", encoding="utf-8")
    rules.index()
    assert "glossary.csv: row 2 has only one column" in caplog.text
    (docs / "glossary.csv").write_text("몸짱비,체력단련비\n" * 99_999, encoding="utf-8")
    rules.index()
    assert "glossary.csv: the file is larger than 1 MB" in caplog.text
    assert rules.ask("운동비").also_searched == ("체력단련비",)  # as it was last read


def test_a_form_matches_the_start_of_a_word_and_the_longest_wins():
    entries = {
        "그만두": "퇴직",
        "안 내": "미납",
        "돈 돌려 받": "환불",
        "돌려": "회전",
        "sick day": "병가",
    }
    words = Lexicon((form, [term]) for form, term in entries.items())

    def terms(question):
        return [term for _, found in words.matches(question) for term in found]

    assert terms("그만두면요") == ["퇴직"]
    assert terms("돈 돌려받나요") == terms("돈돌려받기") == ["환불"]
    assert terms("Sick days는?") == ["병가"]
    assert terms("안내 못그만두 sick daycare") == []


def test_every_line_of_the_lexicon_is_sound():
    lines = [line for path in query._FOLDER.glob("*.tsv") for line in path.open(encoding="utf-8")]
    assert len(lines) > 2000
    for line in lines:
        forms, terms = line.split("\t")
        assert all(map(query._words, [*forms.split("|"), terms])), line
        assert unicodedata.is_normalized("NFC", line)


def test_topic_words_lose_their_endings_and_asking_words():
    assert topic_words("휴가 중에 신청하려면 수수료는 몇 년까지 얼마인가요?") == [
        "휴가",
        "신청",
        "수수료",
    ]
    assert topic_words("How many days can I get?") == ["days"]


@pytest.mark.real_models
def test_a_blank_form_comes_first_only_when_it_is_asked_for(rules):
    assert rules.search("육아휴직 기간", k=1)[0].section == "제3조(육아휴직)"
    assert "별지" in rules.search("육아휴직 신청서 서식", k=1)[0].section


@pytest.mark.parametrize(
    ("question", "heading", "is_other"),
    [
        ("국내 출장 식비", "국외 여비", True),
        ("overseas per diem", "국내 여비", True),
        ("국내 출장 식비", "국내외 여비", False),
        ("국내와 해외 출장 식비", "국외 여비", False),
        ("출장 식비", "국외 여비", False),
    ],
)
def test_the_twin_of_the_case_that_is_asked(question, heading, is_other):
    assert is_opposite(question, heading) is is_other
