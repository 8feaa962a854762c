"""Which words and figures differ between two wordings of a clause."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from rag.editions.provisions import plain
from rag.text.figures.finding import Figure, figures_in, normalised
from rag.text.markers import without_marker
from rag.text.strings import squash

Stretch = tuple[int, int]  # of a text
Edit = tuple[Stretch, Stretch]  # in the old wording, and in the new

_WORD = re.compile(r"[^\s()]+|[()]")
_LINE = re.compile(r"[^\n]+")
_MOST_COMPARISONS = 2_000_000  # beyond them, a passage is marked whole
_REACH = 12  # characters beside an edit in which its figure's unit may stand


def edits_between(old: str, new: str) -> list[Edit]:
    """Lines are matched first, then the words of those that differ. Spacing is no difference."""
    edits: list[Edit] = []
    for lines in _differing(old, new, ((0, len(old)), (0, len(new))), _LINE):
        edits += _differing(old, new, lines, _WORD)
    return edits


def changed_figures(old: str, new: str, edits: Sequence[Edit]) -> list[tuple[str, str]]:
    """Each figure that stands where another stood: ("10일", "20일")."""
    changed: list[tuple[str, str]] = []
    for was, now in edits:
        before, after = _figures(old, was), _figures(new, now)
        gone = [text for value, text in before.items() if value not in after]
        come = [text for value, text in after.items() if value not in before]
        if gone and come:
            changed += (
                zip(gone, come, strict=True)
                if len(gone) == len(come)
                else [(", ".join(gone), ", ".join(come))]
            )
    return list(dict.fromkeys(changed))


def pieces_of(text: str, marked: Sequence[Stretch]) -> list[tuple[str, bool]]:
    """The whole text in pieces, each with whether it is marked."""
    pieces, position = [], 0
    for start, end in (stretch for stretch in marked if stretch[0] < stretch[1]):
        pieces += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [piece for piece in (*pieces, (text[position:], False)) if piece[0]]


def _differing(old: str, new: str, within: Edit, unit: re.Pattern[str]) -> Iterator[Edit]:
    before, after = list(unit.finditer(old, *within[0])), list(unit.finditer(new, *within[1]))
    keys = [[plain(found.group()) for found in side] for side in (before, after)]
    is_large = len(before) * len(after) > _MOST_COMPARISONS
    if is_large and unit is _WORD:
        yield within
        return
    for tag, i, j, k, m in SequenceMatcher(None, keys[0], keys[1], autojunk=is_large).get_opcodes():
        if tag != "equal" and "".join(keys[0][i:j]) != "".join(keys[1][k:m]):
            yield _stretch(before, i, j, within[0]), _stretch(after, k, m, within[1])


def _stretch(units: list[re.Match[str]], first: int, end: int, within: Stretch) -> Stretch:
    if first < end:
        return units[first].start(), units[end - 1].end()
    place = units[first - 1].end() if first else within[0]
    return place, place


def _is_amount(figure: Figure) -> bool:
    """Not an address, or a word that only looks like a number."""
    return not figure.incidental and not re.search(r"[a-z][.@][a-z]", figure.text)


def _figures(text: str, stretch: Stretch) -> dict[object, str]:
    """Those that begin in the stretch, by their value. The numbers of items are none."""
    start, end = stretch
    opens_line = start == 0 or text[start - 1] == "\n"
    lines = (text[start:end] + text[end : end + _REACH].partition("\n")[0]).split("\n")
    bare = [without_marker(line) if n or opens_line else line for n, line in enumerate(lines)]
    reading = normalised(" ".join(bare))
    limit = len(reading) - len(normalised(text[end : end + _REACH].partition("\n")[0]))
    figures = (f for f in figures_in(reading) if f.start < limit and _is_amount(f))
    return (
        {squash(figure.text).replace(",", ""): figure.text for figure in figures}
        if start < end
        else {}
    )
