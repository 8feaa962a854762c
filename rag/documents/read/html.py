"""Web pages, as their own styles show them. Nothing that a page refers to is fetched or run."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import tinycss2
from cssselect2 import parser as selectors
from lxml import etree
from tinycss2.color3 import RGBA, parse_color

from rag.documents.blocks import Block, RawPage, ReadOptions
from rag.documents.notices import HIDDEN, STRUCK_OUT, UNREAD_OBJECT
from rag.documents.read.flow import LOWERED, RAISED, Flow, Paragraph, Picture, Stack
from rag.documents.read.grids import (
    HEADER_SHADE,
    GridCell,
    check_nesting,
    check_spans,
    shade_of,
    table_blocks,
)
from rag.documents.read.numbering import numeral
from rag.documents.read.packages import MAX_TAGS, Element, integer
from rag.documents.read.symbols import as_drawn
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import bounded_bytes
from rag.text.decoding import decode

# What a page's own styles do to whether its text is seen. Linked style sheets are not fetched.

MAX_CSS_LENGTH = 5 * 2**20  # parsed, it takes a hundred times as much memory
_EMBEDDED_DATA = re.compile(r";base64,[\w+/=]+")  # of a font or a picture
_PROPERTIES = re.compile(
    "display|visibility|opacity|left|text-indent|color|font-size|font-family|font-weight"
    "|vertical-align"
    "|text-decoration(?:-line)?|list-style(?:-type)?|background(?:-color|-image)?"
)
_ZERO = re.compile(r"0(?:\.0+)?(?:p[xt]|r?em|%)?")
_FAR_OFF = re.compile(r"-\d{4,}")
_WHITE = ("white", "#fff", "#ffffff", "rgb(255,255,255)")
_SHIFTS = {"sup": RAISED, "super": RAISED, "sub": LOWERED}

Style = dict[str, str]
Tokens = list[Any]  # tinycss2's


class _Declaration(NamedTuple):
    """Of several for one property the greatest wins, so the fields are in the cascade's order."""

    is_important: bool
    specificity: tuple[int, ...]
    position: int
    name: str
    value: str


class StyleSheet:
    """The rules that name one class or id, outside any @media.

    They are looked up by that name, so an element costs the same however many rules there are.
    """

    def __init__(self, root: Element) -> None:
        # By a selector such as ".old" or "p#note", and then by property.
        self._rules: defaultdict[str, dict[str, _Declaration]] = defaultdict(dict)
        self._is_complete = root.find(".//link[@rel='stylesheet']") is None
        opened: set[str] = set()
        sheets = _bounded([sheet.text or "" for sheet in root.iter("style")])
        for position, (selector, declarations, is_nested) in enumerate(_rules_in(sheets)):
            if not is_nested and (simple := _simple_selector(selector)):
                key, specificity = simple
                placed = (
                    d._replace(specificity=specificity, position=position) for d in declarations
                )
                self._rules[key] = _cascade([*self._rules[key].values(), *placed])
                continue
            style = _style_of(declarations)
            if style.get("display", "none") != "none":
                opened.update(_names_in(selector))
            self._is_complete &= not _has_ground(style)
        for key, rule in self._rules.items():
            if re.sub("^[^.#]*", "", key) in opened:  # a tab or a folded answer
                rule.pop("display", None)

    def of(self, element: Element) -> Style:
        declarations = list(_inline_declarations(element.get("style", "")))
        if self._rules:
            names = [f".{name}" for name in element.get("class", "").split()]
            for name in (*names, f"#{element.get('id', '')}"):
                for key in (name, str(element.tag) + name):
                    declarations += self._rules.get(key, {}).values()
        return _style_of(declarations)

    def why_unseen(self, element: Element, style: Style) -> Note | None:
        """The notice to give for an element whose text is not the rule."""
        decoration = style.get("text-decoration", "") + style.get("text-decoration-line", "")
        if element.tag in ("del", "s", "strike") or "line-through" in decoration:
            return STRUCK_OUT
        is_hidden = (
            element.get("hidden") not in (None, "until-found")
            or style.get("display") == "none"
            or style.get("visibility") in ("hidden", "collapse")
            or _ZERO.fullmatch(style.get("opacity", ""))
            or _FAR_OFF.match(style.get("left", "") or style.get("text-indent", ""))
        )
        if is_hidden or len(element):  # a child may have a size and a colour of its own
            return HIDDEN if is_hidden else None
        colour = style.get("color") or element.get("color", "").lower()
        is_blank = colour == "transparent" or (colour in _WHITE and self._is_on_white(element))
        return HIDDEN if is_blank or _ZERO.fullmatch(style.get("font-size", "")) else None

    def _is_on_white(self, element: Element) -> bool:
        return self._is_complete and not any(
            above.get("bgcolor") or above.get("background") or _has_ground(self.of(above))
            for above in (element, *element.iterancestors())
        )


