"""A table's unit scales its amounts. It is no amount itself, and no unit of its other columns."""

import pytest

from rag.answers.answering import Run
from rag.evidence.grounds import grounds_of
from rag.library import engine_of
from tests.support.editions import write_rules

ROWS = "본인 결혼,700,5\n자녀 결혼,500,1\n"
SHEETS = {
    "caption": f"경조금 기준,,\n,,(단위: 천원)\n구분,경조금,휴가일수\n{ROWS}",
    "header": f"구분,경조금(천원),휴가일수\n{ROWS}",
    "figure in the header": f'구분,"경조금(1,000원)",휴가일수\n{ROWS}',
}


@pytest.mark.parametrize("sheet", SHEETS.values(), ids=SHEETS)
@pytest.mark.parametrize(
    ("claim", "is_stated"),
    [
        ("본인 결혼 경조금은 70만원입니다.", True),
        ("본인 결혼 휴가일수는 5일입니다.", True),
        ("본인 결혼 경조금은 1,000원입니다.", False),
        ("본인 결혼 경조금은 700원입니다.", False),
        ("본인 결혼 휴가일수는 5,000원입니다.", False),
    ],
)
def test_which_figures_a_sheet_states(library, docs, sheet, claim, is_stated):
    library.index(write_rules(docs, {"경조금.csv": sheet}))
    with engine_of(library).services(Run()) as services:
        (document,), reader = services.snapshot.documents, services.reader
        rows = reader.read(document, services.snapshot.sentences(document.id, 0, 99))
        faults = [services.verifier.verify(claim, grounds_of(reader, [row])).fault for row in rows]
    assert any(fault is None or fault.check == "meaning" for fault in faults) is is_stated
