"""Web pages, as their own styles show them. Nothing that a page refers to is fetched or run."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from rag.documents.blocks import Block, RawPage, ReadOptions
from rag.documents.notices import UNREAD_OBJECT
from rag.documents.read.css import Style, StyleSheet, in_hex, inline_style, shift_in
from rag.documents.read.equations import web_equation
from rag.documents.read.flow import Flow, Paragraph, Picture, Stack
from rag.documents.read.grids import (
    HEADER_SHADE,
    GridCell,
    check_nesting,
    check_spans,
    shade_of,
    table_blocks,
)
from rag.documents.read.icons import UNREAD_ICON, counts_in_cell
from rag.documents.read.numbering import numeral
from rag.documents.read.packages import MAX_TAGS, Element, integer
from rag.documents.read.symbols import as_drawn
from rag.documents.read.web_marks import icon_of, marks_around, size_of
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import bounded_bytes
from rag.text.decoding import decode

_CHARSET = re.compile(rb"<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*[\"']?([\w-]+)", re.I)
# As in browsers, these labels mean the Windows superset.
_KOREAN = re.compile(r"euc-?kr|ks_?c_?5601.*|(?:x-)?windows-949|ms949", re.I)
_WESTERN = re.compile(r"iso-?8859-1|latin-?1|(?:us-)?ascii", re.I)
_LEFT_OUT = re.compile("title|script|style|nav|template|noscript|select|iframe|xml|rt|rp")
_BLOCKS = re.compile(
    "p|div|h[1-6]|li|[oud]l|d[td]|table|caption|t[rdh]|pre|blockquote|section|article|main|aside"
    "|header|footer|address|figure|figcaption|details|summary|form|fieldset|legend|center|hr|body"
)
_TYPED_LABEL = re.compile(
    r"[①-⑳•※]|제\s*\d+\s*[조장절]\s*[( ]|(?:\(?\d{1,2}|[가나다라마바사아])[.)]\s"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
# What a server would have run, in a page that was saved from its source.
_SERVER_CODE = re.compile(r"<%(?:(?!%>|<%).)*+%>|<\?(?:php|=)(?:(?!\?>|<\?).)*+\?>", re.S | re.I)
_UNSHOWN_INPUTS = ("hidden", "password", "submit", "button", "reset", "image", "file", "search")


def read_html(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    data = bounded_bytes(path)
    found = _CHARSET.search(data[:8192])
    # A page that says UTF-16 in bytes that read as ASCII is mistaken.
    label = found[1].decode() if found and not found[1].lower().startswith(b"utf") else ""
    label = "cp949" if _KOREAN.fullmatch(label) else label
    source = decode(data, "cp1252" if _WESTERN.fullmatch(label) else label)
    yield from html_pages(_SERVER_CODE.sub(_in_place_of_code, source), options)


def _in_place_of_code(code: re.Match[str]) -> str:
    """Code that prints a value leaves a gap in its sentence, which must not close in silence."""
    return "\N{REPLACEMENT CHARACTER}" if code[0][2] == "=" else ""


def html_pages(source: str, options: ReadOptions = ReadOptions()) -> Iterator[RawPage]:  # noqa: B008
    if source.count("<") > MAX_TAGS:
        raise DocumentError(Note("documents.too_many_elements"))
    source = re.sub(r"</(?:body|html)\s*>", "", source, flags=re.I)  # browsers read on past them
    parser = etree.HTMLParser(
        encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(b"<html>" + source.encode("utf-8", "replace"), parser)
    # The parser gives up without raising, which would lose the rest of the page.
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise DocumentError(Note("documents.nested_too_deep"))
    return _Reader(root).read().pages(options)


@dataclass
class _Grid:
    """Gives a table's cells their rows and columns, around those that span several."""

    cells: list[GridCell] = field(default_factory=list)
    row: int = 0
    column: int = 0
    spanned: int = 0
    hanging: dict[int, GridCell] = field(default_factory=dict)  # by column, from rows above

    def place(self, element: Element, shade: int | None = None) -> GridCell:
        while (above := self.hanging.get(self.column)) and above.row + above.rows > self.row:
            self.column = above.column + above.columns
        rows = integer(element.get("rowspan"), 1) or 1000  # 0: down to the end
        columns = max(1, integer(element.get("colspan"), 1))
        cell = GridCell(self.row, self.column, max(1, rows), columns, shade)
        self.column += columns
        self.spanned += cell.rows * columns - 1
        check_spans(self.column, self.spanned)
        if cell.rows > 1:
            self.hanging.update(dict.fromkeys(range(cell.column, self.column), cell))
        self.cells.append(cell)
        return cell

    def end_group(self) -> None:
        for cell in self.hanging.values():
            cell.rows = max(1, min(cell.rows, self.row - cell.row))
        self.hanging.clear()


