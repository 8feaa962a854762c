"""A statute is known by its header or by editions.toml. The examples are model-labelled."""

import pytest

from rag import Library
from rag.answers.answering import Run
from rag.editions import standing
from rag.errors import StoreError
from rag.library import engine_of
from tests.support.editions import write_rules

BODY = "\n\n제1조(적용) 도서관은 주 5일 이상 연다.\n\n제2조(대출) 대출은 14일로 한다.\n"
ACT = "[시행 2025. 2. 23.] [법률 제20520호, 2024. 10. 22., 일부개정]"
FRONT = "---\n제목: 책방법\n법령MST: 1\n법령구분: {}\n소관부처:\n- 문화부\n---\n\n# 책방법"
STATUTES = [
    f"책방법\n\n{ACT}",
    f"책방 진흥에 관한 법률 ( 약칭: 책방법 )\n\n{ACT}",
    f"책방법 {ACT}",
    "책방법 시행령\n\n[시행 2025. 1. 1.] [대통령령 제35000호, 2024. 12. 3., 타법개정]",
    "책방법 시행규칙\n\n[시행 2025. 1. 1.]\n\n[총리령 제1900호, 2024. 12. 3., 제정]",
    "책방 안전에 관한 규칙\n\n[시행 2025.1.1.] [고용노동부령 제410호, 2024.12.3., 일부개정]",
    "한빛시 책방 조례\n\n[시행 2025. 1. 1.] [한빛시조례 제12호, 2024. 12. 3., 제정]",
    FRONT.format("법률"),
    FRONT.format("대통령령"),
    "# 책방법\n\n## 제1장 총칙\n\n제1조(목적) 이 법은 책방을 돕는 것을 목적으로 한다.",
    "# 책방법 시행령\n\n제1조(목적) 이 영은 「책방법」에서 위임한 사항을 정한다.",
    "Bookshops Act 2020\n\nBE IT ENACTED by the Queen’s most Excellent Majesty, as follows:",
    "An Act\n\nBe it enacted by the Senate and House of Representatives of the United States,",
    "STATUTORY INSTRUMENTS\n\n2020 No. 123\n\nThe Bookshops Regulations 2020",
    "REGULATION (EU) 2020/12 OF THE EUROPEAN PARLIAMENT AND OF THE COUNCIL\n\nof 2 May 2020",
    "BOOKSHOPS ACT\n\n[Enforcement Date 23. Feb, 2025.] [Act No.20520, 22. Oct, 2024.]",
]
OWN_RULES = [
    "책방법",
    "도서관 규정\n\n[시행 2025. 3. 1.] [규정 제12호, 2025. 2. 1., 일부개정]",
    "한빛대학교 학칙\n\n[시행 2025. 3. 1.] [한빛대학교규칙 제120호, 2025. 2. 1., 일부개정]",
    "당직 규정\n\n[시행 2025. 3. 1.] [고용노동부훈령 제12호, 2025. 2. 1., 일부개정]",
    f"취업규칙\n\n관련 법령: 근로기준법 {ACT}",
    f"취업규칙\n\n이 규칙은 다음 법률에 따른다.\n\n근로기준법\n\n{ACT}",
    "취업규칙\n\n제1조(목적) 이 규칙은 「근로기준법」(법률 제20520호)에서 위임한 사항을 정한다.",
    "학칙 시행규칙\n\n제1조(목적) 이 규칙은 학칙에서 위임한 사항을 정한다.",
    "임직원 행동강령\n\n제1조(목적) 이 강령은 청탁금지법에 따른 기준을 정한다.",
    "청탁금지법 안내\n\n이 법은 공직자에게 적용됩니다.",
    FRONT.format("사규"),
    "---\ntitle: 안내\n---\n\n법령구분: 법률\n",
    "Leave policy\n\nThis policy follows the Employment Rights Act 1996.",
    "Notice\n\nRegulation (EU) 2016/679 of the European Parliament and of the Council applies.",
    "Student Government Act\n\nBe it enacted by the Student Senate:",
]


def statutes_in(library):
    with engine_of(library).services(Run()) as services:
        return {d.name for d in services.documents if services.reader.standing(d).is_statute}


def test_a_statute_is_known_by_its_opening_and_never_by_its_name(library, tmp_path):
    statutes = {f"사규{n}.md": text + BODY for n, text in enumerate(STATUTES)}
    own = {f"책방법(법률)(제{n}호).md": text + BODY for n, text in enumerate(OWN_RULES)}
    library.index(write_rules(tmp_path / "docs", statutes | own))
    assert statutes_in(library) == set(statutes)


def test_postgres_knows_them_too(database, tmp_path):
    files = {"a.md": STATUTES[0], "b.md": FRONT.format("법률"), "c.md": OWN_RULES[1]}
    with Library(database) as library:
        library.index(write_rules(tmp_path / "docs", {n: t + BODY for n, t in files.items()}))
        assert statutes_in(library) == {"a.md", "b.md"}


def test_editions_toml_overrules_the_header(library, tmp_path):
    files = {"a.txt": STATUTES[0] + BODY, "b.txt": OWN_RULES[1] + BODY}
    library.index(folder := write_rules(tmp_path / "docs", files))
    assert statutes_in(library) == {"a.txt"}
    sidecar = '["a.txt"]\nstatute = false\n["b.txt"]\nstatute = true'
    library.index(write_rules(folder, {"editions.toml": sidecar}))
    assert statutes_in(library) == {"b.txt"}
    with pytest.raises(StoreError, match=r"a\.txt: statute must be true or false"):
        library.index(write_rules(folder, {"editions.toml": '["a.txt"]\nstatute = "법률"'}))


def test_a_header_is_read_once_and_only_when_asked_for(library, tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(standing, "opens_as_statute", lambda _, document: read.append(document))
    library.index(write_rules(tmp_path / "docs", {"a.txt": STATUTES[0] + BODY}))
    library.documents()
    assert not read
    statutes_in(library)
    statutes_in(library)
    assert len(read) == 1
