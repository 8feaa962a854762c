"""What a page's own styles do to how its text is seen. Linked style sheets are not fetched."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import tinycss2
from cssselect2 import ElementWrapper, Matcher, SelectorError, compile_selector_list
from tinycss2.color3 import RGBA, parse_color

from rag.documents.notices import HIDDEN, STRUCK_OUT
from rag.documents.read.flow import LOWERED, RAISED
from rag.documents.read.packages import Element
from rag.errors import DocumentError
from rag.messages import Note

MAX_CSS_LENGTH = 5 * 2**20  # parsed, it takes a hundred times as much memory
_EMBEDDED_DATA = re.compile(r";base64,[\w+/=]+")  # of a font or a picture
_PROPERTIES = re.compile(
    "display|visibility|opacity|left|text-indent|color|font-size|font-family|font-weight"
    "|vertical-align|content"
    "|text-decoration(?:-line)?|list-style(?:-type|-image)?|background(?:-color|-image)?"
)
_SIMPLE = re.compile(r"[\w*-]*+(?:[.#][\w-]+)?")
_STEPS_A_PAGE, _STEPS_AN_ELEMENT = 5_000_000, 500
_ZERO = re.compile(r"0(?:\.0+)?(?:p[xt]|r?em|%)?")
_FAR_OFF = re.compile(r"-\d{4,}")
_WHITE = ("white", "#fff", "#ffffff", "rgb(255,255,255)")
_SHIFTS = {"sup": RAISED, "super": RAISED, "sub": LOWERED}

Style = dict[str, str]
Tokens = list[Any]  # tinycss2's


class _Declaration(NamedTuple):
    """Of several for one property the greatest wins, so the fields are in the cascade's order."""

    is_important: bool
    specificity: tuple[float, ...]
    position: int
    name: str
    value: str


class _Steps:
    """Counts the work of matching, which a few selectors could make endless."""

    def __init__(self, elements: int) -> None:
        self._left = _STEPS_A_PAGE + _STEPS_AN_ELEMENT * elements

    def take(self, count: int = 1) -> None:
        self._left -= count
        if self._left < 0:  # to pass over the rest would show what it hides
            raise DocumentError(Note("documents.too_many_css_rules"))


def _matches(root: Element, matcher: Any) -> Iterator[tuple[Element, list[Any]]]:
    """Each element with the rules that hold for it."""
    steps = _Steps(sum(1 for _ in root.iter()))

    class Counted(ElementWrapper):  # type: ignore[misc]
        """cssselect2's own lists of ancestors and siblings are recursive, and kept for each."""

        def _chain(self, link: str) -> Iterator["Counted"]:
            other = self
            while (other := getattr(other, link)) is not None:
                steps.take()
                yield other

        ancestors = property(lambda self: self._chain("parent"))
        previous_siblings = property(lambda self: self._chain("previous"))

        def iter_children(self) -> Any:
            steps.take(1 + len(self.etree_element))
            return super().iter_children()

    def add_relevant(element: Any, candidates: list[Any], relevant: list[Any]) -> None:
        steps.take(len(candidates))
        Matcher.add_relevant_selectors(element, candidates, relevant)

    matcher.add_relevant_selectors = add_relevant
    for element in Counted.from_html_root(root).iter_subtree():
        yield element.etree_element, matcher.match(element)


