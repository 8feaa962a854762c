"""What a page's own styles do to whether its text is seen. Linked style sheets are not fetched."""

import re
from collections import defaultdict

from rag.documents.notices import HIDDEN, STRUCK_OUT
from rag.documents.read.packages import Element
from rag.documents.read.paragraphs import LOWERED, RAISED

_SIMPLE = re.compile(r"[a-z\d]*[.#][\w-]+", re.IGNORECASE)
_NAME = re.compile(r"[.#][\w-]+")
_ZERO = re.compile(r"0(?:\.0+)?(?:p[xt]|r?em|%)?")
_FAR_OFF = re.compile(r"-\d{4,}")
_WHITE = ("white", "#fff", "#ffffff", "rgb(255,255,255)")
_SHIFTS = {"sup": RAISED, "super": RAISED, "sub": LOWERED}

Style = dict[str, str]


class StyleSheet:
    """The rules that name one class or id, outside any @media."""

    def __init__(self, root: Element) -> None:
        self._rules: defaultdict[str, Style] = defaultdict(dict)
        self._is_complete = root.find(".//link[@rel='stylesheet']") is None
        opened: set[str] = set()
        for sheet in root.iter("style"):
            for selectors, style, is_nested in _rules_in(sheet.text or ""):
                for selector in map(str.strip, selectors.split(",")):
                    if _SIMPLE.fullmatch(selector) and not is_nested:
                        self._rules[selector] |= style
                        continue
                    if style.get("display", "none") != "none":
                        opened.update(_NAME.findall(selector))
                    self._is_complete &= not _has_ground(style)
        for selector, style in self._rules.items():
            if opened.intersection(_NAME.findall(selector)):  # a tab or a folded answer
                style.pop("display", None)

    def of(self, element: Element) -> Style:
        style: Style = {}
        if self._rules:
            names = [f".{name}" for name in element.get("class", "").split()]
            for name in (*names, f"#{element.get('id')}"):
                style |= self._rules.get(name, {}) | self._rules.get(str(element.tag) + name, {})
        return style | _declared(element.get("style", ""))

    def why_unseen(self, element: Element, style: Style) -> str | None:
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


def shift_in(element: Element, style: Style) -> int:
    """RAISED, LOWERED or 0."""
    return _SHIFTS.get(str(element.tag)) or _SHIFTS.get(style.get("vertical-align", ""), 0)


def _has_ground(style: Style) -> bool:
    return any(name.startswith("background") and style[name] not in _WHITE for name in style)


def _declared(text: str) -> Style:
    pairs = (part.partition(":") for part in text.lower().replace("!important", "").split(";"))
    return {name.strip(): "".join(value.split()) for name, _, value in pairs if value}


def _rules_in(sheet: str) -> list[tuple[str, Style, bool]]:
    """Each rule's selectors and style, and whether it stands inside another."""
    first, *commented = sheet.replace("<!--", "").replace("-->", "").split("/*")
    pieces = re.split("([{}])", first + "".join(part.partition("*/")[2] for part in commented))
    rules, selectors = [], list[str]()
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            selectors.append(text.rpartition(";")[2])
        elif selectors:
            rules.append((selectors.pop(), _declared(text), bool(selectors)))
    return rules