class _Look(NamedTuple):
    """What an element's text inherits."""

    shift: int = 0
    face: str = ""
    bold: bool = False
    keeps_lines: bool = False
    closing_mark: str = ""  # drawn after its content, and not inherited

    def within(self, element: Element, style: Style) -> "_Look":
        face = style.get("font-family") or element.get("face") or self.face
        bold = self.bold or element.tag in ("b", "strong", "th")
        if (weight := style.get("font-weight", "inherit")) != "inherit":
            bold = weight.startswith("bold") or integer(weight, 400) >= 600
        return _Look(
            shift_in(element, style) or self.shift,
            face.partition(",")[0].strip(),
            bold,
            self.keeps_lines or element.tag == "pre",
        )


class _Reader:
    """A loop and not a recursion, since old pages leave hundreds of tags unclosed."""

    def __init__(self, root: Element) -> None:
        self._root, self._sheet, self._flow = root, StyleSheet(root), Flow()
        self._targets: list[Stack] = []  # each open cell or footer
        self._grids: list[_Grid] = []
        self._lists: list[tuple[int, int, str]] = []  # next number, step, style
        self._depths = [0]  # how many items are open in the body, and in each open cell
        self._looks = [_Look()]  # of each open element
        self._text, self._label = Paragraph(), ""
        self._level: int | None = None

    def read(self) -> Flow:
        walk, skipped = etree.iterwalk(self._root, events=("start", "end")), None
        for event, element in walk:
            if event == "end":
                if element is not skipped:
                    self._add_icon(self._looks[-1].closing_mark, element)
                    self._end(element, str(element.tag))
                    self._looks.pop()
                self._add(element.tail)
            elif not self._enters(element, self._sheet.of(element)):
                walk.skip_subtree()
                skipped = element
        self._flush()
        return self._flow

    def _enters(self, element: Element, style: Style) -> bool:
        is_control = element.tag in ("input", "select")
        if not is_control and _is_left_out(element):
            return False
        if notice := self._sheet.why_unseen(element, style):
            if any(text.strip() for text in element.itertext()):
                self._flow.note(notice)
            if element.tag in ("td", "th") and self._grids and style.get("display") != "none":
                self._grids[-1].place(element)  # it still takes up its column
            return False
        if is_control:
            self._add(_value_of(element))
            return False
        if element.tag == "math":
            self._text.add_equation(web_equation(element))
            return False
        before, after = marks_around(element, style, self._sheet)
        icon = None if before or after else icon_of(element, style)
        if element.tag == "svg" or (icon is not None and element.text and element.text.strip()):
            self._add_icon(icon or "", element)  # its text only names it
            return False
        self._looks.append(self._looks[-1].within(element, style)._replace(closing_mark=after))
        self._start(element, str(element.tag))
        self._add_icon(before or icon or "", element)
        self._add(element.text)
        return True

    def _add_icon(self, mark: str, element: Element) -> None:
        if mark:
            in_cell = element.tag == "td" or counts_in_cell(mark, element)
            self._text.add_icon(mark, in_cell=in_cell)

    def _add(self, text: str | None) -> None:
        if text:
            look = self._looks[-1]
            text = text if look.keeps_lines else text.replace("\n", " ").replace("\t", " ")
            self._text.add(as_drawn(text, look.face), bold=look.bold, shift=look.shift)

    def _flush(self) -> None:
        if self._text.has_text:
            lines = self._text.lines(self._label, self._level, self._depths[-1])
            self._put(lines, self._text.height)
            self._label = ""
        elif self._text.is_blank_line:
            self._put([], 1)
        elif (
            self._label or self._depths[-1]
        ):  # an item's mark waits for its text, which may be a block of its own
            return
        self._text = Paragraph()

    def _put(self, blocks: list[Block], height: int = 0) -> None:
        if self._targets:
            self._targets[-1].add(blocks, height)
        else:
            self._flow.add(blocks)

    def _start(self, element: Element, tag: str) -> None:
        if _BLOCKS.fullmatch(tag):
            self._flush()
        if _is_site_footer(element):
            self._flush()
            self._targets.append(Stack())
        self._depths[-1] += _deepens(element)
        if tag in _HEADINGS:
            self._level = _HEADINGS[tag]
        elif tag == "br":
            self._text.add("\n")
        elif tag == "img" and element.get("alt") != "":
            if icon_of(element, {}) in ("", UNREAD_ICON):
                load = partial(_embedded, element.get("src", ""))
                self._flow.picture(Picture(load, *size_of(element)))
        elif tag in ("object", "embed"):
            self._flow.note(UNREAD_OBJECT)
        elif tag in ("ol", "ul"):
            self._lists.append(_new_list(element))
        elif tag == "li" and self._lists:
            self._label += self._next_label(element)
        elif tag == "table":
            self._grids.append(_Grid())
            check_nesting(len(self._grids))
        elif tag in ("td", "th") and self._grids:
            self._targets.append(self._grids[-1].place(element, self._shade(element)).content)
            self._depths.append(0)

    def _end(self, element: Element, tag: str) -> None:
        if _BLOCKS.fullmatch(tag):
            self._flush()
        self._depths[-1] -= _deepens(element)
        if tag in _HEADINGS:
            self._level = None
        elif tag in ("ol", "ul"):
            self._lists.pop()
        elif tag == "li":
            self._text, self._label = Paragraph(), ""
        elif tag == "table":
            layout = element.get("role") in ("presentation", "none")
            self._put(table_blocks(self._grids.pop().cells, layout=layout))
        elif tag in ("td", "th") and self._grids:
            self._targets.pop()
            self._depths.pop()
        elif tag == "tr" and self._grids:
            self._grids[-1].row += 1
            self._grids[-1].column = 0
        elif tag in ("thead", "tbody") and self._grids:
            self._grids[-1].end_group()
        if _is_site_footer(element):
            self._flush()
            self._flow.add_running(self._targets.pop().blocks)

    def _shade(self, cell: Element) -> int | None:
        row = cell.getparent()
        group = None if row is None else row.getparent()
        is_header = cell.tag == "th" or cell.get("role") == "columnheader"
        if is_header or (group is not None and group.tag == "thead"):
            return HEADER_SHADE
        for element in (cell,) if row is None else (cell, row):
            style = self._sheet.of(element)
            styled = style.get("background-color") or style.get("background")
            if colour := styled or element.get("bgcolor"):
                return shade_of(in_hex(colour))
        return None

    def _next_label(self, item: Element) -> str:
        number, step, style = self._lists[-1]
        number = integer(item.get("value"), number)
        self._lists[-1] = number + step, step, style
        # Sites that type their own numbers turn the automatic ones off in a style sheet.
        typed = _TYPED_LABEL.match(next((t for t in item.itertext() if t.strip()), "").lstrip())
        if style == "none" or (typed and "data-end" not in item.attrib):
            return ""
        if style in ("disc", "circle", "square"):
            return "• "
        return f"{numeral(number, style)}{item.get('data-end', '.')} "


