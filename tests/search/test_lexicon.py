"""The built-in lexicon, by labelled examples for and against."""

from collections import Counter

import pytest

from rag.search import query
from rag.search.query import built_in


def terms(question: str) -> set[str]:
    return {term for _, found in built_in().matches(question) for term in found}


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("어머니가 편찮으세요", "부모"),
        ("할머니가 돌아가셨어요", "조부모"),
        ("할머니가 돌아가셨어요", "사망"),
        ("외할아버지 장례", "외조부모"),
        ("장인어른 칠순", "배우자의 부모"),
        ("남편의 어머니", "배우자의 부모"),
        ("처제 결혼식", "배우자의 형제자매"),
        ("형이 결혼해요", "형제자매"),
        ("고모가 위독해요", "부모의 형제자매"),
        ("월급날이 아니라 월급이요", "임금"),
        ("호텔비 한도", "숙박비"),
        ("부산 출장", "광역시"),
        ("판교 근무", "수도권"),
        ("도쿄에 갑니다", "국외"),
        ("KTX를 탔어요", "철도"),
        ("토요일에 나왔어요", "주말"),
        ("석사 과정인데요", "대학원"),
        ("선크림을 샀어요", "화장품"),
        ("명퇴 신청", "명예퇴직"),
        ("같은 과목", "동일"),
        ("my mom is ill", "parent"),
        ("my wife's father", "parent-in-law"),
        ("I took an Uber", "taxi"),
        ("two beers", "alcohol"),
    ],
)
def test_a_word_names_its_kind(question, kind):
    assert f"={kind}" in terms(question)


@pytest.mark.parametrize(
    ("question", "other"),
    [
        ("장인어른", "부모"),
        ("장모님", "배우자"),
        ("할머니", "부모"),
        ("외할머니", "조부모"),
        ("아내의 아버지", "부모"),
        ("친구 아버지", "부모"),
        ("삼촌", "형제자매"),
        ("사촌 동생", "형제자매"),
        ("며느리", "자녀"),
        ("여자친구", "배우자"),
        ("경기도 광주", "광역시"),
        ("인천공항", "광역시"),
        ("일본어 시험", "국외"),
        ("토요일", "공휴일"),
        ("my mother-in-law", "parent"),
        ("my grandmother", "parent"),
        ("my girlfriend", "spouse"),
    ],
)
def test_a_neighbour_is_not_the_same_thing(question, other):
    assert f"={other}" not in terms(question)


@pytest.mark.parametrize(
    ("question", "astray"),
    [
        ("뽑고 싶은데", "파손"),
        ("부서 회의", "파손"),
        ("알려주세요", "통지"),
        ("한번 봐주세요", "감경"),
        ("내규에 따르면", "취업규칙"),
        ("전보다 많아요", "배치전환"),
        ("한 명도 없어요", "퇴거"),
        ("불구하고", "장해"),
        ("아이디어 공모", "계정"),
        ("이모티콘", "친족"),
        ("부산물 처리", "광역시"),
        ("형을 선고받으면", "형제자매"),
        ("계약 직후", "기간제"),
        ("될 것 같은데요", "동일"),
        ("a customer asked", "관세"),
        ("that is fine", "벌금"),
        ("it depends", "부양가족"),
        ("see a doctor", "박사"),
    ],
)
def test_a_word_that_only_looks_alike_adds_nothing(question, astray):
    assert not {astray, f"={astray}"} & terms(question)


def test_a_form_has_one_meaning():
    """Else the order of the files would decide which of its terms count."""
    lines = [line for path in query._FOLDER.glob("*.tsv") for line in path.open(encoding="utf-8")]
    forms = [form for line in lines for form in line.split("\t")[0].split("|")]
    counts = Counter(query._key(query._words(form)) for form in forms)
    assert [form for form, count in counts.items() if count > 1] == []


def test_marked_terms_come_first():
    """Only a form's first few terms count."""
    for path in query._FOLDER.glob("*.tsv"):
        for line in path.open(encoding="utf-8"):
            marks = [term.startswith("=") for term in line.split("\t")[1].split()]
            assert marks == sorted(marks, reverse=True), line
