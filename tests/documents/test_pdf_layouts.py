"""PDF tables that only white space lays out, and what on a page is no table or no heading."""

import pytest

from tests.support.pdfs import draw, draw_table, write_pdf
from tests.support.reading import Read

COLUMNS = (66, 180, 330)
HEADER = ["Record", "On site", "In archive"]
RECORDS = [
    HEADER,
    ["Invoices", "2 years", "5 years"],
    ["Applications of people\nwho were not hired", "6 months", ""],
    ["Reports on accidents\nwith chemicals", "", "30 years"],
    ["Visitor logs", "1 year", "3 years"],
]
READINGS = [
    "Record: Invoices | On site: 2 years | In archive: 5 years",
    "Record: Applications of people who were not hired | On site: 6 months",
    "Record: Reports on accidents with chemicals | In archive: 30 years",
    "Record: Visitor logs | On site: 1 year | In archive: 3 years",
]


@pytest.fixture
def read(tmp_path):
    return lambda *pages: Read(write_pdf(tmp_path / "a.pdf", pages))


def aligned(rows, *, ruled=False, centred=False, by_line=False, last=None):
    """A page with a table that has no vertical rules. The line `last` is stored after all else."""

    def page(canvas):
        top, pieces = 640, []
        for row in rows:
            cells = [text.splitlines() for text in row]
            height = max(map(len, cells))
            for x, lines in zip(COLUMNS, cells, strict=True):
                start = top - 15 - 6 * (height - len(lines)) * centred
                pieces += [(x, start - 12 * n, line) for n, line in enumerate(lines)]
            if ruled:
                canvas.line(60, top, 440, top)
            top -= 12 * height + 10
        if ruled:
            canvas.line(60, top, 440, top)
        pieces.append((60, top - 50, "Older records are destroyed."))
        pieces.sort(key=lambda piece: (piece[2] == last, -piece[1] * by_line))
        for x, y, line in pieces:
            draw(canvas, [line], x, y, 10, "Helvetica-Bold" if line in HEADER else None)

    return page


def readings(read):
    """One that is in doubt ends in "!"."""
    return [s.reading + "!" * bool(s.doubt) for s in read.sentences]


@pytest.mark.parametrize("by_line", [False, True], ids=["stored by cell", "stored by line"])
@pytest.mark.parametrize("centred", [False, True], ids=["top", "centred"])
@pytest.mark.parametrize("ruled", [False, True], ids=["unruled", "ruled across"])
def test_wrapped_and_blank_cells_keep_their_places(read, ruled, centred, by_line):
    found = read(aligned(RECORDS, ruled=ruled, centred=centred, by_line=by_line))
    assert readings(found) == [*READINGS, "Older records are destroyed."]


@pytest.mark.parametrize("line", ["who were not hired", "with chemicals"])
def test_a_line_that_is_stored_elsewhere_stays_in_its_cell(read, line):
    found = read(aligned(RECORDS, ruled=True, last=line))
    assert readings(found) == [*READINGS, "Older records are destroyed."]


def test_a_heading_that_is_centred_over_columns_names_them_all(read):
    def page(canvas):
        rows = [["", "Hotel", "Meals", "Taxi"], ["Chief", "$90", "$30", "$20"]]
        draw(canvas, ["Grade"], 66, 649, 10)
        draw(canvas, ["Daily limit"], 275, 649, 10)
        draw_table(canvas, [*rows, ["Clerk", "$70", "$25", "$10"]], walls=False, floors=False)

    assert readings(read(page))[-1] == (
        "Grade: Clerk | Daily limit Hotel: $70 | Daily limit Meals: $25 | Daily limit Taxi: $10"
    )


def test_cells_that_run_together_are_in_doubt(read):
    rows = [*RECORDS[:2], ["Maps", "12 years unless on loan, or 40 years", ""], RECORDS[-1]]
    assert [row.doubt for row in read(aligned(rows)).rows] == [None, "shape", None]


@pytest.mark.parametrize(
    "lines",
    [
        ["I, the tenant of room|, agree to pay", "the sum of|dollars on the first day of",
         "each month, beginning on the day of|in this year."],
        ["1.|Keys are returned at the desk.", "2.|Rooms are left by noon.",
         "3.|Pets stay outside."],
        ["A.|Keys are returned at the desk.", "B.|Rooms are left by noon.",
         "C.|Pets stay outside."],
        ["제1조(목적)|이 규정은 대관을 정한다.", "제2조(신청)|신청은 서면으로 한다.",
         "제3조(취소)|취소는 전날까지 한다."],
    ],
    ids=["blanks of a form", "numbered", "lettered", "articles"],
)  # fmt: skip
def test_prose_with_gaps_is_no_table(read, lines):
    def page(canvas):
        for number, line in enumerate(lines):
            before, after = line.split("|")
            draw(canvas, [before], y=660 - 18 * number)
            draw(canvas, [after], x=90 + canvas.stringWidth(before), y=660 - 18 * number)

    found = read(page)
    assert [sentence.text for sentence in found.sentences if sentence.cells] == []
    assert "".join("".join(found.texts).split()) == "".join("".join(lines).split()).replace("|", "")


