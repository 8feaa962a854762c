"""What stands above or beside an item or a row decides what it bears out."""

import pytest

from rag.answers.answering import Run
from rag.evidence.grounds import grounds_of
from rag.evidence.statements import statement_of
from rag.library import engine_of
from rag.text.polarity import is_denying_label
from rag.verify.crosses import crossed_out
from tests.support.editions import write_rules
from tests.support.reading import Read

RULES = """# Handbook

## Prohibited conduct

- Accept tickets from bidders worth up to $40.

## Cars

Drivers must not:

- On public holidays
    - Tow a private trailer

## Myths about pay

- Managers can withhold a bonus.

## Posting

| Do | Don't |
|-|-|
| Share published adverts | Post photos of client sites |

## Notice

| Role | Notice | Probation |
|-|-|-|
| **Permanent staff** | | |
| Designer | 9 weeks | 6 months |
| Clerk | 5 weeks | 4 months |
| **Seasonal staff** | | |
| Designer | 3 weeks | 2 months |
| Clerk | 1 week | 1 month |

## 금지 사항

- 회의실에서 개인 과외 진행

## 복지

| 항목 | 정규직 | 계약직 |
|-|-|-|
| 학자금 | ○ | × |
| 휴양소 | ○ | △ |

△: 2년 이상 근무자에 한함

## 휴가와 포상

| 사유 | 휴가 |
|-|-|
| 본인 결혼 | 5일 |
| 자녀 결혼 | 1일 |

포상금은 다음과 같다.

| 근속 | 포상금 |
|-|-|
| 10년 | 70만 원 |
| 20년 | 90만 원 |
"""


@pytest.fixture
def read(library, docs):
    library.index(write_rules(docs, {"handbook.md": RULES}))
    with engine_of(library).services(Run()) as services:
        (document,), reader = services.snapshot.documents, services.reader
        stated = reader.read(document, services.snapshot.sentences(document.id, 0, 99))

        def grounds(*parts):
            return grounds_of(reader, [e for e in stated if any(p in e.quote for p in parts)])

        yield services, grounds


def test_a_denial_far_above_objects_only_to_a_claim_that_lacks_it(read):
    _, grounds = read
    for part, claim, is_denied in [
        ("tickets", "Staff may accept tickets from bidders worth up to $40.", True),
        ("tickets", "Staff may not accept tickets from bidders.", False),
        ("trailer", "Drivers may tow a private trailer on public holidays.", True),
        ("trailer", "Tow a private trailer.", True),
        ("trailer", "Towing a private trailer on public holidays is prohibited.", False),
        ("withhold", "Managers can withhold a bonus.", True),
        ("adverts", "Staff may post photos of client sites.", True),
        ("adverts", "Staff may share published adverts.", False),
        ("과외", "회의실에서 개인 과외를 진행할 수 있다.", True),
        ("과외", "회의실에서 개인 과외를 하면 안 된다.", False),
    ]:
        assert bool(crossed_out(claim, grounds(part))) is is_denied, claim


def test_a_figure_holds_only_for_its_own_row(read):
    services, grounds = read
    for parts, claim, is_open in [
        (["3 weeks"], "The notice for a designer is 3 weeks.", True),
        (["3 weeks"], "The notice for a seasonal designer is 3 weeks.", False),
        (["본인 결혼", "70만"], "본인 결혼 시 포상금은 70만 원입니다.", True),
        (
            ["본인 결혼", "70만"],
            "본인 결혼 휴가는 5일이고 근속 10년 포상금은 70만 원입니다.",
            False,
        ),
    ]:
        fault = services.verifier.verify(claim, grounds(*parts)).fault
        assert bool(fault) is is_open, (claim, fault)


def test_a_statement_has_its_denying_heading_and_the_legend_of_its_mark(read):
    services, grounds = read

    def quotes(part):
        return [e.quote for e in statement_of(services.reader, grounds(part).cores[0]).parts]

    assert quotes("과외")[0] == "금지 사항"
    assert quotes("휴양소") == ["휴양소 ○ △", "△: 2년 이상 근무자에 한함"]
    assert quotes("학자금") == ["학자금 ○ ×"]


@pytest.mark.parametrize(
    ("label", "denies"),
    [
        ("Never do these", True),
        ("Not permitted", True),
        ("What is not covered", True),
        ("지원 제외 대상", True),
        ("보상하지 않는 손해", True),
        ("Dos and don'ts", False),
        ("Permitted and prohibited uses", False),
        ("허용 및 금지 행위", False),
        ("전 모집단위(음악대학 제외)", False),
        ("금지 위반 시 징계 기준", False),
    ],
)
def test_labels_that_deny(label, denies):
    assert is_denying_label(label) is denies


@pytest.mark.parametrize(
    ("rows", "readings"),
    [
        (
            ["Role\tPhone\tData", "Sales\t$70\t9 GB", "Support\t\t4 GB"],
            ["Role: Sales | Phone: $70 | Data: 9 GB", "Role: Support | Data: 4 GB"],
        ),
        (
            ["직급\t\t일비\t식비", "부장\t3만 원\t\t2만 원", "과장\t상동\t좌동"],
            [
                "직급: 부장 | 일비: 3만 원 | 식비: 2만 원",
                "직급: 과장 | 일비: 3만 원 | 식비: 3만 원",
            ],
        ),
    ],
)
def test_a_table_typed_with_tabs_is_read_with_its_ditto_marks(tmp_path, rows, readings):
    (path := tmp_path / "rates.txt").write_text("\n".join(["Rates apply.", "", *rows]), "utf-8")
    assert [row.reading for row in Read(path).rows] == readings


def test_uneven_tabs_and_shades_with_a_meaning_are_doubted(tmp_path):
    (typed := tmp_path / "a.txt").write_text("Role\tPhone\tData\nSales\t$70\t9 GB\nSupport\t4 GB")
    assert Read(typed).sentence("Support").doubt == "shape"
    (page := tmp_path / "b.html").write_text(
        "<table><tr><th>Perk<th>Amount<tr><td>Cake<td>$15"
        '<tr><td bgcolor="#bbbbbb">Books<td bgcolor="#bbbbbb">$90</table>'
        "<p>Grey rows are no longer offered.</p>"
    )
    assert [row.doubt for row in Read(page).rows] == [None, "mark"]
