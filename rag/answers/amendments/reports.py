"""A comparison as text, or as a side-by-side table (신구조문대비표) in HTML or DOCX."""

import io
from collections.abc import Iterator
from html import escape
from typing import Any, NamedTuple

from rag.answers.amendments.comparison import Amendment, figures_of, label_of, named
from rag.editions.changes import Change, ClauseVersion
from rag.messages import Note, worded
from rag.text.strings import printable

# A comparison as text. Changed words stand in [-…-] and {+…+}, or in colour.

_BRACKETS = {"-": ("[-", "-]"), "+": ("{+", "+}")}
_COLOURS = {"-": ("\x1b[9;31m", "\x1b[0m"), "+": ("\x1b[4;32m", "\x1b[0m")}


def as_text(amendment: Amendment, *, colour: bool) -> str:
    """Safe to print: the only control characters in it are the colours'."""
    language = amendment.language
    lines = [f"{named(amendment.old).text(language)} → {named(amendment.new).text(language)}"]
    lines.append(amendment.summary().text(language))
    if with_figures := [change for change in amendment.changes if change.figures]:
        lines += ["", Note("diff.figures").text(language)]
        lines += [f"  {worded(label_of(c), language)}: {figures_of(c)}" for c in with_figures]
    lines = [printable(line) for line in lines]
    for change in amendment.changes:
        sides = [side for side in (change.old, change.new) if side and side.page]
        pages = " → ".join(Note("diff.page", page=side.page).text(language) for side in sides)
        heading = (
            f"[{Note(f'diff.{change.kind}').text(language)}] {worded(label_of(change), language)}"
        )
        lines += ["", printable(f"{heading}  {pages}".rstrip()), *_body(change, colour)]
    return "\n".join(lines)


def _body(change: Change, colour: bool) -> Iterator[str]:
    if change.kind == "moved" and change.new:
        yield "  " + printable(change.new.text.partition("\n")[0])
        return
    for sign, side in (("-", change.old), ("+", change.new)):
        if side and change.kind == "changed":
            marks = (_COLOURS if colour else _BRACKETS)[sign]
            yield from (f"{sign} {line}" for line in _marked_lines(side, marks))
        elif side:
            yield from (f"{sign} {printable(line)}" for line in side.text.split("\n"))


def _marked_lines(side: ClauseVersion, marks: tuple[str, str]) -> list[str]:
    """Only the lines in which something differs."""
    lines, differs = [""], [False]
    for text, is_marked in side.pieces:
        for number, part in enumerate(printable(text).split("\n")):
            if number:
                lines.append("")
                differs.append(False)
            lines[-1] += f"{marks[0]}{part}{marks[1]}" if is_marked else part
            differs[-1] |= is_marked
    return [line for line, is_shown in zip(lines, differs, strict=True) if is_shown]


# A 신구조문대비표: the old and the new wording side by side, as HTML or DOCX.

Pieces = list[tuple[str, bool]]

_STYLE = """
body { font: 10.5pt/1.6 "Malgun Gothic", "Apple SD Gothic Neo", sans-serif; margin: 2em; }
h1 { text-align: center; font-size: 1.6em; }
table { border-collapse: collapse; width: 100%; table-layout: fixed; }
th, td { border: 1px solid #555; padding: .5em .7em; vertical-align: top; }
td { white-space: pre-line; overflow-wrap: anywhere; }
th { background: #eee; } th:last-child { width: 18%; }
del, ins { text-decoration: underline; font-weight: bold; }
del { color: #b42318; } ins { color: #1f5fd6; }
"""
_INKS = ("B42318", "1F5FD6")
_WIDTHS = (11.0, 11.0, 3.7)  # centimetres


class _TableRow(NamedTuple):
    """One clause: its two wordings, and what happened to it."""

    old: Pieces
    new: Pieces
    remark: Pieces