@pytest.mark.parametrize(
    ("before", "after", "doubted"),
    [
        ("Fees are refunded in full to guests who", ["", "cancel a week ahead."], True),
        ("Fees are refunded (but not to", ["Hall", "groups) in full."], True),
        ("Fees are refunded in full.", ["Hall", "Deposits are kept."], False),
    ],
)
def test_a_cell_that_a_page_break_cuts_is_in_doubt(read, before, after, doubted):
    first = [["Item", "Details"], ["Desk", "Keys are free."], ["Room", before]]
    found = read(
        lambda canvas: draw_table(canvas, first, top=150, step=190),
        lambda canvas: draw_table(canvas, [after, ["Yard", "Bins are free."]], top=780, step=190),
    )
    doubt = "cut" if doubted else None
    assert [row.doubt for row in found.rows] == [None, doubt, doubt, None]
    codes = [[notice.code for notice in page.notices] for page in found.pages]
    assert codes == [["notices.unsure_cut"] * doubted] * 2


ARTICLES = ["제1조(목적) 이 규정은 시설의 대관을 정한다.", "제2조(신청) 대관은 서면으로 신청한다."]


def paths(read, *words):
    return [read.sentence(part).path for part in words]


@pytest.mark.parametrize("x", [20, 560])
def test_a_side_tab_is_no_sentence(read, x):
    def page(canvas):
        draw(canvas, ARTICLES)
        for number, letter in enumerate("시설관리편"):
            draw(canvas, [letter], x, 670 - 11 * number, 10)

    assert " ".join(read(page).texts) == " ".join(ARTICLES)


def test_the_issuer_on_a_cover_heads_no_article(read):
    def cover(canvas):
        draw(canvas, ["시설 대관 규정"], 180, 600, 28)
        draw(canvas, ["한빛문화재단"], 220, 200, 18)

    found = read(cover, ARTICLES, ["제3조(취소) 취소는 전날까지 한다."])
    assert paths(found, "대관을 정한다", "전날까지") == [["제1조(목적)"], ["제3조(취소)"]]


@pytest.mark.parametrize(
    "front",
    [
        ["목 차", "제1장 총칙 ........ 2", "제2장 신청 ........ 2", "제3장 취소 ........ 3",
         "제4장 보칙 ........ 3", "부칙 ........ 4"],
        ["1. 개정 이유", "요금을 현실에 맞춘다.", "2. 주요 내용", "신청 방법을 바꾼다."],
    ],
    ids=["contents", "numbered preface"],
)  # fmt: skip
def test_front_matter_heads_no_article(read, front):
    found = read(front, ARTICLES)
    assert paths(found, "대관을 정한다", "서면으로") == [["제1조(목적)"], ["제2조(신청)"]]


def test_an_annex_holds_its_numbered_sections_though_they_are_set_larger(read):
    def annex(canvas):
        draw(canvas, ["[별표 1]"], y=720)
        draw(canvas, ["1. 강당"], y=680, size=13)
        draw(canvas, ["강당의 요금은 하루에 9만원으로 한다."], y=650)
        draw(canvas, ["2. 서고"], y=610, size=13)
        draw(canvas, ["서고의 요금은 하루에 2만원으로 한다."], y=580)

    found = read(ARTICLES, annex)
    assert paths(found, "9만원", "2만원") == [["[별표 1]", "1. 강당"], ["[별표 1]", "2. 서고"]]


@pytest.mark.parametrize("centred", [False, True])
def test_a_label_that_breaks_early_is_whole(tmp_path, monkeypatch, centred):
    monkeypatch.setitem(globals(), "COLUMNS", (66, 200, 330))
    page = aligned(RECORDS, centred=centred, by_line=True)
    got = readings(Read(write_pdf(tmp_path / "a.pdf", [page])))
    assert all(text in READINGS for text in got[:-1]), str(got)


def test_a_figure_that_overflows_its_cell_is_whole_or_in_doubt(tmp_path):
    def page(canvas):
        rows = [["Grade", "Hotel", "Meals"], ["Chief", "", "30"], ["Clerk", "70", "20"]]
        draw_table(canvas, rows)
        draw(canvas, ["12500"], x=258, y=597, size=10)  # its last digit is past the rule at 280

    row = Read(write_pdf(tmp_path / "a.pdf", [page])).rows[0]
    assert row.doubt or row.reading == "Grade: Chief | Hotel: 12500 | Meals: 30", row.reading


def test_each_mark_between_two_rules_goes_with_the_line_that_it_is_level_with(read):
    def page(canvas):
        for y in (640, 614, 554):
            canvas.line(60, y, 500, y)
        for x, header in zip(
            (60, 170, 280, 390), ("No.", "Offence", "Warning", "Ban"), strict=True
        ):
            canvas.line(x, 640, x, 554)
            draw(canvas, [header], x + 6, 623, 10)
        canvas.line(500, 640, 500, 554)
        rows = [("1", "Litter", 286), ("2", "Theft", 396), ("3", "Noise", 286)]
        for at, (number, offence, x) in enumerate(rows):
            for left, text in ((66, number), (176, offence), (x, "O")):
                draw(canvas, [text], left, 600 - 18 * at, 10)

    assert readings(read(page)) == [
        "No.: 1 | Offence: Litter | Warning: O",
        "No.: 2 | Offence: Theft | Ban: O",
        "No.: 3 | Offence: Noise | Warning: O",
    ]


def test_a_merged_note_that_a_page_break_cuts_puts_all_its_rows_in_doubt(read):
    first = [["Item", "Remarks"], ["Desk", "Halved where a written notice is not"], ["Room", None]]
    second = [["Yard", "given a week before."], ["Shed", None], ["Loft", "None."]]
    found = read(
        lambda canvas: draw_table(canvas, first, top=150, step=190),
        lambda canvas: draw_table(canvas, second, top=780, step=190),
    )
    assert [row.doubt for row in found.rows] == ["cut"] * 4 + [None]
