"""What a page's own styles do to whether its text is seen. Linked style sheets are not fetched."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import tinycss2
from cssselect2 import parser as selectors

from rag.documents.notices import HIDDEN, STRUCK_OUT
from rag.documents.read.packages import Element
from rag.documents.read.paragraphs import LOWERED, RAISED
from rag.errors import DocumentError
from rag.messages import Note

MAX_CSS_LENGTH = 5 * 2**20  # parsed, it takes a hundred times as much memory
_EMBEDDED_DATA = re.compile(r";base64,[\w+/=]+")  # of a font or a picture
_PROPERTIES = re.compile(
    "display|visibility|opacity|left|text-indent|color|font-size|font-family|vertical-align"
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