def inline_style(element: Element) -> Style:
    """What the element's own `style` attribute says."""
    return _style_of(_inline_declarations(element.get("style", "")))


def shift_in(element: Element, style: Style) -> int:
    """RAISED, LOWERED or 0."""
    return _SHIFTS.get(str(element.tag)) or _SHIFTS.get(style.get("vertical-align", ""), 0)


def _has_ground(style: Style) -> bool:
    return any(name.startswith("background") and style[name] not in _WHITE for name in style)


def _cascade(declarations: Iterable[_Declaration]) -> dict[str, _Declaration]:
    """The winner for each property. The sort is stable, so within one rule it is the last."""
    return {d.name: d for d in sorted(declarations, key=lambda d: d[:3])}


def _style_of(declarations: Iterable[_Declaration]) -> Style:
    return {name: winner.value for name, winner in _cascade(declarations).items()}


def _bounded(sheets: list[str]) -> list[str]:
    """Too much is refused. To pass over it would show what it hides."""
    sheets = [_EMBEDDED_DATA.sub("", sheet) for sheet in sheets]
    if sum(map(len, sheets)) > MAX_CSS_LENGTH:
        raise DocumentError(Note("documents.too_much_css", megabytes=MAX_CSS_LENGTH >> 20))
    return sheets


def _rules_in(sheets: list[str]) -> Iterator[tuple[Tokens, list[_Declaration], bool]]:
    """Each selector with its rule's declarations, and whether that rule stands inside another."""
    for sheet in sheets:
        rules = tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
        waiting = [(rule, False) for rule in reversed(rules)]
        while waiting:
            rule, is_nested = waiting.pop()
            if not getattr(rule, "content", None):
                continue
            contents = tinycss2.parse_blocks_contents(rule.content, skip_whitespace=True)
            waiting += [(inner, True) for inner in contents]
            if rule.type == "qualified-rule" and (declarations := _declarations_in(contents)):
                for is_separator, selector in groupby(rule.prelude, key=_is_separator):
                    if not is_separator:
                        yield list(selector), declarations, is_nested


def _is_separator(token: Any) -> bool:
    """A comma, or a stray ";" or "}", after which the author still meant the rule to hold."""
    return token in (",", ";") or token.type == "error"


@lru_cache(maxsize=1024)  # a word processor repeats a few of them on every element
def _inline_declarations(attribute: str) -> list[_Declaration]:
    contents = tinycss2.parse_blocks_contents(*_bounded([attribute]), skip_comments=True)
    return _declarations_in(contents)


def _declarations_in(contents: Tokens) -> list[_Declaration]:
    """Those that bear on reading, with the specificity of a `style` attribute, above any other."""
    declarations = []
    for node in contents:
        if node.type == "declaration" and _PROPERTIES.fullmatch(node.lower_name):
            with suppress(RecursionError):  # no value is nested that deep
                words = ("".join(token.serialize().split()) for token in node.value)
                value = " ".join(filter(None, words)).lower()
                declarations.append(_Declaration(node.important, (2,), 0, node.lower_name, value))
    return list(_cascade(declarations).values())


