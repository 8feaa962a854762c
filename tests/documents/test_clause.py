import pytest

from rag.documents.content import Clause
from tests.support.reading import Read

RULES = """\
복무규정
제1장 휴가
제1조(병가) ① 병가는 연 60일로 한다. 다만, 수습 직원은 10일로 한다.
② 병가를 쓰려면 다음 각 호의 서류를 낸다.
1. 신청서
2. 진단서
③ 병가는 유급으로 한다.
제2조(공가) 공가는 따로 정한다.
제2장 여비
제3조(여비) 여비는 실비로 한다.
"""


@pytest.fixture
def clause(tmp_path):
    """The clause whose heading begins with these words, from a file and with no index."""
    (tmp_path / "rules.txt").write_text(RULES, encoding="utf-8")
    sentences = Read(tmp_path / "rules.txt").sentences

    def opened_by(words):
        at = next(i for i, sentence in enumerate(sentences) if sentence.text.startswith(words))
        return Clause.opened_by(sentences[at], sentences[at + 1 :])

    return opened_by


def test_an_article_ends_at_the_next_and_a_chapter_holds_its_articles(clause):
    assert [s.text for s in clause("제2조").sentences] == ["제2조(공가)", "공가는 따로 정한다."]
    assert clause("제1장").body == [*clause("제1조").body, *clause("제2조").body]


def test_a_paragraph_has_its_proviso_and_its_items(clause):
    paragraphs = [[s.text for s in clause("제1조").paragraph(number)] for number in (1, 2, 4)]
    assert paragraphs == [
        ["① 병가는 연 60일로 한다.", "다만, 수습 직원은 10일로 한다."],
        ["② 병가를 쓰려면 다음 각 호의 서류를 낸다.", "1. 신청서", "2. 진단서"],
        [],
    ]