class StyleSheet:
    """The rules that stand outside any @media, matched to a page's elements."""

    def __init__(self, root: Element) -> None:
        self._is_complete = root.find(".//link[@rel='stylesheet']") is None
        # By an element and its pseudo-element, such as "before", or else None.
        self._matched: dict[tuple[Element, str | None], list[_Declaration]] = {}
        if rules := self._rules_for(root):
            self._match(root, rules)

    def _rules_for(self, root: Element) -> dict[str, list[_Declaration]]:
        """By selector, without those that name a class or an id that the page does not have."""
        rules: dict[str, list[_Declaration]] = {}
        hiding: dict[str, set[str]] = {}
        opened: set[str] = set()
        sheets = _bounded([sheet.text or "" for sheet in root.iter("style")])
        present = _names_on(root) if sheets else set()
        for position, (selector, declarations, is_nested) in enumerate(_rules_in(sheets)):
            style, names, text = _style_of(declarations), set(_names_in(selector)), _text(selector)
            is_simple = not is_nested and _SIMPLE.fullmatch(text)
            if style.get("display", "none") != "none" and not is_simple:
                opened |= _subject_of(text) or names
            # Counting siblings of a type takes them all, which only a loss of text is worth.
            is_slow = "-of-type" in text and all(map(_is_only_a_look, style))
            if is_nested or is_slow or not text:
                self._is_complete &= not _has_ground(style)
            elif "(" in text or names <= present:
                placed = (d._replace(position=position) for d in declarations)
                rules[text] = list(_cascade([*rules.get(text, []), *placed]).values())
                hiding[text] = _subject_of(text) or names
        for text, names in hiding.items():
            if names & opened:  # a tab or a folded answer
                rules[text] = [d for d in rules[text] if d.name != "display"]
        return rules

    def _match(self, root: Element, rules: dict[str, list[_Declaration]]) -> None:
        matcher = Matcher()
        for text, declarations in rules.items():
            try:
                for selector in compile_selector_list(text):
                    placed = [d._replace(specificity=selector.specificity) for d in declarations]
                    matcher.add_selector(selector, placed)
            except (SelectorError, RecursionError, SyntaxError, MemoryError, NotImplementedError):
                self._is_complete &= not _has_ground(_style_of(declarations))
        for element, matches in _matches(root, matcher):
            for _, _, pseudo, declarations in matches:
                self._matched.setdefault((element, pseudo), []).extend(declarations)

    def of(self, element: Element) -> Style:
        own = _inline_declarations(element.get("style", ""))
        return _style_of([*own, *self._matched.get((element, None), ())])

    def added_to(self, element: Element, side: str) -> Style:
        """The style of what is drawn "before" or "after" an element's own content."""
        return _style_of(self._matched.get((element, side), ()))

    def why_unseen(self, element: Element, style: Style) -> Note | None:
        """The notice to give for an element whose text is not the rule."""
        decoration = style.get("text-decoration", "") + style.get("text-decoration-line", "")
        if element.tag in ("del", "s", "strike") or "line-through" in decoration:
            return STRUCK_OUT
        if element.tag in ("html", "body"):  # a script shows the page once it has loaded
            return None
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
                declarations.append(
                    _Declaration(node.important, (math.inf,), 0, node.lower_name, value)
                )
    return list(_cascade(declarations).values())


def _text(tokens: Tokens) -> str:
    with suppress(RecursionError):
        return str(tinycss2.serialize(tokens)).strip()
    return ""


def _is_only_a_look(name: str) -> bool:
    return name.startswith(("background", "color", "font", "vertical"))


def _subject_of(selector: str) -> set[str]:
    """The classes and the id of the element that it styles, as against those around that."""
    return set(re.findall(r"[.#][\w-]+", re.split(r"[\s>+~]", selector)[-1]))


def _names_on(root: Element) -> set[str]:
    classes = {f".{name}" for element in root.iter() for name in element.get("class", "").split()}
    return classes | {f"#{element.get('id')}" for element in root.iterfind(".//*[@id]")}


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


@lru_cache(maxsize=256)
def in_hex(colour: str) -> str | None:
    """A CSS colour as it shows on white. An old attribute may lack its "#"."""
    first = colour.strip().partition(" ")[0][:60]
    found = parse_color(first) or parse_color(f"#{first}")
    if not isinstance(found, RGBA):
        return None
    parts = (1 - found.alpha * (1 - min(1, max(0, part))) for part in found[:3])
    return "".join(f"{round(255 * part):02x}" for part in parts)