def _new_list(element: Element) -> tuple[int, int, str]:
    own = inline_style(element)
    styled = (own.get("list-style-type") or own.get("list-style", "")).partition(" ")[0]
    style = styled or element.get("type", "1" if element.tag == "ol" else "disc")
    if element.get("reversed") is not None:
        return integer(element.get("start"), len(element.findall("li"))), -1, style
    return integer(element.get("start"), 1), 1, style


def _deepens(element: Element) -> bool:
    """Editors also put a list straight into another, where it belongs to the item before it."""
    if element.tag in ("ol", "ul"):
        parent = element.getparent()
        return parent is not None and parent.tag in ("ol", "ul")
    return element.tag == "li"


def _is_left_out(element: Element) -> bool:
    is_navigation = element.get("role") in ("navigation", "banner")
    return is_navigation or bool(_LEFT_OUT.fullmatch(str(element.tag)))


def _is_site_footer(element: Element) -> bool:
    if element.tag == "footer":
        return next(element.iterancestors("article", "main", "section"), None) is None
    return element.tag == "div" and element.get("role") == "contentinfo"


def _value_of(control: Element) -> str:
    if control.tag == "select":
        chosen = (option for option in control.iter("option") if "selected" in option.attrib)
        return ", ".join(option.text or "" for option in chosen)
    kind = control.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "☑ " if "checked" in control.attrib else "☐ "
    return "" if kind in _UNSHOWN_INPUTS else control.get("value", "")


def _embedded(address: str) -> bytes | None:
    """A picture that the page holds itself. Raises ValueError if it is damaged."""
    return base64.b64decode(address.partition(",")[2]) if address.startswith("data:") else None