def _simple_selector(tokens: Tokens) -> tuple[str, tuple[int, ...]] | None:
    """One class or id, perhaps after a tag, and its specificity. None for any other selector."""
    with suppress(selectors.SelectorError, RecursionError):
        for selector in selectors.parse(tokens):
            parts = getattr(selector.parsed_tree, "simple_selectors", [])
            has_tag = parts and isinstance(parts[0], selectors.LocalNameSelector)
            tag = parts.pop(0).lower_local_name if has_tag else ""
            match parts if selector.pseudo_element is None else None:
                case [selectors.ClassSelector(class_name=name)]:
                    return f"{tag}.{name}", selector.specificity
                case [selectors.IDSelector(ident=name)]:
                    return f"{tag}#{name}", selector.specificity
    return None


def _names_in(selector: Tokens) -> Iterator[str]:
    """Each ".class" and "#id" in it. A selector that cssselect2 does not know has them too."""
    waiting = [selector]
    while waiting:
        tokens = waiting.pop()
        for before, token in zip([None, *tokens], tokens, strict=False):
            if token.type == "hash":
                yield f"#{token.value}"
            elif token.type == "ident" and before == ".":
                yield f".{token.value}"
            elif token.type == "function":
                waiting.append(token.arguments)


# Web pages. Nothing that a page refers to is fetched or run.

_CHARSET = re.compile(rb"<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*[\"']?([\w-]+)", re.I)
# As in browsers, these labels mean the Windows superset.
_KOREAN = re.compile(r"euc-?kr|ks_?c_?5601.*|(?:x-)?windows-949|ms949", re.I)
_WESTERN = re.compile(r"iso-?8859-1|latin-?1|(?:us-)?ascii", re.I)
_LEFT_OUT = re.compile("title|script|style|nav|template|noscript|svg|select|iframe|xml|rt|rp")
_BLOCKS = re.compile(
    "p|div|h[1-6]|li|[oud]l|d[td]|table|caption|t[rdh]|pre|blockquote|section|article|main|aside"
    "|header|footer|address|figure|figcaption|details|summary|form|fieldset|legend|center|hr|body"
)
_TYPED_LABEL = re.compile(
    r"[①-⑳•※]|제\s*\d+\s*[조장절]\s*[( ]|(?:\(?\d{1,2}|[가나다라마바사아])[.)]\s"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_POINTS = 0.75  # a pixel
_UNSHOWN_INPUTS = ("hidden", "password", "submit", "button", "reset", "image", "file", "search")


def read_html(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    data = bounded_bytes(path)
    found = _CHARSET.search(data[:8192])
    # A page that says UTF-16 in bytes that read as ASCII is mistaken.
    label = found[1].decode() if found and not found[1].lower().startswith(b"utf") else ""
    label = "cp949" if _KOREAN.fullmatch(label) else label
    yield from html_pages(decode(data, "cp1252" if _WESTERN.fullmatch(label) else label), options)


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
        self._looks.append(self._looks[-1].within(element, style))
        self._start(element, str(element.tag))
        self._add(element.text)
        return True

    def _add(self, text: str | None) -> None:
        if text:
            look = self._looks[-1]
            text = text if look.keeps_lines else text.replace("\n", " ")
            self._text.add(as_drawn(text, look.face), bold=look.bold, shift=look.shift)

    def _flush(self) -> None:
        if self._text.has_text:
            lines = self._text.lines(self._label, self._level, self._depths[-1])
            self._put(lines, self._text.height)
            self._label = ""
        elif self._text.is_blank_line:
            self._put([], 1)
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
            sides = [_POINTS * integer(element.get(side), 0) for side in ("width", "height")]
            self._flow.picture(Picture(partial(_embedded, element.get("src", "")), *sides))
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
            self._label = ""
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
                return shade_of(_in_hex(colour))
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


@lru_cache(maxsize=256)
def _in_hex(colour: str) -> str | None:
    """A CSS colour as it shows on white. An old attribute may lack its "#"."""
    first = colour.strip().partition(" ")[0][:60]
    found = parse_color(first) or parse_color(f"#{first}")
    if not isinstance(found, RGBA):
        return None
    parts = (1 - found.alpha * (1 - min(1, max(0, part))) for part in found[:3])
    return "".join(f"{round(255 * part):02x}" for part in parts)
