"""What is particular to DOCX and HWPX."""

from hypothesis import given
from hypothesis import strategies as st

from rag.documents.notices import HIDDEN, STRUCK_OUT, UNREAD_PICTURE
from rag.documents.read.numbering import Counts, Level
from rag.documents.read.readers import read_pages
from tests.support.office import docx_table, paragraph, run, write_docx, write_hwpx
from tests.support.reading import Read

NUMBERING = """
<abstractNum w:abstractNumId="0">
<lvl w:ilvl="0"><start w:val="1"/><numFmt w:val="decimal"/><lvlText w:val="제%1조"/></lvl>
<lvl w:ilvl="1"><start w:val="1"/><numFmt w:val="decimalEnclosedCircle"/><lvlText w:val="%2"/></lvl>
</abstractNum>
<num w:numId="1"><abstractNumId w:val="0"/></num>
<num w:numId="2"><abstractNumId w:val="0"/>
<lvlOverride w:ilvl="0"><startOverride w:val="7"/></lvlOverride></num>"""


def lines(path):
    return [block.text for raw_page in read_pages(path) for block in raw_page.blocks]


def numbered(text, level=0, instance=1, more=""):
    return paragraph(
        text, f'<numPr><ilvl w:val="{level}"/><numId w:val="{instance}"/></numPr>{more}'
    )


def test_docx_automatic_numbers_become_text(tmp_path):
    styles = '<style w:styleId="a"><pPr><numPr><numId w:val="1"/></numPr></pPr></style>'
    body = [
        numbered("목적"),
        numbered("하나", 1),
        numbered(f"<del>{run('삭제')}</del>", 1, more="<rPr><del/></rPr>"),
        numbered("둘째", 1),
        paragraph("정의", '<pStyle w:val="a"/>'),
        numbered("다시", 1),
        numbered("부록", instance=2),
    ]
    path = write_docx(tmp_path / "a.docx", "".join(body), numbering=NUMBERING, styles=styles)
    assert lines(path) == ["제1조 목적", "① 하나", "② 둘째", "제2조 정의", "① 다시", "제7조 부록"]


def test_docx_reads_as_with_changes_accepted(tmp_path):
    box = f"<txbxContent>{paragraph('상자')}</txbxContent>"
    body = paragraph(
        f"{run('기한은 ')}<del>{run('7')}</del><ins>{run('14')}</ins>"
        f"{run('숨김', '<vanish/>')}{run('취소', '<strike/>')}"
        f"<sdt><sdtContent>{run('일이다.')}</sdtContent></sdt>"
        '<r><instrText>PAGE</instrText><footnoteReference w:id="2"/></r>'
        f"<r><AlternateContent><Choice><drawing>{box}</drawing></Choice>"
        f"<Fallback><pict>{box}</pict></Fallback></AlternateContent></r>"
        "<r><drawing><pic/></drawing></r>"
    )
    notes = f'<footnote w:id="2">{paragraph("영업일 기준")}</footnote>'
    path = write_docx(tmp_path / "a.docx", body, footnotes=notes, header1=paragraph("머리말"))
    assert lines(path) == ["기한은 14일이다.", "* 영업일 기준", "상자"]
    assert Read(path).pages[0].notices == (HIDDEN, STRUCK_OUT, UNREAD_PICTURE)


def test_docx_heading_styles_give_sections(tmp_path):
    styles = "".join(f'<style w:styleId="{n}"><name w:val="heading {n}"/></style>' for n in "12")
    body = [
        paragraph("Handbook", '<pStyle w:val="1"/>'),
        paragraph("Leave", '<pStyle w:val="1"/>'),
        paragraph("Sick leave", '<pStyle w:val="2"/>'),
        paragraph(run("Ten days a year are paid.", '<sz w:val="40"/>')),
    ]
    read = Read(write_docx(tmp_path / "a.docx", "".join(body), styles=styles))
    assert read.sentence("Ten days").section == "Leave > Sick leave"


def test_a_frame_unwraps_and_an_inner_table_is_kept(tmp_path):
    inner = paragraph("(단위: 원)") + docx_table([["등급", "금액"], ["일반", "500"]])
    outer = docx_table([["항목", "내용"], ["수수료", inner], ["기한", "30일"]])
    frame = docx_table([[paragraph("제1조(요금) 요금은 표와 같다.") + outer]])
    read = Read(write_docx(tmp_path / "a.docx", frame))
    assert read.sentence("30일").cells == [("항목", "기한"), ("내용", "30일")]
    row = read.sentence("500")
    assert (row.section, row.caption) == ("제1조(요금)", "(단위: 원)")
    assert row.cells == [("항목", "수수료"), ("등급", "일반"), ("금액", "500")]


def test_rows_stacked_in_one_are_paired_but_a_wrapped_label_is_not(tmp_path):
    def stacked(*texts):
        return "".join(map(paragraph, texts))

    row = [stacked("본인의", "경조사"), stacked("∘결혼", "∘이사"), stacked("5일", "1일")]
    read = Read(write_docx(tmp_path / "a.docx", docx_table([["구분", "사유", "일수"], row])))
    assert [[text for _, text in row.cells] for row in read.rows] == [
        ["본인의 경조사", "∘결혼", "5일"],
        ["본인의 경조사", "∘이사", "1일"],
    ]


def test_hwpx_numbers_notes_and_changes(tmp_path):
    def text(content, shape=0, more=""):
        return f'<p paraPrIDRef="{shape}"><run><t>{content}</t>{more}</run></p>'

    def control(tag, content):
        return f"<ctrl><{tag}><subList>{text(content)}</subList></{tag}></ctrl>"

    header = """<numbering id="1"><paraHead level="1" start="3">제^1조</paraHead>
        <paraHead level="2" numFormat="CIRCLED_DIGIT">^2</paraHead></numbering>
        <paraPr id="1"><heading type="NUMBER" idRef="1" level="0"/></paraPr>
        <paraPr id="2"><heading type="NUMBER" idRef="1" level="1"/></paraPr>
        <charPr id="9"><strikeout shape="SOLID"/></charPr>"""
    body = [
        text("기한", 1, control("header", "머리말")),
        text("<deleteBegin/>7<deleteEnd/>14일<tab/>이내", 2, control("footNote", "영업일 기준")),
        '<p><run charPrIDRef="9"><t>취소</t></run></p>',
        text("연장", 2),
    ]
    path = write_hwpx(tmp_path / "a.hwpx", "".join(body), header)
    assert lines(path) == ["제3조 기한", "① 14일 이내", "* 영업일 기준", "② 연장"]


@given(st.lists(st.integers(1, 3), max_size=40))
def test_outline_numbers_only_ever_rise(depths):
    levels = {1: Level("%1"), 2: Level("%1.%2"), 3: Level("%1.%2.%3")}
    counts = Counts()
    labels = [tuple(map(int, counts.next_label(levels, depth).split("."))) for depth in depths]
    assert labels == sorted(set(labels))
    assert list(map(len, labels)) == depths
