"""The ticks, crosses and boxes that a web page draws with pictures, icon fonts and styles."""

import re

from rag.documents.read.css import Style, StyleSheet
from rag.documents.read.icons import UNREAD_ICON, mark_of
from rag.documents.read.packages import Element, integer

_POINTS = 0.75  # a pixel
_MAY_BE_ICONS = ("i", "span", "em", "div", "b", "td")
_ICON_SET = re.compile(r"(?:fa|bi|mdi|ico|icon|glyphicon|dashicons|octicon|xi|checkbox)[-_]")
_NAMED_BY_TEXT = re.compile(r"material-(?:icons|symbols)")
_NAMES = ("alt", "title", "aria-label", "data-icon", "data-emoticon-name", "data-emoji-fallback")
_URL = re.compile(r"""url\(["']?([^"'()]{0,500})""")
_MARK = re.compile("[✓✔✅√✗✘✕✖❌×☐☑☒⛔🚫]")
# Font Awesome draws these in the private use area.
_AWESOME = str.maketrans("\uf00c\uf058\uf00d\uf057\uf05e", "✓✓✗✗✗")


def icon_of(element: Element, style: Style) -> str | None:
    """What an element says if it is itself an icon, and else None. A button's says nothing."""
    classes = element.get("class", "")
    if element.tag == "img":
        mark = _picture_mark(element)
    elif _NAMED_BY_TEXT.search(classes):
        mark = mark_of([element.text])
    elif element.tag == "svg":
        uses = [link for use in element.iter("use") for link in use.values()]
        names = [element.findtext("title"), *(link.rpartition("#")[2] for link in uses)]
        mark = mark_of([*names, *map(element.get, _NAMES), *classes.split()], *size_of(element))
    elif (
        len(element)
        or (element.text or "").strip()
        or element.tag not in _MAY_BE_ICONS
        or not (mark := _empty_element_mark(element, style))
    ):
        return None
    is_control = next(element.iterancestors("a", "button"), None) is not None
    return "" if is_control and (mark == UNREAD_ICON or not _is_in_cell(element)) else mark


def size_of(picture: Element) -> tuple[float, float]:
    """In points; 0 where the page does not say."""
    across, down = (picture.get(side, "").removesuffix("px") for side in ("width", "height"))
    return _POINTS * integer(across, 0), _POINTS * integer(down, 0)


def _is_in_cell(element: Element) -> bool:
    return next(element.iterancestors("td"), None) is not None


def _picture_mark(picture: Element) -> str:
    source = picture.get("src", "")
    names = [*map(picture.get, _NAMES), None if source.startswith("data:") else source]
    mark = mark_of(names, *size_of(picture))
    return "" if mark == UNREAD_ICON and picture.get("alt") == "" else mark


def _empty_element_mark(element: Element, style: Style) -> str:
    classes = element.get("class", "").split()
    ground = _URL.findall(style.get("background-image") or style.get("background", ""))
    is_of_set = any(map(_ICON_SET.match, classes))
    # Elsewhere, an empty "error" or "close" is a part of a form or a dialog.
    if not (is_of_set or ground or element.tag == "td" or _is_in_cell(element)):
        return ""
    mark = mark_of([*map(element.get, _NAMES), *classes, *ground])
    return mark if is_of_set or mark != UNREAD_ICON else ""


def marks_around(element: Element, style: Style, sheet: StyleSheet) -> tuple[str, str]:
    """Those drawn before an element's content and after it: by a style, or as a task's box."""
    before, after = (_drawn(sheet.added_to(element, side)) for side in ("before", "after"))
    state = element.get("aria-checked") or element.get("data-checked")
    if state in ("true", "false") and element.find(".//input") is None:
        before = "☑" if state == "true" else "☐"
    elif element.tag == "li" and (holder := element.getparent()) is not None:
        if "inline-task-list" in holder.get("class", ""):  # Confluence's
            before = "☑" if "checked" in element.get("class", "").split() else "☐"
        before = before or _drawn(sheet.added_to(element, "marker"))
        before = before or _bullet(style) or _bullet(sheet.of(holder))
    return before, after


def _drawn(style: Style) -> str:
    if not style or style.get("display") == "none":
        return ""
    return _mark_in(style.get("content", "").translate(_AWESOME), style)


def _bullet(style: Style) -> str:
    written = " ".join(value for name, value in style.items() if name.startswith("list-style"))
    return _mark_in(written, style)


def _mark_in(value: str, style: Style) -> str:
    """One that is typed in a property's value, or else pictured there or in the background."""
    if typed := _MARK.search(value):
        return typed[0]
    mark = mark_of(_URL.findall(value + style.get("background-image", "")))
    return "" if mark == UNREAD_ICON else mark