def as_html(amendment: Amendment) -> bytes:
    """One file, which loads nothing."""
    title = escape(Note("diff.title").text(amendment.language))
    notes = "".join(f"<p>{escape(line)}</p>" for line in _preface(amendment))
    head = "".join(
        f"<th>{escape(text).replace(chr(10), '<br>')}</th>" for text in _headers(amendment)
    )
    rows = "".join(
        f"<tr>{''.join(map(_html_cell, row, ('del', 'ins', 'b')))}</tr>\n"
        for row in _rows(amendment)
    )
    return (
        f'<!doctype html>\n<html lang="{amendment.language}">'
        f'<head><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style></head>\n'
        f"<body><h1>{title}</h1>{notes}\n<table><thead><tr>{head}</tr></thead>\n"
        f"<tbody>\n{rows}</tbody></table></body></html>\n"
    ).encode()


def as_docx(amendment: Amendment) -> bytes:
    """A Word file in A4 landscape, with the header row on every page."""
    import docx
    from docx.enum.section import WD_ORIENT
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Cm, Pt

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page, style = document.sections[0], document.styles["Normal"]
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Cm(29.7), Cm(21)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    style.font.name, style.font.size = "Malgun Gothic", Pt(10)
    style.element.rPr.rFonts.set(qn("w:eastAsia"), "Malgun Gothic")
    style.paragraph_format.space_after = Pt(3)
    title = document.add_paragraph()
    title.alignment = WD_ALIGN_PARAGRAPH.CENTER
    heading = title.add_run(Note("diff.title").text(amendment.language))
    heading.bold, heading.font.size = True, Pt(18)
    for line in _preface(amendment):
        document.add_paragraph(line)
    table = document.add_table(0, 3, "Table Grid")
    table.autofit = False
    for column, width in zip(table.columns, _WIDTHS, strict=True):
        column.width = Cm(width)
    header = table.add_row()
    header._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # noqa: SLF001 (no public way)
    for cell, text in zip(header.cells, _headers(amendment), strict=True):
        cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
        cell.paragraphs[0].add_run(text).bold = True
    for row in _rows(amendment):
        for cell, pieces, ink in zip(table.add_row().cells, row, (*_INKS, None), strict=True):
            _fill(cell.paragraphs[0], pieces, ink)
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


def _fill(paragraph: Any, pieces: Pieces, ink: str | None) -> None:
    from docx.shared import RGBColor

    for text, is_marked in pieces:
        run = paragraph.add_run(printable(text))
        run.bold = is_marked
        if is_marked and ink:
            run.underline, run.font.color.rgb = True, RGBColor.from_string(ink)


def _html_cell(pieces: Pieces, tag: str) -> str:
    texts = ((escape(printable(text)), is_marked) for text, is_marked in pieces)
    return (
        "<td>"
        + "".join(f"<{tag}>{t}</{tag}>" if is_marked else t for t, is_marked in texts)
        + "</td>"
    )


def _preface(amendment: Amendment) -> Iterator[str]:
    language = amendment.language
    yield amendment.summary().text(language)
    if with_figures := [change for change in amendment.changes if change.figures]:
        yield Note("diff.figures").text(language)
        yield from (
            printable(f"· {worded(label_of(c), language)}: {figures_of(c)}") for c in with_figures
        )
    yield from (printable(f"※ {note.text(language)}") for note in amendment.warnings())


def _headers(amendment: Amendment) -> list[str]:
    language = amendment.language
    sides = (("diff.old", amendment.old), ("diff.new", amendment.new))
    headers = [
        printable(f"{Note(name).text(language)}\n{named(side).text(language)}")
        for name, side in sides
    ]
    return [*headers, Note("diff.remarks").text(language)]


def _rows(amendment: Amendment) -> Iterator[_TableRow]:
    language = amendment.language

    def wording(side: ClauseVersion | None, otherwise: str) -> Pieces:
        return side.pieces if side else [(f"<{Note(otherwise).text(language)}>", True)]

    for change in sorted(amendment.changes, key=lambda change: change.position):
        pages = [
            Note("diff.page", page=s.page).text(language)
            for s in (change.old, change.new)
            if s and s.page
        ]
        rest = [worded(label_of(change), language), figures_of(change), " → ".join(pages)]
        remark = [
            (Note(f"diff.{change.kind}").text(language), True),
            ("".join(f"\n{x}" for x in rest if x), False),
        ]
        yield _TableRow(
            wording(change.old, "diff.added"), wording(change.new, "diff.removed"), remark
        )
