"""Markdown, by way of HTML, which it may also contain."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from rag.documents.blocks import MAX_NESTING, RawPage, ReadOptions
from rag.documents.read.html import html_pages
from rag.documents.read.icons import UNREAD_ICON, mark_of
from rag.documents.tables.grid import UNIT_CAPTION
from rag.errors import DocumentError
from rag.messages import Note
from rag.text.bounded import bounded_text
from rag.text.markers import ends_sentence, marker_of
from rag.text.strings import nfc

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n[A-Za-z_][\w-]*:.*\n(?:.*\n){0,100}?---[ \t]*\n")
_TITLE = re.compile(r"^title:(.+)", re.MULTILINE)
_FOOTNOTE = re.compile(r"^\[\^[^\]\n]{1,30}\]:", re.MULTILINE)
_SHORTCODE = re.compile(r"(?<![\w:]):([a-z_]{1,30}):(?![\w:])")
_TASK_BOXES = {"[ ]": "☐", "[x]": "☑", "[X]": "☑"}
_DEEPEST = 2 * MAX_NESTING  # a list and its item are a level each


def read_markdown(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    source = re.sub(r"\r\n?", "\n", nfc(bounded_text(path)))
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST + 2})
    # In a policy, indented text is a sub-item and not code; a footnote is not a link's address.
    parser.enable(["table", "strikethrough"]).disable("code")
    parser.inline.ruler.before("emphasis", "times", _times_sign)
    tokens = parser.parse(_FOOTNOTE.sub(r"\n\\\g<0>", _with_front_matter(source)))
    if any(token.level >= _DEEPEST for token in tokens):  # the parser drops what is deeper
        raise DocumentError(Note("documents.lists_too_deep"))
    _keep_typed_numbers(tokens)
    _draw_task_boxes(tokens)
    for token in tokens:
        _mend_inline(token.children or [])
    yield from html_pages(parser.renderer.render(tokens, parser.options, {}), options)


def _with_front_matter(source: str) -> str:
    """A site shows the front matter's title above the text, and none of the rest."""
    if not (front := _FRONT_MATTER.match(source)):
        return source
    body, title = source[front.end() :], _TITLE.search(front.group())
    if title is None or body.lstrip().startswith("# "):
        return body
    return "# " + title[1].strip().strip("\"'") + "\n\n" + body


def _times_sign(state: StateInline, silent: bool) -> bool:
    """3*4*5 is a product, not 345 with an emphasised 4."""
    if not re.fullmatch(r"\d\*\d", state.src[max(0, state.pos - 1) : state.pos + 2]):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


def _keep_typed_numbers(tokens: list[Token]) -> None:
    """Clauses are cited by the number their author typed, unless every item is typed alike."""
    first: dict[int, str] = {}
    for token in tokens:
        if token.type == "ordered_list_open":
            first.pop(token.level + 1, None)
        elif token.type == "list_item_open" and token.info:
            token.attrSet("data-end", token.markup)
            if first.setdefault(token.level, token.info) != token.info:
                token.attrSet("value", token.info)


def _draw_task_boxes(tokens: list[Token]) -> None:
    for item, inline in zip(tokens, tokens[2:], strict=False):
        if item.type == "list_item_open" and inline.children:
            first = inline.children[0]
            if first.type == "text" and (box := _TASK_BOXES.get(first.content[:4].rstrip())):
                first.content = box + first.content[3:]


def _mend_inline(tokens: list[Token]) -> None:
    pieces: list[list[str]] = [[]]  # of each line
    for token in tokens:
        if token.type == "text":
            # CommonMark leaves **30일(영업일)**이내 unparsed, for want of a space.
            token.content = re.sub(r"\*\*([^*]+)\*\*", r"\1", token.content)
            token.content = _SHORTCODE.sub(_emoji, token.content)
            pieces[-1].append(token.content)
        elif token.type == "softbreak":
            pieces.append([])
        elif token.type == "image" and not token.children:
            token.children = [Token("text", "", 0, content="picture")]  # alt="" means decoration
    lines = ["".join(line) for line in pieces]
    breaks = (token for token in tokens if token.type == "softbreak")
    for token, before, after in zip(breaks, lines, lines[1:], strict=False):
        if _begins_paragraph(before, after):
            token.type = "hardbreak"


def _emoji(code: re.Match[str]) -> str:
    """Sites show :x: and :white_check_mark: as pictures. Other codes stay as they were typed."""
    mark = mark_of([code[1]])
    return code[0] if mark in ("", UNREAD_ICON) else mark


def _begins_paragraph(before: str, after: str) -> bool:
    """Authors put each clause on a line of its own, with no blank line between."""
    opening, marker = marker_of(before), marker_of(after)
    if marker:
        return bool(opening) or ends_sentence(before) or marker.kind not in ("annex", "decimal")
    return bool(opening and opening.text == before) or bool(UNIT_CAPTION.fullmatch(after))
