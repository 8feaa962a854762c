"""One small policy in every format, and the means to make other DOCX, HWPX and HWP files."""

import io
import zipfile

from hwpx import HwpxDocument
from hwpx.hwp5.cfb import CompoundFile, build_compound_file, read_all_streams

from tests.support.pdfs import draw, write_pdf

TITLE = "출장 규정"
CLAUSES = [
    "제1조(목적) 이 규정은 임직원의 출장에 관한 사항을 정한다.",
    "제2조(정산) ① 출장비는 귀임일부터 14일 이내에 정산하여야 한다.",
    "② 영수증은 원본을 제출한다. 다만, 전자영수증은 사본도 된다.",
    "제3조(숙박비) 숙박비의 상한은 다음 표와 같다.",
    "(단위: 천원)",
]
# None: merged with the cell above.
ROWS = [
    ["지역", "직급", "상한"],
    ["국내", "임원", "150"],
    [None, "직원", "90"],
    ["국외", "전원", "300"],
]

_NAMESPACES = (
    'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
)


def write_zip(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return path


def write_docx(path, body, **parts):
    parts["document"] = f"<body>{body}</body>"
    return write_zip(
        path,
        {f"word/{n}.xml": f"<{n} {_NAMESPACES}>{xml}</{n}>" for n, xml in parts.items()},
    )


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def paragraph(text, properties=""):
    return f"<p><pPr>{properties}</pPr>{text if text.startswith('<') else run(text)}</p>"


def docx_table(rows):
    def cell(text):
        if text is None:
            return "<tc><tcPr><vMerge/></tcPr><p/></tc>"
        content = text if text.startswith("<") else paragraph(text)
        return f'<tc><tcPr><vMerge w:val="restart"/></tcPr>{content}</tc>'

    return "<tbl>" + "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows) + "</tbl>"


def write_hwpx(path, body, header="", **parts):
    return write_zip(
        path,
        {
            "mimetype": "application/hwp+zip",
            "Contents/header.xml": f"<head>{header}</head>",
            "Contents/section0.xml": f"<sec>{body}</sec>",
            **parts,
        },
    )


def write_compound(path, streams):
    path.write_bytes(build_compound_file(streams.items()))
    return path


def streams_of(path):
    return dict(read_all_streams(CompoundFile(path.read_bytes())))


def _hancom(path):
    document = HwpxDocument.new()
    for text in (TITLE, *CLAUSES):
        document.add_paragraph(text)
    table = document.add_table(len(ROWS), 3)
    for row, texts in enumerate(ROWS):
        for column, text in enumerate(texts):
            table.set_cell_text(row, column, text or "")
    table.merge_cells(1, 0, 2, 0)
    document.save_to_path(path)


def _html():
    page = io.StringIO()
    page.write(f"<!DOCTYPE html>\n<html><body>\n<h1>{TITLE}</h1>\n")
    page.writelines(
        f"<p>{text.replace(' 이내에 ', chr(10) + ' 이내에 ')}</p>\n" for text in CLAUSES
    )
    page.write("<table>\n")
    for row in ROWS:
        cells = (f"<td rowspan={1 + (text == '국내')}>{text}</td>" for text in row if text)
        page.write(f"<tr>{''.join(cells)}</tr>\n")
    return page.getvalue() + "</table></body></html>\n"


def _markdown():
    rows = [f"| {' | '.join(text or '국내' for text in row)} |" for row in ROWS]
    rows.insert(1, "|---|---|--:|")
    clauses = "\n".join(CLAUSES).replace(" 이내에 ", "\n이내에 ")
    return f"# {TITLE}\n\n{clauses}\n\n" + "\n".join(rows) + "\n"


def _pdf_page(canvas):
    draw(canvas, [TITLE], y=720, size=18)
    for number, text in enumerate(CLAUSES):
        draw(canvas, [text], y=680 - 32 * number)
    for number, row in enumerate(ROWS):
        top = 530 - 24 * number
        canvas.line(60 if row[0] else 180, top, 420, top)
        for column, text in enumerate(row):
            draw(canvas, [text] if text else [], x=70 + 120 * column, y=top - 16)
    canvas.line(60, 434, 420, 434)
    for x in (60, 180, 300, 420):
        canvas.line(x, 530, x, 434)


def policy_source(suffix):
    return {".html": _html(), ".md": _markdown(), ".txt": "\n\n".join([TITLE, *CLAUSES])}[suffix]


def write_policy(path):
    """In the format that the path's extension names. Plain text has no table."""
    if path.suffix == ".docx":
        write_docx(path, "".join(map(paragraph, [TITLE, *CLAUSES])) + docx_table(ROWS))
    elif path.suffix in (".hwp", ".hwpx"):
        _hancom(path)
    elif path.suffix == ".pdf":
        write_pdf(path, [_pdf_page])
    else:
        path.write_text(policy_source(path.suffix), encoding="utf-8")
    return path
